// Package adhoc runs one command, script, task or upload on many targets at once, as Bolt does.
//
//	run.go      Runner: the targets, a bounded number at a time
//	actions.go  commands and scripts
//	task.go     a module's task
//	upload.go   a file or a folder
//	result.go   Result, in Bolt's shape
//	show.go     results as text, with equal ones together, and as JSON
//	project.go  bolt-project.yaml, and where a project keeps things
//	plugins.go  tasks that answer an inventory's references
//	rerun.go    which targets failed last time
//
// Package onhost, beneath it, is the host's side.
package adhoc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/adhoc/onhost"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

// Action is something to do on each target. Its methods are safe for concurrent use.
type Action interface {
	// Name returns the kind of action and its object, such as "task" and the task's name.
	Name() (action, object string)
	// request returns what to send to a target or, for a device, to its proxy. The bundle may be nil.
	request(t *inventory.Target) (onhost.Request, *remote.Bundle, error)
	// read returns the value of a result.
	read(t *inventory.Target, reply onhost.Reply) *value.Hash
}

// Runner runs actions.
type Runner struct {
	Pool *remote.Pool
	// Concurrency is how many targets are served at once.
	Concurrency int
	// Timeout, if not 0, stops a program that has run for so long.
	Timeout time.Duration
	// Note is told what happens on the way to a target, and Finished of each result.
	// Either may be nil, and must be safe for concurrent use.
	Note     func(target, line string)
	Finished func(Result)
}

// Run does an action on each target, at most once, and returns the results in the targets' order.
func (r Runner) Run(ctx context.Context, action Action, targets []*inventory.Target) []Result {
	results := make([]Result, len(targets))
	var running errgroup.Group
	running.SetLimit(max(1, r.Concurrency))
	for i, t := range targets {
		running.Go(func() error {
			results[i] = Result{Target: t.Name, Value: r.runOn(ctx, action, t)}
			if r.Finished != nil {
				r.Finished(results[i])
			}
			return nil
		})
	}
	_ = running.Wait() // A failure is in its result.
	return results
}

func (r Runner) runOn(ctx context.Context, action Action, t *inventory.Target) *value.Hash {
	if ctx.Err() != nil {
		return failure{kindInterrupted, "Interrupted before it began"}.value()
	}
	machine := cmp.Or(t.Proxy, t)
	if machine.Transport != inventory.SSH && machine.Transport != inventory.Local {
		return failure{kindUnsupported, fmt.Sprintf("The transport %s is not supported: use ssh, local or remote", machine.Transport)}.value()
	}
	request, files, err := action.request(t)
	if err != nil {
		return asFailure(err, kindFile).value()
	}
	reply, err := r.send(ctx, machine, request, files)
	switch {
	case err != nil && ctx.Err() != nil:
		return failure{kindInterrupted, "Interrupted. If it had begun, it goes on at the host"}.value()
	case err != nil:
		return asFailure(err, kindConnect).value()
	}
	return action.read(t, reply)
}

func (r Runner) send(ctx context.Context, t *inventory.Target, request onhost.Request, files *remote.Bundle) (reply onhost.Reply, err error) {
	request.RunAs, request.TempDir, request.Timeout = t.RunAs, t.TempDir, r.Timeout
	address := t.SSH
	if t.Transport == inventory.Local {
		request.Dir, _ = os.Getwd() // Without one, it runs in the user's home.
	} else {
		address = overSSH(t)
		defer r.Pool.Disconnect(address)
	}
	work := remote.Task{Key: host.NewUUID(), AdHoc: true, Args: []string{onhost.RunCommand}, Reply: true}
	work.Stdin, err = json.Marshal(request)
	if err != nil {
		return reply, err
	}
	if files != nil {
		work.Bundles = map[string]*remote.Bundle{onhost.Files: files}
	}
	// Among the notes on the way there may be the reason that our own program failed.
	complaint := ""
	outcome, err := r.Pool.Run(ctx, address, work, func(line string) {
		if complaint == "" && (strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "panic: ")) {
			complaint = line
		}
		if r.Note != nil {
			r.Note(t.Name, line)
		}
	})
	if err != nil {
		// Without the host's name in front, equal faults are shown together.
		return reply, errors.New(strings.TrimPrefix(err.Error(), address.String()+": "))
	}
	if outcome.Fault != "" {
		return onhost.Reply{Fault: outcome.Fault}, nil
	}
	if outcome.Status != 0 {
		return onhost.Reply{Fault: fmt.Sprintf("bunraku failed there with %s: %s", outcome, complaint)}, nil
	}
	err = json.Unmarshal(outcome.Reply, &reply)
	return reply, err
}

// overSSH returns how to reach a target. It goes through sudo only to become another user.
func overSSH(t *inventory.Target) remote.Target {
	address := t.SSH
	address.Login.NoSudo = t.RunAs == "" || t.RunAs == address.User
	// Two targets may be one host, and the end of one must not end the other's connection.
	address.Login.Name = t.Name
	return address
}

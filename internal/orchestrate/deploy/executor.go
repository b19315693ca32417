package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/orchestrate/blueprint"
	"bunraku/internal/orchestrate/deploy/onhost"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/workflow"
	valuejson "bunraku/internal/value/json"
)

// Executor runs the steps of one plan, in any process that has the Store.
type Executor struct {
	plan      string
	store     Store
	pool      *remote.Pool
	blueprint *blueprint.Blueprint
	resources map[string][]byte
	// bundles holds a func() (*remote.Bundle, error) for each list of files.
	bundles sync.Map

	mu     sync.Mutex
	latest *topology
}

// NewExecutor returns the executor of the plan with an ID. The pool has the
// Deployment's SSH options, or a worker's own.
func NewExecutor(plan string, source *blueprint.Source, store Store, pool *remote.Pool) (*Executor, error) {
	b, err := load(source)
	return &Executor{plan: plan, store: store, pool: pool, blueprint: b, resources: source.Resources}, err
}

// Execute implements workflow.Executor.
func (x *Executor) Execute(ctx context.Context, start workflow.Start, say func(string)) workflow.Result {
	d, err := x.store.Load(ctx)
	if err != nil {
		return workflow.Result{Detail: err.Error()}
	}
	t := x.topology(d)
	task, known := d.Execution.Tasks[start.Step]
	if !known {
		return workflow.Result{Final: true, Detail: "the step is not of the deployment's latest workflow"}
	}
	o, err := t.order(task)
	if err != nil {
		return workflow.Result{Final: true, Detail: err.Error()}
	} else if o == nil {
		return workflow.Result{Succeeded: true, Detail: "nothing to run"}
	}
	target, err := t.login(o.host)
	if err == nil && target.Address == "" {
		err = errNoAddress(o.host)
	}
	if err != nil {
		return workflow.Result{Final: true, Detail: err.Error()}
	}
	if o.Operation == nil {
		if err := x.pool.Connect(ctx, target, say); err != nil {
			return remote.Unanswered(err)
		}
		return workflow.Result{Succeeded: true}
	}
	outcome, err := x.run(ctx, target, start, o, say)
	if err != nil {
		return remote.Unanswered(err)
	}
	var reply onhost.Reply
	if outcome.Status != 0 || json.Unmarshal(outcome.Reply, &reply) != nil {
		return workflow.Result{Answered: true, Detail: outcome.String()}
	}
	// If this fails, or we are killed, the host gives the same reply again.
	if err := x.keep(context.WithoutCancel(ctx), t.instances[o.Instance], reply); err != nil {
		return workflow.Result{Final: true, Detail: "cannot store what it set: " + err.Error()}
	}
	return o.result(task, reply)
}

func (x *Executor) topology(d *Deployment) *topology {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.latest == nil || x.latest.Deployment != d {
		x.latest = newTopology(d, x.blueprint)
	}
	return x.latest
}

func (x *Executor) run(ctx context.Context, target remote.Target, start workflow.Start, o *order, say func(string)) (outcome remote.Outcome, err error) {
	task := remote.Task{Plan: x.plan, Key: start.Key(), Args: []string{onhost.OperationCommand}, Reply: true}
	if task.Stdin, err = json.Marshal(o.Operation); err != nil {
		return outcome, err
	}
	if o.NeedsResources() {
		bundle, err := x.bundle(o.Operation)
		if err != nil {
			return outcome, err
		}
		task.Bundles = map[string]*remote.Bundle{onhost.Resources: bundle}
	}
	return x.pool.Run(ctx, target, task, say)
}

// filesFor keeps one node's downloads, which may hold its secrets, from the hosts of the
// others. A script may ask for any other file, and Puppet needs nothing else.
func (x *Executor) filesFor(o *onhost.Operation) map[string][]byte {
	files := maps.Clone(x.resources)
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return !slices.Contains(o.Downloads, name) && (o.Script == nil || slices.Contains(x.blueprint.Downloads, name))
	})
	return files
}

func (x *Executor) bundle(o *onhost.Operation) (*remote.Bundle, error) {
	files := x.filesFor(o)
	key := strings.Join(slices.Sorted(maps.Keys(files)), "\x00")
	pack, _ := x.bundles.LoadOrStore(key, sync.OnceValues(func() (*remote.Bundle, error) { return remote.PackFiles(files) }))
	return pack.(func() (*remote.Bundle, error))()
}

// keep stores the runtime properties that a script set, and the certname that an agent used.
func (x *Executor) keep(ctx context.Context, self *Instance, reply onhost.Reply) error {
	renamed := reply.Certname != "" && reply.Certname != self.Certname
	if len(reply.Changes) == 0 && !renamed {
		return nil
	}
	return x.store.Update(ctx, func(d *Deployment) error {
		instances := d.byID()
		if renamed {
			instances[self.ID].Certname = reply.Certname
		}
		for _, change := range reply.Changes {
			in := instances[change.Instance]
			if in == nil {
				return fmt.Errorf("there is no instance %q", change.Instance)
			}
			runtime, err := in.runtime()
			if err == nil {
				err = change.Apply(runtime)
			}
			if err == nil {
				in.Runtime, err = valuejson.Append(nil, runtime)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *order) result(task Task, reply onhost.Reply) workflow.Result {
	switch {
	case reply.Error != "":
		return workflow.Result{Answered: true, Final: reply.Final, Detail: reply.Error}
	case o.Puppet != nil:
		result := remote.Outcome{Status: reply.Status}.PuppetResult()
		if reply.Status == 1 && o.version != "" {
			result.Detail += fmt.Sprintf("; the blueprint asks for Puppet %s, and its code was run as that of Puppet 7", o.version)
		}
		if a := o.Puppet.Agent; reply.Status == 1 && a != nil && reply.Certname != a.NodeName {
			result.Detail += "; if the server forbids a certname that is not the node name, see its setting allow_dated_certnames, or --plain-certnames"
		}
		return result
	case reply.Status != 0:
		return workflow.Result{Answered: true, Detail: fmt.Sprintf("%s ended with status %d", o.Script.Path, reply.Status)}
	case task.Operation == getState && strings.EqualFold(reply.Returned, "false"):
		return workflow.Result{Answered: true, Detail: "the host is not ready"}
	}
	return workflow.Result{Succeeded: true}
}

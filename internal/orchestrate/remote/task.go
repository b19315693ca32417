// Package remote runs bunraku on machines that have only sshd, and on this one.
//
//	task.go       Task and Outcome: what a caller asks for, and gets
//	pool.go       Pool: one connection to each Target
//	call.go       our side of a task, across lost connections
//	protocol.go   what the two sides say to each other
//	serve.go      the host's side: starting a task once, and following it
//	work.go       the process that outlives the connection, and its receipt
//	bundle.go     Bundle: folders that a host is sent once; Unpack
//	local.go      the link to this machine
//	ssh.go        the link to any other: dialling, jump hosts, keep-alives
//	target.go     Target and Options
//	sshconfig.go  ssh's configuration
//	proxy.go      its ProxyCommand
//	identity.go   keys, ssh-agent and passwords
//	hostkey.go    known_hosts
//	bootstrap.go  copying ourselves
//	sudo.go       becoming root
//
// A task runs in a process of its own on the host, which leaves a receipt there.
// Asking for a task again finds that process or its receipt, so work that ended
// while nobody listened is not repeated.
package remote

import (
	"errors"
	"fmt"

	"bunraku/internal/orchestrate/workflow"
)

// Task is one run of bunraku on a host. Its parts travel as data: no shell reads them.
type Task struct {
	// Plan and Key name the task: a workflow.Plan's ID, and a workflow.Start's Key.
	// A host runs one named task at a time, and each only once. A task without
	// a Key must change nothing: it waits for no other, and leaves no receipt.
	Plan, Key string
	// AdHoc marks a named task that will not be resumed. It waits for no other, and
	// once its outcome has arrived the host keeps nothing of it, not even its Bundles.
	AdHoc bool
	// Args follow the program's name. See InTask.
	Args []string
	// Env holds NAME=value settings.
	Env []string
	// Stdin is the program's input.
	Stdin []byte
	// Files are put in a private folder, which is removed when the program ends.
	Files map[string][]byte
	// Bundles appear there as folders, which the program must not change.
	Bundles map[string]*Bundle `json:"-"`
	// Reply makes standard output the Outcome's Reply. Otherwise it is passed on
	// line by line, as standard error is.
	Reply bool
}

// inTask begins an argument that is a path in the task's folder. No real argument has a NUL.
const inTask = "\x00"

// InTask returns an argument that stands for the path, on the host, of one of a
// task's Files or Bundles.
func InTask(name string) string { return inTask + name }

// The environment variables that tell a task's program where it is.
const (
	// TaskDirVariable names the folder of its Files and Bundles.
	TaskDirVariable = "BUNRAKU_TASK_DIR"
	// StateDirVariable names a private folder for what stays on the host.
	StateDirVariable = "BUNRAKU_STATE_DIR"
	// LoginHomeVariable names the home of the user who logged in, before any sudo.
	LoginHomeVariable = "BUNRAKU_LOGIN_HOME"
)

// Outcome is how a task ended.
type Outcome struct {
	// Status is the exit status, or -1 with a Fault.
	Status int `json:"status"`
	// Fault says why there is no exit status.
	Fault string `json:"fault,omitempty"`
	Reply []byte `json:"reply,omitempty"`
}

func (o Outcome) String() string {
	if o.Fault != "" {
		return o.Fault
	}
	return fmt.Sprintf("exit status %d", o.Status)
}

// PuppetResult reads the outcome of a run with --detailed-exitcodes.
func (o Outcome) PuppetResult() workflow.Result {
	switch o.Status {
	case 0:
		return workflow.Result{Succeeded: true, Detail: "no changes"}
	case 2:
		return workflow.Result{Succeeded: true, Detail: "changed"}
	case 4, 6:
		return workflow.Result{Answered: true, Detail: "resources failed (" + o.String() + ")"}
	}
	return workflow.Result{Answered: true, Detail: "the run failed (" + o.String() + ")"}
}

// Unanswered returns the result of a step for which Run gave an error. Only a
// fault of the network is worth a retry.
func Unanswered(err error) workflow.Result {
	return workflow.Result{Final: !isNetworkError(err), Detail: err.Error()}
}

// networkError is a connection that could not be made, or was lost.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

func isNetworkError(err error) bool {
	_, is := errors.AsType[networkError](err)
	return is
}

package adhoc

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/adhoc/onhost"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/task"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// taskRun is a task with its parameters.
type taskRun struct {
	task       *task.Task
	parameters *value.Hash
	// packed makes each implementation's bundle once, if a target needs it.
	packed map[*task.Implementation]func() (packedTask, error)
}

type packedTask struct {
	files      *remote.Bundle
	executable string
}

// Task returns the action of a task, with parameters that its Bind has checked.
func Task(t *task.Task, parameters *value.Hash, noop bool) (Action, error) {
	if noop && !t.SupportsNoop {
		return nil, fmt.Errorf("the task %s does not support noop, so it would make its changes", t.Name)
	}
	run := &taskRun{task: t, parameters: parameters.Clone(), packed: map[*task.Implementation]func() (packedTask, error){}}
	if noop {
		run.parameters.SetField("_noop", value.Bool(true))
	}
	run.parameters.SetField("_task", value.String(t.Name))
	for i := range t.Implementations {
		implementation := &t.Implementations[i]
		run.packed[implementation] = sync.OnceValues(func() (packedTask, error) {
			paths, executable, err := t.Layout(implementation)
			if err != nil {
				return packedTask{}, err
			}
			files, err := remote.Pack(paths)
			return packedTask{files, executable}, err
		})
	}
	return run, nil
}

func (r *taskRun) Name() (action, object string) { return "task", r.task.Name }

// parametersFor adds, for a device, its description. What that names as a secret is one.
func (r *taskRun) parametersFor(t *inventory.Target) *value.Hash {
	if t.Proxy == nil {
		return r.parameters
	}
	description := t.Description.Clone()
	for key, v := range t.Description.All() {
		if value.IsSecretName(key.String()) {
			description.Set(key, value.NewSensitive(v))
		}
	}
	return r.parameters.Clone().SetField("_target", description)
}

func (r *taskRun) request(t *inventory.Target) (onhost.Request, *remote.Bundle, error) {
	machine := cmp.Or(t.Proxy, t)
	chosen := r.task.Choose(slices.Concat(machine.Features, []string{"shell"}), t.Proxy != nil)
	if chosen == nil {
		return onhost.Request{}, nil, failure{kindNoImplementation, "No suitable implementation of " + r.task.Name + ": " + r.needs()}
	}
	packed, err := r.packed[chosen]()
	if err != nil {
		return onhost.Request{}, nil, err
	}
	revealed, _ := value.Reveal(r.parametersFor(t))
	parameters, err := json.Append(nil, revealed)
	return onhost.Request{Program: &onhost.Program{
		Path:        packed.executable,
		Interpreter: machine.Interpreters[filepath.Ext(chosen.Name)],
		Task: &onhost.Task{
			Parameters: parameters, HasFiles: len(chosen.Files) > 0,
			ToStdin: chosen.ReadsStdin(), ToEnvironment: chosen.ReadsEnvironment(),
		},
	}}, packed.files, err
}

// needs says what each implementation asks of a target.
func (r *taskRun) needs() string {
	var parts []string
	for _, i := range r.task.Implementations {
		switch {
		case *i.Remote:
			parts = append(parts, i.Name+" is for the transport remote")
		case len(i.Requirements) > 0:
			parts = append(parts, i.Name+" needs the feature "+strings.Join(i.Requirements, " and "))
		case i.InputMethod == "powershell":
			parts = append(parts, i.Name+" needs PowerShell")
		default:
			parts = append(parts, i.Name+" is not a remote task")
		}
	}
	return strings.Join(parts, "; ")
}

func (r *taskRun) read(t *inventory.Target, reply onhost.Reply) *value.Hash {
	result := taskValue(reply)
	secret, hasSecret := result.Field("_sensitive")
	if hasSecret {
		result.SetField("_sensitive", value.NewSensitive(secret))
	}
	return hideSecrets(result, task.Secrets(r.parametersFor(t)))
}

// taskValue reads a task's output by Bolt's rules.
func taskValue(reply onhost.Reply) *value.Hash {
	switch {
	case reply.Fault != "":
		return failure{kindTask, "The task failed: " + reply.Fault}.value()
	case reply.Abridged:
		return failure{kindTask, fmt.Sprintf("The task printed more than %d MiB", onhost.MaxOutput>>20)}.value()
	case !utf8.Valid(reply.Stdout):
		return failure{kindTask, "The task result contained invalid UTF-8 on stdout"}.value()
	}
	reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
	document, _ := reader.Parse(&diag.Source{Text: string(reply.Stdout)}) // What is not JSON is text.
	result, isObject := document.(*value.Hash)
	if !isObject {
		result = value.NewHash(2).SetField("_output", value.String(reply.Stdout))
	}
	reported, hasError := result.Field("_error")
	switch {
	case reported == value.Undef && reply.ExitCode != 0:
		return result.SetField("_error", failure{kindTask, explainExit(reply)}.withExitCode(reply.ExitCode))
	case hasError:
		return result.SetField("_error", completeError(reported))
	}
	return result
}

func explainExit(reply onhost.Reply) string {
	message := fmt.Sprintf("The task failed with exit code %d", reply.ExitCode)
	switch {
	case len(reply.Stdout) > 0:
		return message
	case len(reply.Stderr) == 0:
		return message + " and no output"
	}
	return message + " and no stdout, but stderr contained:\n" + string(text(reply.Stderr))
}

// completeError fills in what a task's own _error leaves out.
func completeError(reported value.Value) *value.Hash {
	own, _ := reported.(*value.Hash)
	_, hasMessage := own.Field("msg")
	if !hasMessage {
		message := fmt.Sprintf("Invalid error returned from the task: %s. Error must be an object with a msg key.", value.Inspect(reported))
		return failure{kindInvalidError, message}.withDetails(value.NewHash(1).SetField("original_error", reported))
	}
	if !value.Truthy(field(own, "kind")) {
		own.SetField("kind", value.String("bolt/error"))
	}
	if !value.Truthy(field(own, "details")) {
		own.SetField("details", value.NewHash(0))
	}
	return own
}

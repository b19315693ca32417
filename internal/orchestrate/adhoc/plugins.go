package adhoc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/task"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// TaskPlugins answers an inventory's references by running tasks on this machine.
type TaskPlugins struct {
	Runner  Runner
	Project *Project
	Modules task.Modules
	Aliases datatype.Resolver
}

// Ask returns the answer of the plugin "task", or of the module with a name.
func (p TaskPlugins) Ask(ctx context.Context, plugin string, options *value.Hash) (value.Value, error) {
	name, given, err := p.choose(plugin, options)
	if err != nil {
		return nil, err
	}
	t, err := p.Modules.Find(name)
	if err != nil {
		return nil, err
	}
	parameters, err := t.Bind(task.Arguments{Values: given}, p.Aliases)
	if err != nil {
		return nil, err
	}
	action, err := Task(t, parameters.SetField("_boltdir", value.String(p.Project.Dir)), false)
	if err != nil {
		return nil, err
	}
	here := &inventory.Target{Name: remote.Localhost, Transport: inventory.Local, SSH: remote.Target{Address: remote.Localhost}}
	result := Result{Value: p.Runner.runOn(ctx, action, here)}
	if result.Failed() {
		return nil, errors.New(result.Message())
	}
	answer, hasAnswer := result.Value.Field("value")
	if !hasAnswer {
		return nil, fmt.Errorf("the task %s printed no object with the key value", name)
	}
	return answer, nil
}

// choose returns the task that stands for a plugin, and its arguments.
func (p TaskPlugins) choose(plugin string, options *value.Hash) (name string, arguments *value.Hash, err error) {
	if plugin == "task" {
		arguments, _ = field(options, "parameters").(*value.Hash)
		return field(options, "task").String(), arguments, nil
	}
	if p.Modules[plugin] == "" {
		return "", nil, errors.New("it is not built in, and no module on the modulepath has its name")
	}
	var described struct {
		Hooks map[string]struct{ Task string }
	}
	path := filepath.Join(p.Modules[plugin], "bolt_plugin.json")
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &described)
	}
	if err != nil && !host.IsAbsent(err) {
		return "", nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	settings, _ := field(p.Project.Plugins, plugin).(*value.Hash)
	return cmp.Or(described.Hooks["resolve_reference"].Task, plugin+"::resolve_reference"), settings.Merge(options), nil
}

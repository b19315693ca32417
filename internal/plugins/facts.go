package plugins

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/plugins/facter"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types"
	"bunraku/internal/value"
)

// GatherFacts returns this machine's facts, with those that modules define in
// Ruby. The host supplies the options' settings, modules and hooks.
func (h *Host) GatherFacts(ctx context.Context, opts facts.Options) (*facts.Set, error) {
	h.moduleFacts = &moduleFacts{ctx: ctx, host: h}
	opts.Settings, opts.Environment, opts.Ruby = h.code.Settings, h.code.Environment, h.moduleFacts
	return facts.Gather(ctx, opts)
}

// moduleFacts implements facts.Ruby. The interpreter resolves what it can. The first fact that it
// declines has the child load every file, since any of them may have a part in that fact.
type moduleFacts struct {
	ctx  context.Context
	host *Host
	// interpreted is nil if everything runs in the child.
	interpreted *facter.Runtime
	// loadInChild returns the names that the files define there.
	loadInChild func() ([]string, error)
}

func (m *moduleFacts) Load(files *facts.Files, known *facts.Set) (err error) {
	m.loadInChild = sync.OnceValues(func() ([]string, error) { return m.host.ruby.LoadFacts(m.childPlugins(files.Paths), known) })
	if !m.host.code.Settings.Bool(setting.Twins) {
		_, err = m.loadInChild()
		return err
	}
	config := facter.Config{
		Config: m.host.interpreterConfig(), Known: known, MayDefine: files.MayDefine, Mode: m.host.ruby.Mode(),
		DefaultProvider: func(typeName string) string {
			return defaultProvider(&resource.Run{Context: m.ctx, Settings: m.host.code.Settings, Facts: known}, typeName)
		},
	}
	// A function may be reading the fact, and its journal is not for what facts say.
	config.Log = m.host.log
	m.interpreted, err = facter.Load(m.ctx, config, files.Paths)
	return err
}

func (m *moduleFacts) Names() ([]string, error) {
	if m.interpreted != nil {
		names, complete := m.interpreted.Names()
		if complete {
			return names, nil
		}
	}
	return m.loadInChild()
}

func (m *moduleFacts) Prepare(names []string) {
	if m.interpreted != nil {
		m.interpreted.ResolveTogether(names)
	}
}

func (m *moduleFacts) Resolve(name string) (value.Value, error) {
	if m.interpreted != nil {
		v, err := m.interpreted.Resolve(name)
		if !errors.Is(err, facter.ErrNeedsRuby) {
			return v, err
		}
	}
	if _, err := m.loadInChild(); err != nil {
		return nil, err
	}
	if m.interpreted != nil {
		if err := m.host.ruby.ResolveFirst(m.interpreted.TakeStateful()); err != nil {
			return nil, err
		}
	}
	return m.host.ruby.Fact(name)
}

// why says why a file needs Ruby, or is "".
func (m *moduleFacts) why(path string) string {
	if m.interpreted == nil {
		return "the setting twins is off"
	}
	declined := m.interpreted.Reason(path)
	if declined == nil {
		return ""
	}
	return "it uses " + declined.Reason + " (" + placeInRuby(declined.Pos) + ")"
}

// childPlugins describes the files. If Ruby cannot be started, the error gives the reason of the first.
func (m *moduleFacts) childPlugins(paths []string) []child.Plugin {
	cause := paths[max(0, slices.IndexFunc(paths, func(path string) bool { return m.why(path) != "" }))]
	besideCause := "it is loaded with " + filepath.Base(cause) + ", and " + m.why(cause)
	plugins := make([]child.Plugin, len(paths))
	for i, path := range paths {
		plugins[i] = child.Plugin{Kind: "fact", Name: strings.TrimSuffix(filepath.Base(path), ".rb"), Path: path, Why: cmp.Or(m.why(path), besideCause)}
	}
	return plugins
}

// explain gives each file of facts the reason that it has by now, and leaves out those that the child only had to load.
func (m *moduleFacts) explain(uses []child.Use) []child.Use {
	if m == nil {
		return uses
	}
	for i := range uses {
		if uses[i].Kind == "fact" {
			uses[i].Why = m.why(uses[i].Path)
		}
	}
	return slices.DeleteFunc(uses, func(use child.Use) bool { return use.Kind == "fact" && use.Why == "" })
}

// defaultProvider returns the provider of a resource that declares none, or "".
func defaultProvider(run *resource.Run, typeName string) string {
	run.Log, run.Touched = diag.LoggerFunc(func(diag.Entry) {}), func() {}
	native, _ := types.Find(typeName)
	instance, _ := native.New(run).Declare(discardingContext{}, &catalog.Resource{Type: value.TypeName(typeName), Title: "dummy"})
	provided, ok := instance.(resource.Provided)
	if !ok {
		return ""
	}
	name, _ := provided.Provider()
	return name
}

// discardingContext is the context of a resource that is never applied.
type discardingContext struct{}

func (discardingContext) Log(diag.Level, string, string) {}
func (discardingContext) Noop() bool                     { return true }
func (discardingContext) LogLevel() diag.Level           { return diag.Debug }

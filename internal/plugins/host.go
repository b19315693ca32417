package plugins

import (
	"context"
	"fmt"
	"os"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/twins"
	"bunraku/internal/types"
	"bunraku/internal/types/filebucket"
)

// Code is the Ruby of one environment's modules, and what is known of it. Many
// hosts may share it at the same time.
type Code struct {
	Settings    *settings.Settings
	Environment *settings.Environment
	Loader      *loader.Loader
	// Twins is nil, and so finds none, if the setting turns them off.
	Twins *twins.Chooser

	files          *puppet.Files
	rubyTypes      child.TypeCache
	copyFromPuppet func() error
	// outlines holds a readOutline for the path of each type that a compile has used.
	outlines sync.Map
}

// NewCode reads nothing yet.
func NewCode(s *settings.Settings, env *settings.Environment, files *loader.Loader) *Code {
	code := &Code{Settings: s, Environment: env, Loader: files, files: puppet.NewFiles(files)}
	code.copyFromPuppet = sync.OnceValue(func() error { return CopyModulesFiles(s.PuppetVardirs(), s.String(setting.VarDir)) })
	if s.Bool(setting.Twins) {
		code.Twins = twins.New(files)
	}
	return code
}

// Host runs modules' Ruby for one node's facts, compile and run, and chooses
// what runs each plugin. It starts the child only when a plugin needs it.
// It implements eval.Ruby and compiler.Types.
type Host struct {
	ctx context.Context
	log diag.Logger
	tierChoices
	code  *Code
	ruby  *child.Runtime
	facts resource.Facts
	// moduleFacts is nil unless the Host has gathered this machine's facts.
	moduleFacts *moduleFacts
	// run is set once a catalog is being applied.
	run *resource.Run
	// reporting is held by the report processor that is running.
	reporting sync.Mutex
}

// NewHost returns a Host, which the caller closes.
func NewHost(ctx context.Context, code *Code, log diag.Logger) *Host {
	return newHost(ctx, code, log, nil)
}

func newHost(ctx context.Context, code *Code, log diag.Logger, pool *child.Pool) *Host {
	// Manifests may read the folder too. Only a plugin that asks for it could replace what is missing, and gets the error.
	_, _ = code.Vardir()
	h := &Host{ctx: ctx, log: log, code: code}
	if !code.Settings.Bool(setting.Twins) {
		h.childOnly = "twins are off"
	}
	h.ruby = child.New(child.Config{
		Context: ctx, Settings: code.Settings, Environment: code.Environment, Modules: rubyFiles{code.Loader},
		Native: nativeForRuby, Backup: h.backup, Sources: sources{ctx, h}, Vardir: code.Vardir,
		Log: diag.LoggerFunc(h.logOnce), Mode: code.Settings.RunMode(), Types: &code.rubyTypes, Pool: pool,
		// Standard output may be a catalog.
		Output: os.Stderr,
	})
	return h
}

// SetFacts gives plugins the node's facts.
func (h *Host) SetFacts(facts resource.Facts) {
	h.facts = facts
	h.ruby.SetFacts(facts)
}

// Facts returns the facts as plugins read them, or nil before SetFacts.
func (h *Host) Facts() resource.Facts { return h.facts }

// Child returns the Host's Ruby process, which may not have started.
func (h *Host) Child() *child.Runtime { return h.ruby }

// InRun reports whether the child has a part in the run that is being applied.
func (h *Host) InRun() bool { return h.ruby.InRun() }

// EndRun forgets a run's resources, so that the Host can serve another.
func (h *Host) EndRun() error { return h.ruby.EndRun() }

// Uses lists the plugins that ran in the child.
func (h *Host) Uses() []child.Use { return h.moduleFacts.explain(h.ruby.Uses()) }

// RunScript runs a Ruby script that is written against Puppet's API. See child.Runtime.RunScript.
func (h *Host) RunScript(command host.Command, dir string) (host.Result, error) {
	return h.ruby.RunScript(command, dir)
}

// Close ends the child, if it was started.
func (h *Host) Close() { h.ruby.Close() }

type rubyFiles struct{ *loader.Loader }

func (f rubyFiles) ProviderFiles(typeName string) []string {
	var paths []string
	for _, provider := range f.Providers(typeName) {
		paths = append(paths, provider.Path)
	}
	return paths
}

func nativeForRuby(name string) (child.Native, bool) {
	native, found := types.Find(name)
	return child.Native{Schema: native.Schema, New: native.New, Core: !native.Bundled}, found
}

func (h *Host) backup(path string) error {
	if h.run == nil {
		return nil
	}
	bucket, err := filebucket.Named(h.run, "puppet")
	if err == nil {
		_, err = bucket.Backup(path)
	}
	return err
}

// inRuby describes a module's file to the Runtime.
func (h *Host) inRuby(kind string, file *loader.Plugin) child.Plugin {
	why := "it has no twin"
	if !h.code.Settings.Bool(setting.Twins) {
		why = "twins are off"
	}
	return child.Plugin{Kind: kind, Name: file.Name, Path: file.Path, Why: why}
}

// Profile returns a line for each plugin that ran in Ruby.
func (h *Host) Profile() []string {
	var lines []string
	for _, use := range h.Uses() {
		lines = append(lines, fmt.Sprintf("Ruby ran %s, because %s: %d calls in %.3f seconds",
			use.Plugin, use.Why, use.Calls, use.Time.Seconds()))
	}
	return lines
}

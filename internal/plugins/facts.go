package plugins

import (
	"context"
	"path/filepath"
	"strings"

	"bunraku/internal/facts"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby/child"
	"bunraku/internal/value"
)

// GatherFacts returns this machine's facts, with those that modules define in
// Ruby. The host supplies the options' settings, modules and hooks.
func (h *Host) GatherFacts(ctx context.Context, opts facts.Options) (*facts.Set, error) {
	code := h.code
	opts.Settings, opts.Environment = code.Settings, code.Environment
	opts.Twin = func(path string) ([]facts.Twin, bool) { return code.Twins.Facts(ctx, code.Settings, path) }
	opts.Ruby = childFacts{h}
	return facts.Gather(ctx, opts)
}

// childFacts implements facts.Ruby in the child.
type childFacts struct{ host *Host }

func (c childFacts) Load(paths []string, known *facts.Set) ([]string, error) {
	files := make([]child.Plugin, len(paths))
	for i, path := range paths {
		files[i] = c.host.inRuby("fact", factPlugin(path))
	}
	return c.host.ruby.LoadFacts(files, known)
}

func (c childFacts) Resolve(name string) (value.Value, error) { return c.host.ruby.Fact(name) }

func factPlugin(path string) *loader.Plugin {
	return &loader.Plugin{Kind: loader.Fact, Name: strings.TrimSuffix(filepath.Base(path), ".rb"), Path: path, Lib: filepath.Dir(filepath.Dir(path))}
}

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
	opts.Ruby = h.customFacts
	return facts.Gather(ctx, opts)
}

// customFacts resolves the facts that some files define, given the core and external ones.
func (h *Host) customFacts(paths []string, name string, known *facts.Set) (*value.Hash, error) {
	files := make([]child.Plugin, len(paths))
	for i, path := range paths {
		files[i] = h.inRuby("fact", factPlugin(path))
	}
	return h.ruby.Facts(files, name, known)
}

func factPlugin(path string) *loader.Plugin {
	return &loader.Plugin{Kind: loader.Fact, Name: strings.TrimSuffix(filepath.Base(path), ".rb"), Path: path, Lib: filepath.Dir(filepath.Dir(path))}
}

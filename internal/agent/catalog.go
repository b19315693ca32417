package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/plugins"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// maxSwitches is how often a server may send one run to another environment.
const maxSwitches = 3

// errStrict marks a refusal that the cached catalog must not paper over.
var errStrict = errors.New("strict_environment_mode is set")

// retrieve returns the catalog to apply, with the machine open, or else logs why
// there is none. Fresh is its text, if it came from the server.
func (r *agentRun) retrieve(ctx context.Context) (cat *catalog.Catalog, fresh []byte) {
	s := r.Settings
	settled := r.recallEnvironment()
	if s.Bool(setting.UseCachedCatalog) {
		if cat = r.cached(ctx, "explicitly_requested"); cat != nil {
			return cat, nil
		}
	}
	cat, fresh, err := r.negotiate(ctx, settled)
	if err == nil {
		return cat, fresh
	}
	r.Logf(diag.Err, "Could not retrieve catalog from remote server: %v", err)
	if !s.Bool(setting.UseCacheOnFailure) || errors.Is(err, errStrict) || ctx.Err() != nil {
		r.Logf(diag.Warning, "Not using cache on failed catalog")
		return nil, nil
	}
	return r.cached(ctx, "on_failure"), nil
}

// recallEnvironment starts from the environment that the last run ended in, and
// reports whether the server need not be asked for one.
func (r *agentRun) recallEnvironment() bool {
	s := r.Settings
	if s.SetByFlag(setting.Environment) || s.Bool(setting.StrictEnvironmentMode) {
		return true
	}
	// Without a readable summary, the server is asked.
	text, _ := os.ReadFile(s.String(setting.LastRunFile))
	summary, _ := yaml.ParseString(string(text))
	groups, _ := summary.(*value.Hash)
	group, _ := groups.Field("application")
	last, _ := group.(*value.Hash)
	field := func(name string) string {
		found, _ := last.Field(name)
		text, _ := found.(value.String)
		return string(text)
	}
	if !s.Bool(setting.UseLastEnvironment) || field("run_mode") != "agent" ||
		field("initial_environment") != r.Report.InitialEnvironment || field("converged_environment") == "" {
		return false
	}
	r.Report.Environment = field("converged_environment")
	return true
}

// negotiate syncs plugins and asks for a catalog until the server's answer is
// for the environment whose plugins gave the facts.
func (r *agentRun) negotiate(ctx context.Context, settled bool) (*catalog.Catalog, []byte, error) {
	if r.unreachable != nil {
		return nil, nil, r.unreachable
	}
	if !settled {
		r.askEnvironment(ctx)
	}
	for switches := 0; ; switches++ {
		asked := r.Report.Environment
		cat, text, err := r.request(ctx)
		switch {
		case err != nil || cat.Environment == asked || cat.Environment == "":
			return cat, text, err
		case r.Settings.Bool(setting.StrictEnvironmentMode):
			return nil, nil, fmt.Errorf("Not using catalog because its environment '%s' does not match agent specified environment '%s' and %w", cat.Environment, asked, errStrict)
		case switches == maxSwitches:
			return nil, nil, fmt.Errorf("Catalog environment didn't stabilize after %d fetches, aborting run", switches+1)
		}
		r.Logf(diag.Notice, "Local environment: '%s' doesn't match server specified environment '%s', restarting agent run with environment '%[2]s'", asked, cat.Environment)
		r.Report.Environment = cat.Environment
	}
}

func (r *agentRun) askEnvironment(ctx context.Context) {
	name, err := r.client.Environment(ctx, r.node())
	if err != nil {
		r.Logf(diag.Warning, "Unable to fetch my node definition, but the agent run will continue: %v", err)
	} else if name != "" && name != r.Report.Environment {
		r.Logf(diag.Notice, "Local environment: '%s' doesn't match server specified node environment '%s', switching agent to '%[2]s'.", r.Report.Environment, name)
		r.Report.Environment = name
	}
}

func (r *agentRun) request(ctx context.Context) (cat *catalog.Catalog, text []byte, err error) {
	err = r.Timed("plugin_sync", func() error { return r.syncPlugins(ctx) })
	if err != nil && r.Settings.Bool(setting.IgnorePluginErrors) && !errors.Is(err, errStrict) {
		r.Logf(diag.Err, "%v", err)
	} else if err != nil {
		return nil, nil, err
	}
	var all *value.Hash
	if err := r.Timed("fact_generation", func() (err error) {
		all, err = r.gatherFacts(ctx)
		return err
	}); err != nil {
		return nil, nil, err
	}
	err = r.Timed("config_retrieval", func() (err error) {
		if text, err = r.client.Catalog(ctx, r.node(), all); err == nil {
			cat, err = catalog.Decode(&diag.Source{Name: "the server's catalog", Text: string(text)})
		}
		return err
	})
	return cat, text, err
}

func (r *agentRun) syncPlugins(ctx context.Context) error {
	s, environment := r.Settings, r.Report.Environment
	files := r.client.Files(environment)
	switch known, err := files.HasEnvironment(ctx); {
	case err != nil:
		return err
	case !known && s.Bool(setting.StrictEnvironmentMode):
		return fmt.Errorf("Environment '%s' not found on server, and %w", environment, errStrict)
	case !known:
		r.Logf(diag.Notice, "Environment '%s' not found on server, skipping initial pluginsync.", environment)
		return nil
	}
	r.Logf(diag.Info, "Using environment '%s'", environment)
	r.Logf(diag.Info, "Retrieving pluginfacts")
	if err := files.Mirror(ctx, s.String(setting.PluginFactSource), s.String(setting.PluginFactDest), true); err != nil {
		return fmt.Errorf("Failed to retrieve pluginfacts: %w", err)
	}
	r.Logf(diag.Info, "Retrieving plugin")
	if err := files.Mirror(ctx, s.String(setting.PluginSource), s.String(setting.PluginDest), false); err != nil {
		return fmt.Errorf("Failed to retrieve plugin: %w", err)
	}
	return nil
}

// InferKinds completes the catalog of an older Puppet Server, which does not say
// which resources are of defined types. As in Puppet, those are the ones whose type the node lacks.
func InferKinds(cat *catalog.Catalog, types *plugins.Host) {
	for _, decl := range cat.Resources {
		if decl.Kind != catalog.KindUnknown || decl.Type == "Class" || decl.Type == "Node" {
			continue
		}
		decl.Kind = catalog.KindPrimitive
		if !types.HasType(strings.ToLower(decl.Type)) {
			decl.Kind = catalog.KindDefined
		}
	}
}

// cachePath is where Puppet keeps the catalog too, in the same format.
func (r *agentRun) cachePath() (string, error) {
	name := r.Report.Host + ".json"
	if filepath.Base(name) != name {
		return "", fmt.Errorf("Invalid node name %q", r.Report.Host)
	}
	return filepath.Join(r.Settings.String(setting.ClientDataDir), "catalog", name), nil
}

func (r *agentRun) cache(text []byte) {
	r.Logf(diag.Info, "Caching catalog for %s", r.Report.Host)
	path, err := r.cachePath()
	if err == nil {
		// A catalog holds its secrets in the clear.
		err = apply.SaveFile(path, text, 0o600)
	}
	if err != nil {
		r.Logf(diag.Err, "Could not cache the catalog: %v", err)
	}
}

// cached returns the cached catalog, if it may be used. Why is for the report.
func (r *agentRun) cached(ctx context.Context, why string) *catalog.Catalog {
	cat, err := r.readCache(ctx)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.Logf(diag.Err, "Could not retrieve catalog from cache: %v", err)
		}
		return nil
	}
	if cat.Environment != r.Report.Environment {
		if why == "on_failure" || r.Settings.Bool(setting.StrictEnvironmentMode) {
			r.Logf(diag.Err, "Not using cached catalog because its environment '%s' does not match '%s'", cat.Environment, r.Report.Environment)
			return nil
		}
		r.Report.Environment = cat.Environment
		if err := r.openMachine(ctx); err != nil {
			r.Logf(diag.Err, "%v", err)
			return nil
		}
	}
	r.Logf(diag.Info, "Using cached catalog from environment '%s'", cat.Environment)
	r.Report.CachedCatalog = why
	return cat
}

// readCache opens the machine first, since a fact may name the node.
func (r *agentRun) readCache(ctx context.Context) (*catalog.Catalog, error) {
	if r.Machine == nil {
		if err := r.openMachine(ctx); err != nil {
			return nil, err
		}
	}
	path, err := r.cachePath()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return catalog.Decode(&diag.Source{Name: path, Text: string(text)})
}

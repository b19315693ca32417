package compile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/funcs"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/plugins"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/configtemplate"
	"bunraku/internal/value"
)

// Site is an environment's code and data. Many nodes may be compiled from one
// at the same time, and each file is then parsed once.
type Site struct {
	Settings    *settings.Settings
	Environment *settings.Environment
	Loader      *loader.Loader
	Hiera       *hiera.Engine
	// Generated is nil, unless the catalogs are only for a review.
	Generated *eval.Generated

	code    *plugins.Code
	types   eval.TypeCache
	version atomic.Pointer[printedVersion]
	// libraries are the built-in functions that need no compiler. Each parses its signature once.
	libraries []fn.Library
}

// NewSite opens the environment that the settings name. It reads no code yet.
func NewSite(s *settings.Settings, log diag.Logger) (*Site, error) {
	env, err := s.Environment()
	if err != nil {
		return nil, err
	}
	for _, warning := range env.Warnings {
		log.Log(diag.Entry{Level: diag.Warning, Message: warning.Error()})
	}
	return SiteAt(s, env), nil
}

// SiteAt is NewSite for an environment that the caller has opened.
func SiteAt(s *settings.Settings, env *settings.Environment) *Site {
	return siteOf(s, loader.New(env))
}

// as returns the site as a release of Puppet sees it. The two share their parsed manifests.
func (site *Site) as(release *settings.Release) *Site {
	if site.Settings.Release() == release {
		return site
	}
	other := siteOf(site.Settings.As(release), site.Loader)
	other.Generated = site.Generated
	return other
}

func siteOf(s *settings.Settings, files *loader.Loader) *Site {
	env := files.Environment()
	site := &Site{Settings: s, Environment: env, Loader: files, Hiera: hiera.New(s, env), code: plugins.NewCode(s, env, files)}
	site.libraries = []fn.Library{funcs.Library(), site.Hiera.Functions(), fn.NewTable([]*fn.Func{configtemplate.Function()})}
	return site
}

// IsBuiltIn reports whether a function is one of ours that needs no compiler. No module's replaces it.
func (site *Site) IsBuiltIn(function string) bool {
	return slices.ContainsFunc(site.libraries, func(library fn.Library) bool {
		found, _ := library.Find(function) // these are tables, which cannot fail
		return found != nil
	})
}

// NewHost returns what runs the site's Ruby outside any session. The caller closes it.
func (site *Site) NewHost(ctx context.Context, log diag.Logger) *plugins.Host {
	return plugins.NewHost(ctx, site.code, log)
}

// manifest returns the main manifest: code, else the setting `code`, else the
// flag --manifest, which must then exist, else the environment's own.
func (site *Site) manifest(code *diag.Source) ([]*loader.File, error) {
	var files []*loader.File
	var err error
	switch s := site.Settings; {
	case code != nil || s.IsSet(setting.Code):
		var program *syntax.Program
		program, err = syntax.Parse(cmp.Or(code, &diag.Source{Text: s.String(setting.Code)}))
		files = []*loader.File{{Program: program}}
	case s.SetByFlag(setting.Manifest):
		files, err = site.Loader.Manifests(s.String(setting.Manifest))
	default:
		files, err = site.Loader.Main()
	}
	if err != nil {
		return nil, fmt.Errorf("Could not parse for environment %s: %w", site.Environment.Name, err)
	}
	return files, nil
}

// EnvironmentCatalog evaluates the site and its applications, with no facts.
func (site *Site) EnvironmentCatalog(ctx context.Context, serverFacts *value.Hash, log diag.Logger) (*catalog.Environment, error) {
	manifest, err := site.manifest(nil)
	if err != nil {
		return nil, err
	}
	nobody := Node{Name: site.Environment.Name, Facts: facts.FromHash(value.NewHash(0)), Trusted: value.NewHash(0), ServerFacts: serverFacts}
	session, err := site.Session(ctx, nobody, log)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.compiler.CompileEnvironment(manifest)
}

package compile

import (
	"context"
	"maps"
	"slices"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/plugins"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Pool compiles for many nodes from one Site, and keeps Ruby running between them.
// Unless the setting puppet_version is given, each node gets the release that its
// fact clientversion names.
type Pool struct {
	site *Site

	mutex    sync.Mutex
	releases map[*settings.Release]*pooledRelease
}

// pooledRelease is a site under the settings of one release.
type pooledRelease struct {
	site  *Site
	hosts *plugins.Pool
}

// NewPool returns a Pool. It starts nothing.
func NewPool(site *Site) *Pool {
	return &Pool{site: site, releases: map[*settings.Release]*pooledRelease{}}
}

func (p *Pool) releaseFor(node Node) *pooledRelease {
	release := p.site.Settings.Release()
	if version, given := node.Facts.Fact("clientversion"); given && !p.site.Settings.IsSet(setting.PuppetVersion) {
		release = settings.ReleaseOf(version.String())
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.releases[release] == nil {
		site := p.site.as(release)
		p.releases[release] = &pooledRelease{site, plugins.NewPool(site.code)}
	}
	return p.releases[release]
}

// Compile returns a node's catalog and what it exports. It is safe for concurrent use.
func (p *Pool) Compile(ctx context.Context, node Node, log diag.Logger) (compiled *catalog.Catalog, exports []*catalog.Resource, err error) {
	err = p.With(ctx, node, log, func(session *Session) (err error) {
		if compiled, err = session.Compile(nil); err == nil {
			exports, err = session.compiler.Exports()
		}
		return err
	})
	return compiled, exports, err
}

// With lends use a session, which it must not close.
func (p *Pool) With(ctx context.Context, node Node, log diag.Logger, use func(*Session) error) error {
	session, err := p.Session(ctx, node, log)
	if err != nil {
		return err
	}
	defer session.Close()
	return use(session)
}

// Session returns a session that the caller closes. Its Ruby is then another's to use.
func (p *Pool) Session(ctx context.Context, node Node, log diag.Logger) (*Session, error) {
	release := p.releaseFor(node)
	if _, given := node.ServerFacts.Field("serverversion"); given {
		node.ServerFacts = node.ServerFacts.Clone().SetField("serverversion", value.String(release.site.Settings.Release().Version))
	}
	node.host = release.hosts.NewHost(ctx, log)
	session, err := release.site.Session(ctx, node, log)
	if err != nil {
		node.host.Close()
		return nil, err
	}
	return session, nil
}

// Close ends each Ruby that no compile is using. The pool stays usable.
func (p *Pool) Close() {
	p.mutex.Lock()
	releases := slices.Collect(maps.Values(p.releases))
	p.mutex.Unlock()
	for _, release := range releases {
		release.hosts.Close()
	}
}

package compile

import (
	"context"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/plugins"
)

// Pool compiles for many nodes from one Site, and keeps Ruby running between them.
type Pool struct {
	site  *Site
	hosts *plugins.Pool
}

// NewPool returns a Pool. It starts nothing.
func NewPool(site *Site) *Pool { return &Pool{site: site, hosts: plugins.NewPool(site.code)} }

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
	node.host = p.hosts.NewHost(ctx, log)
	defer node.host.Close()
	session, err := p.site.Session(ctx, node, log)
	if err != nil {
		return err
	}
	return use(session)
}

// Close ends each Ruby that no compile is using. The pool stays usable.
func (p *Pool) Close() { p.hosts.Close() }

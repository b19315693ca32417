package plugins

import (
	"context"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/child"
)

// Pool makes the hosts for the compiles of many nodes. It spares them the start
// of Ruby, and no state of a plugin passes from one to another.
type Pool struct {
	code     *Code
	children child.Pool
}

// NewPool returns a Pool. It starts nothing.
func NewPool(code *Code) *Pool { return &Pool{code: code} }

// NewHost returns a Host for one compile, which the caller closes. It is safe for concurrent use.
func (p *Pool) NewHost(ctx context.Context, log diag.Logger) *Host {
	return newHost(ctx, p.code, log, &p.children)
}

// Close ends each Ruby that no compile is using. The pool stays usable.
func (p *Pool) Close() { p.children.Close() }

package compile

import (
	"context"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
)

// LocalNode returns this machine as a Node. The site supplies the options'
// settings, modules and hooks. Reading a fact may start Ruby, which a session
// with the node ends, or else Node.Close.
func (site *Site) LocalNode(ctx context.Context, opts facts.Options, log diag.Logger) (Node, error) {
	host := site.NewHost(ctx, log)
	opts.Log = log
	set, err := host.GatherFacts(ctx, opts)
	return Node{Facts: set, host: host}, err
}

// Close ends the Ruby of a node that was given to no session.
func (n Node) Close() {
	if n.host != nil {
		n.host.Close()
	}
}

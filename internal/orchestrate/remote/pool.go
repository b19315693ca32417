package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Pool keeps one connection to each host. It is safe for concurrent use.
type Pool struct {
	options Options
	keys    keyring
	builds  builds
	links   cache[Target, link]
	jumps   cache[jumpKey, *connection]
}

// conversation talks to a program through its input and output.
type conversation func(in io.WriteCloser, out io.Reader) error

type closable interface {
	alive() bool
	close()
}

// link is the way to one host.
type link interface {
	closable
	places() places
	// converse starts the host's side, and returns when that has ended.
	converse(ctx context.Context, talk conversation) error
}

// NewPool returns a pool that has connected to nothing. The caller closes it.
func NewPool(options Options) *Pool {
	return &Pool{
		options: options,
		keys:    keyring{ask: options.Passphrase, unlocked: map[string]func() (ssh.Signer, error){}},
		builds:  builds{paths: options.Builds, read: map[string]build{}},
	}
}

// Close ends the connections. Tasks that are under way go on.
func (p *Pool) Close() {
	for _, l := range p.links.all() {
		l.close()
	}
	for _, c := range p.jumps.all() {
		c.close()
	}
}

// Disconnect ends the connection to a host that nothing more is to run on. A
// call that still uses it connects again.
func (p *Pool) Disconnect(t Target) {
	if !p.options.IsLocal(t) {
		p.links.drop(t.Or(p.options.Defaults))
	}
}

// Connect connects to a host and copies our program there, as Run does when it must.
func (p *Pool) Connect(ctx context.Context, t Target, say func(line string)) error {
	return p.insist(ctx, t, connectPolicy(), say, func(link) error { return nil })
}

// Facts returns a host's facts. Modules, which may be nil, is a folder of
// modules whose facts are added.
func (p *Pool) Facts(ctx context.Context, t Target, modules *Bundle, say func(line string)) (*value.Hash, error) {
	task := Task{Args: []string{"facts", "find", "--render-as", "json"}, Reply: true}
	if modules != nil {
		task.Args, task.Bundles = append(task.Args, "--modulepath", InTask("modules")), map[string]*Bundle{"modules": modules}
	}
	outcome, err := p.Run(ctx, t, task, say)
	if err != nil {
		return nil, err
	}
	if outcome.Status != 0 {
		return nil, fmt.Errorf("%s: cannot read its facts: %s", t, outcome)
	}
	reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
	document, err := reader.Parse(&diag.Source{Name: "the facts of " + t.String(), Text: string(outcome.Reply)})
	if whole, ok := document.(*value.Hash); ok {
		values, _ := whole.Field("values")
		if facts, ok := values.(*value.Hash); ok {
			return facts, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s: its facts are malformed", t), err)
}

// Forget removes a plan's receipts and output from the hosts that are connected.
// It is for a plan that is complete, and recorded as such. A failure leaves
// only some small files, and is not reported.
func (p *Pool) Forget(ctx context.Context, plan string) {
	var calls sync.WaitGroup
	for _, l := range p.links.all() {
		calls.Go(func() {
			_ = l.converse(ctx, func(in io.WriteCloser, _ io.Reader) error {
				return send(in, request{Places: l.places(), Task: Task{Plan: plan}, Forget: true})
			})
		})
	}
	calls.Wait()
}

func (p *Pool) link(ctx context.Context, t Target, say func(string)) (link, error) {
	if p.options.IsLocal(t) {
		return p.links.get(ctx, t, p.openLocal)
	}
	t = t.Or(p.options.Defaults)
	return p.links.get(ctx, t, func() (link, error) {
		c, err := p.dial(ctx, t, 0)
		if err != nil {
			return nil, err
		}
		l, err := p.bootstrap(ctx, c, t.Login, say)
		if err != nil {
			c.close()
			return nil, err
		}
		return l, nil
	})
}

// cache opens each connection once, and again when it has ended.
type cache[K comparable, V closable] struct {
	mu    sync.Mutex
	turns map[K]chan struct{}
	open  map[K]V
}

func (c *cache[K, V]) get(ctx context.Context, key K, open func() (V, error)) (v V, err error) {
	c.mu.Lock()
	if c.turns == nil {
		c.turns, c.open = map[K]chan struct{}{}, map[K]V{}
	}
	if c.turns[key] == nil {
		c.turns[key] = make(chan struct{}, 1)
	}
	turn := c.turns[key]
	c.mu.Unlock()
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return v, context.Cause(ctx)
	}
	c.mu.Lock()
	v, found := c.open[key]
	c.mu.Unlock()
	if found && v.alive() {
		return v, nil
	}
	if v, err = open(); err == nil {
		c.mu.Lock()
		c.open[key] = v
		c.mu.Unlock()
	}
	return v, err
}

func (c *cache[K, V]) drop(key K) {
	c.mu.Lock()
	v, found := c.open[key]
	delete(c.open, key)
	c.mu.Unlock()
	if found {
		v.close()
	}
}

func (c *cache[K, V]) all() []V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.open))
}

package plugins

import (
	"context"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// maxRubyCompiles is how many compiles one Ruby serves. Both sides keep the
// types and cached values that they have lent, so its memory only grows.
const maxRubyCompiles = 100

// Pool lends hosts to the compiles of many nodes, and keeps Ruby running between
// them. It has at most as many children as it has had compiles at once.
type Pool struct {
	code  *Code
	mutex sync.Mutex
	idle  []*pooledRuby
}

// pooledRuby is a Ruby host, and the log and facts of the compile that has it.
type pooledRuby struct {
	host     *Host
	stop     context.CancelFunc
	log      diag.Logger
	facts    resource.Facts
	compiles int
	// read holds the facts that Ruby has read, which Facter there remembers.
	read map[string]value.Value
}

func (r *pooledRuby) Log(entry diag.Entry) { r.log.Log(entry) }

func (r *pooledRuby) Fact(name string) (value.Value, bool) {
	v, found := r.facts.Fact(name)
	r.read[name] = v
	return v, found
}

// suits reports whether all that Ruby remembers is true of a node.
func (r *pooledRuby) suits(facts resource.Facts) bool {
	for name, remembered := range r.read {
		if v, _ := facts.Fact(name); !value.Equal(v, remembered) {
			return false
		}
	}
	return true
}

func (r *pooledRuby) close() {
	r.host.Close()
	r.stop()
}

// NewPool returns a Pool. It starts nothing.
func NewPool(code *Code) *Pool { return &Pool{code: code} }

// With lends use a host for a node, which it must not close. If use fails, the host's Ruby is ended.
func (p *Pool) With(ctx context.Context, facts resource.Facts, log diag.Logger, use func(*Host) error) error {
	ruby := p.take(facts)
	ruby.log, ruby.facts = log, facts
	detach, clean := context.AfterFunc(ctx, ruby.stop), false
	defer func() { p.put(ruby, detach() && clean) }()

	err := use(ruby.host)
	clean = err == nil && ruby.host.ruby.EndRun() == nil
	return err
}

// take returns an idle Ruby that suits a node, or else a new one in place of the longest idle.
func (p *Pool) take(facts resource.Facts) *pooledRuby {
	p.mutex.Lock()
	i := len(p.idle) - 1
	for i > 0 && !p.idle[i].suits(facts) {
		i--
	}
	var ruby *pooledRuby
	if i >= 0 {
		ruby = p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mutex.Unlock()
	if ruby != nil && ruby.suits(facts) {
		return ruby
	} else if ruby != nil {
		ruby.close()
	}
	ctx, stop := context.WithCancel(context.Background())
	ruby = &pooledRuby{stop: stop, read: map[string]value.Value{}}
	ruby.host = NewHost(ctx, p.code, ruby)
	ruby.host.SetFacts(ruby)
	return ruby
}

func (p *Pool) put(ruby *pooledRuby, clean bool) {
	if ruby.compiles++; !clean || ruby.compiles >= maxRubyCompiles {
		ruby.close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, ruby)
}

// Close ends each Ruby that no compile is using. The pool stays usable.
func (p *Pool) Close() {
	p.mutex.Lock()
	idle := p.idle
	p.idle = nil
	p.mutex.Unlock()
	for _, ruby := range idle {
		ruby.close()
	}
}

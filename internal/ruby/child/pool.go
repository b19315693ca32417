package child

import (
	"sync"
	"time"

	"bunraku/internal/value"
)

// Pool keeps Ruby running between the Runtimes of one environment. Each gets a
// worker that is newly forked from a process which has run no plugin, so nothing
// that a plugin does reaches the next. It has at most as many processes as were
// in use at once. The zero value is empty, and safe for concurrent use.
type Pool struct {
	mutex sync.Mutex
	idle  []*child
}

// take returns a child whose next worker is ready, or nil if none is idle.
func (p *Pool) take() *child {
	for {
		c := p.pop()
		if c == nil {
			return nil
		}
		if c.awaitWorker(time.Now().Add(grace)) {
			return c
		}
		c.process.Stop()
	}
}

func (p *Pool) pop() *child {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	// The longest idle has had the most time to fork.
	c := p.idle[0]
	p.idle = p.idle[1:]
	return c
}

func (p *Pool) put(c *child) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, c)
}

// Close ends each process that no Runtime is using. The pool stays usable.
func (p *Pool) Close() {
	for c := p.pop(); c != nil; c = p.pop() {
		c.close()
	}
}

// awaitWorker reads up to a new worker's first message, past what the last one
// said as it ended. Anything sent before then could be read by the wrong process.
func (c *child) awaitWorker(deadline time.Time) bool {
	_ = c.replies.SetReadDeadline(deadline)
	for {
		message, err := new(Runtime).decode(c.reader)
		if err != nil {
			return false
		}
		if asList(message).text(0) == "ready" {
			_ = c.replies.SetReadDeadline(time.Time{})
			c.worker = asList(message).number(1)
			return true
		}
	}
}

// release ends the worker, and gives its parent back to the pool.
func (r *Runtime) release(c *child) {
	if !c.detach() {
		c.close() // the context has ended, and is stopping it
		return
	}
	_ = r.send(c, value.Array{value.String("retire")})
	r.config.Pool.put(c)
}

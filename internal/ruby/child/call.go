package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"bunraku/internal/ruby"
	"bunraku/internal/settings/setting"

	"bunraku/internal/value"
)

// A message is an array that starts with its kind:
//
//	call, operation, arguments...   either way; answered by ok or error
//	ok, result
//	error, ...                      from Ruby a Failure; to it message, token and kind
//	log, level, message, source     from Ruby
//	alive                           from Ruby: overdue, but waiting for a command
//	ready, process id               from a pool's new worker
//	retire                          to a pool's worker, which ends

// maxNesting bounds plugins and Puppet code that call each other without end.
const maxNesting = 200

// arguments reads the parts of a message. A missing one is undef.
type arguments value.Array

func (a arguments) at(i int) value.Value {
	if i >= len(a) {
		return value.Undef
	}
	return a[i]
}

func (a arguments) text(i int) string    { return a.at(i).String() }
func (a arguments) flag(i int) bool      { return value.Truthy(a.at(i)) }
func (a arguments) list(i int) arguments { return asList(a.at(i)) }
func (a arguments) from(i int) arguments { return a[min(i, len(a)):] }

func (a arguments) number(i int) int {
	n, _ := a.at(i).(value.Int)
	return int(n)
}

func (a arguments) texts() []string {
	out := make([]string, len(a))
	for i := range a {
		out[i] = a.text(i)
	}
	return out
}

func asList(v value.Value) arguments {
	items, _ := v.(value.Array)
	return arguments(items)
}

func asHash(v value.Value) *value.Hash {
	hash, _ := v.(*value.Hash)
	return hash
}

// field returns an entry of a hash from Ruby, or undef.
func field(v value.Value, name string) value.Value {
	found, _ := asHash(v).Field(name)
	return found
}

// call has Ruby do something for a plugin. Scope may be nil.
func (r *Runtime) call(p Plugin, scope ruby.Scope, operation string, args ...value.Value) (value.Value, error) {
	if len(r.frames) >= maxNesting {
		return nil, fmt.Errorf("calls between Ruby and Puppet code are nested more than %d deep at %s", maxNesting, p)
	}
	defer r.record(p, time.Now())
	if len(r.frames) == 0 && changesTheMachine(operation) {
		r.changing.Lock()
		defer r.changing.Unlock()
	}
	if r.child == nil {
		if len(r.frames) > 0 {
			return nil, fmt.Errorf("Ruby has ended, and cannot run %s", p)
		}
		if err := r.start(p); err != nil {
			return nil, err
		}
	}
	if r.run != nil {
		r.run.touch()
	}
	r.frames = append(r.frames, scope)
	defer func() { r.frames = r.frames[:len(r.frames)-1] }()
	c := r.child
	if err := r.send(c, append(value.Array{value.String("call"), value.String(operation)}, args...)); err != nil {
		return nil, err
	}
	return r.await(c, p)
}

func changesTheMachine(operation string) bool {
	return operation == "resources.sync" || operation == "resources.perform" || operation == "types.finish"
}

// send fails only for a value that cannot travel: a closed pipe shows in the next read.
func (r *Runtime) send(c *child, message value.Value) error {
	count := len(r.kept.values)
	// A run's values come from a catalog, in which nothing is shared.
	if r.scopeAt(0) != nil {
		r.repeats = r.kept.repeatsIn(message)
	}
	data, err := r.encode(nil, message, 0)
	r.repeats = nil
	if err != nil {
		r.kept.forgetFrom(count)
		return err
	}
	_, _ = c.requests.Write(data)
	return nil
}

func (r *Runtime) await(c *child, p Plugin) (value.Value, error) {
	clock := callTimer{limit: r.timeout(), left: r.timeout()}
	for {
		message, err := r.receive(c, &clock)
		if err != nil {
			r.child = nil
			return nil, r.lost(c, p, clock)
		}
		switch message.text(0) {
		case "ok":
			return r.result(message.at(1))
		case "error":
			return nil, r.failure(message.at(1))
		case "log":
			r.log(message.from(1))
		case "alive":
			clock = callTimer{limit: clock.limit, left: clock.limit}
		default:
			result, err := r.answer(p, message.text(1), message.from(2))
			if r.child != c {
				return nil, cmp.Or(err, fmt.Errorf("Ruby ended in a call that %s made", p))
			}
			r.reply(c, result, err)
		}
	}
}

func (r *Runtime) reply(c *child, result value.Value, err error) {
	if err == nil {
		err = r.send(c, value.Array{value.String("ok"), result})
	}
	if err != nil {
		_ = r.send(c, r.raise(err))
	}
}

func (r *Runtime) answer(p Plugin, operation string, args arguments) (value.Value, error) {
	if err := r.takeUnreadable(); err != nil {
		return nil, err
	}
	area, name, _ := strings.Cut(operation, ".")
	switch area {
	case "scope":
		return r.answerScope(p, name, args)
	case "type":
		return r.answerType(name, args)
	case "run":
		return r.answerRun(name, args)
	case "native":
		return r.answerNative(name, args)
	case "augeas":
		return r.answerAugeas(name, args)
	case "program":
		if r.programProcess != nil {
			return r.programProcess.answer(name, value.Array(args))
		}
	}
	return r.answerService(p, operation, args)
}

// callTimer counts the time that Ruby has spent on one call, which leaves out
// the time that its own calls back take.
type callTimer struct {
	limit, left time.Duration
	warned      bool
}

// timeout does not bind a Program, whose user may well be stepping through it.
func (r *Runtime) timeout() time.Duration {
	if r.programProcess != nil {
		return setting.Unlimited
	}
	return r.config.Settings.Duration(setting.RubyTimeout)
}

// receive waits for a message. An overdue child is signalled, which raises an
// error in the plugin and so names its line; one that ignores that is given up.
func (r *Runtime) receive(c *child, clock *callTimer) (arguments, error) {
	for {
		start := time.Now()
		if clock.limit > 0 && clock.limit != setting.Unlimited {
			_ = c.replies.SetReadDeadline(start.Add(clock.left))
		}
		_, err := c.reader.Peek(1)
		clock.left -= time.Since(start)
		if err == nil {
			_ = c.replies.SetReadDeadline(time.Time{})
			message, err := r.decode(c.reader)
			return asList(message), err
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || clock.warned {
			return nil, err
		}
		clock.warned, clock.left = true, grace
		_ = syscall.Kill(c.worker, syscall.SIGUSR2)
	}
}

func (r *Runtime) lost(c *child, p Plugin, clock callTimer) error {
	if r.config.Context.Err() != nil {
		c.process.Stop()
		return fmt.Errorf("Ruby was stopped while running %s: %w", p, context.Cause(r.config.Context))
	}
	if clock.warned {
		c.process.Stop()
		return fmt.Errorf("%s did not finish in %s (the setting ruby_timeout), so Ruby was ended", p, clock.limit)
	}
	return c.explainEnd(p)
}

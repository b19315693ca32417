package stdlib

import (
	"errors"
	"time"

	"bunraku/internal/ruby/interp"
)

var (
	timeoutModule = interp.BuiltinModule("Timeout")
	// TimeoutError is Timeout::Error.
	TimeoutError = interp.BuiltinClass("Timeout::Error", interp.RuntimeError)
)

func timeoutLibrary() interp.Library {
	return interp.Library{Features: []string{"timeout"}, Definitions: definitions{
		{Class: timeoutModule, Functions: methods{"timeout": timeout}},
	}}.WithClasses(TimeoutError)
}

// Seconds reads a timeout. It returns 0, which is none, for nil.
func Seconds(v interp.Object) time.Duration {
	const most = 1 << 30
	seconds := -1.0
	switch v := v.(type) {
	case interp.NilValue:
		return 0
	case interp.Int:
		seconds = float64(v)
	case interp.Float:
		seconds = float64(v)
	}
	if seconds >= 0 && seconds <= most {
		return time.Duration(seconds * float64(time.Second))
	}
	interp.Decline("this timeout")
	return 0
}

func timeout(c *call) (object, error) {
	run := func() (object, error) { return c.Yield(c.Arg(0)) }
	if !c.Has(1) {
		return Within(c.VM, Seconds(c.Arg(0)), run)
	}
	class := interp.ArgAs[*interp.Class](c, 1)
	if !class.DescendsFrom(TimeoutError) && class != interp.RuntimeError && class != interp.StandardError {
		c.Unknown()
	}
	return WithDeadline(c.VM, Seconds(c.Arg(0)), func() error { return c.Raise(class, expiredMessage) }, run)
}

const expiredMessage = "execution expired"

// Within is Timeout.timeout. Only commands can take long, so only they are
// interrupted; the limit on steps bounds the rest. As in Ruby, no rescue inside the block sees the error.
func Within(vm *interp.VM, allowed time.Duration, run func() (interp.Object, error)) (interp.Object, error) {
	expired := errors.New(expiredMessage)
	var raised error
	result, err := WithDeadline(vm, allowed, func() error {
		raised = vm.Raise(TimeoutError, expiredMessage)
		return expired
	}, run)
	if errors.Is(err, expired) {
		return nil, raised
	}
	return result, err
}

// WithDeadline has each command of run that is not over in time fail with an error. No time is no deadline.
func WithDeadline(vm *interp.VM, allowed time.Duration, fail func() error, run func() (interp.Object, error)) (interp.Object, error) {
	process := ProcessOf(vm)
	outer := process.deadline
	defer func() { process.deadline = outer }()
	at := time.Now().Add(allowed)
	if allowed > 0 && (outer == nil || at.Before(outer.at)) {
		process.deadline = &deadline{at: at, err: fail}
	}
	return run()
}

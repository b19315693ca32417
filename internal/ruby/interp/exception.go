package interp

import (
	"errors"
	"fmt"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
)

// Exception is an exception. As an error, it is one that is being raised.
type Exception struct {
	Instance
	// Pos is where it was first raised.
	Pos diag.Pos
	// Origin is the error from outside Ruby that it stands for, if any.
	Origin error

	message Object
	// unworded is set if Ruby's message is not known.
	unworded bool
	cause    *Exception
}

func (e *Exception) Error() string { return e.class.name }

// Raise returns the error that raises an exception. The message must be exactly Ruby's.
func (vm *VM) Raise(class *Class, message string) *Exception {
	return vm.raising(&Exception{Instance: Instance{class: class}, message: NewString(message)})
}

// RaiseUnworded is Raise where only the class is known. Code may rescue the
// exception, but the attempt is declined if its message is ever needed.
func (vm *VM) RaiseUnworded(class *Class) *Exception {
	return vm.raising(&Exception{Instance: Instance{class: class}, message: Nil, unworded: true})
}

func (vm *VM) raising(e *Exception) *Exception {
	if e.Pos.IsZero() {
		e.Pos = vm.Position()
	}
	if e.cause == nil && vm.rescued != e {
		e.cause = vm.rescued
	}
	return e
}

// Rescue returns the exception that err raises, if it is of a class, and else nil.
func Rescue(err error, class *Class) *Exception {
	raised, ok := err.(*Exception) //nolint:errorlint // Nothing in the interpreter wraps an exception.
	if !ok || !IsA(raised, class) {
		return nil
	}
	return raised
}

// Message returns what the method message does.
func (vm *VM) Message(e *Exception) string {
	return vm.ToS(vm.mustSend(e, "message"))
}

// Declined says that code needs real Ruby, and why.
type Declined struct {
	Pos diag.Pos
	// Reason completes "it uses ...".
	Reason string
	// Everything is set if the code changes Ruby itself, so that all later code needs real Ruby too.
	Everything bool
}

func (d *Declined) Error() string { return fmt.Sprintf("it uses %s %s", d.Reason, d.Pos) }

// Decline abandons the attempt. The reason completes "it uses ...", and must show no data.
func Decline(format string, args ...any) {
	panic(&Declined{Reason: fmt.Sprintf(format, args...)})
}

// Exactly declines at an error that Ruby may not share, or words otherwise. A limit that was passed ends the attempt.
func Exactly(err error) {
	if err == nil {
		return
	}
	_, isLimit := errors.AsType[limit.Limit](err)
	if isLimit {
		panic(&Stopped{Err: err})
	}
	Decline("something that fails here")
}

// Stopped says that code passed a limit or was interrupted. Real Ruby is not to be tried.
type Stopped struct {
	Pos diag.Pos
	Err error
}

func (s *Stopped) Error() string { return s.Err.Error() }

func (s *Stopped) Unwrap() error { return s.Err }

func stop(fault string, passed limit.Limit) {
	panic(&Stopped{Err: fmt.Errorf("the Ruby code %s: %w", fault, passed)})
}

// jump is the error that carries control to an enclosing loop, block or method.
type jump struct {
	kind  jumpKind
	value Object
	// frame is the one that a return ends, and block the one whose call a break ends.
	frame *frame
	block *Proc
	tag   Object
}

type jumpKind uint8

const (
	jumpNext jumpKind = iota
	jumpBreakLoop
	jumpBreakBlock
	jumpReturn
	jumpRetry
	jumpThrow
)

func (*jump) Error() string { return "a jump has left the code that it belongs to" }

// asJump returns the jump of a kind that err is, or nil.
func asJump(err error, kind jumpKind) *jump {
	found, ok := err.(*jump) //nolint:errorlint // Nothing in the interpreter wraps a jump.
	if !ok || found.kind != kind {
		return nil
	}
	return found
}

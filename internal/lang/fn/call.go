package fn

import (
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Call is one call of a function.
type Call struct {
	// Args must not be changed; a result may share it.
	Args []value.Value
	// Block is nil if none was given.
	Block Block
	Pos   diag.Pos
	Scope Scope
	// Changes is where a function lists the arguments that Ruby code has changed in place.
	Changes []Change
}

// Change is what an argument holds after a call.
type Change struct {
	Argument int
	Value    value.Value
	// Items is set in place of Value if only some items have changed. Each has its key or index.
	Items []value.Pair
}

// Changer is a Block that knows which arguments of its last call Ruby code has changed in place.
type Changer interface{ Changes() []Change }

// Block is the lambda given to a call.
type Block interface {
	// Arity returns the fewest and most arguments that the block takes; most is -1 for no limit.
	Arity() (fewest, most int)
	// Parameters returns how many parameters are written, with or without a default.
	Parameters() int
	// Call runs the block. It does not keep args.
	Call(args ...value.Value) (value.Value, error)
}

// Has reports whether argument i was given, and is not undef.
func (c *Call) Has(i int) bool { return c.Arg(i) != value.Undef }

// Arg returns argument i, or undef if it was not given.
func (c *Call) Arg(i int) value.Value {
	if i >= len(c.Args) {
		return value.Undef
	}
	return c.Args[i]
}

// Rest returns the arguments from i on.
func (c *Call) Rest(i int) value.Array { return c.Args[min(i, len(c.Args)):] }

// String returns argument i if it is a String, else "".
func (c *Call) String(i int) string { return string(argument[value.String](c, i)) }

// Int returns argument i if it is an Integer, else 0.
func (c *Call) Int(i int) int64 { return int64(argument[value.Int](c, i)) }

// Bool returns argument i if it is a Boolean, else false.
func (c *Call) Bool(i int) bool { return bool(argument[value.Bool](c, i)) }

// Array returns argument i if it is an Array, else an empty one.
func (c *Call) Array(i int) value.Array { return argument[value.Array](c, i) }

// Hash returns argument i if it is a Hash, else nil, which reads as empty.
func (c *Call) Hash(i int) *value.Hash { return argument[*value.Hash](c, i) }

func argument[T value.Value](c *Call, i int) T {
	v, _ := c.Arg(i).(T)
	return v
}

// Invoke calls another function, without a block, as if from the same place.
func (c *Call) Invoke(name string, args ...value.Value) (value.Value, error) {
	return c.Scope.Call(c.Pos, name, args, nil)
}

// Log writes a message in the name of the calling scope, as notice() does.
func (c *Call) Log(level diag.Level, message string) {
	c.Scope.Log(diag.Entry{Level: level, Source: c.Scope.Label(), Message: message})
}

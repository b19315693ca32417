package interp

import (
	"slices"
	"unicode/utf8"
)

// Call is one call of a method that is written in Go. It notes what the method
// reads: a call with an argument, a keyword or a block that was never looked at
// is declined, so an unknown form of a known method cannot give a wrong result.
// An argument of the wrong type is declined too, and Ruby then words the error.
// A Call is valid only until the method returns.
type Call struct {
	*VM
	Self Object
	// Name is the name that the method was called by.
	Name string

	args  []Object
	block *Proc
	// keywords is set if the last argument was written as keywords.
	keywords bool
	// read has a bit for each of the first arguments, and rest is where Rest began.
	read      uint64
	rest      int
	blockSeen bool
	options   Options
}

// Len returns the number of arguments, less any that Options has taken.
func (c *Call) Len() int { return len(c.args) }

// Has reports whether argument i was given.
func (c *Call) Has(i int) bool { return i < len(c.args) }

// Arg returns argument i, which must have been given.
func (c *Call) Arg(i int) Object {
	if i >= len(c.args) {
		c.Unknown()
	}
	if i >= 64 {
		c.rest = min(c.rest, i)
	}
	c.read |= 1 << i
	return c.args[i]
}

// ArgOr returns argument i, or a default if it was not given.
func (c *Call) ArgOr(i int, otherwise Object) Object {
	if !c.Has(i) {
		return otherwise
	}
	return c.Arg(i)
}

// Rest returns the arguments from i on. The method may keep them.
func (c *Call) Rest(i int) []Object {
	return slices.Clone(c.from(i))
}

// PassOver says that the method has no use for its arguments or its block, whatever they are.
func (c *Call) PassOver() { c.rest, c.blockSeen = 0, true }

func (c *Call) from(i int) []Object {
	c.rest = min(c.rest, i)
	return c.args[min(i, len(c.args)):]
}

// ArgAs returns argument i, which must be of a Go type.
func ArgAs[T Object](c *Call, i int) T {
	v, ok := c.Arg(i).(T)
	if !ok {
		Decline("%s as an argument of %s", describe(c.Arg(i)), c.Name)
	}
	return v
}

// SelfAs returns the receiver, which must be of a Go type.
func SelfAs[T Object](c *Call) T {
	v, ok := c.Self.(T)
	if !ok {
		c.Unknown()
	}
	return v
}

// Text returns the bytes of argument i, which must be a String in any encoding.
func (c *Call) Text(i int) string { return ArgAs[*String](c, i).text }

// Int returns argument i, which must be an Integer that fits in 64 bits.
func (c *Call) Int(i int) int { return int(ArgAs[Int](c, i)) }

// NameArg returns argument i, which must be a Symbol or a valid String.
func (c *Call) NameArg(i int) string {
	name, isSymbol := c.Arg(i).(Symbol)
	if isSymbol {
		return string(name)
	}
	if !utf8.ValidString(c.Text(i)) {
		c.Unknown()
	}
	return c.Text(i)
}

// HasBlock reports whether a block was given.
func (c *Call) HasBlock() bool {
	c.blockSeen = true
	return c.block != nil
}

// Block returns the block, or Go's nil. The method may keep it, so HasBlock and Yield are cheaper where they serve.
func (c *Call) Block() *Proc {
	c.blockSeen = true
	c.block.hold()
	return c.block
}

// Spreads reports whether the block, which must have been given, has several parameters. A lambda with several is declined.
func (c *Call) Spreads() bool {
	c.blockSeen = true
	spreads := c.block.Arity() > 1
	if spreads && c.block.lambda {
		c.Unknown()
	}
	return spreads
}

// Yield calls the block, which must have been given. Any error is to be returned as it is.
func (c *Call) Yield(args ...Object) (Object, error) {
	block := c.block
	c.blockSeen = true
	if block == nil {
		Decline("%s without a block", c.Name)
	}
	if block.takesPlainly(len(args)) {
		return block.callPlain(args)
	}
	if !block.lambda && block.takesPlainly(0) {
		return block.callPlain(nil)
	}
	return c.CallProc(block, args...)
}

// Forward calls another method with the arguments from i on, and the block.
func (c *Call) Forward(receiver Object, name string, i int) (Object, error) {
	return c.send(receiver, name, c.arguments(i), true)
}

func (c *Call) arguments(i int) arguments {
	return arguments{list: c.from(i), keywords: c.keywords && c.Has(i), block: c.Block()}
}

// Unknown declines a form of the method that is not implemented.
func (c *Call) Unknown() {
	Decline("this form of the method %s of %s", c.Name, describe(c.Self))
}

// Options are a call's keyword arguments.
type Options struct {
	given *Hash
	read  map[string]bool
}

// Options takes the keyword arguments, if there are any, off the end of the arguments.
func (c *Call) Options() *Options {
	if c.keywords {
		last := len(c.args) - 1
		c.options.given = c.args[last].(*Hash)
		c.args = c.args[:last]
		c.keywords = false
	}
	return &c.options
}

// OptionsAt is Options for a method that takes them as a hash, at argument i, however they were written.
func (c *Call) OptionsAt(i int) *Options {
	if c.Has(i) {
		c.options.given = ArgAs[*Hash](c, i)
	}
	return &c.options
}

// Get returns the value under a symbol, or Nil and false.
func (o *Options) Get(name string) (Object, bool) {
	if o.given == nil {
		return Nil, false
	}
	v, found := o.given.Get(Symbol(name))
	if found {
		if o.read == nil {
			o.read = map[string]bool{}
		}
		o.read[name] = true
	}
	return v, found
}

// Flag reports whether an option was given, and is neither nil nor false.
func (o *Options) Flag(name string) bool {
	v, _ := o.Get(name)
	return Truthy(v)
}

// checkRead declines if the method has overlooked anything.
func (c *Call) checkRead() {
	for i := range min(len(c.args), c.rest) {
		if c.read&(1<<i) == 0 {
			c.Unknown()
		}
	}
	if c.block != nil && !c.blockSeen {
		c.Unknown()
	}
	if c.options.given != nil && len(c.options.read) < c.options.given.Len() {
		c.Unknown()
	}
}

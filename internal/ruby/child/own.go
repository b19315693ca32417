package child

import "bunraku/internal/value"

// ownObject is an object that a plugin has given to a function that it is calling.
// It stays in Ruby under a number, and is itself again if the function returns it.
type ownObject struct {
	text   string
	number value.Int
}

func (ownObject) Kind() value.Kind { return value.KindObject }
func (o ownObject) String() string { return o.text }

// Identity tells apart two objects with the same text.
func (o ownObject) Identity() string { return "Ruby object " + o.number.String() }

// OnlyInRuby implements ruby.Own.
func (ownObject) OnlyInRuby() {}

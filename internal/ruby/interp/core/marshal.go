package core

import "bunraku/internal/ruby/interp"

var marshalModule = interp.BuiltinModule("Marshal")

// marshaledString stands for the string that Marshal.dump gives. Only Marshal.load can read it: String's methods decline.
type marshaledString struct{ copied Object }

func (*marshaledString) Class() *interp.Class { return interp.StringClass }

func marshalDefinitions() []interp.Definition {
	return []interp.Definition{{Class: marshalModule, ClassMethods: methods(table{
		"dump": func(c *Call) (Object, error) { return &marshaledString{copiedObjects{}.of(c, c.Arg(0))}, nil },
		"load": func(c *Call) (Object, error) {
			return copiedObjects{}.of(c, interp.ArgAs[*marshaledString](c, 0).copied), nil
		},
	})}}
}

// copiedObjects holds the copy of each object, so that what was shared in the original is shared in the copy.
type copiedObjects map[Object]Object

func (made copiedObjects) of(c *Call, v Object) Object {
	requireCore(c, v)
	known, found := made[v]
	if found {
		return known
	}
	c.Enter()
	defer c.Leave()
	switch v := v.(type) {
	case *String:
		made[v] = v.Copy()
	case *Range:
		made[v] = &Range{From: made.of(c, v.From), To: made.of(c, v.To), Exclusive: v.Exclusive}
	case *Array:
		array := copyOf(c, v.Items())
		made[v] = array
		for i, item := range array.Items() {
			array.Items()[i] = made.of(c, item)
		}
	case *Hash:
		made.copyHash(c, v)
	default:
		return v
	}
	return made[v]
}

func (made copiedObjects) copyHash(c *Call, original *Hash) {
	if original.DefaultProc != nil {
		c.Unknown()
	}
	c.AllowItems(2 * original.Len())
	hash := interp.NewHash()
	made[original] = hash
	for key, v := range original.All() {
		hash.Set(c.VM, made.of(c, key), made.of(c, v))
	}
	if original.Default != nil {
		hash.Default = made.of(c, original.Default)
	}
}

package core

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var structClass = interp.BuiltinClass("Struct", interp.ObjectClass, interp.EnumerableModule)

// layout describes a class that Struct.new has made. Its objects are plain instances, and hold
// each member in an instance variable that has no @, and so is hidden from Ruby code.
type layout struct {
	members    []Object
	byKeywords bool
}

func (*layout) Class() *interp.Class { return interp.ObjectClass }

// layoutMethod is the hidden method by which a struct's class, or any subclass, finds its layout.
const layoutMethod = "the layout of a Struct"

func structDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class:        structClass,
		Inheritable:  true,
		ClassMethods: methods(table{"new": on(newStruct)}),
		Functions:    methods(table{"initialize": initializeStruct}),
		Methods: methods(table{
			"members":                 func(c *Call) (Object, error) { return copyOf(c, layoutOf(c, c.Self.Class()).members), nil },
			"to_a values deconstruct": func(c *Call) (Object, error) { return memberValues(c, c.Self), nil },
			"size length":             func(c *Call) (Object, error) { return Int(memberValues(c, c.Self).Len()), nil },
			"[]":                      func(c *Call) (Object, error) { return c.InstanceVariable(c.Self, memberArg(c)), nil },
			"[]=":                     func(c *Call) (Object, error) { return setMember(c, memberArg(c), c.Arg(1)), nil },
			"values_at":               structValuesAt,
			"eql?":                    structIdentical,
			"hash":                    structHash,
			"dig":                     func(c *Call) (Object, error) { return dig(c, c.InstanceVariable(c.Self, memberArg(c))) },
			"each":                    iterator(eachMember(func(_, v Object) Object { return v })),
			"each_pair":               iterator(eachMember(func(name, v Object) Object { return interp.ArrayOf(name, v) })),
			"select filter":           iterator(keeping(true)),
			"to_h":                    func(c *Call) (Object, error) { return hashToHash(c, membersAsHash(c)) },
			"instance_variables":      unknown,
			"==":                      structEqual,
			"inspect to_s":            inspectStruct,
		}),
	}}
}

func layoutOf(c *Call, class *interp.Class) *layout {
	found, err := c.Send(class, layoutMethod)
	interp.Exactly(err)
	return found.(*layout)
}

func newStruct(c *Call, class *interp.Class) (Object, error) {
	if class != structClass {
		c.Unknown()
	}
	shape := &layout{byKeywords: c.Options().Flag("keyword_init")}
	class = interp.NewClass(structClass)
	c.Arg(0)
	for i := range c.Len() {
		member := interp.ArgAs[Symbol](c, i)
		name := string(member)
		if !rubyfmt.IsASCII(name) || !isIdentifier(c, name) || slices.Contains(shape.members, Object(member)) {
			c.Unknown()
		}
		shape.members = append(shape.members, member)
		c.Define(class, name, func(c *Call) (Object, error) { return c.InstanceVariable(c.Self, name), nil })
		c.Define(class, name+"=", func(c *Call) (Object, error) { return setMember(c, name, c.Arg(0)), nil })
	}
	c.AskForKeys(class)
	c.Define(class.Singleton(), layoutMethod, always(shape))
	c.Define(class.Singleton(), "members", func(c *Call) (Object, error) { return copyOf(c, shape.members), nil })
	c.Define(class.Singleton(), "new", on(instantiate))
	c.Define(class.Singleton(), "[]", on(instantiate))
	if !c.HasBlock() {
		return class, nil
	}
	_, err := c.ClassEval(class, c.Block())
	return class, err
}

func instantiate(c *Call, class *interp.Class) (Object, error) {
	made := interp.NewInstance(class)
	_, err := c.Forward(made, "initialize", 0)
	return made, err
}

func setMember(c *Call, name string, v Object) Object {
	c.SetInstanceVariable(c.Self, name, v)
	return v
}

func initializeStruct(c *Call) (Object, error) {
	shape := layoutOf(c, c.Self.Class())
	var options *interp.Options
	if shape.byKeywords {
		options = c.OptionsAt(0)
	} else if c.Len() > len(shape.members) {
		c.Rest(0)
		return nil, c.Raise(interp.ArgumentError, "struct size differs")
	}
	for i, member := range shape.members {
		name := string(member.(Symbol))
		if shape.byKeywords {
			v, _ := options.Get(name)
			setMember(c, name, v)
		} else {
			setMember(c, name, c.ArgOr(i, interp.Nil))
		}
	}
	return interp.Nil, nil
}

// memberArg reads a member's name or position, and returns its name.
func memberArg(c *Call) string {
	members := layoutOf(c, c.Self.Class()).members
	var member Object
	if isNumber(c.Arg(0)) {
		member = interp.NewArray(members).At(indexArg(c, 0))
	} else {
		member = Symbol(c.NameArg(0))
	}
	if !slices.Contains(members, member) {
		c.Unknown()
	}
	return c.ToS(member)
}

func memberValues(c *Call, object Object) *Array {
	values := interp.ArrayOf()
	for _, member := range layoutOf(c, object.Class()).members {
		values.Push(c.VM, c.InstanceVariable(object, c.ToS(member)))
	}
	return values
}

func membersAsHash(c *Call) *Hash {
	hash := interp.NewHash()
	for _, member := range layoutOf(c, c.Self.Class()).members {
		hash.Set(c.VM, member, c.InstanceVariable(c.Self, c.ToS(member)))
	}
	return hash
}

func eachMember(part func(name, v Object) Object) interp.Native {
	return func(c *Call) (Object, error) {
		for _, member := range layoutOf(c, c.Self.Class()).members {
			_, err := element{value: part(member, c.InstanceVariable(c.Self, c.ToS(member)))}.yieldPacked(c)
			if err != nil {
				return nil, err
			}
		}
		return c.Self, nil
	}
}

func structEqual(c *Call) (Object, error) {
	other := c.Arg(0)
	return Bool(c.Self == other || c.Self.Class() == other.Class() && c.Equal(memberValues(c, c.Self), memberValues(c, other))), nil
}

func structIdentical(c *Call) (Object, error) {
	if c.Self.Class() != c.Arg(0).Class() {
		return Bool(false), nil
	}
	return c.Send(memberValues(c, c.Self), "eql?", memberValues(c, c.Arg(0)))
}

func structHash(c *Call) (Object, error) {
	return c.Send(interp.ArrayOf(c.Self.Class(), memberValues(c, c.Self)), "hash")
}

func structValuesAt(c *Call) (Object, error) {
	values := memberValues(c, c.Self)
	return mapArguments(c, func(index Object) (Object, error) {
		at := absolute(indexOf(c, index), values.Len())
		if at < 0 || at >= values.Len() {
			c.Unknown()
		}
		return values.At(at), nil
	})
}

// inspecting holds the structs whose inspect is running.
type inspecting []Object

func inspectStruct(c *Call) (Object, error) {
	open := interp.StateOf[inspecting](c.VM)
	if slices.Contains(*open, c.Self) {
		interp.Decline("a Struct that holds itself")
	}
	before := *open
	*open = append(before, c.Self)
	defer func() { *open = before }()
	var parts []string
	for member, v := range membersAsHash(c).All() {
		parts = append(parts, c.ToS(member)+"="+c.Inspect(v))
	}
	head := strings.TrimSpace("#<struct " + c.Self.Class().Name())
	return description(head + " " + strings.Join(parts, ", ") + ">"), nil
}

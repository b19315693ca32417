package puppet

import (
	"bunraku/internal/catalog"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

var (
	sensitiveClass = interp.BuiltinClass("Puppet::Pops::Types::PSensitiveType::Sensitive", interp.ObjectClass)
	binaryClass    = interp.BuiltinClass("Puppet::Pops::Types::PBinaryType::Binary", interp.ObjectClass)
	// opaqueClass is that of a value which can only be passed on, compared and printed.
	opaqueClass = interp.BuiltinClass("", interp.ObjectClass)
	// Puppet's times are numbers to Ruby.
	opaqueTimeClass = interp.BuiltinClass("", interp.NumericClass)

	iterableModule      = interp.BuiltinModule("Puppet::Pops::Types::Iterable")
	iteratorClass       = interp.BuiltinClass("", interp.ObjectClass, interp.EnumerableModule)
	serializationModule = interp.BuiltinModule("Puppet::Pops::Serialization")
	dataConverterClass  = interp.BuiltinClass("Puppet::Pops::Serialization::ToDataConverter", interp.ObjectClass)
)

// wrappedValue is a Puppet value as an object.
type wrappedValue struct {
	value value.Value
	class *interp.Class
}

func (o *wrappedValue) Class() *interp.Class { return o.class }

// PuppetValue implements interp.Exporter.
func (o *wrappedValue) PuppetValue(*interp.VM) value.Value { return o.value }

// HashKey implements interp.Keyed.
func (o *wrappedValue) HashKey() string { return value.Identity(o.value) }

// Copy implements interp.Copier.
func (o *wrappedValue) Copy() interp.Object { return &wrappedValue{o.value, o.class} }

// sensitive is a secret, which no text reveals.
type sensitive struct {
	secret interp.Object
}

func (*sensitive) Class() *interp.Class { return sensitiveClass }

// PuppetValue implements interp.Exporter.
func (s *sensitive) PuppetValue(vm *interp.VM) value.Value {
	return value.NewSensitive(vm.Export(s.secret))
}

// HashKey implements interp.Keyed.
func (s *sensitive) HashKey() string { return interp.KeyOf(s.secret).String() }

// Copy implements interp.Copier.
func (s *sensitive) Copy() interp.Object { return &sensitive{s.secret} }

func (r *Runtime) adopt(v value.Value) interp.Object {
	switch v := v.(type) {
	case *value.Sensitive:
		return &sensitive{r.vm.Import(v.Unwrap())}
	case *hiera.Context:
		return &contextObject{v}
	case value.Binary:
		return &wrappedValue{v, binaryClass}
	case value.Ref:
		if v.Passed {
			return referenceTo(v)
		}
		return &wrappedValue{v, otherTypeClass}
	case *datatype.Type:
		return &wrappedValue{v, classOfType(v)}
	case datatype.Timespan, datatype.Timestamp:
		return &wrappedValue{v, opaqueTimeClass}
	case ruby.Own:
		interp.Decline("an object from Ruby")
	}
	return &wrappedValue{v, opaqueClass}
}

func valueOf(c *interp.Call) value.Value { return interp.SelfAs[*wrappedValue](c).value }

func opaqueMethods() interp.Methods {
	equal := func(c *interp.Call) (interp.Object, error) {
		other, isOpaque := c.Arg(0).(*wrappedValue)
		if !isOpaque && interp.IsA(c.Self, interp.NumericClass) && interp.IsA(c.Arg(0), interp.NumericClass) {
			c.Unknown()
		}
		return interp.Bool(isOpaque && value.Equal(valueOf(c), other.value)), nil
	}
	return interp.Methods{
		"to_s": func(c *interp.Call) (interp.Object, error) { return interp.NewString(valueOf(c).String()), nil },
		"==":   equal,
		"eql?": equal,
	}
}

// inspectOpaque serves a Deferred, which stdlib's ensure_resource puts in a message for debugging.
// Puppet's own text for one has addresses in memory, so no code can depend on it.
func inspectOpaque(c *interp.Call) (interp.Object, error) {
	if valueOf(c).Kind() != value.KindDeferred {
		c.Unknown()
	}
	return interp.NewString(valueOf(c).String()), nil
}

func valueLibrary() interp.Library {
	binary := opaqueMethods()
	binary["binary_buffer"] = func(c *interp.Call) (interp.Object, error) {
		return interp.NewBytes(string(valueOf(c).(value.Binary))), nil
	}
	opaque := opaqueMethods()
	opaque["inspect"] = inspectOpaque
	library := interp.Library{Definitions: []interp.Definition{
		{Class: opaqueClass, Methods: opaque},
		{Class: opaqueTimeClass, Methods: opaqueMethods()},
		{Class: binaryClass, Methods: binary, ClassMethods: interp.Methods{
			"from_binary_string": func(c *interp.Call) (interp.Object, error) { return c.Import(value.Binary(c.Text(0))), nil },
		}},
		{Class: sensitiveClass, Methods: sensitiveMethods(), RubyMethods: " unwrap to_s inspect hash == eql? ", ClassMethods: interp.Methods{
			"new": func(c *interp.Call) (interp.Object, error) { return &sensitive{c.Arg(0)}, nil },
		}},
		{Class: iterableModule, ClassMethods: interp.Methods{"asserted_iterable": assertedIterable}},
		{Class: iteratorClass, Methods: interp.Methods{
			"each": iteratorEach,
			"next": iteratorNext,
			"hash_style?": func(c *interp.Call) (interp.Object, error) {
				return interp.Bool(interp.SelfAs[*iterator](c).ofHash), nil
			},
		}},
		{Class: dataConverterClass, ClassMethods: interp.Methods{"convert": convertToData}},
	}}
	return library.WithClasses(serializationModule)
}

func sensitiveMethods() interp.Methods {
	const redacted = "Sensitive [value redacted]"
	equal := func(c *interp.Call) (interp.Object, error) {
		mine := interp.SelfAs[*sensitive](c)
		theirs, isSensitive := c.Arg(0).(*sensitive)
		return interp.Bool(isSensitive && mine.HashKey() == theirs.HashKey()), nil
	}
	return interp.Methods{
		"unwrap":  func(c *interp.Call) (interp.Object, error) { return interp.SelfAs[*sensitive](c).secret, nil },
		"to_s":    func(*interp.Call) (interp.Object, error) { return interp.NewString(redacted), nil },
		"inspect": func(*interp.Call) (interp.Object, error) { return interp.NewString("#<" + redacted + ">"), nil },
		"==":      equal,
		"eql?":    equal,
	}
}

// iterator walks what Puppet's each does.
type iterator struct {
	items  []interp.Object
	next   int
	ofHash bool
}

func (*iterator) Class() *interp.Class { return iteratorClass }

func assertedIterable(c *interp.Call) (interp.Object, error) {
	c.Arg(0)
	switch source := c.Arg(1).(type) {
	case *interp.Array:
		return &iterator{items: source.Items()}, nil
	case *interp.Hash:
		return &iterator{items: c.Splat(source), ofHash: true}, nil
	}
	walk, iterable := datatype.Iterate(c.Export(c.Arg(1)))
	if !iterable {
		c.Unknown()
	}
	interp.Exactly(walk.Check())
	return &iterator{items: c.ImportAll(walk.Array())}, nil
}

func iteratorEach(c *interp.Call) (interp.Object, error) {
	block := c.NeedBlock()
	for _, item := range interp.SelfAs[*iterator](c).items {
		if _, err := c.CallProc(block, item); err != nil {
			return nil, err
		}
	}
	return c.Self, nil
}

func iteratorNext(c *interp.Call) (interp.Object, error) {
	walk := interp.SelfAs[*iterator](c)
	if walk.next == len(walk.items) {
		return nil, c.Raise(interp.StopIteration, "iteration reached an end")
	}
	walk.next++
	return walk.items[walk.next-1], nil
}

func convertToData(c *interp.Call) (interp.Object, error) {
	if !c.OptionsAt(1).Flag("rich_data") {
		c.Unknown()
	}
	data, err := catalog.ToRichData(c.Export(c.Arg(0)))
	interp.Exactly(err)
	return c.Import(data), nil
}

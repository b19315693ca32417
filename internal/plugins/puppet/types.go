package puppet

import (
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

var (
	typesModule  = interp.BuiltinModule("Puppet::Pops::Types")
	anyTypeClass = interp.BuiltinClass("Puppet::Pops::Types::PAnyType", interp.ObjectClass)
	// otherTypeClass stands for the many classes of type that have no constant here.
	otherTypeClass     = interp.BuiltinClass("", anyTypeClass)
	sensitiveTypeClass = interp.BuiltinClass("Puppet::Pops::Types::PSensitiveType", anyTypeClass)
	binaryTypeClass    = interp.BuiltinClass("Puppet::Pops::Types::PBinaryType", anyTypeClass)

	calculatorClass = interp.BuiltinClass("Puppet::Pops::Types::TypeCalculator", interp.ObjectClass)
	typeParserClass = interp.BuiltinClass("Puppet::Pops::Types::TypeParser", interp.ObjectClass)
	describerClass  = interp.BuiltinClass("Puppet::Pops::Types::TypeMismatchDescriber", interp.ObjectClass)
	assertionError  = interp.BuiltinClass("Puppet::Pops::Types::TypeAssertionError", Error)
)

func classOfType(t *datatype.Type) *interp.Class {
	switch t.Base() {
	case datatype.BaseSensitive:
		return sensitiveTypeClass
	case datatype.BaseBinary:
		return binaryTypeClass
	}
	return otherTypeClass
}

func isResourceType(v value.Value) bool {
	t, isType := v.(*datatype.Type)
	return isType && t.Base() == datatype.BaseResource
}

func typeLibrary() interp.Library {
	methods := opaqueMethods()
	methods["instance?"] = func(c *interp.Call) (interp.Object, error) { return isInstance(c, c.Self, c.Arg(0)), nil }
	methods["title"] = referencePart(func(ref value.Ref) string { return ref.Title })
	methods["type_name"] = referencePart(func(ref value.Ref) string { return ref.Type })
	library := interp.Library{Definitions: []interp.Definition{
		{Class: anyTypeClass, Methods: methods},
		{Class: calculatorClass, ClassMethods: interp.Methods{
			"instance?": func(c *interp.Call) (interp.Object, error) { return isInstance(c, c.Arg(0), c.Arg(1)), nil },
			"infer":     func(c *interp.Call) (interp.Object, error) { return c.Import(datatype.Infer(c.Export(c.Arg(0)))), nil },
			"infer_set": inferDetailed,
		}},
		{
			Class:        typeParserClass,
			ClassMethods: interp.Methods{"new": returning(typeParserClass), "singleton": returning(typeParserClass)},
			Methods:      interp.Methods{"parse": parseType},
		},
		{
			Class:        describerClass,
			ClassMethods: interp.Methods{"new": returning(describerClass), "singleton": returning(describerClass)},
			Methods:      interp.Methods{"describe_mismatch": describeMismatch},
		},
	}}
	return library.WithClasses(typesModule, otherTypeClass, sensitiveTypeClass, binaryTypeClass, assertionError)
}

// referencePart serves a reference to a resource. One to a class has other methods.
func referencePart(part func(value.Ref) string) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		ref, isRef := valueOf(c).(value.Ref)
		if !isRef || ref.Type == "Class" {
			c.Unknown()
		}
		return interp.NewString(part(ref)), nil
	}
}

func typeOf(c *interp.Call, object interp.Object) *datatype.Type {
	t, isType := datatype.AsType(c.Export(object))
	if !isType {
		c.Unknown()
	}
	return t
}

func isInstance(c *interp.Call, t, object interp.Object) interp.Bool {
	holds, err := datatype.Instance(typeOf(c, t), c.Export(object))
	interp.Exactly(err)
	return interp.Bool(holds)
}

// lastInferred holds the value of the last infer_set, from which a mismatch is then described.
type lastInferred struct {
	t    interp.Object
	from value.Value
}

func inferDetailed(c *interp.Call) (interp.Object, error) {
	last := interp.StateOf[lastInferred](c.VM)
	last.from = c.Export(c.Arg(0))
	last.t = c.Import(datatype.InferDetailed(last.from))
	return last.t, nil
}

func describeMismatch(c *interp.Call) (interp.Object, error) {
	last := interp.StateOf[lastInferred](c.VM)
	if c.Arg(2) != last.t {
		c.Unknown()
	}
	mismatch := datatype.Assert(c.Text(0), typeOf(c, c.Arg(1)), last.from)
	if mismatch == nil {
		return interp.NewString(""), nil
	}
	return interp.NewString(mismatch.Error()), nil
}

func parseType(c *interp.Call) (interp.Object, error) {
	c.ArgOr(1, interp.Nil)
	t := (&localTypes{runtime: runtimeOf(c)}).parse(c.Text(0))
	if t == nil {
		c.Unknown()
	}
	return c.Import(t), nil
}

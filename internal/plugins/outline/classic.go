package outline

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/stdlib"
	"bunraku/internal/types"
	"bunraku/internal/value/rubyfmt"
)

var (
	typeClass      = interp.BuiltinClass("Puppet::Type", interp.ObjectClass)
	parameterClass = interp.BuiltinClass("Puppet::Parameter", interp.ObjectClass)
	propertyClass  = interp.BuiltinClass("Puppet::Property", parameterClass)
	ensureClass    = interp.BuiltinClass("Puppet::Property::Ensure", propertyClass)
	listClass      = interp.BuiltinClass("Puppet::Property::List", propertyClass)

	attributeClasses = []*interp.Class{
		parameterClass, propertyClass, ensureClass, listClass,
		interp.BuiltinClass("Puppet::Parameter::Boolean", parameterClass),
		interp.BuiltinClass("Puppet::Parameter::Path", parameterClass),
		interp.BuiltinClass("Puppet::Property::Boolean", propertyClass),
		interp.BuiltinClass("Puppet::Property::KeyValue", propertyClass),
		interp.BuiltinClass("Puppet::Property::OrderedList", listClass),
		interp.BuiltinClass("Puppet::Type::File::Owner", propertyClass),
		interp.BuiltinClass("Puppet::Type::File::Group", propertyClass),
		interp.BuiltinClass("Puppet::Type::File::Mode", propertyClass),
	}
	// These only add methods to the resources of a run.
	mixins = []*interp.Class{
		interp.BuiltinModule("Puppet::Util::Checksums"),
		interp.BuiltinModule("Puppet::Util::Diff"),
		interp.BuiltinModule("Puppet::Util::Warnings"),
	}
)

// The words that say only what happens in a run.
const (
	runWordsOfAType = `desc doc= feature validate autorequire autobefore autosubscribe autonotify self_refresh=
		apply_to_all apply_to_host apply_to_device`
	runWordsOfAnAttribute = `desc doc= munge unmunge validate defaultto nodefault sensitive isrequired newvalues newvalue aliasvalue
		defaultvalues required_features= array_matching= unmanaged= idempotent= accept_arrays log_only_changed_or_new=`
)

// features names the files that a type may require. To use a constant of one that is missing here declines.
const features = `puppet/type puppet/parameter puppet/parameter/boolean puppet/parameter/path puppet/property puppet/property/boolean
	puppet/property/ensure puppet/property/list puppet/property/keyvalue puppet/property/ordered_list
	puppet/util/checksums puppet/util/diff puppet/util/warnings puppet/util/filetype puppet/provider/parsedfile
	puppet/type/file/owner puppet/type/file/group puppet/type/file/mode puppet/file_serving/metadata uri/generic`

func classicLibrary() interp.Library {
	ofAType := ignoring(runWordsOfAType)
	ofAType["newtype"] = newType
	ofAType["type"] = otherType
	ofAType["newparam"] = newParameter
	ofAType["newproperty"] = newProperty
	ofAType["ensurable"] = ensurable
	ofAType["to_s"] = func(c *interp.Call) (interp.Object, error) {
		return interp.NewString("Puppet::Type::" + rubyfmt.Capitalize(receiver(c).name)), nil
	}
	ofAType["isomorphic?"] = func(c *interp.Call) (interp.Object, error) {
		return interp.Bool(c.InstanceVariable(c.Self, "@isomorphic") != interp.Bool(false)), nil
	}
	ofAnAttribute := ignoring(runWordsOfAnAttribute)
	ofAnAttribute["isnamevar"] = markNamevar

	library := interp.Library{Features: strings.Fields(features), Definitions: []interp.Definition{
		{Class: typeClass, ClassMethods: ofAType},
		{Class: parameterClass, ClassMethods: ofAnAttribute},
		{Class: interp.BuiltinModule("Puppet::Type::File")},
		// Helpers that are loaded with a type inherit from it, and only a run makes their objects.
		{Class: stdlib.IPAddrClass, Inheritable: true},
		{Class: stdlib.URIModule, ClassMethods: interp.Methods{"regexp": unreadPattern}},
	}}
	for _, class := range attributeClasses {
		library.Definitions = append(library.Definitions, interp.Definition{Class: class, Inheritable: true})
	}
	return library.WithClasses(mixins...)
}

// patternForARun is a Regexp that only the words of a run can take. Any use of it declines.
type patternForARun struct{ interp.Header }

func (*patternForARun) Class() *interp.Class { return interp.RegexpClass }

func unreadPattern(c *interp.Call) (interp.Object, error) {
	c.PassOver()
	return &patternForARun{}, nil
}

// ignoring returns methods that take anything and do nothing.
func ignoring(words string) interp.Methods {
	methods := interp.Methods{}
	for word := range strings.FieldsSeq(words) {
		methods[word] = func(c *interp.Call) (interp.Object, error) {
			c.PassOver()
			return interp.Nil, nil
		}
	}
	return methods
}

// define runs a block as the body of a new class, whose name is a symbol.
func define(c *interp.Call, class *interp.Class, name string) error {
	c.Define(class.Singleton(), "name", func(*interp.Call) (interp.Object, error) { return interp.Symbol(name), nil })
	if !c.HasBlock() {
		return nil
	}
	_, err := c.ClassEval(class, c.Block())
	return err
}

func newType(c *interp.Call) (interp.Object, error) {
	c.OptionsAt(1).Get("self_refresh")
	t := &definedType{name: nameOf(c.Arg(0)), class: interp.NewClass(typeClass)}
	all := interp.StateOf[definitions](c.VM)
	all.types = append(all.types, t)
	return t.class, define(c, t.class, t.name)
}

// otherType is Puppet::Type.type, for a module's type. It is the same class that loading gives, without its providers.
func otherType(c *interp.Call) (interp.Object, error) {
	name := nameOf(c.Arg(0))
	// A module's file of that name would be hidden by Puppet's own.
	if _, isNative := types.Find(name); isNative || c.Self != typeClass {
		c.Unknown()
	}
	if _, err := c.Send(interp.KernelModule, "require", interp.NewString("puppet/type/"+name)); err != nil {
		c.Unknown()
	}
	defined := interp.StateOf[definitions](c.VM).types
	at := slices.IndexFunc(defined, func(t *definedType) bool { return t.name == name })
	if at < 0 {
		c.Unknown()
	}
	return defined[at].class, nil
}

// receiver returns the type whose class a word was said to.
func receiver(c *interp.Call) *definedType {
	defined := interp.StateOf[definitions](c.VM).types
	at := slices.IndexFunc(defined, func(t *definedType) bool { return t.class == c.Self })
	if at < 0 {
		c.Unknown()
	}
	return defined[at]
}

func newParameter(c *interp.Call) (interp.Object, error) {
	attribute := &definedAttribute{name: nameOf(c.Arg(0)), namevar: interp.Truthy(option(c, "namevar"))}
	return newAttribute(c, attribute, parentOr(c, parameterClass))
}

func newProperty(c *interp.Call) (interp.Object, error) {
	return newAttribute(c, &definedAttribute{name: nameOf(c.Arg(0)), property: true}, parentOr(c, propertyClass))
}

func ensurable(c *interp.Call) (interp.Object, error) {
	return newAttribute(c, &definedAttribute{name: "ensure", property: true}, ensureClass)
}

// option returns one of an attribute's options, or nil. Those that are never asked for matter
// only in a run, or are unknown to Puppet too, which passes over them.
func option(c *interp.Call, name string) interp.Object {
	return member(c.ArgOr(1, interp.NewHash()), name)
}

func parentOr(c *interp.Call, usual *interp.Class) *interp.Class {
	given := option(c, "parent")
	if interp.IsNil(given) {
		return usual
	}
	parent, isClass := given.(*interp.Class)
	if !isClass || !parent.DescendsFrom(parameterClass) {
		c.Unknown()
	}
	// Puppet calls these on each new subclass, which they might make a namevar.
	for _, hook := range []string{"initvars", "inherited", "isnamevar?"} {
		if c.HasMethod(parent.Singleton(), hook) {
			c.Unknown()
		}
	}
	return parent
}

func newAttribute(c *interp.Call, attribute *definedAttribute, parent *interp.Class) (interp.Object, error) {
	t, class := receiver(c), interp.NewClass(parent)
	if t.attribute(attribute.name) != nil {
		interp.Decline("an attribute that is defined twice")
	}
	t.attributes = append(t.attributes, attribute)
	all := interp.StateOf[definitions](c.VM)
	if all.attributes == nil {
		all.attributes = map[*interp.Class]*definedAttribute{}
	}
	all.attributes[class] = attribute
	err := define(c, class, attribute.name)
	if interp.Truthy(c.InstanceVariable(class, "@isnamevar")) {
		attribute.namevar = true
	}
	return class, err
}

func markNamevar(c *interp.Call) (interp.Object, error) {
	attribute := interp.StateOf[definitions](c.VM).attributes[interp.SelfAs[*interp.Class](c)]
	if attribute == nil {
		c.Unknown()
	}
	attribute.namevar = true
	return interp.Bool(true), nil
}

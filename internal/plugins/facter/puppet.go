package facter

import (
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby/interp"
)

var (
	typeClass = interp.BuiltinClass("Puppet::Type", interp.ObjectClass)
	// These stand for a type and one of its resources, as far as stdlib uses them to learn a default provider.
	providedTypeClass = interp.BuiltinClass("", interp.ObjectClass)
	sampleClass       = interp.BuiltinClass("", interp.ObjectClass)
)

type (
	providedType struct{ name string }
	sample       struct{ typeName string }
)

// Class implements interp.Object.
func (providedType) Class() *interp.Class { return providedTypeClass }

// Class implements interp.Object.
func (*sample) Class() *interp.Class { return sampleClass }

func puppetLibrary() interp.Library {
	return interp.Library{Features: []string{"puppet/type", "puppet/type/package", "puppet/type/service"}, Definitions: []interp.Definition{
		{Class: puppet.UtilModule, Functions: interp.Methods{"which": which, "withenv": withEnv}},
		{Class: typeClass, ClassMethods: interp.Methods{"type": findType}},
		{Class: providedTypeClass, Methods: interp.Methods{"new": newSample, "newpackage": newSample, "newservice": newSample}},
		{Class: sampleClass, Methods: interp.Methods{"[]": sampleProvider}},
	}}
}

func findType(c *interp.Call) (interp.Object, error) {
	name := c.NameArg(0)
	if name != "package" && name != "service" {
		interp.Decline("the resource type %s", name)
	}
	return providedType{name}, nil
}

// newSample takes only the attributes that have no bearing on the provider.
func newSample(c *interp.Call) (interp.Object, error) {
	name := interp.SelfAs[providedType](c).name
	attributes := c.OptionsAt(0)
	if c.Name != "new" && c.Name != "new"+name || !attributes.Flag("name") {
		c.Unknown()
	}
	if name == "package" {
		attributes.Get("allow_virtual")
	}
	return &sample{name}, nil
}

func sampleProvider(c *interp.Call) (interp.Object, error) {
	if c.NameArg(0) != "provider" {
		c.Unknown()
	}
	provider := runtimeOf(c).config.DefaultProvider(interp.SelfAs[*sample](c).typeName)
	if provider == "" {
		return interp.Nil, nil
	}
	return interp.Symbol(provider), nil
}

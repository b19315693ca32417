package facter

import (
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby/interp"
)

var (
	typeClass    = interp.BuiltinClass("Puppet::Type", interp.ObjectClass)
	runModeClass = interp.BuiltinClass("Puppet::RunMode", interp.ObjectClass)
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
	// As with Puppet's own files, code that goes on to use REXML is declined there.
	features := []string{"puppet/type", "puppet/type/package", "puppet/type/service", "rexml/document"}
	return interp.Library{Features: features, Definitions: []interp.Definition{
		{Class: puppet.UtilModule, Functions: interp.Methods{"which": which, "withenv": withEnv, "get_env": getEnv}},
		// A file of facts that can also be run as a script compares this with its own name.
		{Class: interp.ObjectClass, Constants: map[string]interp.Constant{"$PROGRAM_NAME": programName, "$0": programName}},
		{Class: puppet.Module, ClassMethods: interp.Methods{
			"run_mode": func(*interp.Call) (interp.Object, error) { return interp.NewInstance(runModeClass), nil },
		}},
		{Class: runModeClass, Methods: interp.Methods{
			"name": func(c *interp.Call) (interp.Object, error) { return interp.Symbol(runtimeOf(c).config.Mode), nil },
		}},
		{Class: typeClass, ClassMethods: interp.Methods{"type": findType}},
		{Class: providedTypeClass, Methods: interp.Methods{"new": newSample, "newpackage": newSample, "newservice": newSample}},
		{Class: sampleClass, Methods: interp.Methods{"[]": sampleProvider}},
	}}
}

// programName is the child's.
func programName(*interp.VM) interp.Object { return interp.NewString("-e") }

func getEnv(c *interp.Call) (interp.Object, error) {
	return c.Send(c.TopConstant("ENV"), "[]", c.Arg(0))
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

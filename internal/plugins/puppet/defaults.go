package puppet

import (
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

// A function may give its scope a lookupdefaults of its own, as noop() does. What
// that adds for a type which does not exist is taken as meant for every type.

var (
	parserResourceClass = interp.BuiltinClass("Puppet::Parser::Resource", interp.ObjectClass)
	paramClass          = interp.BuiltinClass("Puppet::Parser::Resource::Param", interp.ObjectClass)
	// ownDefaultsClass is that of a scope's @defaults, and typeDefaultsClass that of one type's
	// entry there. What is written to those is in the result of lookupdefaults too, so they keep nothing.
	ownDefaultsClass  = interp.BuiltinClass("", interp.ObjectClass)
	typeDefaultsClass = interp.BuiltinClass("", interp.ObjectClass)
)

// everyType is the name of no type, which has only the defaults that all have.
const everyType = "Any"

// resourceDefault is a Param.
type resourceDefault struct{ value interp.Object }

func (*resourceDefault) Class() *interp.Class { return paramClass }

func defaultsLibrary() interp.Library {
	library := interp.Library{Definitions: []interp.Definition{
		{Class: scopeClass, Methods: interp.Methods{"lookupdefaults": commonDefaults}},
		{Class: paramClass, ClassMethods: interp.Methods{"new": newParam}},
		{Class: ownDefaultsClass, Methods: interp.Methods{"[]": func(c *interp.Call) (interp.Object, error) {
			c.Text(0)
			return &statelessObject{typeDefaultsClass}, nil
		}}},
		{Class: typeDefaultsClass, Methods: interp.Methods{"[]=": func(c *interp.Call) (interp.Object, error) {
			c.NameArg(0)
			return interp.ArgAs[*resourceDefault](c, 1), nil
		}}},
	}}
	return library.WithClasses(parserResourceClass)
}

func commonDefaults(c *interp.Call) (interp.Object, error) {
	if c.Text(0) != everyType {
		c.Unknown()
	}
	defaults := interp.NewHash()
	for name, v := range scopeOf(c).Catalog().Defaults(everyType).All() {
		defaults.Set(c.VM, interp.Symbol(name.String()), &resourceDefault{c.Import(v)})
	}
	return defaults, nil
}

func newParam(c *interp.Call) (interp.Object, error) {
	fields := c.OptionsAt(0)
	for _, unused := range []string{"name", "source", "file", "line"} {
		fields.Get(unused)
	}
	v, _ := fields.Get("value")
	return &resourceDefault{v}, nil
}

// InitialVariable implements interp.Prefilled.
func (*scopeObject) InitialVariable(name string) (interp.Object, bool) {
	if name != "@defaults" {
		interp.Decline("the scope's variable %s", name)
	}
	return &statelessObject{ownDefaultsClass}, true
}

// InitialVariables implements interp.Prefilled.
func (*scopeObject) InitialVariables() []string {
	interp.Decline("the instance variables of the scope")
	return nil
}

// serve runs a function with the scope that it was called from, and then applies any defaults that it has added there.
func (r *Runtime) serve(request Request, run func(*scopeObject) (interp.Object, error)) (interp.Object, error) {
	scope := &scopeObject{scope: request.Scope}
	scope.MayExtend = true
	result, err := run(scope)
	if err != nil || scope.Singleton() == nil || !r.vm.HasMethod(scope.Singleton(), "lookupdefaults") {
		return result, err
	}
	returned, err := r.vm.Send(scope, "lookupdefaults", interp.NewString(everyType))
	if err != nil {
		return nil, err
	}
	for name, v := range r.exportDefaults(returned).All() {
		request.Scope.Catalog().SetBlanketDefault(request.Scope.Position(), name.String(), v)
	}
	return result, nil
}

func (r *Runtime) exportDefaults(returned interp.Object) *value.Hash {
	defaults, isHash := returned.(*interp.Hash)
	if !isHash || defaults.Len() == 0 {
		interp.Decline("a lookupdefaults that adds nothing for every type")
	}
	exported := value.NewHash(defaults.Len())
	for name, item := range defaults.All() {
		given, isParam := item.(*resourceDefault)
		if !isParam {
			interp.Decline("a default that is no Param")
		}
		exported.Set(r.vm.Export(name), r.vm.Export(given.value))
	}
	return exported
}

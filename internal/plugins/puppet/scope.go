package puppet

import (
	"strings"

	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

var (
	scopeClass    = interp.BuiltinClass("Puppet::Parser::Scope", interp.ObjectClass)
	compilerClass = interp.BuiltinClass("Puppet::Parser::Compiler", interp.ObjectClass)
	sourceClass   = interp.BuiltinClass("", interp.ObjectClass)
	loadersClass  = interp.BuiltinClass("", interp.ObjectClass)
	loaderClass   = interp.BuiltinClass("", interp.ObjectClass)
	// loadedClass is that of a function which a loader has found. It can only be told from nil.
	loadedClass = interp.BuiltinClass("", interp.ObjectClass)
	stackModule = interp.BuiltinModule("Puppet::Pops::PuppetStack")
)

// scopeObject is a scope, and the self of a function of the older API. Without a Scope it is the top one.
type scopeObject struct {
	interp.Extension
	scope ruby.Scope
}

func (*scopeObject) Class() *interp.Class { return scopeClass }

func (s *scopeObject) in(c *interp.Call) ruby.Scope {
	if s.scope == nil {
		return runtimeOf(c).callingScope().Top()
	}
	return s.scope
}

func scopeOf(c *interp.Call) ruby.Scope { return interp.SelfAs[*scopeObject](c).in(c) }

func topScope(*interp.Call) (interp.Object, error) { return &scopeObject{}, nil }

// scopeSource is the class, define or node that a scope belongs to.
type scopeSource struct{ scope ruby.Scope }

func (*scopeSource) Class() *interp.Class { return sourceClass }

func scopeLibrary() interp.Library {
	library := interp.Library{Definitions: []interp.Definition{
		{Class: scopeClass, Methods: scopeMethods(), Missing: callByMethodName},
		{Class: compilerClass, Methods: interp.Methods{
			"environment":  returning(environmentClass),
			"catalog":      returning(catalogClass),
			"loaders":      returning(loadersClass),
			"topscope":     topScope,
			"findresource": findResource,
			"resources":    allResources,
		}},
		{Class: sourceClass, Methods: interp.Methods{"name": sourceName, "type": sourceKind, "module_name": sourceModule}},
		{Class: loadersClass, Methods: interp.Methods{"private_environment_loader": returning(loaderClass)}},
		{Class: loaderClass, Methods: interp.Methods{"load": loadFunction}},
		{Class: stackModule, ClassMethods: interp.Methods{"top_of_stack": topOfStack, "stacktrace": stackTrace}},
	}}
	return library.WithClasses(loadedClass)
}

func scopeMethods() interp.Methods {
	exists := func(c *interp.Call) (interp.Object, error) {
		_, found := scopeOf(c).Variable(c.Text(0))
		return interp.Bool(found), nil
	}
	return interp.Methods{
		"lookupvar": lookupVariable,
		"[]":        lookupVariable,
		"exist?":    exists,
		"bound?":    exists,
		"include?":  func(c *interp.Call) (interp.Object, error) { return hasValue(scopeOf(c), c.Text(0)), nil },
		"setvar":    setVariable,
		"[]=":       setVariable,
		"facts":     func(c *interp.Call) (interp.Object, error) { return runtimeOf(c).facts(scopeOf(c)), nil },
		"to_hash":   func(c *interp.Call) (interp.Object, error) { return c.ImportPartial(visibleVariables{scopeOf(c)}), nil },
		"call_function": func(c *interp.Call) (interp.Object, error) {
			return callPuppet(c, scopeOf(c), c.NameArg(0), c.Splat(c.Arg(1)))
		},

		"find_global_scope": topScope,
		"environment":       returning(environmentClass),
		"compiler":          returning(compilerClass),
		"catalog":           returning(catalogClass),
		"findresource":      findResource,
		"resource": func(c *interp.Call) (interp.Object, error) {
			return declaredResource(scopeOf(c), scopeOf(c).Catalog().Container()), nil
		},
		"source": func(c *interp.Call) (interp.Object, error) { return &scopeSource{scopeOf(c)}, nil },
		"tags":   func(c *interp.Call) (interp.Object, error) { return interp.Strings(scopeOf(c).Catalog().Tags()), nil },
		"to_s":   func(c *interp.Call) (interp.Object, error) { return interp.NewString(scopeLabel(scopeOf(c))), nil },
		"is_topscope?": func(c *interp.Call) (interp.Object, error) {
			return interp.Bool(scopeOf(c).Catalog().Container() == value.NewRef("Class", "main")), nil
		},
		"parent_module_name": func(c *interp.Call) (interp.Object, error) {
			v, _ := scopeOf(c).Variable("caller_module_name")
			return c.Import(v), nil
		},
		"fail": scopeFail,
	}
}

func isFacts(name string) bool { return name == "facts" || name == "::facts" }

func hasValue(scope ruby.Scope, name string) interp.Bool {
	if isFacts(name) {
		return true
	}
	v, _ := scope.Variable(name)
	return v != value.Undef
}

func lookupVariable(c *interp.Call) (interp.Object, error) {
	r, scope, name := runtimeOf(c), scopeOf(c), c.Text(0)
	if isFacts(name) {
		return r.facts(scope), nil
	}
	v, err := scope.Lookup(name)
	if err != nil {
		return r.entering(nil, err)
	}
	if r.rendering != nil {
		return r.rendering.share(c.VM, name, v), nil
	}
	object := c.Import(v)
	r.loans.variables = append(r.loans.variables, lentVariable{lentValue{v, object}, scope, name})
	return object, nil
}

func setVariable(c *interp.Call) (interp.Object, error) {
	r, scope, name, object := runtimeOf(c), scopeOf(c), c.Text(0), c.Arg(1)
	if r.rendering != nil {
		r.rendering.beforeAssignment(name)
	}
	v := c.Hand(object)
	if err := scope.SetVariable(name, v); err != nil {
		return r.entering(nil, err)
	}
	if r.rendering != nil {
		r.rendering.adopt(name, v, object)
	}
	return object, nil
}

func (r *Runtime) facts(scope ruby.Scope) interp.Object { return r.vm.ImportPartial(nodeFacts{scope}) }

// nodeFacts is $facts, of which only those that are read are resolved.
type nodeFacts struct{ scope ruby.Scope }

func (f nodeFacts) Field(name string) (value.Value, bool) {
	v, found := f.scope.Fact(name)
	if !found {
		return value.Undef, false
	}
	return v, true
}

func (f nodeFacts) Whole() *value.Hash {
	all, _ := f.scope.Variable("facts")
	return all.(*value.Hash)
}

// visibleVariables is scope.to_hash.
type visibleVariables struct{ scope ruby.Scope }

func (all visibleVariables) Field(name string) (value.Value, bool) {
	if strings.Contains(name, "::") || strings.Trim(name, "0123456789") == "" {
		return all.Whole().Field(name)
	}
	v, _ := all.scope.Variable(name)
	return v, v != value.Undef
}

func (all visibleVariables) Whole() *value.Hash {
	visible := all.scope.Visible()
	set := value.NewHash(visible.Len())
	for name, v := range visible.All() {
		if v != value.Undef {
			set.Set(name, v)
		}
	}
	return set
}

func (r *Runtime) hasFunction(scope ruby.Scope, name string) bool {
	found, err := scope.HasFunction(name)
	interp.Exactly(err)
	return found
}

// callPuppet is call_function.
func callPuppet(c *interp.Call, scope ruby.Scope, name string, args []interp.Object) (interp.Object, error) {
	r := runtimeOf(c)
	if taker := takerOfBlock(c, scope, name); taker != nil {
		return r.callWithin(c, taker, scope, args)
	}
	block := blockOf(c)
	if r.rendering != nil && block == nil && (name == "template" || name == "inline_template") {
		return r.renderNested(c, scope, name == "template", args)
	}
	values := r.exportAll(args, c.Lend)
	// A file may define more functions of the older API than the one that it is named for.
	if r.legacy[name] != nil && block == nil && !r.hasFunction(scope, name) {
		return r.callLegacyFromRuby(r.legacy[name], &scopeObject{scope: scope}, r.legacyArguments(values, true))
	}
	r.beforeLeaving()
	return r.entering(scope.Call(name, values, block))
}

// scopeFail is Puppet's own fail, which joins its arguments.
func scopeFail(c *interp.Call) (interp.Object, error) {
	class, first := Error, 0
	given, isClass := c.Arg(0).(*interp.Class)
	if isClass {
		class, first = given, 1
	}
	made, err := c.Send(class, "new", interp.ArgAs[*interp.String](c, first).Copy())
	if err != nil {
		return nil, err
	}
	return c.Send(interp.KernelModule, "raise", made)
}

func scopeLabel(scope ruby.Scope) string {
	container := scope.Catalog().Container()
	if container.Title == "main" {
		container.Title = "Main"
	}
	return "Scope(" + container.Label() + ")"
}

func sourceName(c *interp.Call) (interp.Object, error) {
	container := interp.SelfAs[*scopeSource](c).scope.Catalog().Container()
	name := container.Type
	if name == "Class" || name == "Node" {
		name = container.Title
	}
	if name == "main" {
		name = ""
	}
	return interp.NewString(strings.ToLower(name)), nil
}

func sourceKind(c *interp.Call) (interp.Object, error) {
	switch interp.SelfAs[*scopeSource](c).scope.Catalog().Container().Type {
	case "Class":
		return interp.Symbol("hostclass"), nil
	case "Node":
		return interp.Symbol("node"), nil
	}
	return interp.Symbol("definition"), nil
}

func sourceModule(c *interp.Call) (interp.Object, error) {
	v, _ := interp.SelfAs[*scopeSource](c).scope.Variable("module_name")
	return c.Import(v), nil
}

func loadFunction(c *interp.Call) (interp.Object, error) {
	r := runtimeOf(c)
	if c.Arg(0) != interp.Symbol("function") {
		c.Unknown()
	}
	if !r.hasFunction(r.callingScope().Top(), c.NameArg(1)) {
		return interp.Nil, nil
	}
	return &statelessObject{loadedClass}, nil
}

func topOfStack(c *interp.Call) (interp.Object, error) {
	pos := runtimeOf(c).callingScope().Position()
	return interp.ArrayOf(interp.NewString(pos.File()), interp.Int(pos.Line)), nil
}

// stackTrace has the innermost call alone.
func stackTrace(c *interp.Call) (interp.Object, error) {
	top, err := topOfStack(c)
	return interp.ArrayOf(top), err
}

package puppet

import (
	"slices"
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

var (
	functionsModule       = interp.BuiltinModule("Puppet::Functions")
	functionClass         = interp.BuiltinClass("Puppet::Functions::Function", interp.ObjectClass)
	internalFunctionClass = interp.BuiltinClass("Puppet::Functions::InternalFunction", functionClass)
)

// noSuchKey is what a Hiera backend throws when it has no value.
const noSuchKey = interp.Symbol("no_such_key")

// function is the one instance of a definition that serves a compile.
type function struct {
	*definition
	self interp.Object
}

// Request is one call of a function from outside the interpreter.
type Request struct {
	Plugin *loader.Plugin
	Scope  ruby.Scope
	Args   []value.Value
	// Block may be nil.
	Block ruby.Block
	// FromRuby is set if the caller is Ruby code, to which any object must return as it is.
	FromRuby bool
}

// Call runs a function of either API. An error is an *interp.Declined, a *Raised, or one of Puppet's own.
func (r *Runtime) Call(request Request) (result value.Value, err error) {
	export := r.vm.Hand
	if request.FromRuby {
		export = r.vm.Lend
	}
	call := r.callModern
	if request.Plugin.Kind == loader.LegacyFunction {
		call = r.callLegacyPlugin
	}
	mutations, inputChanges := r.unsettled(), r.vm.InputChanges()
	var reportChanges func()
	err = r.attempt(request.Scope, func() error {
		object, err := call(request)
		// The two could hold one object, which Ruby would be given twice.
		if r.hasUnsavedGlobals() && r.unsettled() != mutations {
			interp.Decline("global variables beside other state")
		}
		if err == nil {
			result = export(object)
		}
		if err == nil && r.vm.InputChanges() != inputChanges {
			reportChanges = r.loans.changes(r.vm, request)
		}
		return err
	})
	// Only now is it certain that the attempt will not be declined.
	if err == nil && reportChanges != nil {
		reportChanges()
	}
	return result, err
}

func (r *Runtime) callModern(request Request) (interp.Object, error) {
	f, err := r.function(request.Plugin)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(request.Args, isContext) {
		return r.invoke(f, request)
	}
	found := false
	result, err := r.vm.Catch(noSuchKey, func(...interp.Object) (interp.Object, error) {
		result, err := r.invoke(f, request)
		found = err == nil
		return result, err
	})
	if err == nil && !found {
		return nil, hiera.ErrNotFound
	}
	return result, err
}

// invoke goes through the method call only for a function that has one of its own.
func (r *Runtime) invoke(f *function, request Request) (interp.Object, error) {
	args, block := r.vm.ImportAll(request.Args), r.proc(request.Block)
	// The list has no spare room, so whatever inserts into it makes another.
	r.loans.arguments = args
	return r.serve(request, func(scope *scopeObject) (interp.Object, error) {
		if r.vm.HasMethod(f.class, "call") {
			return r.vm.SendBlock(f.self, "call", block, slices.Insert(args, 0, interp.Object(scope))...)
		}
		return r.dispatch(f, scope, request.Args, args, block)
	})
}

// dispatch chooses a signature by the arguments as Puppet has them, and runs its method on them as objects.
func (r *Runtime) dispatch(f *function, scope interp.Object, values []value.Value, args []interp.Object, block *interp.Proc) (interp.Object, error) {
	index, err := r.signatures(f.definition).Choose(&fn.Call{Args: values, Block: asChosenBy(block)})
	if err != nil {
		return nil, r.vm.Raise(interp.ArgumentError, err.Error())
	}
	chosen := f.dispatches[index]
	for _, at := range chosen.scopeAt {
		args = slices.Insert(args, min(at, len(args)), scope)
	}
	result, err := r.vm.SendBlock(f.self, chosen.method, block, args...)
	switch {
	case err != nil:
		return nil, err
	case chosen.refuses:
		return nil, r.vm.Raise(interp.ArgumentError, "'"+f.name+"' "+r.vm.ToS(result))
	case chosen.returns != nil:
		err = datatype.Assert("value returned from function '"+chosen.method+"' has wrong type,", chosen.returns, r.vm.Hand(result))
	}
	if err != nil {
		return nil, r.vm.Raise(assertionError, err.Error())
	}
	return result, nil
}

func (r *Runtime) function(plugin *loader.Plugin) (*function, error) {
	known := r.functions[plugin.Path]
	if known != nil {
		return known, nil
	}
	path := r.RealPath(plugin)
	if _, err := r.vm.Load(path); err != nil {
		return nil, err
	}
	created := r.created[path]
	if created == nil || !strings.EqualFold(created.name, plugin.Name) {
		interp.Decline("a file that does not define its function")
	}
	// The child makes its own instance in the same way, so this is no state that it lacks.
	self, err := r.vm.Setup(func() (interp.Object, error) {
		return r.vm.Send(created.class, "new", &scopeObject{}, &statelessObject{loaderClass})
	})
	if err != nil {
		return nil, err
	}
	r.functions[plugin.Path] = &function{created, self}
	return r.functions[plugin.Path], nil
}

func functionLibrary() interp.Library {
	return interp.Library{Definitions: []interp.Definition{
		{Class: functionsModule, Open: true, ClassMethods: interp.Methods{"create_function": createFunction}},
		{Class: functionClass, Inheritable: true, Methods: interp.Methods{
			"initialize":    initializeFunction,
			"call":          callFunctionObject,
			"closure_scope": topScope,
			"loader":        returning(loaderClass),
			"call_function": func(c *interp.Call) (interp.Object, error) {
				return callPuppet(c, runtimeOf(c).callingScope().Top(), c.NameArg(0), c.Rest(1))
			},
		}},
		{Class: internalFunctionClass, Inheritable: true, Methods: interp.Methods{
			"call_function_with_scope": func(c *interp.Call) (interp.Object, error) {
				return callPuppet(c, interp.ArgAs[*scopeObject](c, 0).in(c), c.NameArg(1), c.Rest(2))
			},
		}},
	}}
}

func createFunction(c *interp.Call) (interp.Object, error) {
	r, name := runtimeOf(c), c.NameArg(0)
	base := functionClass
	if c.Has(1) {
		base = interp.ArgAs[*interp.Class](c, 1)
	}
	if base != functionClass && base != internalFunctionClass {
		c.Unknown()
	}
	created := &definition{name: name, class: interp.NewClass(base)}
	r.definitions[created.class] = created
	c.Define(created.class.Singleton(), "name", func(*interp.Call) (interp.Object, error) { return interp.NewString(name), nil })
	if _, err := c.ClassEval(created.class, c.NeedBlock()); err != nil {
		return nil, err
	}
	if created.dispatches == nil {
		created.inferDispatch(c.VM)
	}
	r.created[c.File()] = created
	return created.class, nil
}

// initializeFunction is given the closure's scope and the loader, both of which the Runtime knows.
func initializeFunction(c *interp.Call) (interp.Object, error) {
	c.Arg(0)
	c.Arg(1)
	return interp.Nil, nil
}

func callFunctionObject(c *interp.Call) (interp.Object, error) {
	return dispatchObjects(c, c.Self, c.Arg(0), c.Rest(1))
}

// dispatchObjects serves a function's own method call, which may have added the scope to the arguments.
func dispatchObjects(c *interp.Call, self, scope interp.Object, args []interp.Object) (interp.Object, error) {
	r := runtimeOf(c)
	created := r.definitions[self.Class()]
	if created == nil {
		c.Unknown()
	}
	values := r.exportAll(args, func(arg interp.Object) value.Value {
		_, isScope := arg.(*scopeObject)
		if isScope {
			return value.Symbol("scope")
		}
		return c.Lend(arg)
	})
	return r.dispatch(&function{created, self}, scope, values, slices.Clone(args), c.Block())
}

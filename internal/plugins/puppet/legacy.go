package puppet

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

var (
	legacyModule    = interp.BuiltinModule("Puppet::Parser::Functions")
	autoloaderClass = interp.BuiltinClass("", interp.ObjectClass)
)

// largeHash is the size from which it pays to remember that a hash needs no conversion.
const largeHash = 32

// legacyFunction is what one newfunction declared.
type legacyFunction struct {
	name string
	body *interp.Proc
	// arity below zero is one less than the negated minimum, as for a Ruby method.
	arity    int
	hasValue bool
}

func legacyLibrary() interp.Library {
	isLoaded := func(c *interp.Call) (interp.Object, error) {
		return interp.Bool(runtimeOf(c).legacy[c.NameArg(0)] != nil), nil
	}
	return interp.Library{Definitions: []interp.Definition{
		{Class: legacyModule, Open: true, ClassMethods: interp.Methods{
			"newfunction": newFunction,
			"function":    functionMethodName,
			"autoloader":  returning(autoloaderClass),
		}},
		{Class: autoloaderClass, Methods: interp.Methods{
			"loaded?": isLoaded,
			"load": func(c *interp.Call) (interp.Object, error) {
				c.ArgOr(1, interp.Nil)
				f, err := runtimeOf(c).legacyFunction(c.NameArg(0))
				return interp.Bool(f != nil), err
			},
			// Functions are found when they are called, so there is nothing to do.
			"loadall": func(c *interp.Call) (interp.Object, error) {
				c.Rest(0)
				return interp.Nil, nil
			},
		}},
	}}
}

func newFunction(c *interp.Call) (interp.Object, error) {
	declared := &legacyFunction{name: c.NameArg(0), body: c.NeedBlock(), arity: -1}
	if c.Has(1) {
		options := interp.ArgAs[*interp.Hash](c, 1)
		kind, _ := options.Get(interp.Symbol("type"))
		arity, _ := options.Get(interp.Symbol("arity"))
		count, isCount := arity.(interp.Int)
		declared.hasValue = kind == interp.Symbol("rvalue")
		if isCount {
			declared.arity = int(count)
		}
		if !isCount && !interp.IsNil(arity) || !declared.hasValue && kind != interp.Symbol("statement") && !interp.IsNil(kind) {
			c.Unknown()
		}
	}
	runtimeOf(c).legacy[declared.name] = declared
	c.KeepState()
	c.Keep(declared.body)
	return interp.Nil, nil
}

// functionMethodName loads a function, and returns the name of the scope's method for it, or false.
func functionMethodName(c *interp.Call) (interp.Object, error) {
	r, name := runtimeOf(c), c.NameArg(0)
	f, err := r.legacyFunction(name)
	if err != nil {
		return nil, err
	}
	if f == nil && !r.hasFunction(r.callingScope().Top(), name) {
		return interp.Bool(false), nil
	}
	return interp.NewString("function_" + name), nil
}

// legacyFunction returns a module's function of the older API, or nil.
func (r *Runtime) legacyFunction(name string) (*legacyFunction, error) {
	path := r.config.Files.findLegacy(name)
	if path == "" || r.legacy[name] != nil && !r.vm.HasLoaded(path) {
		return r.legacy[name], nil
	}
	_, err := r.vm.Load(path)
	return r.legacy[name], err
}

func (r *Runtime) callLegacyPlugin(request Request) (interp.Object, error) {
	name := request.Plugin.Name
	if r.legacy[name] == nil {
		if _, err := r.vm.Load(r.RealPath(request.Plugin)); err != nil {
			return nil, err
		}
	}
	if r.legacy[name] == nil {
		interp.Decline("a file that does not define its function")
	}
	return r.serve(request, func(scope *scopeObject) (interp.Object, error) {
		return r.callLegacy(r.legacy[name], scope, r.legacyArguments(request.Args, request.FromRuby))
	})
}

func (r *Runtime) callLegacy(f *legacyFunction, scope *scopeObject, args *interp.Array) (interp.Object, error) {
	given := args.Len()
	if f.arity >= 0 && given != f.arity || f.arity < 0 && given < -f.arity-1 {
		wanted := fmt.Sprint(f.arity)
		if f.arity < 0 {
			wanted = fmt.Sprint("minimum ", -f.arity-1)
		}
		return nil, r.vm.Raise(interp.ArgumentError, fmt.Sprintf("%s(): Wrong number of arguments given (%d for %s)", f.name, given, wanted))
	}
	result, err := r.vm.CallAsMethod(scope, f.body, args)
	if err != nil || f.hasValue {
		return result, err
	}
	return interp.Nil, nil
}

// callLegacyFromRuby is callLegacy with the conversion that a result otherwise gets on its way to Puppet.
func (r *Runtime) callLegacyFromRuby(f *legacyFunction, scope *scopeObject, args *interp.Array) (interp.Object, error) {
	result, err := r.callLegacy(f, scope, args)
	if err != nil {
		return nil, err
	}
	return r.legacyResult(result), nil
}

// legacyResult copies every array and hash, with nil for :undef.
func (r *Runtime) legacyResult(v interp.Object) interp.Object {
	r.vm.Enter()
	defer r.vm.Leave()
	switch v := v.(type) {
	case *interp.Array:
		items := make([]interp.Object, v.Len())
		for i, item := range v.Items() {
			items[i] = r.legacyResult(item)
		}
		return interp.NewArray(items)
	case *interp.Hash:
		hash := interp.NewHashWithRoom(v.Len())
		for key, item := range v.All() {
			hash.Set(r.vm, r.legacyResult(key), r.legacyResult(item))
		}
		return hash
	case interp.Symbol:
		if v == "undef" {
			return interp.Nil
		}
	}
	return v
}

// legacyArguments converts for the older API, which sees undef as ”, and newer kinds of value as text.
// Puppet copies each array and hash. What other Ruby code may hold is copied however large it is.
func (r *Runtime) legacyArguments(values []value.Value, fromRuby bool) *interp.Array {
	args := make([]interp.Object, len(values))
	for i, v := range values {
		if v == value.Undef {
			v = value.String("")
		}
		if fromRuby {
			args[i] = r.rebuilt(v, true)
		} else {
			args[i] = r.converted(r.copier.Copy(v), true)
		}
	}
	return interp.NewArray(args)
}

// textKinds are the kinds of value that are newer than the older API, besides patterns.
var textKinds = []value.Kind{value.KindTimespan, value.KindTimestamp, value.KindBinary, value.KindSemVer, value.KindSemVerRange}

// converted is Import with references as Puppet::Resource and, if asText is set, newer kinds of value as text.
func (r *Runtime) converted(v value.Value, asText bool) interp.Object {
	if r.isPlain(v) {
		return r.vm.Import(v)
	}
	return r.rebuilt(v, asText)
}

// rebuilt is converted with a new object for every array and hash.
func (r *Runtime) rebuilt(v value.Value, asText bool) interp.Object {
	switch v := v.(type) {
	case value.Array:
		items := make([]interp.Object, len(v))
		for i, item := range v {
			items[i] = r.rebuilt(item, asText)
		}
		return interp.NewArray(items)
	case *value.Hash:
		hash := interp.NewHash()
		for key, item := range v.All() {
			hash.Set(r.vm, r.rebuilt(key, asText), r.rebuilt(item, asText))
		}
		return hash
	case value.Ref:
		return referenceTo(v)
	case *regexp.Regexp:
		if asText {
			return interp.NewString(v.Inspect())
		}
	}
	kind := v.Kind()
	switch {
	case kind == value.KindIterator || isResourceType(v):
		interp.Decline("a value of the type %s in a function of the older API", kind)
	case asText && slices.Contains(textKinds, kind):
		return interp.NewString(v.String())
	}
	return r.vm.Import(v)
}

// isPlain reports whether a value holds nothing that converted could change.
func (r *Runtime) isPlain(v value.Value) bool {
	switch v := v.(type) {
	case value.Array:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !r.isPlain(item) })
	case *value.Hash:
		if v.Len() >= largeHash && r.plain[v] {
			return true
		}
		if slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return !r.isPlain(p.Key) || !r.isPlain(p.Value) }) {
			return false
		}
		r.rememberPlain(v)
		return true
	}
	return v.Kind() <= value.KindString
}

// mostPlain bounds the hashes that are remembered, each of which stays in memory.
const mostPlain = 64

func (r *Runtime) rememberPlain(h *value.Hash) {
	if h.Len() < largeHash {
		return
	}
	if len(r.plain) == mostPlain {
		clear(r.plain)
	}
	r.plain[h] = true
}

// callByMethodName is function_NAME([arguments]), which calls a function of any kind.
func callByMethodName(c *interp.Call) (interp.Object, error) {
	r, scope := runtimeOf(c), interp.SelfAs[*scopeObject](c)
	name, isFunction := strings.CutPrefix(c.Name, "function_")
	if !isFunction {
		interp.Decline("the method %s of the scope", c.Name)
	}
	args := interp.ArgAs[*interp.Array](c, 0)
	f, err := r.legacyFunction(name)
	switch {
	case err != nil:
		return nil, err
	case f != nil:
		return r.callLegacyFromRuby(f, scope, args)
	case !r.hasFunction(scope.in(c).Top(), name):
		interp.Decline("the unknown function %s", name)
	}
	return callPuppet(c, scope.in(c), name, args.Items())
}

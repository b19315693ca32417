package facter

import (
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/stdlib"
)

var (
	resolvableClass = interp.BuiltinClass("Facter::Util::Resolvable", interp.ObjectClass)
	resolutionClass = interp.BuiltinClass("Facter::Util::Resolution", resolvableClass)
)

// step is a piece of a resolution that runs later.
type step func() (interp.Object, error)

// resolution is one way to find a fact's value.
type resolution struct {
	// self is a plain instance, so that the block which defines the resolution can give it methods and variables.
	self     *interp.Instance
	label    interp.Object
	confines []step
	// given is the weight that code has set, or nil.
	given   *int
	timeout time.Duration
	code    step
	// chunks and combine belong to an aggregate.
	chunks  []chunk
	combine *interp.Proc
}

func resolutionLibrary() interp.Library {
	return interp.Library{Definitions: []interp.Definition{
		{Class: resolvableClass, Methods: interp.Methods{
			"confine":    setter(confine),
			"has_weight": setter(func(c *interp.Call, made *resolution) { made.setWeight(c.Arg(0)) }),
			"timeout=":   setter(func(c *interp.Call, made *resolution) { made.timeout = stdlib.Seconds(c.Arg(0)) }),
			"on_flush":   setter(func(c *interp.Call, _ *resolution) { c.Block() }),
			"name":       func(c *interp.Call) (interp.Object, error) { return runtimeOf(c).resolutions[c.Self].label, nil },
		}},
		{Class: resolutionClass, Methods: interp.Methods{"setcode": setter(setCode)}},
	}}
}

// setter makes a method that configures a resolution.
func setter(set func(c *interp.Call, made *resolution)) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		set(c, runtimeOf(c).resolutions[c.Self])
		// The block runs later, and what it then does to the variables around it must count as kept state.
		if c.HasBlock() {
			c.Keep(c.Block())
		}
		return c.Self, nil
	}
}

func (r *Runtime) newResolution(label, kind interp.Object) *resolution {
	class := resolutionClass
	switch kind {
	case interp.Nil, interp.Symbol("simple"):
	case interp.Symbol("aggregate"):
		class = aggregateClass
	default:
		interp.Decline("an unknown type of resolution")
	}
	made := &resolution{self: interp.NewInstance(class), label: label}
	r.resolutions[made.self] = made
	return made
}

func (made *resolution) configure(options *interp.Hash) {
	if interp.Truthy(option(options, "weight")) {
		made.setWeight(option(options, "weight"))
	}
	if interp.Truthy(option(options, "timeout")) {
		made.timeout = stdlib.Seconds(option(options, "timeout"))
	}
	fixed, hasValue := options.Get(interp.Symbol("value"))
	if hasValue && made.isAggregate() {
		interp.Decline("an aggregate with a value")
	}
	if hasValue {
		made.code = func() (interp.Object, error) { return fixed, nil }
	}
}

func (made *resolution) isAggregate() bool { return made.self.Class() == aggregateClass }

func (made *resolution) name(vm *interp.VM) string {
	if !interp.Truthy(made.label) {
		return "<anonymous>"
	}
	return vm.ToS(made.label)
}

func (made *resolution) setWeight(v interp.Object) {
	weight, isInt := v.(interp.Int)
	if !isInt {
		interp.Decline("a weight that is not an integer")
	}
	made.given = new(int(weight))
}

func (made *resolution) weight() int {
	if made.given != nil {
		return *made.given
	}
	return len(made.confines)
}

// confine takes facts and their wanted values, a fact and a block, or a block.
func confine(c *interp.Call, made *resolution) {
	r, test := runtimeOf(c), c.Block()
	wanted, isHash := c.ArgOr(0, interp.Nil).(*interp.Hash)
	switch {
	case isHash:
		for name, values := range wanted.All() {
			made.confines = append(made.confines, r.onFact(c.ToS(name), func(found interp.Object) (interp.Object, error) {
				return r.matches(values, found)
			}))
		}
	case test == nil: // Facter passes over it, even if it is false.
	case interp.Truthy(c.ArgOr(0, interp.Nil)):
		made.confines = append(made.confines, r.onFact(c.NameArg(0), func(found interp.Object) (interp.Object, error) {
			return r.vm.CallProc(test, found)
		}))
	default:
		made.confines = append(made.confines, func() (interp.Object, error) { return r.vm.CallProc(test) })
	}
}

// onFact returns a confine that fails if a fact has no value, and otherwise tests it in lower case.
func (r *Runtime) onFact(name string, test func(found interp.Object) (interp.Object, error)) step {
	return func() (interp.Object, error) {
		found, err := r.query(name)
		if err != nil || interp.IsNil(found) {
			return found, err
		}
		return test(r.lower(found))
	}
}

func (r *Runtime) lower(v interp.Object) interp.Object {
	if v.Class() != interp.StringClass && v.Class() != interp.SymbolClass {
		return v
	}
	lowered, err := r.vm.Send(r.vm.ToString(v), "downcase")
	interp.Exactly(err)
	return lowered
}

// matches reports whether a value is the wanted one, or any of a list of them.
func (r *Runtime) matches(wanted, found interp.Object) (interp.Object, error) {
	choices, isList := wanted.(*interp.Array)
	if !isList {
		matched, err := r.vm.CaseEqual(r.lower(wanted), found)
		return interp.Bool(matched), err
	}
	r.vm.Enter()
	defer r.vm.Leave()
	for _, choice := range choices.Items() {
		matched, err := r.matches(choice, found)
		if err != nil || interp.Truthy(matched) {
			return matched, err
		}
	}
	return interp.Bool(false), nil
}

func setCode(c *interp.Call, made *resolution) {
	vm, block := c.VM, c.Block()
	if !c.Has(0) && block != nil {
		made.code = func() (interp.Object, error) { return vm.CallProc(block) }
		return
	}
	command := interp.ArgAs[*interp.String](c, 0)
	made.code = func() (interp.Object, error) {
		output, err := vm.Send(executionModule, "exec", command)
		if err == nil && vm.ToS(output) == "" {
			return interp.Nil, nil
		}
		return output, err
	}
}

// try returns the resolution's value, or nil if it is confined to other machines.
func (made *resolution) try(r *Runtime) (interp.Object, error) {
	suitable, err := made.isSuitable(r)
	if !suitable {
		return interp.Nil, err
	}
	found, err := stdlib.Within(r.vm, made.timeout, func() (interp.Object, error) { return made.compute(r.vm) })
	if err != nil {
		return nil, err
	}
	return plain(r.vm, found), nil
}

// isSuitable takes a confine that raises for one that does not hold.
func (made *resolution) isSuitable(r *Runtime) (bool, error) {
	for _, holds := range made.confines {
		result, err := holds()
		raised := ownError(err)
		if raised != nil {
			if r.isDebugging() {
				r.say(diag.Debug, "Confine raised "+raised.Class().Name()+" "+r.vm.Message(raised))
			}
			return false, nil
		}
		if err != nil || !interp.Truthy(result) {
			return false, err
		}
	}
	return true, nil
}

func (made *resolution) compute(vm *interp.VM) (interp.Object, error) {
	switch {
	case made.isAggregate():
		return made.aggregate(vm)
	case made.code == nil:
		return interp.Nil, nil
	}
	return made.code()
}

// plain returns a value with text in place of symbols and times, and as every key.
func plain(vm *interp.VM, v interp.Object) interp.Object {
	vm.Enter()
	defer vm.Leave()
	switch v := v.(type) {
	case interp.NilValue, interp.Bool, interp.Int, *interp.BigInt, interp.Float, *interp.String:
		return v
	case interp.Symbol:
		return vm.ToString(v)
	case *interp.Array:
		items := make([]interp.Object, v.Len())
		for i, item := range v.Items() {
			items[i] = plain(vm, item)
		}
		return interp.NewArray(items)
	case *interp.Hash:
		hash := interp.NewHash()
		for key, item := range v.All() {
			hash.Set(vm, vm.ToString(key), plain(vm, item))
		}
		return hash
	}
	if v.Class().Name() != "Time" && v.Class().Name() != "Date" {
		interp.Decline("a fact whose value is not plain data")
	}
	text, err := vm.Send(v, "iso8601")
	interp.Exactly(err)
	return text
}

package facter

import (
	"cmp"
	"slices"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/stdlib"
	"bunraku/internal/value"
)

var factClass = interp.BuiltinClass("Facter::Util::Fact", interp.ObjectClass)

// fact is a name, and the ways to find its value.
type fact struct {
	name        string
	resolutions []*resolution
	// files lists those that define it, in order. A core fact has none.
	files []*file
	// found is Go's nil until the fact has a value. As in Facter, one without is resolved each time that code reads it.
	found interp.Object

	// result and failure are what Resolve gives. Both are nil until the fact is resolved. The result may be Undef.
	result  value.Value
	failure error
	// asked is set by the first call of Resolve, and flushed by the second.
	asked, flushed bool
}

// Class implements interp.Object.
func (*fact) Class() *interp.Class { return factClass }

func factLibrary() interp.Library {
	self := interp.SelfAs[*fact]
	return interp.Library{Definitions: []interp.Definition{{Class: factClass, Methods: interp.Methods{
		"name":  func(c *interp.Call) (interp.Object, error) { return interp.Symbol(self(c).name), nil },
		"value": func(c *interp.Call) (interp.Object, error) { return self(c).value(runtimeOf(c)) },
		"add": func(c *interp.Call) (interp.Object, error) {
			options := optionsAt(c, 0)
			return self(c).extend(c, option(options, "name"), options)
		},
		"define_resolution": func(c *interp.Call) (interp.Object, error) { return self(c).extend(c, c.Arg(0), optionsAt(c, 1)) },
		"resolution": func(c *interp.Call) (interp.Object, error) {
			found := self(c).labelled(c.VM, c.Arg(0))
			if found == nil {
				return interp.Nil, nil
			}
			return found.self, nil
		},
	}}}}
}

// extend is defineResolution for a fact that code has looked up.
func (f *fact) extend(c *interp.Call, label interp.Object, options *interp.Hash) (interp.Object, error) {
	if len(f.files) == 0 {
		c.Unknown()
	}
	return runtimeOf(c).define(f.name).defineResolution(c, label, options)
}

func (f *fact) labelled(vm *interp.VM, label interp.Object) *resolution {
	at := slices.IndexFunc(f.resolutions, func(made *resolution) bool { return interp.Truthy(label) && vm.Equal(made.label, label) })
	if at < 0 {
		return nil
	}
	return f.resolutions[at]
}

// defineResolution runs the call's block in a new resolution, or in the one that has the label.
func (f *fact) defineResolution(c *interp.Call, label interp.Object, options *interp.Hash) (interp.Object, error) {
	r := runtimeOf(c)
	made := f.labelled(c.VM, label)
	if made == nil {
		made = r.newResolution(label, option(options, "type"))
		f.resolutions = append(f.resolutions, made)
	}
	made.configure(options)
	if !c.HasBlock() {
		return made.self, nil
	}
	_, err := c.InstanceEval(made.self, c.Block(), made.self)
	if err != nil {
		return interp.Nil, r.complain("Unable to add resolve "+c.Inspect(label)+" for fact '"+f.name+"'", err)
	}
	return made.self, nil
}

func (f *fact) value(r *Runtime) (interp.Object, error) {
	r.awaitFileOf(f)
	if f.found != nil {
		return f.found, nil
	}
	r.requireInterpreted(f.name)
	if slices.Contains(r.resolving, f) {
		return nil, r.vm.Raise(interp.RuntimeError, "Caught recursion on "+f.name)
	}
	r.resolving = append(r.resolving, f)
	defer func() { r.resolving = r.resolving[:len(r.resolving)-1] }()
	// A decline leaves these in place, which is how their files come to be left to Ruby.
	outer := r.running
	r.running = slices.Concat(outer, f.files)
	found, err := f.weightiest(r)
	r.running = outer
	// Another thread may have found it meanwhile, and all readers must get one value.
	if err == nil && f.found != nil {
		return f.found, nil
	}
	if err == nil && !interp.IsNil(found) {
		f.found = found
	}
	return found, err
}

// weightiest returns the first value by weight. A core or external fact stands unless the custom one has some weight.
func (f *fact) weightiest(r *Runtime) (interp.Object, error) {
	ranked := slices.Clone(f.resolutions)
	slices.SortStableFunc(ranked, func(a, b *resolution) int { return cmp.Compare(b.weight(), a.weight()) })
	for _, made := range ranked {
		found, err := made.try(r)
		switch {
		case err != nil:
			timedOut := interp.Rescue(err, stdlib.TimeoutError) != nil
			err = r.complain("Error while resolving custom fact fact='"+f.name+"', resolution='"+made.name(r.vm)+"'", err)
			// In Facter, any error but a timeout ends the search.
			if err != nil || !timedOut {
				return r.coreValue(f.name), err
			}
		case interp.IsNil(found):
		case made.weight() > 0 || interp.IsNil(r.coreValue(f.name)):
			return found, nil
		default:
			return r.coreValue(f.name), nil
		}
	}
	return r.coreValue(f.name), nil
}

package puppet

import (
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

// lentValue is one of Puppet's values with the object that stands for it. Puppet
// hands Ruby code its own objects, so what that changes in place shows in later code.
type lentValue struct {
	before value.Value
	object interp.Object
}

// changed returns what the object holds now, or nil if that is what it held.
func (lent lentValue) changed(vm *interp.VM) value.Value {
	if lent.before.Kind() < value.KindString {
		return nil
	}
	now := vm.Hand(lent.object)
	if value.Same(lent.before, now) {
		return nil
	}
	return now
}

// lentVariable is a variable that a function has looked up.
type lentVariable struct {
	lentValue
	scope ruby.Scope
	name  string
}

// loans is what the function in progress has been handed.
type loans struct {
	// arguments is nil for the older API, which gets copies.
	arguments []interp.Object
	variables []lentVariable
}

// changes returns the step that tells Puppet what the function has changed in place.
func (all loans) changes(vm *interp.VM, request Request) (report func()) {
	arguments := make([]value.Value, len(all.arguments))
	for i, object := range all.arguments {
		arguments[i] = lentValue{request.Args[i], object}.changed(vm)
	}
	variables := make([]value.Value, len(all.variables))
	for i, lent := range all.variables {
		variables[i] = lent.changed(vm)
	}
	return func() {
		for i, now := range arguments {
			if now != nil {
				request.Scope.MutateArgument(i, now)
			}
		}
		for i, now := range variables {
			if now != nil {
				all.variables[i].scope.Mutate(all.variables[i].name, now)
			}
		}
	}
}

package facter

import (
	"slices"

	"bunraku/internal/ruby/interp"
)

var aggregateClass = interp.BuiltinClass("Facter::Core::Aggregate", resolvableClass)

// chunk is one part of an aggregate. Its block is given the results of those that it needs.
type chunk struct {
	name  interp.Object
	needs []interp.Object
	block *interp.Proc
}

func aggregateLibrary() interp.Library {
	return interp.Library{Definitions: []interp.Definition{{Class: aggregateClass, Methods: interp.Methods{
		"chunk":     setter(addChunk),
		"aggregate": setter(func(c *interp.Call, made *resolution) { made.combine = c.Block() }),
	}}}}
}

func addChunk(c *interp.Call, made *resolution) {
	added := chunk{name: c.Arg(0), block: c.Block()}
	switch needs := option(optionsAt(c, 1), "require").(type) {
	case interp.NilValue:
	case *interp.Array:
		added.needs = needs.Items()
	default:
		added.needs = []interp.Object{needs}
	}
	if added.block == nil {
		c.Unknown()
	}
	at := made.chunkIndex(added.name)
	if at >= 0 {
		made.chunks[at] = added
	} else {
		made.chunks = append(made.chunks, added)
	}
}

func (made *resolution) chunkIndex(name interp.Object) int {
	return slices.IndexFunc(made.chunks, func(other chunk) bool { return interp.KeyOf(other.name) == interp.KeyOf(name) })
}

// aggregate gives the chunks' results to the block that combines them, or else merges them.
func (made *resolution) aggregate(vm *interp.VM) (interp.Object, error) {
	results := interp.NewHash()
	for _, part := range made.chunks {
		if _, err := made.evaluate(vm, part.name, results, 0); err != nil {
			return nil, err
		}
	}
	if made.combine != nil {
		return vm.CallProc(made.combine, results)
	}
	merged := interp.Nil
	for _, result := range results.All() {
		merged = merge(vm, merged, result)
	}
	return merged, nil
}

func (made *resolution) evaluate(vm *interp.VM, name interp.Object, results *interp.Hash, depth int) (interp.Object, error) {
	result, done := results.Get(name)
	if done {
		return result, nil
	}
	at := made.chunkIndex(name)
	if at < 0 || depth > len(made.chunks) {
		interp.Decline("a chunk that is missing, or that requires itself")
	}
	var args []interp.Object
	for _, need := range made.chunks[at].needs {
		arg, err := made.evaluate(vm, need, results, depth+1)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	result, err := vm.CallProc(made.chunks[at].block, args...)
	if err == nil {
		results.Set(vm, name, result)
	}
	return result, err
}

// merge joins arrays, and hashes at any depth.
func merge(vm *interp.VM, left, right interp.Object) interp.Object {
	switch {
	case interp.IsNil(left):
		return right
	case interp.IsNil(right) && interp.Truthy(left):
		return left
	case left.Class() == interp.ArrayClass && right.Class() == interp.ArrayClass:
		return interp.NewArray(slices.Concat(left.(*interp.Array).Items(), right.(*interp.Array).Items()))
	case left.Class() != interp.HashClass || right.Class() != interp.HashClass:
		interp.Decline("chunks that cannot be merged")
	}
	vm.Enter()
	defer vm.Leave()
	merged := left.(*interp.Hash).Copy().(*interp.Hash)
	for key, item := range right.(*interp.Hash).All() {
		earlier, _ := merged.Get(key)
		merged.Set(vm, key, merge(vm, earlier, item))
	}
	return merged
}

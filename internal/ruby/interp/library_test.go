package interp_test

import (
	"maps"
	"slices"
	"testing"

	"bunraku/internal/ruby/interp"
)

func TestALargerWorldLeavesItsBaseAndItsSiblingsAlone(t *testing.T) {
	module := interp.BuiltinModule("Shared")
	defining := func(name string) interp.Library {
		methods := interp.Methods{name: func(*interp.Call) (interp.Object, error) { return module, nil }}
		return interp.Library{Definitions: []interp.Definition{{Class: module, Methods: methods}}}
	}
	base := interp.NewWorld(defining("a"))
	left, right := base.With(defining("b")), base.With(defining("c"))
	for world, want := range map[*interp.World][]string{base: {"a"}, left: {"a", "b"}, right: {"a", "c"}} {
		if got := slices.Sorted(maps.Keys(world.Owners(module))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

package interp

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"bunraku/internal/value"
)

// GlobalKeeper is a Host that can make up for code's own global variables, which real Ruby would share with all other code.
type GlobalKeeper interface {
	MayUseGlobals() bool
}

// GlobalUses counts the reads and writes of such variables.
func (vm *VM) GlobalUses() int { return vm.globalUses }

// isOwnGlobal holds for names such as $version. Those of Ruby's variables are in capitals or punctuation, but for a few.
func isOwnGlobal(name string) bool {
	return 'a' <= name[1] && name[1] <= 'z' && !strings.HasPrefix(name, "$std")
}

func (vm *VM) useGlobal(name string) {
	keeper, isKeeper := vm.host.(GlobalKeeper)
	if !isOwnGlobal(name) || vm.loading || !isKeeper || !keeper.MayUseGlobals() {
		Decline("the global variable %s", name)
	}
	vm.globalUses++
}

// namedGlobal returns a variable of the code's own, or one that a Library defines as a constant of Object, with the sign in its name.
func (vm *VM) namedGlobal(name string) Object {
	v := vm.ownConstant(ObjectClass, name)
	if v != nil {
		return v
	}
	vm.useGlobal(name)
	v, _ = vm.globals.get(name)
	return v
}

func (vm *VM) setGlobal(name string, v Object) {
	vm.useGlobal(name)
	vm.globals.set(name, v)
}

// LendGlobals returns a copy of the code's own variables. Each key lists the names, with their sign,
// of those that hold one object. After those come the strings that are in several places, each under
// the expressions for its places. It declines if a collection is shared in any other way, or holds more than data.
func (vm *VM) LendGlobals() *value.Hash {
	var objects []Object
	names := map[Object]value.Array{}
	for _, global := range vm.globals {
		if names[global.value] == nil {
			objects = append(objects, global.value)
		}
		names[global.value] = append(names[global.value], value.String(global.name))
	}
	copied, seen := value.NewHash(len(objects)), map[Object]bool{}
	for _, object := range objects {
		if !vm.isUnsharedData(object, seen) {
			Decline("a global variable for more than data of its own")
		}
		copied.Set(names[object], vm.Lend(object))
	}
	texts := stringPlaces{places: map[*String]value.Array{}}
	for _, global := range vm.globals {
		texts.visit(global.value, global.name)
	}
	for _, shared := range texts.shared {
		copied.Set(texts.places[shared], value.String(shared.text))
	}
	return copied
}

// stringPlaces finds the strings that a change in place would show in twice.
type stringPlaces struct {
	places map[*String]value.Array
	shared []*String
}

// visit takes an object with the expression that leads to it, in which only the name is the code's own text.
func (all *stringPlaces) visit(v Object, place string) {
	switch v := v.(type) {
	case *String:
		all.places[v] = append(all.places[v], value.String(place))
		if len(all.places[v]) == 2 && !v.frozen {
			all.shared = append(all.shared, v)
		}
	case *Array:
		for i, item := range v.Items() {
			all.visit(item, fmt.Sprintf("%s[%d]", place, i))
		}
	case *Hash:
		i := 0
		for _, item := range v.All() {
			// Only a string is assigned, and that form would double in length at each level.
			form := "%[1]s.values[%[2]d]"
			if _, isString := item.(*String); isString {
				form = "%[1]s[%[1]s.keys[%[2]d]]"
			}
			all.visit(item, fmt.Sprintf(form, place, i))
			i++
		}
	}
}

// isFirstSight is false too for an object that a constant or an instance variable may hold.
func isFirstSight(v Mutable, seen map[Object]bool) bool {
	if v.header().kept || seen[v] {
		return false
	}
	seen[v] = true
	return true
}

func (vm *VM) isUnsharedData(v Object, seen map[Object]bool) bool {
	vm.Enter()
	defer vm.Leave()
	switch v := v.(type) {
	case NilValue, Bool, Int, *Regexp:
		return true
	case Float:
		return !math.IsNaN(float64(v))
	case Symbol:
		return v != "undef" && v != "default"
	case *String:
		return !v.hasHighBytes() && (v.frozen || !v.kept)
	case *Array:
		return isFirstSight(v, seen) && !slices.ContainsFunc(v.Items(), func(item Object) bool { return !vm.isUnsharedData(item, seen) })
	case *Hash:
		if !isFirstSight(v, seen) || v.Default != nil || v.DefaultProc != nil || v.singleton != nil {
			return false
		}
		for key, item := range v.All() {
			if !vm.isUnsharedData(key, seen) || !vm.isUnsharedData(item, seen) {
				return false
			}
		}
		return true
	}
	return false
}

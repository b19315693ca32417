package interp

import (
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

// LendGlobals returns a copy of the code's own variables, by their names with the sign.
// It declines if code could tell the copy from the original.
func (vm *VM) LendGlobals() *value.Hash {
	copied, seen := value.NewHash(len(vm.globals)), map[Object]bool{}
	for _, global := range vm.globals {
		text, isText := global.value.(*String)
		if isText && !isFirstSight(text, seen) || !vm.isUnsharedData(global.value, seen) {
			Decline("the global variable %s for more than data of its own", global.name)
		}
		copied.SetField(global.name, vm.Lend(global.value))
	}
	return copied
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
	case NilValue, Bool, Int, Float, *Regexp:
		return true
	case Symbol:
		return v != "undef" && v != "default"
	case *String:
		return !v.hasHighBytes()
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

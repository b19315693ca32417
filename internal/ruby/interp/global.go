package interp

import "strings"

// GlobalKeeper is a Host that can make up for code's own global variables, which real Ruby would share with all other code.
type GlobalKeeper interface {
	MayUseGlobals() bool
}

// GlobalUses counts the reads and writes of such variables.
func (vm *VM) GlobalUses() int { return vm.globalUses }

// NoteChance is called by a method that asks for the time or for random numbers.
func (vm *VM) NoteChance() { vm.chances++ }

// Chances counts those calls. Code that makes one cannot be run again for the same result.
func (vm *VM) Chances() int { return vm.chances }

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

package interp

import (
	"maps"
	"slices"
	"strings"
)

// Native is a method written in Go. Without an error, its result is never Go's nil.
type Native func(c *Call) (Object, error)

// Methods is a table of methods by name.
type Methods map[string]Native

// Constant makes a constant's value. Each VM calls it once, when the constant is first read.
type Constant func(vm *VM) Object

// Definition gives a built-in class some of its members. Several may name one class.
type Definition struct {
	Class *Class
	// Methods are called on instances, and ClassMethods on the class or module itself.
	Methods, ClassMethods Methods
	// Functions are as after module_function: private in instances, and public on the module.
	Functions Methods
	Constants map[string]Constant
	// Missing, if set, is given an instance's calls of unknown methods. It declines those that it does not know.
	Missing Native
	// Absent names constants that Ruby is known not to have here.
	Absent []string
	// RubyMethods lists, between spaces, every public method that the class itself has in real Ruby.
	// Only if all its ancestors have such a list can an object be known to lack a method.
	RubyMethods string
	// Inheritable lets code inherit from the class. Unless it is an exception or has a new of its
	// own, its objects are then of type *Instance.
	Inheritable bool
	// Open lets code add constants and methods, for its own VM.
	Open bool
}

// Library is a set of classes, and the names by which require knows them. As
// under Puppet, the classes are there whether or not they have been required.
type Library struct {
	Features    []string
	Definitions []Definition
}

// WithClasses returns the library with classes that have no members of their own, such as exceptions.
func (l Library) WithClasses(classes ...*Class) Library {
	for _, class := range classes {
		l.Definitions = append(l.Definitions, Definition{Class: class})
	}
	return l
}

// World is all the built-in classes. It never changes, and many VMs may share it.
type World struct {
	classes  map[*Class]*builtin
	features map[string]bool
	named    map[string]*Class
}

// builtin is the sum of a class's Definitions.
type builtin struct {
	// world is the one that made it, and no other may change it.
	world              *World
	methods, functions Methods
	constants          map[string]Constant
	missing            Native
	absent             []string
	rubyMethods        string
	inheritable, open  bool
}

// NewWorld joins libraries, and takes over their tables. A class becomes a constant of the one that its name is under.
func NewWorld(libraries ...Library) *World {
	empty := &World{classes: map[*Class]*builtin{}, features: map[string]bool{}, named: map[string]*Class{}}
	return empty.With(append([]Library{builtins()}, libraries...)...)
}

// With returns a world with more libraries. It shares the classes that they leave alone.
func (w *World) With(libraries ...Library) *World {
	larger := &World{classes: maps.Clone(w.classes), features: maps.Clone(w.features), named: maps.Clone(w.named)}
	larger.add(libraries)
	return larger
}

func (w *World) add(libraries []Library) {
	added := map[string]*Class{}
	for _, library := range libraries {
		for _, feature := range library.Features {
			w.features[feature] = true
		}
		for _, definition := range library.Definitions {
			w.define(definition)
			added[definition.Class.name] = definition.Class
		}
	}
	delete(added, "")
	maps.Copy(w.named, added)
	for name, class := range added {
		owner := ObjectClass
		at := strings.LastIndex(name, "::")
		if at >= 0 {
			owner, name = w.named[name[:at]], name[at+len("::"):]
		}
		if owner != nil {
			held := w.of(owner)
			held.constants = merged(held.constants, map[string]Constant{name: func(*VM) Object { return class }})
		}
	}
}

func (w *World) define(d Definition) {
	class := w.of(d.Class)
	class.methods = merged(class.methods, d.Methods)
	class.constants = merged(class.constants, d.Constants)
	class.absent = append(class.absent, d.Absent...)
	class.rubyMethods += d.RubyMethods
	class.inheritable = class.inheritable || d.Inheritable
	class.open = class.open || d.Open
	if d.Missing != nil {
		class.missing = d.Missing
	}
	meta := w.of(d.Class.meta)
	meta.methods = merged(merged(meta.methods, d.ClassMethods), maps.Clone(d.Functions))
	meta.open = class.open
	class.functions = merged(class.functions, d.Functions)
}

// of returns a class's members, to be changed.
func (w *World) of(class *Class) *builtin {
	held := w.classes[class]
	if held != nil && held.world == w {
		return held
	}
	own := &builtin{}
	if held != nil {
		*own = *held
		own.methods, own.functions, own.constants = maps.Clone(held.methods), maps.Clone(held.functions), maps.Clone(held.constants)
		own.absent = slices.Clip(held.absent)
	}
	own.world, w.classes[class] = w, own
	return own
}

func merged[Table ~map[string]V, V Native | Constant](into, more Table) Table {
	if into == nil {
		return more
	}
	maps.Copy(into, more)
	return into
}

// Classes lists the built-in classes and modules, by name.
func (w *World) Classes() []*Class {
	all := slices.DeleteFunc(slices.Collect(maps.Keys(w.classes)), func(c *Class) bool { return c.name == "" })
	slices.SortFunc(all, func(a, b *Class) int { return strings.Compare(a.name, b.name) })
	return all
}

// Owners returns the class that defines each public method of a class's instances, for comparison with Ruby.
func (w *World) Owners(class *Class) map[string]*Class {
	owners := map[string]*Class{}
	for _, ancestor := range slices.Backward(class.ancestors()) {
		held := w.classes[ancestor]
		if held == nil {
			continue
		}
		for name := range held.methods {
			owners[name] = ancestor
		}
	}
	return owners
}

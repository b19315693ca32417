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
}

// builtin is the sum of a class's Definitions.
type builtin struct {
	methods, functions Methods
	constants          map[string]Constant
	missing            Native
	absent             []string
	rubyMethods        string
	inheritable, open  bool
}

// NewWorld joins libraries, and takes over their tables. A class becomes a constant of the one that its name is under.
func NewWorld(libraries ...Library) *World {
	w := &World{classes: map[*Class]*builtin{}, features: map[string]bool{}}
	named := map[string]*Class{}
	for _, library := range append([]Library{builtins()}, libraries...) {
		for _, feature := range library.Features {
			w.features[feature] = true
		}
		for _, definition := range library.Definitions {
			w.define(definition)
			named[definition.Class.name] = definition.Class
		}
	}
	delete(named, "")
	for name, class := range named {
		owner := ObjectClass
		at := strings.LastIndex(name, "::")
		if at >= 0 {
			owner, name = named[name[:at]], name[at+len("::"):]
		}
		if owner != nil {
			held := w.of(owner)
			held.constants = merged(held.constants, map[string]Constant{name: func(*VM) Object { return class }})
		}
	}
	return w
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

func (w *World) of(class *Class) *builtin {
	if w.classes[class] == nil {
		w.classes[class] = &builtin{}
	}
	return w.classes[class]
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

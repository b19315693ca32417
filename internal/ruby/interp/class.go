package interp

import (
	"cmp"
	"slices"
)

// Class is a class or a module. One that Go code defines is built in: it is
// shared by every VM and never changes, and its members are in the World.
type Class struct {
	name   string
	module bool
	super  *Class
	// includes has the module that was included last first.
	includes []*Class
	// meta is the singleton class, which holds the class's own methods. A singleton class has none.
	meta *Class
	// attached is set in a singleton class, to its only instance.
	attached Object
	// own is nil for a built-in class.
	own *members
}

// members is what a class or module holds.
type members struct {
	methods   map[string]*Method
	constants map[string]Object
	// variables are the class's own @names, and shared its @@names.
	variables, shared variables
	// hashing is set once the class has a method hash or eql?, which a key is made with.
	hashing *VM
	// extendsHash is set once some hash has these methods.
	extendsHash bool
}

// BuiltinClass declares a class that a Library defines. The name is the full one, as in "Digest::MD5".
func BuiltinClass(name string, super *Class, includes ...*Class) *Class {
	return withMeta(&Class{name: name, super: super, includes: includes})
}

// BuiltinModule declares a module that a Library defines.
func BuiltinModule(name string, includes ...*Class) *Class {
	return withMeta(&Class{name: name, module: true, includes: includes})
}

// NewClass returns a class without a name that belongs to one VM, as Class.new does.
func NewClass(super *Class) *Class { return withMeta(&Class{super: super, own: &members{}}) }

func newModule() *Class { return withMeta(&Class{module: true, own: &members{}}) }

func withMeta(c *Class) *Class {
	c.meta = &Class{attached: c}
	if c.own != nil {
		c.meta.own = &members{}
	}
	if c.super != nil {
		c.meta.super = c.super.meta
	}
	return c
}

// Class implements Object.
func (c *Class) Class() *Class {
	if c.module {
		return ModuleClass
	}
	return ClassClass
}

// Name returns the full name, or "" if the class has none.
func (c *Class) Name() string { return c.name }

// Singleton returns the class that holds c's own methods.
func (c *Class) Singleton() *Class {
	if c.meta == nil {
		Decline("the singleton class of a singleton class")
	}
	return c.meta
}

// parent returns the superclass. The singleton classes of classes end in Class, and those of modules in Module.
func (c *Class) parent() *Class {
	if c.super == nil && c.attached != nil {
		return c.attached.Class()
	}
	return c.super
}

// DescendsFrom is <=.
func (c *Class) DescendsFrom(other *Class) bool {
	for ; c != nil; c = c.parent() {
		if c == other {
			return true
		}
		for _, module := range c.includes {
			if module.DescendsFrom(other) {
				return true
			}
		}
	}
	return false
}

// ancestors lists where methods are looked for, in order.
func (c *Class) ancestors() []*Class { return c.appendAncestors(make([]*Class, 0, 8)) }

func (c *Class) appendAncestors(all []*Class) []*Class {
	for ; c != nil; c = c.parent() {
		// A module that is included twice stands at the later place.
		all = slices.DeleteFunc(all, func(earlier *Class) bool { return earlier == c })
		all = append(all, c)
		for _, module := range c.includes {
			all = module.appendAncestors(all)
		}
	}
	return all
}

// IsA is is_a?.
func IsA(v Object, c *Class) bool { return dispatchClass(v).DescendsFrom(c) }

// dispatchClass returns the class in which the search for an object's method begins.
func dispatchClass(v Object) *Class {
	switch v := v.(type) {
	case *String:
		return StringClass
	case *Array:
		return ArrayClass
	case *Hash:
		return cmp.Or(v.singleton, HashClass)
	case *Instance:
		return cmp.Or(v.singleton, v.class)
	case *Class:
		if v.meta != nil {
			return v.meta
		}
	case hasInstance:
		if v.instance().singleton != nil {
			return v.instance().singleton
		}
	case extensible:
		if v.extension().singleton != nil {
			return v.extension().singleton
		}
	}
	return v.Class()
}

// Extension is embedded in an object of a library that code may give methods of its own, but no instance variables.
type Extension struct {
	Header
	// MayExtend allows that.
	MayExtend bool
	singleton *Class
}

type extensible interface{ extension() *Extension }

func isExtensible(v Object) bool {
	_, is := v.(extensible)
	return is
}

func (e *Extension) extension() *Extension { return e }

// Singleton returns the class that has those methods, or nil.
func (e *Extension) Singleton() *Class { return e.singleton }

// singletonOf returns an object's singleton class, making it if need be.
func singletonOf(owner Object) *Class {
	switch v := owner.(type) {
	case *Class:
		return v.Singleton()
	case *Hash:
		if v.singleton == nil {
			v.singleton = &Class{super: HashClass, attached: v, own: &members{extendsHash: true}}
		}
		return v.singleton
	case hasInstance:
		held := v.instance()
		if held.singleton == nil {
			held.singleton = &Class{super: held.class, attached: v, own: &members{}}
		}
		return held.singleton
	case extensible:
		held := v.extension()
		if held.singleton == nil && held.MayExtend {
			held.singleton = &Class{super: owner.Class(), attached: owner, own: &members{}}
		}
		if held.singleton != nil {
			return held.singleton
		}
	}
	Decline("the singleton class of %s", describe(owner))
	return nil
}

// describe names an object in the reason for a decline, and never shows its content.
func describe(v Object) string {
	class, isClass := v.(*Class)
	if isClass && class.name != "" {
		return class.name
	}
	for class = v.Class(); class.name == ""; {
		class = class.super
	}
	return "an instance of " + class.name
}

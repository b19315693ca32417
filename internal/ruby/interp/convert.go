package interp

import (
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// mostImportedItems is how many items the known collections may hold before they are forgotten.
const mostImportedItems = 1 << 20

// imports keeps one object for each of Puppet's arrays and hashes. So one that
// is passed many times is converted once, and one that is reached in two ways
// is one object, as it is under Puppet.
type imports struct {
	importSet
	// inner is what the last nested attempt had, if that could not use its caller's. A whole
	// compile may be nested in one function, as it is where a function includes the node's role.
	inner importSet
	// changes counts the changes to imported objects.
	changes int
}

type importSet struct {
	known map[value.Address]Object
	// stamp is what imports.changes was when known was empty.
	stamp int
	items int
}

func (s importSet) isUsable(changes int) bool {
	return s.stamp == changes && s.items <= mostImportedItems
}

// begin keeps an attempt from seeing what an earlier one did to its arguments.
// The function that it returns gives an enclosing attempt its own objects back.
func (all *imports) begin(nested bool) func() {
	outer := all.importSet
	if !outer.isUsable(all.changes) {
		all.importSet = importSet{stamp: all.changes}
		if all.inner.isUsable(all.changes) {
			all.importSet = all.inner
		}
		all.inner = importSet{}
	}
	return func() {
		if nested && outer.known != nil && (all.stamp != outer.stamp || outer.items > mostImportedItems) {
			all.inner, all.importSet = all.importSet, outer
		}
	}
}

// InputChanges counts the changes that code has made in place to Puppet's values.
func (vm *VM) InputChanges() int { return vm.imports.changes }

// Import returns a Puppet value as an object. A collection's items are converted when they are first read.
func (vm *VM) Import(v value.Value) Object {
	switch v := v.(type) {
	case value.String:
		return &String{Header: Header{imported: true}, text: string(v)}
	case value.Singleton:
		if v == value.Default {
			return Symbol("default")
		}
		return Nil
	case value.Bool:
		return Bool(v)
	case value.Int:
		return Int(v)
	case value.Float:
		return Float(v)
	case value.Array, *value.Hash:
		return vm.importCollection(v)
	case *regexp.Regexp:
		return &Regexp{v}
	case value.Symbol:
		return Symbol(v)
	}
	return vm.host.Adopt(v)
}

// ImportAll imports each of some values.
func (vm *VM) ImportAll(values []value.Value) []Object {
	objects := make([]Object, len(values))
	for i, v := range values {
		objects[i] = vm.Import(v)
	}
	return objects
}

func (vm *VM) importCollection(v value.Value) Object {
	hash, isHash := v.(*value.Hash)
	items, _ := v.(value.Array)
	id := value.AddressOf(v)
	known, found := vm.imports.known[id]
	if found {
		return known
	}
	var made Object
	if isHash {
		made = &Hash{Header: Header{imported: true}, source: hash, importer: vm, stamp: vm.imports.changes}
	} else {
		made = &Array{Header: Header{imported: true}, origin: &arrayOrigin{items, vm, vm.imports.changes}}
	}
	if id == (value.Address{}) {
		return made
	}
	if vm.imports.known == nil {
		vm.imports.known = map[value.Address]Object{}
	}
	vm.imports.known[id] = made
	vm.imports.items += id.Len()
	return made
}

// PartialSource is a hash of Puppet's that is costly to have whole, as the facts are.
type PartialSource interface {
	Field(name string) (value.Value, bool)
	Whole() *value.Hash
}

// ImportPartial returns a hash that asks for single keys until it is used in any other way.
func (vm *VM) ImportPartial(source PartialSource) *Hash {
	return &Hash{Header: Header{imported: true}, partial: source, importer: vm, stamp: vm.imports.changes}
}

// Exporter is an object that stands for a Puppet value.
type Exporter interface {
	PuppetValue(vm *VM) value.Value
}

// Export returns an object as a Puppet value. What Puppet has no form for, such as a symbol, becomes its text.
func (vm *VM) Export(v Object) value.Value { return (&exporter{vm: vm}).value(v) }

// Hand is Export for what Puppet code gets, in which a symbol stays one.
func (vm *VM) Hand(v Object) value.Value { return (&exporter{vm: vm, symbols: true}).value(v) }

// Lend is Hand for what other Ruby code gets. It declines any object that would become text.
func (vm *VM) Lend(v Object) value.Value {
	return (&exporter{vm: vm, symbols: true, lending: true}).value(v)
}

type exporter struct {
	vm               *VM
	symbols, lending bool
	// shared keeps one value for each collection inside the outermost.
	shared map[Object]value.Value
	nested bool
}

func (e *exporter) value(v Object) value.Value {
	switch v := v.(type) {
	case *String:
		return value.String(v.text)
	case NilValue:
		return value.Undef
	case Bool:
		return value.Bool(v)
	case Int:
		return value.Int(v)
	case *BigInt:
		Decline("an integer that is too large for Puppet")
	case Float:
		return value.Float(v)
	case Symbol:
		return e.symbol(v)
	case *Regexp:
		return v.Regexp
	case *Array:
		if v.origin != nil && v.origin.stamp == e.vm.imports.changes && v.origin.source != nil {
			return v.origin.source
		}
		return e.collection(v)
	case *Hash:
		v.complete()
		if v.imported && v.stamp == e.vm.imports.changes && v.source != nil {
			return v.source
		}
		if v.isUnread() {
			return v.exportUnread()
		}
		return e.collection(v)
	case Exporter:
		return v.PuppetValue(e.vm)
	}
	if e.lending {
		Decline("%s on its way through Puppet", describe(v))
	}
	return value.String(e.vm.ToS(v))
}

func (e *exporter) symbol(s Symbol) value.Value {
	switch {
	case s == "undef":
		return value.Undef
	case s == "default":
		return value.Default
	case e.symbols:
		return value.Symbol(s)
	}
	return value.String(s)
}

func (e *exporter) collection(v Object) value.Value {
	out, known := e.shared[v]
	if known {
		return out
	}
	if e.nested && e.shared == nil {
		e.shared = map[Object]value.Value{}
	}
	e.nested = true
	e.vm.Enter()
	switch v := v.(type) {
	case *Array:
		items := make(value.Array, v.Len())
		for i, item := range v.Items() {
			items[i] = e.value(item)
		}
		out = items
	case *Hash:
		hash := value.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(e.value(key), e.value(item))
		}
		out = hash
	}
	e.vm.Leave()
	if e.shared != nil {
		e.shared[v] = out
	}
	return out
}

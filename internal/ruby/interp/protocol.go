package interp

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

// The functions here are how one method asks about the objects that it holds.
// They answer for the core's classes at once, and call the method of any other.
// They return no error: if that method raises or jumps, they decline.

func (vm *VM) mustSend(receiver Object, name string, args ...Object) Object {
	result, err := vm.Send(receiver, name, args...)
	if err != nil {
		Decline("a method %s that fails", name)
	}
	return result
}

// ToS is to_s.
func (vm *VM) ToS(v Object) string { return vm.ToString(v).text }

// ToString is to_s, with the encoding. A String is returned itself.
func (vm *VM) ToString(v Object) *String {
	switch v := v.(type) {
	case *String:
		return v
	case NilValue:
		return NewString("")
	case Symbol:
		return NewString(string(v))
	case Bool, Int, *BigInt, Float, *Array, *Hash:
		return NewString(vm.Inspect(v))
	}
	return vm.textOf(v, "to_s")
}

func (vm *VM) textOf(v Object, method string) *String {
	text, ok := vm.mustSend(v, method).(*String)
	if !ok {
		Decline("a method %s that gives no string", method)
	}
	return text
}

// Inspect is inspect.
func (vm *VM) Inspect(v Object) string {
	switch v := v.(type) {
	case NilValue:
		return "nil"
	case Bool:
		return value.Bool(v).String()
	case Int:
		return value.Int(v).String()
	case *BigInt:
		return v.Value.String()
	case Float:
		return rubyfmt.String(value.Float(v))
	case *String:
		if v.binary {
			return rubyfmt.InspectBytes(v.text)
		}
		return rubyfmt.InspectString(v.text)
	case *Array, *Hash:
		var out strings.Builder
		vm.inspectInto(&out, v, nil)
		return out.String()
	}
	return vm.textOf(v, "inspect").text
}

func (vm *VM) inspectInto(out *strings.Builder, v Object, within []Object) {
	if slices.Contains(within, v) {
		Decline("a collection that holds itself")
	}
	vm.Enter()
	vm.checkLength(out.Len())
	switch v := v.(type) {
	case *Array:
		within = append(within, v)
		out.WriteByte('[')
		for i, item := range v.Items() {
			if i > 0 {
				out.WriteString(", ")
			}
			vm.inspectInto(out, item, within)
		}
		out.WriteByte(']')
	case *Hash:
		within = append(within, v)
		out.WriteByte('{')
		separator := ""
		for key, item := range v.All() {
			out.WriteString(separator)
			vm.inspectInto(out, key, within)
			out.WriteString("=>")
			vm.inspectInto(out, item, within)
			separator = ", "
		}
		out.WriteByte('}')
	default:
		out.WriteString(vm.Inspect(v))
	}
	vm.Leave()
}

// Equal is a == b.
func (vm *VM) Equal(a, b Object) bool {
	switch a := a.(type) {
	case *String:
		other, ok := b.(*String)
		return ok && a.Equal(other)
	case NilValue, Bool, Symbol, *Class:
		return a == b
	case Int, *BigInt, Float:
		if !isNumber(b) {
			// Ruby lets the other object decide.
			return !isCore(b) && vm.Equal(b, a)
		}
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case *Array:
		other, ok := b.(*Array)
		return ok && (a == other || vm.equalArrays(a, other))
	case *Hash:
		other, ok := b.(*Hash)
		return ok && (a == other || vm.equalHashes(a, other))
	}
	return Truthy(vm.mustSend(a, "==", b))
}

// Same is how collections compare their items: an object is the same as itself without being asked.
func (vm *VM) Same(a, b Object) bool {
	f, isFloat := a.(Float)
	if isFloat && math.IsNaN(float64(f)) {
		Decline("NaN inside a collection")
	}
	return a == b || vm.Equal(a, b)
}

func (vm *VM) equalArrays(a, b *Array) bool {
	vm.Enter()
	equal := a.Len() == b.Len() && slices.EqualFunc(a.Items(), b.Items(), vm.Same)
	vm.Leave()
	return equal
}

func (vm *VM) equalHashes(a, b *Hash) bool {
	if a.Len() != b.Len() {
		return false
	}
	vm.Enter()
	defer vm.Leave()
	for key, mine := range a.All() {
		theirs, found := b.Get(key)
		if !found || !vm.Same(mine, theirs) {
			return false
		}
	}
	return true
}

// Compare is a <=> b. It reports false where that gives nil.
func (vm *VM) Compare(a, b Object) (int, bool) {
	switch a := a.(type) {
	case *String:
		other, ok := b.(*String)
		if ok && a.text == other.text && !a.Equal(other) {
			Decline("comparing binary text with UTF-8")
		}
		if ok {
			return cmp.Compare(a.text, other.text), true
		}
	case Symbol:
		other, ok := b.(Symbol)
		return cmp.Compare(a, other), ok
	case Int, *BigInt, Float:
		if isNumber(b) {
			return compareNumbers(a, b)
		}
	case *Array:
		other, ok := b.(*Array)
		if ok {
			return vm.compareArrays(a.Items(), other.Items())
		}
	case NilValue, Bool, *Hash:
		return 0, vm.Equal(a, b)
	default:
		return orderOf(vm.mustSend(a, "<=>", b))
	}
	if !isCore(b) {
		Decline("comparing %s with %s", describe(a), describe(b))
	}
	return 0, false
}

func orderOf(result Object) (int, bool) {
	order, ok := result.(Int)
	if !ok && !IsNil(result) {
		Decline("a method <=> that gives no integer")
	}
	return cmp.Compare(order, 0), ok
}

func (vm *VM) compareArrays(a, b []Object) (int, bool) {
	vm.Enter()
	defer vm.Leave()
	return rubyops.CompareLists(a, b, vm.Compare)
}

// CaseEqual is pattern === v, the test of when and grep.
func (vm *VM) CaseEqual(pattern, v Object) (bool, error) {
	switch pattern := pattern.(type) {
	case NilValue, Bool, Symbol, Int, *BigInt, Float, *String, *Array, *Hash:
		return vm.Equal(pattern, v), nil
	}
	result, err := vm.Send(pattern, "===", v)
	return err == nil && Truthy(result), err
}

func isNumber(v Object) bool {
	switch v.(type) {
	case Int, *BigInt, Float:
		return true
	}
	return false
}

// isCore reports whether v is of a class that takes no part in coercion.
func isCore(v Object) bool {
	switch v.(type) {
	case NilValue, Bool, Symbol, Int, *BigInt, Float, *String, *Array, *Hash, *Range, *Regexp, *Class:
		return true
	}
	return false
}

func compareNumbers(a, b Object) (int, bool) {
	x, xIsInt := a.(Int)
	y, yIsInt := b.(Int)
	if xIsInt && yIsInt {
		return cmp.Compare(x, y), true
	}
	return numberOf(a).Compare(numberOf(b))
}

// numberOf takes an object for which isNumber holds.
func numberOf(v Object) rubyops.Number {
	switch v := v.(type) {
	case Int:
		return rubyops.Number{Integer: big.NewInt(int64(v))}
	case *BigInt:
		return rubyops.Number{Integer: v.Value}
	}
	return rubyops.Number{Float: float64(v.(Float))}
}

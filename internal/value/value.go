// Package value holds the values that Puppet code, data files, facts and
// catalogs are made of.
//
//	value.go      Value, its kinds, and the scalars
//	hash.go       the ordered Hash; index.go finds its keys
//	equal.go      exact equality, and the identity of hash keys
//	sensitive.go  Sensitive, and redaction
//	copier.go     telling equal collections apart, and copying them where Puppet does
//	secrets.go    finding known secrets in a text
//	name.go       the spelling of type names and references
//	text.go       how values read when interpolated, and in messages
//
// Values are immutable once shared: code that needs a changed Array or Hash
// copies it. A Value is never nil; the absence of one is Undef.
//
// Beneath it, regexp and yaml read patterns and YAML as Ruby does, json reads
// and writes JSON without losing order or bytes, and datatype is Puppet's type
// system, with the values that only it can make (Timestamp, SemVer, objects).
package value

// Kind tells values apart without a type switch.
type Kind uint8

// The kinds of value. Those from KindRegexp on are implemented in other packages.
const (
	KindUndef Kind = iota
	KindDefault
	KindBool
	KindInt
	KindFloat
	KindString
	KindArray
	KindHash
	KindBinary
	KindSensitive
	KindDeferred
	KindRef
	KindRegexp
	KindType
	KindTimestamp
	KindTimespan
	KindSemVer
	KindSemVerRange
	KindURI
	KindObject
	KindIterator
	KindCallable
)

var kindNames = [...]string{
	"Undef", "Default", "Boolean", "Integer", "Float", "String", "Array", "Hash", "Binary", "Sensitive",
	"Deferred", "Type", "Regexp", "Type", "Timestamp", "Timespan", "SemVer", "SemVerRange", "URI",
	"Object", "Iterator", "Callable",
}

// String returns the name of the kind's data type.
func (k Kind) String() string { return kindNames[k] }

// Value is any Puppet value.
type Value interface {
	Kind() Kind
	// String returns the text that "${value}" gives. It never reveals a Sensitive.
	String() string
}

// Rich is a value that JSON cannot hold. The wire format writes it as a hash
// with the key __ptype.
type Rich interface {
	Value
	// RichData returns that hash. Its values may be rich in turn.
	RichData() *Hash
}

// Singleton is the type of Undef and Default.
type Singleton uint8

// The two values that are their own type. Compare with ==.
const (
	Undef   = Singleton(KindUndef)
	Default = Singleton(KindDefault)
)

type (
	// Bool is true or false.
	Bool bool
	// Int is a 64-bit integer, the only size that Puppet allows.
	Int int64
	// Float is a double-precision number.
	Float float64
	// String is text. It may hold bytes that are not UTF-8, and they are kept.
	String string
	// Binary is a string of bytes that is not text.
	Binary string
	// Symbol is one of Ruby's. Only YAML and plugins make one, and no catalog has one.
	Symbol string
	// Array is a list of values.
	Array []Value
)

// Ref names one resource, as File['/etc/motd'] does. Type is capitalised in
// every segment, as is the Title of a Class. To the type system a Ref is a type.
type Ref struct {
	Type  string
	Title string
	// Passed marks a reference that was read from an attribute, or given to a class
	// or define. Puppet prints such a one as its Label. Equal overlooks the mark,
	// and no catalog has it.
	Passed bool
}

// Deferred is a function call that is made on the node when the catalog is applied.
type Deferred struct {
	Name string
	// Arguments is nil if none were given, which reads differently from an empty list.
	Arguments Array
}

// Kind implements Value.
func (s Singleton) Kind() Kind { return Kind(s) }

// Kind implements Value.
func (Bool) Kind() Kind { return KindBool }

// Kind implements Value.
func (Int) Kind() Kind { return KindInt }

// Kind implements Value.
func (Float) Kind() Kind { return KindFloat }

// Kind implements Value.
func (String) Kind() Kind { return KindString }

// Kind implements Value.
func (Binary) Kind() Kind { return KindBinary }

// Kind implements Value.
func (Symbol) Kind() Kind { return KindObject }

func (s Symbol) String() string { return string(s) }

// Kind implements Value.
func (Array) Kind() Kind { return KindArray }

// Kind implements Value.
func (Ref) Kind() Kind { return KindRef }

// Kind implements Value.
func (*Deferred) Kind() Kind { return KindDeferred }

// Truthy reports whether a condition holds for v: all but undef and false do.
func Truthy(v Value) bool { return v != Undef && v != Bool(false) }

// Strings returns an Array of the given strings.
func Strings(items []string) Array {
	out := make(Array, len(items))
	for i, item := range items {
		out[i] = String(item)
	}
	return out
}

// Flatten returns the leaves of nested arrays in order. Any other value is
// its own only leaf.
func Flatten(v Value) Array {
	items, _ := v.(Array)
	return appendLeaves(make(Array, 0, len(items)), v)
}

func appendLeaves(out Array, v Value) Array {
	items, ok := v.(Array)
	if !ok {
		return append(out, v)
	}
	for _, item := range items {
		out = appendLeaves(out, item)
	}
	return out
}

package value

import (
	"slices"
	"strconv"
	"strings"
)

// Identifier is a value from another package whose text does not identify it.
type Identifier interface {
	// Identity returns a string that only equal values of the same Kind share.
	Identity() string
}

// Distinguisher is an Identifier whose Identity is slow.
type Distinguisher interface {
	// PlainlyDiffers may miss a difference, but never reports one between equal values.
	PlainlyDiffers(other Value) bool
}

// Equal reports whether two values are exactly the same, as hash keys must be.
// The order of a hash's entries does not count. Puppet's == operator is looser:
// it ignores case, and compares integers with floats.
func Equal(a, b Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	switch a := a.(type) {
	case Singleton, Bool, Int, Float, String, Binary:
		return a == b
	case Array:
		other, ok := b.(Array)
		return ok && slices.EqualFunc(a, other, Equal)
	case *Hash:
		other, ok := b.(*Hash)
		return ok && (a == other || equalHashes(a, other))
	case Distinguisher:
		if a.PlainlyDiffers(b) {
			return false
		}
	}
	return Identity(a) == Identity(b)
}

// Same is Equal, except that the order of each hash's entries counts.
func Same(a, b Value) bool {
	switch a := a.(type) {
	case Array:
		other, ok := b.(Array)
		isItself := len(a) > 0 && len(a) == len(other) && &a[0] == &other[0]
		return ok && (isItself || slices.EqualFunc(a, other, Same))
	case *Hash:
		other, ok := b.(*Hash)
		return ok && (a == other || slices.EqualFunc(a.Pairs(), other.Pairs(), samePair))
	}
	return Equal(a, b)
}

func samePair(a, b Pair) bool { return Same(a.Key, b.Key) && Same(a.Value, b.Value) }

func equalHashes(a, b *Hash) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, v := range a.All() {
		if other, ok := b.Get(key); !ok || !Equal(v, other) {
			return false
		}
	}
	return true
}

// Identity returns a string that exactly the values Equal to v share, for use
// as a map key. It holds the content of a Sensitive, so it must not be shown.
func Identity(v Value) string {
	var body string
	switch v := v.(type) {
	case String:
		return stringIdentity(string(v))
	case Float:
		if v != 0 { // 0.0 and -0.0 are equal
			body = v.String()
		}
	case Array:
		text := append(make([]byte, 0, 64), 0, byte(KindArray))
		for _, item := range v {
			text = appendFramed(text, item)
		}
		return string(text)
	case *Hash:
		parts := make([]string, v.Len())
		for i, p := range v.Pairs() {
			parts[i] = framed(p.Key) + framed(p.Value)
		}
		slices.Sort(parts)
		body = strings.Join(parts, "")
	case Ref:
		body = v.Label()
	case *Sensitive:
		body = framed(v.Unwrap())
	case *Deferred:
		body = framed(String(v.Name)) + framed(v.Arguments)
	case Identifier:
		body = v.Identity()
	default:
		body = v.String()
	}
	return tagged(v.Kind(), body)
}

// stringIdentity is the string itself wherever that cannot be mistaken for a
// tagged identity, so that looking up a name allocates nothing.
func stringIdentity(s string) string {
	if s != "" && s[0] == 0 {
		return tagged(KindString, s)
	}
	return s
}

func tagged(kind Kind, body string) string { return string([]byte{0, byte(kind)}) + body }

func framed(v Value) string { return string(appendFramed(nil, v)) }

func appendFramed(text []byte, v Value) []byte {
	identity := Identity(v)
	text = strconv.AppendInt(text, int64(len(identity)), 10)
	return append(append(text, ':'), identity...)
}

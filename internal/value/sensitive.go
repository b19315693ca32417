package value

import (
	"slices"
	"strings"
)

// Redacted is what logs, diffs and reports show in place of a secret.
const Redacted = "[redacted]"

// Sensitive wraps a value that must not be shown.
type Sensitive struct {
	secret Value
}

// NewSensitive wraps v.
func NewSensitive(v Value) *Sensitive { return &Sensitive{secret: v} }

// Kind implements Value.
func (*Sensitive) Kind() Kind { return KindSensitive }

func (*Sensitive) String() string { return "Sensitive [value redacted]" }

// GoString keeps the secret out of %#v too.
func (s *Sensitive) GoString() string { return s.String() }

// Unwrap returns the secret.
func (s *Sensitive) Unwrap() Value { return s.secret }

// HasSensitive reports whether v is a Sensitive or holds one at any depth.
func HasSensitive(v Value) bool {
	switch v := v.(type) {
	case *Sensitive:
		return true
	case Array:
		return slices.ContainsFunc(v, HasSensitive)
	case *Hash:
		return slices.ContainsFunc(v.Pairs(), func(p Pair) bool {
			return HasSensitive(p.Key) || HasSensitive(p.Value)
		})
	case *Deferred:
		return HasSensitive(v.Arguments)
	}
	return false
}

// Reveal returns v with every Sensitive in it unwrapped, and whether there was
// one. If so, whatever is made from the result is a secret as a whole.
func Reveal(v Value) (Value, bool) {
	if !HasSensitive(v) {
		return v, false
	}
	return reveal(v), true
}

func reveal(v Value) Value {
	switch v := v.(type) {
	case *Sensitive:
		return reveal(v.secret)
	case Array:
		out := make(Array, len(v))
		for i, item := range v {
			out[i] = reveal(item)
		}
		return out
	case *Hash:
		out := NewHash(v.Len())
		for key, item := range v.All() {
			out.Set(reveal(key), reveal(item))
		}
		return out
	}
	return v
}

// IsSecretName reports whether a parameter or key is named as secrets are.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	for _, ending := range [...]string{
		"password", "passwords", "passwd", "passphrase", "password_hash", "_pass", "_pw", "secret", "secrets", "token",
		"private_key", "secret_key", "api_key", "apikey", "access_key",
	} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return name == "pass"
}

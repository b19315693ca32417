package value

import "strings"

// TypeName returns a type's or class's name as references spell it:
// "apache::vhost" and "::APACHE::vhost" both give "Apache::Vhost".
func TypeName(name string) string {
	if isTypeName(name) {
		return name
	}
	out := []byte(strings.ToLower(strings.TrimPrefix(name, "::")))
	for i, c := range out {
		if (i == 0 || out[i-1] == ':') && 'a' <= c && c <= 'z' {
			out[i] = c - 'a' + 'A'
		}
	}
	return string(out)
}

// isTypeName reports whether a name is plain ASCII that TypeName would not change.
func isTypeName(name string) bool {
	first := true
	for i := range len(name) {
		c := name[i]
		if c >= 0x80 || first && 'a' <= c && c <= 'z' || !first && 'A' <= c && c <= 'Z' {
			return false
		}
		first = c == ':'
	}
	return !strings.HasPrefix(name, "::")
}

// NewRef returns the reference to a resource in its one spelling. The class
// that holds top-level code, whose name is empty, is Class[main].
func NewRef(typeName, title string) Ref {
	ref := Ref{Type: TypeName(typeName), Title: title}
	if ref.Type == "Class" {
		if ref.Title = TypeName(title); ref.Title == "" || ref.Title == "Main" {
			ref.Title = "main"
		}
	}
	return ref
}

// DoubleQuote returns s as a string literal in double quotes.
func DoubleQuote(s string) string { return doubleQuote(s) }

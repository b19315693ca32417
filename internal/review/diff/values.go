package diff

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	udiff "github.com/aymanbagabas/go-udiff"

	"bunraku/internal/review"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

const (
	// maxText is the most bytes that are compared line by line.
	maxText = 1 << 20
	// widestInline is the longest pair of arrays or hashes that is shown on one line.
	widestInline = 120
)

// Parameter is how one parameter differs. It has either Diff, or Old and New, less one that is undef.
type Parameter struct {
	Name string `json:"name"`
	// Source is set if this is the content of a file that the parameter source names.
	Source string        `json:"source,omitempty"`
	Old    *review.Shown `json:"old,omitempty"`
	New    *review.Shown `json:"new,omitempty"`
	// Diff is the hunks of a unified diff.
	Diff string `json:"diff,omitempty"`
	// Secret says that something differs which is not shown.
	Secret bool `json:"secret,omitempty"`
	// SameBytes says that one side is a Binary and the other is its content as text.
	SameBytes bool `json:"-"`
}

// describe is given two values that differ. If secret is set, all of both is one.
func (c *comparison) describe(name string, old, new value.Value, secret bool) Parameter {
	secrets := c.secrets()
	old, new = asString(old), asString(new)
	if !secret && (value.HasSensitive(old) != value.HasSensitive(new) || c.hidesText(old) || c.hidesText(new)) {
		// A value that is a secret on one side is much the same on the other.
		secret = old.Kind() != value.KindHash && new.Kind() != value.KindHash
	}
	oldShown, oldHidden := secrets.Redact(old, secret)
	newShown, newHidden := secrets.Redact(new, secret)
	p := Parameter{Name: name, Secret: !value.Equal(oldHidden, newHidden) && old != value.Undef && new != value.Undef}
	p.SameBytes = value.Equal(old, new)
	oldText, oldIsText := textOf(old)
	newText, newIsText := textOf(new)
	switch {
	case secret:
	case !oldIsText || !newIsText:
		oldShown, newShown = summary(old, oldShown), summary(new, newShown)
		if isCollection(old) && isCollection(new) && len(value.Inspect(oldShown))+len(value.Inspect(newShown)) > widestInline {
			p.Diff = hunks(outline(oldShown), outline(newShown), func(line string) string { return line })
		}
	case strings.Contains(oldText+newText, "\n"):
		p.Diff = hunks(oldText, newText, secrets.LineScrubber(oldText, newText))
	}
	if p.Diff == "" {
		p.Old, p.New = shown(oldShown), shown(newShown)
	}
	return p
}

func (c *comparison) hidesText(v value.Value) bool {
	text, isText := textOf(v)
	return isText && c.secrets().HidesText(text)
}

func shown(v value.Value) *review.Shown {
	if v == value.Undef {
		return nil
	}
	return &review.Shown{Value: v}
}

func isCollection(v value.Value) bool {
	return v.Kind() == value.KindArray || v.Kind() == value.KindHash
}

// asString spares the reader the Base64 of what binary_file() gives, in which no secret would be seen.
func asString(v value.Value) value.Value {
	if binary, ok := v.(value.Binary); ok {
		return value.String(binary)
	}
	return v
}

func bytesOf(v value.Value) (string, bool) {
	text, ok := v.(value.String)
	return string(text), ok
}

// textOf returns a value that can be compared line by line. Undef is an empty text.
func textOf(v value.Value) (string, bool) {
	text, ok := bytesOf(v)
	return text, v == value.Undef || ok && len(text) <= maxText && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// summary replaces bytes that cannot be read by their size and digest.
func summary(v, shown value.Value) value.Value {
	text, isBytes := bytesOf(v)
	if _, readable := textOf(v); !isBytes || readable || shown.Kind() == value.KindSensitive {
		return shown
	}
	return digest(int64(len(text)), sha256.Sum256([]byte(text)))
}

func digest(size int64, sum [sha256.Size]byte) value.Value {
	return value.String(fmt.Sprintf("%d bytes with the SHA-256 %x", size, sum))
}

// outline writes one entry a line.
func outline(v value.Value) string {
	text, err := json.AppendIndented(nil, v)
	if err != nil {
		return value.Inspect(v) + "\n"
	}
	return string(text) + "\n"
}

// hunks scrubs after it has compared, so that a line whose secret changed is still shown to change.
func hunks(old, new string, scrub func(string) string) string {
	var out strings.Builder
	number := 0
	for line := range strings.Lines(udiff.Unified("", "", old, new)) {
		switch number++; {
		case number <= 2: // the names
		case line[0] == '@' || line[0] == '\\':
			out.WriteString(line)
		default:
			out.WriteString(line[:1] + scrub(line[1:]))
		}
	}
	return out.String()
}

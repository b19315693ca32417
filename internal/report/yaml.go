package report

import (
	"strconv"
	"strings"

	"bunraku/internal/value"
)

// longestPlainKey stays well within the 1,024 characters that YAML allows a
// key without a "?" before it.
const longestPlainKey = 128

// YAML returns the report as Puppet stores it. Package yaml chooses each
// string's style as Ruby would, which for a large report takes longer than the
// run; here any text in doubt is simply quoted.
func (r *Report) YAML() []byte {
	// Growing so large a buffer would leave several times its size as garbage.
	const bytesPerStatus, bytesPerLog = 720, 1024 // most logs have an event too
	out := make([]byte, 0, bytesPerStatus*(len(r.Statuses)+4)+bytesPerLog*len(r.Logs()))
	return appendDocument(out, r.data())
}

// YAMLOf is YAML for a report that came as JSON.
func YAMLOf(data *value.Hash) []byte { return appendDocument(nil, data.Pairs()) }

func appendDocument(out []byte, pairs []value.Pair) []byte {
	out = append(out, "--- !ruby/object:Puppet::Transaction::Report"...)
	return append(appendMapping(out, pairs, "\n", false), '\n')
}

// appendMapping begins each entry with margin, a newline and indentation. The
// first entry of a list's item continues the line.
func appendMapping(out []byte, pairs []value.Pair, margin string, continues bool) []byte {
	inner := margin + "  "
	for i, p := range pairs {
		if i > 0 || !continues {
			out = append(out, margin...)
		}
		if key := p.Key.String(); len(key) > longestPlainKey {
			out = append(appendString(append(out, "? "...), key), margin...)
		} else {
			out = appendString(out, key)
		}
		out = append(out, ':')
		items, _ := p.Value.(value.Array)
		entries := pairsOf(p.Value)
		switch {
		case len(entries) > 0:
			out = appendMapping(out, entries, inner, false)
		case len(items) > 0:
			out = appendSequence(out, items, margin, false)
		case p.Value != value.Value(value.Undef):
			out = appendLeaf(append(out, ' '), p.Value)
		}
	}
	return out
}

func appendSequence(out []byte, items value.Array, margin string, continues bool) []byte {
	for i, item := range items {
		if i > 0 || !continues {
			out = append(out, margin...)
		}
		out = append(out, "- "...)
		switch nested, _ := item.(value.Array); {
		case len(pairsOf(item)) > 0:
			out = appendMapping(out, pairsOf(item), margin+"  ", true)
		case len(nested) > 0:
			out = appendSequence(out, nested, margin+"  ", true)
		default:
			out = appendLeaf(out, item)
		}
	}
	return out
}

func pairsOf(v value.Value) []value.Pair {
	switch v := v.(type) {
	case *value.Hash:
		return v.Pairs()
	case lazyStatus:
		return v.data()
	case record:
		return v
	}
	return nil
}

// appendLeaf writes a scalar or an empty collection, whose text is YAML's too.
func appendLeaf(out []byte, v value.Value) []byte {
	if s, ok := v.(value.String); ok {
		return appendString(out, string(s))
	}
	return append(out, v.String()...)
}

// appendString relies on every escape in Go's quoting of UTF-8 being one of YAML's.
func appendString(out []byte, s string) []byte {
	if isPlainWord(s) {
		return append(out, s...)
	}
	if s == "<<" {
		out = append(out, "!!str "...) // Ruby merges even under a quoted key
	}
	return strconv.AppendQuote(out, s)
}

func isPlainWord(s string) bool {
	for i := range len(s) {
		c := s[i]
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || (c < '0' || c > '9') && strings.IndexByte("_-./[]", c) < 0) {
			return false
		}
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	return true
}

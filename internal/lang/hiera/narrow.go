package hiera

import (
	"slices"
	"strings"

	"bunraku/internal/value"
)

// narrowsFrom is the size of hash from which leaving entries out saves time.
const narrowsFrom = 16

// narrowed returns as much of a hash as can affect the lookup of a dotted key, so
// that looking up each of its entries in turn does not copy and merge the whole
// each time. Besides the wanted entry, that is one for each way to fail or log as it
// is read, and the first, which a deep merge treats apart.
func (at *location) narrowed(k key, hash *value.Hash) *value.Hash {
	if hash.Len() < narrowsFrom {
		return hash
	}
	irregular, known := at.irregular[k.root]
	if !known {
		irregular = irregularEntries(hash)
		if at.irregular == nil {
			at.irregular = map[string][]value.Pair{}
		}
		at.irregular[k.root] = irregular
	}
	// A key that is interpolated may turn out to be the wanted one, and their order then decides.
	if slices.ContainsFunc(irregular, func(p value.Pair) bool { return !isPlainText(p.Key) }) {
		return hash
	}
	part := value.NewHash(len(irregular) + 2)
	part.Set(hash.Pairs()[0].Key, hash.Pairs()[0].Value)
	for _, p := range irregular {
		part.Set(p.Key, p.Value)
	}
	if wanted, ok := hash.Get(k.path[0]); ok {
		part.Set(k.path[0], wanted)
	}
	return part
}

// irregularEntries returns those that are not Data or have an interpolated key, and the first to have each expression.
func irregularEntries(hash *value.Hash) (entries []value.Pair) {
	seen := map[string]bool{}
	for _, p := range hash.Pairs() {
		before := len(seen)
		isData := holdsOnlyData(p.Value, func(text string) bool {
			noteExpressions(seen, text)
			return true
		})
		if !isData || !isPlainText(p.Key) || len(seen) > before {
			entries = append(entries, p)
		}
	}
	return entries
}

// noteExpressions notes a text with an alias whole, since what stands beside that is an error.
func noteExpressions(seen map[string]bool, text string) {
	if strings.Contains(text, "%{") && strings.Contains(text, "alias") {
		seen[text] = true
	}
	for {
		_, inside, opened := strings.Cut(text, "%{")
		expression, after, closed := strings.Cut(inside, "}")
		if !opened || !closed {
			return
		}
		seen[expression] = true
		text = after
	}
}

// isPlain is isPlainData, asked once for each collection: code may look one up again for each of its entries.
func (at *location) isPlain(root string, v value.Value) bool {
	if v.Kind() != value.KindHash && v.Kind() != value.KindArray {
		return isPlainData(v)
	}
	plain, known := at.plain[root]
	if !known {
		plain = isPlainData(v)
		if at.plain == nil {
			at.plain = map[string]bool{}
		}
		at.plain[root] = plain
	}
	return plain
}

func isPlainText(v value.Value) bool {
	text, ok := v.(value.String)
	return ok && hasNoExpression(string(text))
}

func hasNoExpression(text string) bool { return !strings.Contains(text, "%{") }

// isPlainData reports whether a value is Data with nothing to interpolate.
func isPlainData(v value.Value) bool { return holdsOnlyData(v, hasNoExpression) }

// holdsOnlyData reports whether a value is Data whose texts all pass a test.
func holdsOnlyData(v value.Value, passes func(text string) bool) bool {
	switch v := v.(type) {
	case value.String:
		return passes(string(v))
	case value.Bool, value.Int, value.Float:
		return true
	case value.Array:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !holdsOnlyData(item, passes) })
	case *value.Hash:
		return !slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool {
			return p.Key.Kind() != value.KindString || !holdsOnlyData(p.Key, passes) || !holdsOnlyData(p.Value, passes)
		})
	}
	return v == value.Undef
}

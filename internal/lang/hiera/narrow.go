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
// each time. Besides the wanted entry, that is any which may fail or log as it
// is read, and the first, which a deep merge treats apart.
func (at *location) narrowed(k key, hash *value.Hash) *value.Hash {
	if hash.Len() < narrowsFrom {
		return hash
	}
	irregular, known := at.irregular[k.root]
	if !known {
		irregular = slices.DeleteFunc(slices.Clone(hash.Pairs()), isRegular)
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

// isRegular reports whether an entry is Data with nothing to interpolate or decrypt.
func isRegular(p value.Pair) bool { return isPlainText(p.Key) && isPlainData(p.Value) }

func isPlainText(v value.Value) bool {
	text, ok := v.(value.String)
	return ok && !strings.Contains(string(text), "%{") && !strings.Contains(string(text), "ENC[")
}

func isPlainData(v value.Value) bool {
	switch v := v.(type) {
	case value.Bool, value.Int, value.Float:
		return true
	case value.Array:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !isPlainData(item) })
	case *value.Hash:
		return !slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return !isRegular(p) })
	}
	return v == value.Undef || isPlainText(v)
}

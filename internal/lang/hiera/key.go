package hiera

import (
	"fmt"
	"strconv"
	"strings"

	"bunraku/internal/value"
)

// key is a name and the path into its value: a.b.0 or a."b.c".
type key struct {
	text, root string
	path       value.Array
	// narrow says that nothing but what the path leads to will be used.
	narrow bool
}

// module returns the module whose data may hold the key, or "".
func (k key) module() string {
	if module, _, qualified := strings.Cut(k.root, "::"); qualified {
		return module
	}
	return ""
}

func parseKey(text string) (key, bool) {
	if !strings.ContainsAny(text, `."'`) {
		return key{text: text, root: text}, true
	}
	var segments value.Array
	for rest, more := text, true; more; {
		segment, after, ok := cutSegment(rest)
		if rest, more = strings.CutPrefix(after, "."); !ok || !more && rest != "" {
			return key{}, false
		}
		segments = append(segments, segment)
	}
	return key{text: text, root: segments[0].String(), path: segments[1:]}, true
}

func cutSegment(text string) (segment value.Value, rest string, ok bool) {
	if trimmed := strings.TrimSpace(text); trimmed != "" && (trimmed[0] == '"' || trimmed[0] == '\'') {
		inner, after, closed := strings.Cut(trimmed[1:], trimmed[:1])
		return value.String(inner), strings.TrimSpace(after), closed && inner != ""
	}
	end := strings.IndexAny(text, `."'`)
	if end < 0 {
		end = len(text)
	}
	word := strings.TrimSpace(text[:end])
	if word != "" && word[0] <= '9' {
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return value.Int(n), text[end:], true
		}
	}
	return value.String(word), text[end:], end > 0
}

// dig follows a key's path into v. It returns nil if the path leads nowhere.
func (s *search) dig(k key, v value.Value) (value.Value, error) {
	if len(k.path) == 0 || v == nil {
		return v, nil
	}
	defer s.explain.open(step{kind: subKeyStep, value: k.path}).close()
	for _, segment := range k.path {
		next, ok := child(v, segment)
		if !ok {
			return nil, fmt.Errorf("Data Provider type mismatch: Got %s when a hash-like object was expected to access value using '%s' from key '%s'",
				v.Kind(), segment, k.text)
		}
		s.explain.open(step{kind: segmentStep}).outcome(segment.String(), next).close()
		if v = next; v == nil {
			break
		}
	}
	return v, nil
}

// child returns an entry of v, or nil; it returns false if v cannot have it.
func child(v, segment value.Value) (value.Value, bool) {
	switch v := v.(type) {
	case *value.Hash:
		if item, ok := v.Get(segment); ok {
			return item, true
		}
		return nil, true
	case value.Array:
		i, ok := segment.(value.Int)
		if ok && i >= 0 && int(i) < len(v) {
			return v[i], true
		}
		return nil, ok
	}
	return nil, v == value.Undef
}

// maxIndex bounds the array that bury builds.
const maxIndex = 1 << 20

// bury is the reverse of dig: it builds the least value in which path leads to v.
func bury(path value.Array, v value.Value) (value.Value, error) {
	for i := len(path) - 1; i >= 0; i-- {
		index, ok := path[i].(value.Int)
		if !ok {
			v = value.NewHash(1).SetField(path[i].String(), v)
			continue
		}
		if index < 0 || index > maxIndex {
			return nil, fmt.Errorf("The index %d in a dotted key is not between 0 and %d", index, maxIndex)
		}
		items := make(value.Array, index, index+1)
		for j := range items {
			items[j] = value.Undef
		}
		v = append(items, v)
	}
	return v, nil
}

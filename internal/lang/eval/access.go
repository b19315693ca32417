package eval

import (
	"slices"
	"unicode/utf8"

	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func (s *Scope) access(n *syntax.Access) (value.Value, error) {
	if name, ok := n.X.(*syntax.TypeName); ok {
		return s.parameterize(n, name)
	}
	if isFacts(n.X) && len(n.Keys) == 1 {
		return s.oneFact(n.Keys[0])
	}
	left, err := s.Eval(n.X)
	if err != nil {
		return nil, err
	}
	if hash, ok := left.(*value.Hash); ok && len(n.Keys) == 1 {
		key, err := s.Eval(n.Keys[0])
		if err != nil {
			return nil, err
		}
		v, _ := hash.Get(key)
		return v, nil
	}
	keys, err := s.keys(n)
	if err != nil {
		return nil, err
	}
	return s.index(n, left, keys)
}

func (s *Scope) keys(n *syntax.Access) (value.Array, error) {
	keys := make(value.Array, len(n.Keys))
	for i, key := range n.Keys {
		var err error
		if keys[i], err = s.Eval(key); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// isFacts recognises $facts, which no code can shadow, so that reading one
// fact need not resolve the others.
func isFacts(n syntax.Node) bool {
	variable, ok := n.(*syntax.Variable)
	return ok && (variable.Name == "facts" || variable.Name == "::facts")
}

func (s *Scope) oneFact(key syntax.Node) (value.Value, error) {
	v, err := s.Eval(key)
	name, ok := v.(value.String)
	if !ok {
		return value.Undef, err
	}
	v, _ = s.Fact(string(name))
	return v, nil
}

func (s *Scope) index(n *syntax.Access, left value.Value, keys value.Array) (value.Value, error) {
	switch left := left.(type) {
	case value.Array:
		return s.indexArray(n, left, value.Flatten(keys))
	case value.String:
		text := string(left)
		from, to, err := substring(n, utf8.RuneCountInString(text), value.Flatten(keys))
		start := byteOffset(text, from)
		return left[start : start+byteOffset(text[start:], to-from)], err
	case value.Binary:
		from, to, err := substring(n, len(left), value.Flatten(keys))
		return left[from:to], err
	case *value.Hash:
		found := value.Array{}
		for _, key := range keys {
			if v, _ := left.Get(key); v != value.Undef {
				found = append(found, v)
			}
		}
		return found, nil
	case value.Ref:
		return s.attributes(n, left, keys)
	case *datatype.Type:
		v, err := datatype.Parameterize(left, keys)
		if err != nil {
			return nil, Errorf(n.At, "%w", err)
		}
		return v, nil
	}
	return nil, notApplicable(n.X.Pos(), "[]", left)
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

// keyAt returns the expression that gave key i, as near as flattening lets one tell.
func keyAt(n *syntax.Access, i int) syntax.Node { return n.Keys[min(i, len(n.Keys)-1)] }

func (s *Scope) indexArray(n *syntax.Access, items, keys value.Array) (value.Value, error) {
	if len(keys) != 1 && len(keys) != 2 {
		return nil, Errorf(n.X.Pos(), "Array supports [] with one or two arguments. Got %d", len(keys))
	}
	var numbers [2]int64
	for i, key := range keys {
		key, err := s.number(key, keyAt(n, i).Pos())
		if err != nil {
			return nil, err
		}
		number, ok := key.(value.Int)
		if !ok {
			return nil, Errorf(keyAt(n, i).Pos(), "An Array[] cannot use %s where Integer is expected", TypeOf(key))
		}
		numbers[i] = int64(number)
	}
	if len(keys) == 2 {
		from, to := span(len(items), numbers[0], numbers[1])
		if to-from < value.LargeCopy {
			return slices.Clone(items[from:to]), nil // Ruby can tell it from another slice of the same items.
		}
		return items[from:to:to], nil
	}
	if from, to := span(len(items), numbers[0], 1); from < to {
		return items[from], nil
	}
	return value.Undef, nil
}

func substring(n *syntax.Access, length int, keys value.Array) (from, to int, err error) {
	if len(keys) != 1 && len(keys) != 2 {
		return 0, 0, Errorf(n.X.Pos(), "String supports [] with one or two arguments. Got %d", len(keys))
	}
	numbers := [2]int64{1: 1}
	for i, key := range keys {
		if text, ok := key.(value.String); ok {
			if number, ok := datatype.ParseNumber(string(text)); ok {
				key = number
			}
		}
		number, ok := key.(value.Int)
		if !ok {
			return 0, 0, Errorf(keyAt(n, i).Pos(), "A substring operation does not accept %s as a character index. Expected an Integer", article(TypeOf(key)))
		}
		numbers[i] = int64(number)
	}
	from, to = span(length, numbers[0], numbers[1])
	return from, to, nil
}

// span returns the part of a sequence that [start, count] selects. A negative
// start counts from the end, and a negative count names the last item from the end.
func span(length int, start, count int64) (from, to int) {
	const far = 1 << 40
	size := int64(length)
	start, count = max(min(start, far), -far), max(min(count, far), -far)
	if start < 0 {
		start += size
	}
	end := start + count
	if count < 0 {
		end = size + count + 1
	}
	start = max(min(start, size), 0)
	return int(start), int(max(min(end, size), start))
}

// attributes is File['/etc/motd']['mode'].
func (s *Scope) attributes(n *syntax.Access, ref value.Ref, keys value.Array) (value.Value, error) {
	many := len(keys) > 1 || keys[0].Kind() == value.KindArray
	keys = slices.DeleteFunc(value.Flatten(keys), func(key value.Value) bool { return key == value.Undef })
	for i, key := range keys {
		var err error
		if keys[i], err = s.owner.Attribute(ref, key, n.At); err != nil {
			return nil, err
		}
	}
	switch {
	case many:
		return keys, nil
	case len(keys) == 0:
		return value.Undef, nil
	}
	return keys[0], nil
}

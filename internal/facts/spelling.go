package facts

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby"
	"bunraku/internal/value"
)

// InTemplate returns the fact that a template knows as @name, though its own name has
// punctuation where that has underscores. It resolves no fact that could not be the one.
func (s *Set) InTemplate(name string) (value.Value, bool) {
	if !strings.Contains(name, "_") {
		return value.Undef, false
	}
	for _, source := range s.sources {
		for _, spelling := range punctuatedNames(source, name) {
			if ruby.InstanceName(spelling) == name {
				return s.Fact(spelling)
			}
		}
	}
	return value.Undef, false
}

// punctuatedNames lists names of a source's facts. It may leave out those that a template does not know as name.
func punctuatedNames(from source, name string) []string {
	switch from := from.(type) {
	case core:
		return from.computedNames(name)
	case *custom:
		if !from.reach().mayDefineAs(name) {
			return nil
		}
		from.mutex.Lock()
		defer from.mutex.Unlock()
		names, err := from.names()
		from.fail(err)
		return names
	}
	return keysOfLength(from.all(), len(name))
}

// keysOfLength also keeps longer keys that are not ASCII, since one underscore stands for a whole character.
func keysOfLength(facts *value.Hash, length int) []string {
	var keys []string
	for _, pair := range facts.Pairs() {
		key, _ := pair.Key.(value.String)
		if len(key) == length || len(key) > length && utf8.RuneCountInString(string(key)) == length {
			keys = append(keys, string(key))
		}
	}
	return keys
}

// computedNames lists the legacy facts that are named for an interface or a disk, if name is like one.
func (c core) computedNames(name string) []string {
	index := c.index()
	for prefix, group := range index.prefixes {
		if strings.HasPrefix(name, prefix) {
			return keysOfLength(index.groups[group]().legacy, len(name))
		}
	}
	return nil
}

func (r *reach) mayDefineAs(name string) bool {
	return r.unbounded ||
		slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(name, ruby.InstanceName(prefix)) }) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(r.names)), func(own string) bool { return own != name && ruby.InstanceName(own) == name })
}

package onceover

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// names is the classes or the nodes of a configuration, and its groups of them.
type names struct {
	// noun is "class" or "node".
	noun   string
	all    []string
	groups map[string][]string
}

func readMatrix(document value.Value, existing func() []string) ([]Test, error) {
	listed, err := expandClasses(texts(field(document, "classes")), sync.OnceValue(existing))
	if err != nil {
		return nil, err
	}
	classes, err := newNames("class", "all_classes", listed, hashAt(document, "class_groups"))
	if err != nil {
		return nil, err
	}
	nodes, err := newNames("node", "all_nodes", texts(field(document, "nodes")), hashAt(document, "node_groups"))
	if err != nil {
		return nil, err
	}
	var tests []Test
	for _, item := range value.Flatten(field(document, "test_matrix")) {
		row, isHash := item.(*value.Hash)
		if !isHash {
			return nil, errors.New("each item of test_matrix must be a hash, from nodes to their tests")
		}
		for machines, settings := range row.All() {
			more, err := readRow(machines, settings, classes, nodes)
			if err != nil {
				return nil, err
			}
			tests = append(tests, more...)
		}
	}
	return distinct(tests), nil
}

func readRow(machines, settings value.Value, classes, nodes *names) ([]Test, error) {
	switch kind := field(settings, "tests").String(); kind {
	case "acceptance":
		return nil, nil
	case "spec", "all_tests":
	default:
		return nil, fmt.Errorf("the tests of '%s' must be spec, acceptance or all_tests, not '%s'", machines, kind)
	}
	onNodes, nodesErr := nodes.resolve(machines)
	ofClasses, classesErr := classes.resolve(field(settings, "classes"))
	var tests []Test
	for _, class := range ofClasses {
		for _, node := range onNodes {
			tests = append(tests, Test{class, node})
		}
	}
	if nodesErr != nil {
		return nil, nodesErr
	}
	return tests, classesErr
}

func expandClasses(listed []string, existing func() []string) ([]string, error) {
	var all []string
	for _, name := range listed {
		found := []string{name}
		if isPattern(name) {
			var err error
			if found, err = matching(name, existing()); err != nil {
				return nil, err
			}
		}
		all = append(all, found...)
	}
	return all, nil
}

func isPattern(name string) bool {
	return len(name) > 1 && strings.HasPrefix(name, "/") && strings.HasSuffix(name, "/")
}

func matching(pattern string, candidates []string) ([]string, error) {
	compiled, err := regexp.Compile(pattern[1 : len(pattern)-1])
	if err != nil {
		return nil, fmt.Errorf("the pattern %s: %w", pattern, err)
	}
	var found []string
	for _, name := range candidates {
		match, err := compiled.Match(name)
		if err != nil {
			return nil, err
		}
		if match != nil {
			found = append(found, name)
		}
	}
	return found, nil
}

// newNames reads groups in order, so that each may name those before it.
func newNames(noun, everything string, all []string, groups *value.Hash) (*names, error) {
	n := &names{noun: noun, all: all, groups: map[string][]string{everything: all}}
	for name, members := range groups.All() {
		resolved, err := n.resolve(members)
		if err != nil {
			return nil, err
		}
		n.groups[name.String()] = resolved
	}
	return n, nil
}

// resolve reads a name, a group, a pattern, a list of those, or a hash with include and exclude.
func (n *names) resolve(v value.Value) ([]string, error) {
	if v.Kind() == value.KindHash {
		return n.subtract(field(v, "include"), field(v, "exclude"))
	}
	var all []string
	for _, name := range texts(v) {
		found, err := n.find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (n *names) subtract(include, exclude value.Value) ([]string, error) {
	if include == value.Undef {
		return nil, fmt.Errorf("a hash in place of a %s needs the keys include and exclude", n.noun)
	}
	included, err := n.resolve(include)
	if err != nil {
		return nil, err
	}
	excluded, err := n.resolve(exclude)
	return slices.DeleteFunc(included, func(name string) bool { return slices.Contains(excluded, name) }), err
}

func (n *names) find(name string) ([]string, error) {
	members, isGroup := n.groups[name]
	switch {
	case isGroup:
		return members, nil
	case slices.Contains(n.all, name):
		return []string{name}, nil
	case isPattern(name):
		return matching(name, n.all)
	}
	unknown := &diag.Error{Message: fmt.Sprintf("'%s' is not a listed %s, nor a group of them", name, n.noun)}
	return nil, unknown.Suggest(name, slices.Concat(n.all, slices.Sorted(maps.Keys(n.groups))))
}

func distinct(tests []Test) []Test {
	seen := map[Test]bool{}
	return slices.DeleteFunc(tests, func(test Test) bool {
		isRepeat := seen[test]
		seen[test] = true
		return isRepeat
	})
}

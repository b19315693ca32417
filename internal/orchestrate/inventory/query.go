package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/value"
)

// Querier asks the server about the fleet.
type Querier interface {
	// Query returns the rows that answer PQL or an AST.
	Query(query value.Value) (value.Array, error)
}

// Certnames returns the nodes that a query finds, sorted and each once.
func Certnames(server Querier, query value.Value) ([]string, error) {
	rows, err := server.Query(query)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = dig(row, "certname").String()
		if names[i] == "" {
			return nil, errors.New("the rows of the query have no certname: ask for it, as in 'nodes[certname] { ... }'")
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// fromQuery returns a target for each node of a query, in the shape of target_mapping.
func (inv *Inventory) fromQuery(options *value.Hash) (value.Value, error) {
	for key := range options.All() {
		if key != value.String("query") && key != value.String("target_mapping") {
			return nil, fmt.Errorf("it takes query and target_mapping, not %s", key)
		}
	}
	names, err := Certnames(inv.options.Plugins, field(options, "query"))
	if err != nil {
		return nil, err
	}
	mapping, _ := field(options, "target_mapping").(*value.Hash)
	facts, err := inv.factsOf(names, mapping)
	if err != nil {
		return nil, err
	}
	targets := make(value.Array, len(names))
	for i, name := range names {
		filled, err := inv.fill(mapping.Clone(), name, facts[name])
		if err != nil {
			return nil, err
		}
		target := filled.(*value.Hash)
		if field(target, "uri") == value.Undef && field(target, "name") == value.Undef {
			target.SetField("uri", value.String(name))
		}
		targets[i] = target
	}
	return targets, nil
}

// factsOf fetches, in one query, the top-level facts that a mapping reads.
func (inv *Inventory) factsOf(nodes []string, mapping *value.Hash) (map[string]*value.Hash, error) {
	wanted := factNames(mapping)
	if len(wanted) == 0 || len(nodes) == 0 {
		return nil, nil
	}
	among := func(column string, choices []string) value.Value {
		return value.Array{value.String("in"), value.String(column), value.Array{value.String("array"), value.Strings(choices)}}
	}
	condition := value.Array{value.String("and"), among("certname", nodes), among("name", wanted)}
	rows, err := inv.options.Plugins.Query(value.Array{value.String("from"), value.String("facts"), condition})
	facts := map[string]*value.Hash{}
	for _, row := range rows {
		node := dig(row, "certname").String()
		if facts[node] == nil {
			facts[node] = value.NewHash(len(wanted))
		}
		facts[node].Set(dig(row, "name"), dig(row, "value"))
	}
	return facts, err
}

func factNames(mapping value.Value) []string {
	var names []string
	for _, leaf := range value.Flatten(mapping) {
		inner, isMapping := leaf.(*value.Hash)
		if isMapping {
			names = append(names, factNames(inner.Values())...)
			continue
		}
		path := strings.Split(leaf.String(), ".")
		if len(path) > 1 {
			names = append(names, path[1])
		}
	}
	return names
}

// fill replaces each string of a mapping with the node's name or fact that it stands for.
func (inv *Inventory) fill(mapping value.Value, node string, facts *value.Hash) (value.Value, error) {
	if mapping.Kind() == value.KindHash || mapping.Kind() == value.KindArray {
		return mapChildren(mapping, func(inner value.Value) (value.Value, error) { return inv.fill(inner, node, facts) })
	}
	if mapping == value.String("certname") {
		return value.String(node), nil
	}
	path, isFact := strings.CutPrefix(mapping.String(), "facts.")
	if !isFact {
		return nil, errors.New("each value of target_mapping must be certname, or start with 'facts.'")
	}
	found := dig(facts, strings.Split(path, ".")...)
	if found == value.Undef {
		inv.warn(fmt.Sprintf("%s: the node %s has no fact %s", inv.file, node, path))
	}
	return found, nil
}

// dig follows keys and indexes into a value, and returns undef where they lead nowhere.
func dig(v value.Value, path ...string) value.Value {
	for _, step := range path {
		index, err := strconv.Atoi(step)
		items, _ := v.(value.Array)
		if err == nil && index >= 0 && index < len(items) {
			v = items[index]
			continue
		}
		mapping, _ := v.(*value.Hash)
		v = field(mapping, step)
	}
	return v
}

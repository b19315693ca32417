package transaction

import (
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Observe adds resources to the run and reads them, without changing anything.
// It returns each with its provider, and with the current value of every
// property that the machine has. It is used in place of Apply.
func (t *Transaction) Observe(decls []*catalog.Resource) ([]*catalog.Resource, error) {
	var nodes []*node
	for _, decl := range decls {
		n, err := t.newNode(decl)
		if err != nil {
			return nil, err
		}
		if err := n.declareFirst(); err != nil {
			return nil, err
		}
		if t.duplicateOf(n) != nil {
			continue // as when two providers list one package
		}
		if err := t.register(n); err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	defer t.finishProviders()
	found := make([]*catalog.Resource, len(nodes))
	for i, n := range nodes {
		var err error
		if found[i], err = guarded(n.observe); err != nil {
			return nil, fmt.Errorf("Could not read %s: %w", n.label, err)
		}
	}
	return found, nil
}

func (n *node) observe() (*catalog.Resource, error) {
	found := &catalog.Resource{Type: n.decl.Type, Title: n.ref().Title, Kind: n.decl.Kind}
	if n.role != primitive {
		return found, nil
	}
	provider, err := n.provider()
	if err != nil {
		return nil, err
	}
	if provider != "" {
		found.Set("provider", value.String(provider))
	}
	if n.t.prefetch(n, provider); n.usedProvider.broken {
		return nil, fmt.Errorf("the provider '%s' could not be prefetched", provider)
	}
	state, err := n.instance.Read()
	if err != nil {
		return nil, err
	}
	for _, a := range n.kind.schema.Attributes {
		if !a.IsProperty() || !n.supports(provider, a.Name) {
			continue
		}
		v, err := currentValue(state, a.Name)
		if err != nil {
			return nil, err
		}
		if v != value.Undef && (a.Name == "ensure" || v != value.Value(resource.Absent)) {
			found.Set(a.Name, v)
		}
	}
	return found, nil
}

func (n *node) supports(provider, property string) bool {
	return provider == "" || n.kind.schema.Supports(provider, n.kind.schema.Attribute(property).Feature)
}

// currentValue does not ask an absent resource for more than its ensure.
func currentValue(state resource.State, property string) (value.Value, error) {
	if property != "ensure" && !state.Exists() {
		return resource.Absent, nil
	}
	return state.Current(property)
}

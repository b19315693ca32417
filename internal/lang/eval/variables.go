package eval

import "bunraku/internal/value"

// binding is one variable. A nil value marks a parameter that has none yet.
type binding struct {
	name  string
	value value.Value
}

// fewVariables is how many are quicker to search in turn than to put in a map. Most scopes have fewer.
const fewVariables = 24

// variables are those that last as long as a scope.
type variables struct {
	few []binding
	// many replaces few once that is outgrown.
	many map[string]value.Value
}

func (all *variables) reserve(count int) {
	if count <= fewVariables {
		all.few = make([]binding, 0, count)
	} else {
		all.many = make(map[string]value.Value, count)
	}
}

func (all *variables) get(name string) (value.Value, bool) {
	if all.many != nil {
		v, found := all.many[name]
		return v, found
	}
	i := indexOf(all.few, name)
	if i < 0 {
		return nil, false
	}
	return all.few[i].value, true
}

func (all *variables) set(name string, v value.Value) {
	if all.many != nil {
		all.many[name] = v
		return
	}
	i := indexOf(all.few, name)
	switch {
	case i >= 0:
		all.few[i].value = v
	case len(all.few) < fewVariables:
		all.few = append(all.few, binding{name, v})
	default:
		all.many = make(map[string]value.Value, 2*fewVariables)
		for _, b := range all.few {
			all.many[b.name] = b.value
		}
		all.many[name], all.few = v, nil
	}
}

// list returns the variables in no particular order.
func (all *variables) list() []binding {
	list := append([]binding(nil), all.few...)
	for name, v := range all.many {
		list = append(list, binding{name, v})
	}
	return list
}

func indexOf(bindings []binding, name string) int {
	for i := range bindings {
		if bindings[i].name == name {
			return i
		}
	}
	return -1
}

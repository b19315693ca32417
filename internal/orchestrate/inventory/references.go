package inventory

import (
	"errors"
	"fmt"
	"os"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Plugins answers the references, mappings with the key _plugin, that need the outside world.
type Plugins interface {
	// Prompt asks the operator for a secret.
	Prompt(message string) (string, error)
	Querier
	// Module asks the plugin "task", or the module of a name.
	Module(name string, options *value.Hash) (value.Value, error)
}

func isReference(data *value.Hash) bool { return field(data, "_plugin") != value.Undef }

// resolve returns v with every reference in it replaced by its answer.
func (inv *Inventory) resolve(v value.Value) (value.Value, error) {
	v, err := inv.resolveOuter(v)
	if err != nil {
		return nil, err
	}
	return mapChildren(v, inv.resolve)
}

// mapChildren returns a copy of a list or mapping with each value changed. Anything else stays.
func mapChildren(v value.Value, change func(value.Value) (value.Value, error)) (_ value.Value, err error) {
	switch v := v.(type) {
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i], err = change(item)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	case *value.Hash:
		entries := value.NewHash(v.Len())
		for key, item := range v.All() {
			item, err = change(item)
			if err != nil {
				return nil, err
			}
			entries.Set(key, item)
		}
		return entries, nil
	}
	return v, nil
}

// resolveOuter replaces v if it is a reference itself. Those deeper inside wait until they are needed.
func (inv *Inventory) resolveOuter(v value.Value) (value.Value, error) {
	reference, _ := v.(*value.Hash)
	if !isReference(reference) {
		return v, nil
	}
	known, asked := inv.answers[reference]
	if asked {
		return known, nil
	}
	options, err := mapChildren(reference, inv.resolve)
	if err != nil {
		return nil, err
	}
	name := field(reference, "_plugin").String()
	answer, err := inv.ask(name, options.(*value.Hash))
	if err != nil {
		return nil, fmt.Errorf("the plugin %s: %w", name, err)
	}
	inv.answers[reference] = answer
	return answer, nil
}

func (inv *Inventory) ask(plugin string, options *value.Hash) (value.Value, error) {
	options.Delete(value.String("_plugin"))
	options.Delete(value.String("_cache"))
	switch plugin {
	case "env_var":
		return fromEnvironment(options)
	case "prompt":
		answer, err := inv.options.Plugins.Prompt(field(options, "message").String())
		return value.String(answer), err
	case "puppetdb":
		return inv.fromQuery(options)
	}
	return inv.options.Plugins.Module(plugin, options)
}

func fromEnvironment(options *value.Hash) (value.Value, error) {
	name := field(options, "var").String()
	text, isSet := os.LookupEnv(name)
	fallback := field(options, "default")
	switch {
	case name == "":
		return nil, errors.New("it needs the key var")
	case !isSet && fallback == value.Undef && !value.Truthy(field(options, "optional")):
		return nil, fmt.Errorf("the variable %s is not set", name)
	case !isSet:
		return fallback, nil
	case !value.Truthy(field(options, "json")):
		return value.String(text), nil
	}
	parsed, err := json.ParseString(text)
	if err != nil {
		// The parser's own error would quote what may be a secret.
		return nil, fmt.Errorf("the variable %s does not hold JSON", name)
	}
	return parsed, nil
}

// text returns a string of a mapping, or "" if there is none.
func (inv *Inventory) text(data *value.Hash, key string) (string, error) {
	v, err := inv.resolveOuter(field(data, key))
	if err != nil || v == value.Undef {
		return "", err
	}
	text, err := scalar(v)
	if err != nil {
		return "", fmt.Errorf("%s %w", key, err)
	}
	return text, nil
}

// list returns a list of a mapping. A reference may stand for the list, or for several of its items.
func (inv *Inventory) list(data *value.Hash, key string) (value.Array, error) {
	var items value.Array
	for _, item := range value.Flatten(field(data, key)) {
		answer, err := inv.resolveOuter(item)
		if err != nil {
			return nil, err
		}
		if answer != value.Undef {
			items = append(items, value.Flatten(answer)...)
		}
	}
	return items, nil
}

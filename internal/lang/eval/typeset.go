package eval

import (
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
)

// typeSet is `type Name = TypeSet[{...}]`: aliases that share a file, and call
// each other by their last names.
type typeSet struct {
	name    string
	members []syntax.Entry
}

// typeSetBody returns what is in the brackets, or nil for an ordinary alias.
func typeSetBody(def *syntax.TypeAlias) syntax.Node { return argumentOf("TypeSet", def.Type) }

// argumentOf returns the x of typeName[x], or nil if n is anything else.
func argumentOf(typeName string, n syntax.Node) syntax.Node {
	if access, ok := n.(*syntax.Access); ok {
		if name, ok := access.X.(*syntax.TypeName); ok && name.Text == typeName {
			return access.Keys[0]
		}
	}
	return nil
}

func entriesOf(n syntax.Node) []syntax.Entry {
	if hash, ok := n.(*syntax.Hash); ok {
		return hash.Entries
	}
	return nil
}

func keyOf(entry syntax.Entry) string {
	if name, ok := entry.Key.(*syntax.TypeName); ok {
		return name.Text
	}
	if key := syntax.Constant(entry.Key); key != nil {
		return key.String()
	}
	return ""
}

func readTypeSet(def *syntax.TypeAlias) (*typeSet, error) {
	set, versioned := &typeSet{name: def.Name}, false
	for _, entry := range entriesOf(typeSetBody(def)) {
		switch key := keyOf(entry); key {
		case "types":
			set.members = entriesOf(entry.Value)
		case "pcore_version":
			versioned = true
		case "name", "name_authority", "pcore_uri", "version":
		default:
			return nil, Final(diag.Errorf(entry.At, "A TypeSet with '%s' is not supported", key))
		}
	}
	if !versioned {
		return nil, Errorf(def.At, "TypeSet initializer has wrong type, expects a value for key 'pcore_version'")
	}
	return set, nil
}

// member returns the definition of the type with a last name, or nil. A nil set has none.
func (set *typeSet) member(name string) *syntax.TypeAlias {
	if set == nil {
		return nil
	}
	i := slices.IndexFunc(set.members, func(entry syntax.Entry) bool { return strings.EqualFold(keyOf(entry), name) })
	if i < 0 {
		return nil
	}
	entry := set.members[i]
	body := entry.Value
	if _, isObject := body.(*syntax.Hash); isObject {
		body = &syntax.Access{Place: entry.Place, X: &syntax.TypeName{Place: entry.Place, Text: "Object"}, Keys: []syntax.Node{body}}
	}
	return &syntax.TypeAlias{Place: entry.Place, Name: set.name + "::" + keyOf(entry), Type: body}
}

// typeSetOf returns the set whose name is all but the last part of a type's, or nil.
func (e *Evaluator) typeSetOf(name string) (*typeSet, error) {
	cut := strings.LastIndex(name, "::")
	if cut <= 0 {
		return nil, nil
	}
	// The shorter name may be something else, whose faults are not this name's.
	if def, _ := e.aliasDefinition(name[:cut]); def != nil && typeSetBody(def) != nil {
		return readTypeSet(def)
	}
	return nil, nil
}

package outline

import (
	"slices"

	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
)

func resourceAPILibrary() interp.Library {
	return interp.Library{Features: []string{"puppet/resource_api"}, Definitions: []interp.Definition{
		{Class: interp.BuiltinModule("Puppet::ResourceApi"), ClassMethods: interp.Methods{"register_type": registerType}},
	}}
}

func registerType(c *interp.Call) (interp.Object, error) {
	definition := c.Arg(0)
	t := &definedType{name: c.ToS(member(definition, "name"))}
	attributes, isHash := member(definition, "attributes").(*interp.Hash)
	if !isHash {
		c.Unknown()
	}
	for name, options := range attributes.All() {
		t.attributes = append(t.attributes, declaredAttribute(nameOf(name), options))
	}
	patterns := member(definition, "title_patterns")
	if !interp.IsNil(patterns) {
		for _, entry := range itemsOf(patterns, 0) {
			t.addPattern(member(entry, "pattern"))
		}
	}
	if t.patterns == nil && len(t.namevars()) != 1 {
		interp.Decline("a type with no title patterns and not one namevar")
	}
	all := interp.StateOf[definitions](c.VM)
	all.types = append(all.types, t)
	return interp.Nil, nil
}

func declaredAttribute(name string, options interp.Object) *definedAttribute {
	behaviour := member(options, "behavior")
	if interp.IsNil(behaviour) {
		behaviour = member(options, "behaviour")
	}
	switch behaviour {
	case interp.Nil, interp.Symbol("init_only"):
		return &definedAttribute{name: name, property: true}
	case interp.Symbol("namevar"):
		return &definedAttribute{name: name, namevar: true}
	case interp.Symbol("parameter"), interp.Symbol("read_only"):
		return &definedAttribute{name: name}
	}
	interp.Decline("an unknown behaviour")
	return nil
}

// addPattern takes a pattern whose groups are named for the namevars that they fill.
func (t *definedType) addPattern(given interp.Object) {
	pattern, isPattern := given.(*interp.Regexp)
	if !isPattern {
		interp.Decline("a title pattern that is not a Regexp")
	}
	names := pattern.Names()
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	if len(distinct) < len(names) || slices.Contains(names, "") {
		interp.Decline("a title pattern whose groups do not each have a name of their own")
	}
	t.patterns = append(t.patterns, child.TitlePattern{Source: pattern.Embedded(), Namevars: names})
}

// member returns what a hash has under a symbol, or nil.
func member(hash interp.Object, name string) interp.Object {
	entries, isHash := hash.(*interp.Hash)
	if !isHash {
		interp.Decline("a definition that is not a hash")
	}
	v, _ := entries.Get(interp.Symbol(name))
	return v
}

package compiler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// add puts a resource in the catalog, inside the body that declares it.
func (c *Compiler) add(r *declared) error {
	if c.apps.within != nil || r.isInstance() {
		if here, err := c.place(r); !here || err != nil {
			return err
		}
	}
	return c.enrol(r)
}

func duplicate(r, earlier *declared) error {
	return diag.Errorf(r.pos, "Duplicate declaration: %s is already declared%s; cannot redeclare", r.ref.Label(), spaced(" at", earlier.pos))
}

// enrol is add for a resource that is known to be this node's.
func (c *Compiler) enrol(r *declared) error {
	if earlier := c.table[r.ref]; earlier != nil {
		return duplicate(r, earlier)
	}
	if c.caps.mappings != nil && r.def != nil {
		c.noteLocalExports(r)
	}
	if limit.Resources.Passed(len(c.resources) + 1) {
		return fmt.Errorf("the catalog has too many resources: %w", limit.Resources)
	}
	c.table[r.ref] = r
	c.resources = append(c.resources, r)
	c.byType[r.ref.Type] = append(c.byType[r.ref.Type], r)
	if err := c.addAliases(r); err != nil {
		return err
	}
	if r.def != nil && r.def.kind == defineDefinition {
		c.waiting = append(c.waiting, r)
	}
	if r.isClass() {
		return nil
	}
	if value.Truthy(r.attributes.value("stage")) {
		return fmt.Errorf("Only classes can set 'stage'; normal resources like %s cannot change run stage", r.ref.Label())
	}
	if r.ref.Type != "Stage" && !r.loose {
		c.contain(r.in.resource, r)
	}
	return nil
}

func (c *Compiler) contain(container, r *declared) {
	container.contents = append(container.contents, r)
	c.edges = append(c.edges, edge{container, r})
}

func (c *Compiler) addAliases(r *declared) error {
	if aliases := r.attributes.value("alias"); aliases != value.Undef {
		for _, alias := range value.Flatten(aliases) {
			if alias == value.Undef {
				continue
			}
			if err := c.alias(r, value.Array{alias}, rubyText(alias)); err != nil {
				return err
			}
		}
	}
	var err error
	if r.named, err = c.parseTitle(r.schema, r.ref.Title); err != nil || r.schema != nil && r.schema.SharedNames {
		return err
	}
	if c.isKnownByTitle(r) {
		return nil
	}
	return c.alias(r, c.identity(r.schema, r.ref.Title, r.named, r.attributes), "")
}

// isKnownByTitle holds for most resources: those whose identity is just their title, which the table has already.
func (c *Compiler) isKnownByTitle(r *declared) bool {
	keys := c.keyAttributes(r.schema)
	if len(keys) != 1 || r.attributes.find(keys[0]) != nil {
		return false
	}
	named, isNamed := r.named.Field(keys[0])
	text, _ := named.(value.String)
	return !isNamed || string(text) == r.ref.Title
}

func (c *Compiler) alias(r *declared, key value.Array, shown string) error {
	ref := keyRef(r.ref.Type, key)
	switch earlier := c.table[ref]; earlier {
	case nil:
		c.table[ref] = r
	case r:
	default:
		if shown == "" {
			shown = rubyText(key)
		}
		return fmt.Errorf("Cannot alias %s to %s%s; resource %s already declared%s", r.ref.Label(), shown,
			spaced(" at", r.pos), rubyText(append(value.Array{value.String(r.ref.Type)}, key...)), spaced("", earlier.pos))
	}
	return nil
}

// rubyText writes a key as Puppet's message about aliases does.
func rubyText(v value.Value) string {
	switch v := v.(type) {
	case value.String:
		return strconv.Quote(string(v))
	case value.Array:
		parts := make([]string, len(v))
		for i, item := range v {
			parts[i] = rubyText(item)
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if v == value.Undef {
		return "nil"
	}
	return v.String()
}

// keyRef returns the entry of the table for a key. One String competes with titles.
func keyRef(typeName string, key value.Array) value.Ref {
	if len(key) != 1 || key[0].Kind() != value.KindString {
		key = value.Flatten(key)
	}
	if len(key) == 1 && key[0].Kind() == value.KindString {
		return value.Ref{Type: typeName, Title: key[0].String()}
	}
	return value.Ref{Type: typeName + "[]", Title: value.Identity(key)}
}

// parseTitle returns nil for a type whose whole title is its name.
func (c *Compiler) parseTitle(schema *resource.Schema, title string) (*value.Hash, error) {
	switch {
	case schema == nil:
		return nil, nil
	case schema.ParseTitle != nil:
		return schema.ParseTitle(title)
	case len(c.keyAttributes(schema)) == 0:
		return nil, fmt.Errorf("No set of title patterns matched the title \"%s\": the type %s has no namevar", title, schema.Name)
	}
	return nil, nil
}

// keyAttributes returns the names of the attributes that tell resources of a type apart.
// The caller must not change them.
func (c *Compiler) keyAttributes(schema *resource.Schema) []string {
	if names, known := c.keys[schema]; known {
		return names
	}
	names := schema.Namevars()
	if schema.IdentifiedByProvider {
		names = append(names, "provider")
	}
	slices.Sort(names)
	c.keys[schema] = names
	return names
}

// namevar returns the attribute that `name` is another word for.
func namevar(keys []string) string {
	if len(keys) == 1 {
		return keys[0]
	}
	return "name"
}

// identity returns the values of a resource's key attributes.
func (c *Compiler) identity(schema *resource.Schema, title string, named *value.Hash, given attributes) value.Array {
	names := c.keyAttributes(schema)
	key := make(value.Array, len(names))
	for i, name := range names {
		if key[i] = given.value(name); key[i] == value.Undef {
			key[i], _ = named.Field(name)
		}
		if key[i] == value.Undef && name == namevar(names) {
			key[i] = value.String(title)
		}
	}
	if len(key) == 0 {
		return value.Array{value.String(title)}
	}
	return key
}

// find returns the resource with a title, an alias, or the identity that the title implies.
func (c *Compiler) find(ref value.Ref) *declared {
	ref.Passed = false
	if r := c.table[ref]; r != nil {
		return r
	}
	others := c.byType[ref.Type]
	if len(others) == 0 {
		return nil
	}
	schema := others[0].schema
	named, err := c.parseTitle(schema, ref.Title)
	if err != nil {
		return nil // no resource can have such a title
	}
	return c.table[keyRef(ref.Type, c.identity(schema, ref.Title, named, nil))]
}

// notFound adds to err the declared resource that ref may be a misspelling of.
func (c *Compiler) notFound(err *diag.Error, ref value.Ref) error {
	titles := make([]string, len(c.byType[ref.Type]))
	for i, r := range c.byType[ref.Type] {
		titles[i] = r.ref.Title
	}
	if nearest := diag.Nearest(ref.Title, titles); nearest != "" {
		err.Hint = "Did you mean " + value.Ref{Type: ref.Type, Title: nearest}.String() + "?"
	}
	return err
}

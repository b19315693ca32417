// Package inventory reads Bolt's inventory.yaml, and turns the names that an
// operator gives into targets.
//
//	inventory.go   groups, and the targets that they list
//	select.go      names, aliases, groups and patterns
//	target.go      Target: what a host's own entry and its groups add up to
//	transport.go   the settings under config.ssh, config.local and config.remote
//	references.go  values that a plugin supplies
//	query.go       the plugin puppetdb, and the names that a query finds
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// Options are what an inventory needs from outside its file.
type Options struct {
	// Defaults is a config that every group's and target's overrides.
	Defaults *value.Hash
	// Dir is what a relative path of a key starts from.
	Dir     string
	Plugins Plugins
	Warn    func(message string)
}

// Inventory is a tree of groups. It is not safe for concurrent use.
type Inventory struct {
	options Options
	file    string
	// groups has each group after its children, which is the order of their precedence.
	groups      []*group
	groupByName map[string]*group
	// entries holds each mention of a target, by the target's name.
	entries map[string][]entry
	// aliases maps an alias to a target's name.
	aliases map[string]string
	// answers keeps each reference's value, so that a prompt is shown once.
	answers map[*value.Hash]value.Value
	warned  map[string]bool
}

type group struct {
	name     string
	data     *value.Hash
	parent   *group
	children []*group
	// rank is the group's place in Inventory.groups.
	rank int
	// members names the targets that the group itself lists.
	members []string
}

// entry is a target as one group lists it.
type entry struct {
	group *group
	uri   string
	// data is nil for a target that is listed as a string.
	data *value.Hash
}

// Parse reads an inventory. An empty source has no groups but "all".
func Parse(source *diag.Source, options Options) (*Inventory, error) {
	top, err := ParseMapping(source)
	if err != nil {
		return nil, err
	}
	inv := &Inventory{
		options: options, file: source.Name, groupByName: map[string]*group{}, entries: map[string][]entry{},
		aliases: map[string]string{}, answers: map[*value.Hash]value.Value{}, warned: map[string]bool{},
	}
	if err := inv.read(top); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return inv, nil
}

// ParseMapping reads a file of YAML that holds a mapping, or nothing.
func ParseMapping(source *diag.Source) (*value.Hash, error) {
	document, err := yaml.Reader{TimesAsText: true}.Parse(source)
	if err != nil {
		return nil, err
	}
	mapping, isMapping := document.(*value.Hash)
	if !isMapping && document != value.Undef {
		return nil, fmt.Errorf("%s must hold a mapping, not %s", source.Name, document.Kind())
	}
	return mapping, nil
}

func (inv *Inventory) read(top *value.Hash) error {
	whole, err := inv.resolveOuter(top)
	if err != nil {
		return err
	}
	top, isMapping := whole.(*value.Hash)
	if !isMapping {
		return fmt.Errorf("its plugin must give a mapping, not %s", whole.Kind())
	}
	if _, err := inv.readGroup(top.Clone().SetField("name", value.String("all")), nil); err != nil {
		return err
	}
	// A string may be the alias of a target that a later group defines.
	for _, g := range inv.groups {
		inv.adoptStrings(g)
	}
	return inv.checkNames()
}

func (inv *Inventory) readGroup(data *value.Hash, parent *group) (*group, error) {
	name, err := inv.text(data, "name")
	switch {
	case err != nil:
		return nil, fmt.Errorf("in a group of %s: %w", parent.name, err)
	case name == "":
		return nil, fmt.Errorf("a group of %s has no name", parent.name)
	case inv.groupByName[name] != nil:
		return nil, fmt.Errorf("there are two groups named %s", name)
	}
	g := &group{name: name, data: data, parent: parent}
	inv.groupByName[name] = g
	if err := errors.Join(checkName(name), inv.readTargets(g)); err != nil {
		return nil, fmt.Errorf("in the group %s: %w", name, err)
	}
	children, err := inv.list(data, "groups")
	if err != nil {
		return nil, fmt.Errorf("in the group %s: %w", name, err)
	}
	for _, item := range children {
		childData, isMapping := item.(*value.Hash)
		if !isMapping {
			return nil, fmt.Errorf("a group of %s must be a mapping, not %s", name, item.Kind())
		}
		child, err := inv.readGroup(childData, g)
		if err != nil {
			return nil, err
		}
		g.children = append(g.children, child)
	}
	g.rank = len(inv.groups)
	inv.groups = append(inv.groups, g)
	return g, nil
}

func (inv *Inventory) readTargets(g *group) error {
	if field(g.data, "nodes") != value.Undef {
		return errors.New("'nodes' belongs to version 1 of inventories: rename it to 'targets', and each node's 'name' to 'uri'")
	}
	inv.warnOfUnknownKeys(g.data, "the group "+g.name, "name groups targets config facts vars features plugin_hooks version")
	targets, err := inv.list(g.data, "targets")
	if err != nil {
		return err
	}
	for _, item := range targets {
		switch item := item.(type) {
		case value.String:
			g.members = append(g.members, string(item))
		case *value.Hash:
			if err := inv.define(g, item); err != nil {
				return err
			}
		default:
			return fmt.Errorf("a target must be a string or a mapping, not %s", item.Kind())
		}
	}
	return nil
}

func (inv *Inventory) define(g *group, data *value.Hash) error {
	name, nameErr := inv.text(data, "name")
	uri, uriErr := inv.text(data, "uri")
	aliases, aliasErr := inv.list(data, "alias")
	if err := errors.Join(nameErr, uriErr, aliasErr); err != nil {
		return err
	}
	name = cmp.Or(name, withoutPassword(uri))
	if name == "" {
		return errors.New("a target has neither a name nor a uri")
	}
	inv.warnOfUnknownKeys(data, "the target "+name, "name uri alias config facts vars features plugin_hooks")
	for _, item := range aliases {
		alias := item.String()
		other, taken := inv.aliases[alias]
		if taken && other != name {
			return fmt.Errorf("%s is an alias of both %s and %s", alias, other, name)
		}
		inv.aliases[alias] = name
	}
	g.members = append(g.members, name)
	inv.entries[name] = append(inv.entries[name], entry{group: g, uri: uri, data: data})
	return checkName(name)
}

// adoptStrings takes each string that a group lists as a name, an alias, or else a URI.
func (inv *Inventory) adoptStrings(g *group) {
	for i, text := range g.members {
		name := cmp.Or(inv.aliases[text], withoutPassword(text))
		g.members[i] = name
		known := inv.entries[name]
		switch {
		case known == nil:
			inv.entries[name] = []entry{{group: g, uri: text}}
		case !slices.ContainsFunc(known, func(e entry) bool { return e.group == g }):
			inv.entries[name] = append(known, entry{group: g})
		}
	}
}

func (inv *Inventory) checkNames() error {
	for _, g := range inv.groups {
		if inv.entries[g.name] != nil || inv.aliases[g.name] != "" {
			return fmt.Errorf("%s names both a group and a target", g.name)
		}
	}
	for alias, name := range inv.aliases {
		if inv.entries[alias] != nil {
			return fmt.Errorf("%s is both a target and an alias of %s", alias, name)
		}
	}
	return nil
}

func isSeparator(c rune) bool { return c == ',' || unicode.IsSpace(c) }

func checkName(name string) error {
	if strings.ContainsFunc(name, isSeparator) {
		return fmt.Errorf("the name %q has a comma or a blank", name)
	}
	return nil
}

func (inv *Inventory) warnOfUnknownKeys(data *value.Hash, owner, known string) {
	for key := range data.All() {
		if !slices.Contains(strings.Fields(known), key.String()) {
			inv.warn(fmt.Sprintf("%s: %s has the unknown key '%s'", inv.file, owner, key))
		}
	}
}

func (inv *Inventory) warn(message string) {
	if !inv.warned[message] {
		inv.warned[message] = true
		inv.options.Warn(message)
	}
}

// field returns an entry of a mapping, or undef.
func field(data *value.Hash, key string) value.Value {
	v, _ := data.Field(key)
	return v
}

package compile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
	"bunraku/internal/value/yaml"
)

// ReadFacts reads a file of one node's facts: YAML if its name says so, else JSON. It takes
// what Facter, Puppet, PuppetDB and our server print, and refuses other documents about a node.
func ReadFacts(path string) (*value.Hash, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %w", err)
	}
	parse := json.Parse
	if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
		parse = parseYAMLFacts
	}
	parsed, err := parse(&diag.Source{Name: path, Text: string(text)})
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %w", err)
	}
	all, err := unwrapFacts(parsed)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %s %w", path, err)
	}
	return all, nil
}

// parseYAMLFacts also reads the files that a Puppet server keeps in $vardir/yaml/facts.
func parseYAMLFacts(source *diag.Source) (value.Value, error) {
	text, tagged := strings.CutPrefix(source.Text, "--- !ruby/object:Puppet::Node::Facts")
	return yaml.Reader{TimesAsText: tagged}.Parse(&diag.Source{Name: source.Name, Text: text})
}

// unwrapFacts finds the facts in a document. Taking the wrapping for the facts would
// give a node that has none, whose catalog compiles and is nothing like the real one.
func unwrapFacts(document value.Value) (*value.Hash, error) {
	if rows, isArray := document.(value.Array); isArray {
		return factsOfRows(rows)
	}
	top, isHash := document.(*value.Hash)
	switch {
	case !isHash:
		return nil, errors.New("does not hold a hash")
	case describesMachine(top):
		return top, nil
	case hasAny(top, "name", "certname") && hashAt(top, "values") != nil:
		return hashAt(top, "values"), nil
	case hasAny(top, "name", "certname") && hashAt(top, "facts") != nil:
		return factsOfRecord(top)
	case hasAny(top, "name", "certname") && hasAny(top, "facts", "facts_timestamp", "facts_received", "exported_resources"):
		return nil, errors.New("describes a node, but has none of its facts")
	case hasAny(top, "resources") && hasAny(top, "edges"), hasAny(top, "resource_statuses", "resource_events"):
		return nil, errors.New("is a catalog or a report")
	case hasAny(top, "ansible_facts"):
		return nil, errors.New("has Ansible's facts, not Facter's")
	}
	for key, v := range top.All() {
		if holdsMachine(v) {
			return nil, fmt.Errorf("has them under '%s', and they must be at its top", key)
		}
	}
	return top, nil
}

// factsOfRecord reads what 'node show' prints, and a row of PuppetDB's inventory or factsets.
func factsOfRecord(record *value.Hash) (*value.Hash, error) {
	all := hashAt(record, "facts")
	data, _ := all.Field("data")
	if rows, isArray := data.(value.Array); isArray && hasAny(all, "href") {
		return factsOfRows(rows)
	}
	if trusted := hashAt(record, "trusted"); trusted != nil {
		all.SetField("trusted", trusted)
	}
	return all, nil
}

// factsOfRows reads the answer to a query: a row for each fact, or one for the node.
func factsOfRows(rows value.Array) (*value.Hash, error) {
	all := value.NewHash(len(rows))
	for _, item := range rows {
		row, isHash := item.(*value.Hash)
		name, named := row.Field("name")
		v, valued := row.Field("value")
		switch {
		case isHash && len(rows) == 1 && !valued:
			return unwrapFacts(row)
		case !named || !valued || hasAny(all, name.String()):
			return nil, errors.New("holds a list, and not the facts of one node")
		}
		all.Set(name, v)
	}
	if len(rows) == 0 {
		return nil, errors.New("holds an empty list")
	}
	return all, nil
}

func describesMachine(hash *value.Hash) bool {
	return hasAny(hash, "kernel", "os", "osfamily", "operatingsystem", "facterversion")
}

// holdsMachine is stricter than describesMachine, since a structured fact may well have a key "os".
func holdsMachine(v value.Value) bool {
	switch v := v.(type) {
	case value.Array:
		return slices.ContainsFunc(v, holdsMachine)
	case *value.Hash:
		return hasAny(v, "kernel", "facterversion") || hasAny(hashAt(v, "os"), "family") ||
			slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return holdsMachine(p.Value) })
	}
	return false
}

func hasAny(hash *value.Hash, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := hash.Field(name)
		return found
	})
}

func hashAt(hash *value.Hash, name string) *value.Hash {
	v, _ := hash.Field(name)
	found, _ := v.(*value.Hash)
	return found
}

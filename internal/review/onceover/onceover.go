// Package onceover reads Onceover's description of a control repository's tests.
//
//	onceover.go  Config, which is spec/onceover.yaml
//	matrix.go    its classes, nodes and groups, and the pairs that it tests
//	factset.go   a node's file of facts
package onceover

import (
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// File is where a repository has its Config.
const File = "spec/onceover.yaml"

// Config is what a repository asks Onceover to test.
type Config struct {
	// Nodes are the names of fact sets.
	Nodes []string
	// Tests has each pair once, in the order of the file.
	Tests []Test
	// Functions each return a fixed value, whatever they are given.
	Functions fn.Table
	// HasRuby says that there are snippets for before or after each test.
	HasRuby bool
	// Manifest is the main manifest that the options name, or "".
	Manifest string
	// FactFiles are patterns for the fact sets' files, which may be relative to the repository.
	FactFiles []string
}

// Test is one class on one fact set.
type Test struct{ Class, Node string }

// Read reads a file. Classes lists those of the repository, and is called only if a pattern needs them.
func Read(path string, classes func() []string) (*Config, error) {
	source, err := loader.ReadSource(path)
	if err != nil {
		return nil, err
	}
	config, err := parse(source, classes)
	return config, diag.Locate(err, diag.At(path, 0))
}

func parse(source *diag.Source, classes func() []string) (*Config, error) {
	document, err := yaml.Parse(source)
	if err != nil {
		return nil, err
	}
	if _, isList := field(document, "test_matrix").(value.Array); !isList {
		return nil, errors.New("Onceover's configuration needs a list under 'test_matrix'")
	}
	config := &Config{Nodes: texts(field(document, "nodes")), Functions: fn.Table{}}
	config.HasRuby = len(texts(field(document, "before")))+len(texts(field(document, "after"))) > 0
	config.readOptions(field(document, "opts"))
	for key, details := range hashAt(document, "functions").All() {
		if details.Kind() != value.KindHash {
			return nil, fmt.Errorf("the function '%s' needs a hash with the key 'returns'", key)
		}
		name, result := strings.ToLower(strings.TrimPrefix(key.String(), "::")), field(details, "returns")
		config.Functions[name] = fn.Unchecked(name, func(*fn.Call) (value.Value, error) { return result, nil })
	}
	config.Tests, err = readMatrix(document, classes)
	return config, err
}

// readOptions takes each key with or without a colon, since Onceover's are Ruby's symbols.
func (c *Config) readOptions(options value.Value) {
	option := func(name string) []string {
		return texts(value.Array{field(options, name), field(options, ":"+name)})
	}
	c.FactFiles = []string{"spec/factsets/*.json"}
	for _, dir := range option("facts_dir") {
		c.FactFiles = []string{dir + "/*.json"}
	}
	if files := option("facts_files"); len(files) > 0 {
		c.FactFiles = files
	}
	for _, manifest := range option("manifest") {
		c.Manifest = manifest
	}
}

// field returns undef unless v is a hash that has the key.
func field(v value.Value, key string) value.Value {
	hash, _ := v.(*value.Hash)
	found, _ := hash.Field(key)
	return found
}

// hashAt returns nil, which reads as empty, unless there is a hash under the key.
func hashAt(v value.Value, key string) *value.Hash {
	hash, _ := field(v, key).(*value.Hash)
	return hash
}

// texts reads a list, or a lone item, and leaves out undef and false.
func texts(v value.Value) []string {
	var all []string
	for _, item := range value.Flatten(v) {
		if value.Truthy(item) {
			all = append(all, item.String())
		}
	}
	return all
}

package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
	"bunraku/internal/value/yaml"
)

// ReadFacts reads a file of facts: YAML if its name says so, else JSON. It takes
// what `facter --json` prints, and Puppet's own form, which has them under "values".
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
	all, ok := parsed.(*value.Hash)
	if !ok {
		return nil, fmt.Errorf("cannot read the facts: %s does not hold a hash", path)
	}
	_, named := all.Field("name")
	_, dated := all.Field("timestamp")
	if values, _ := all.Field("values"); named && dated && values.Kind() == value.KindHash {
		return values.(*value.Hash), nil
	}
	return all, nil
}

// parseYAMLFacts also reads the files that a Puppet server keeps in $vardir/yaml/facts.
func parseYAMLFacts(source *diag.Source) (value.Value, error) {
	text, tagged := strings.CutPrefix(source.Text, "--- !ruby/object:Puppet::Node::Facts")
	return yaml.Reader{TimesAsText: tagged}.Parse(&diag.Source{Name: source.Name, Text: text})
}

// settingVariables implements eval.Settings.
type settingVariables struct {
	site *Site
	// exports is set on a server. Modules test $settings::storeconfigs before they export.
	exports bool
}

func (settingVariables) Names() []string { return settings.Names() }

func (v settingVariables) Setting(name string) (value.Value, bool) {
	s, env := v.site.Settings, v.site.Environment
	definition, ok := settings.Lookup(name)
	switch {
	case !ok:
		return value.Undef, false
	case name == "storeconfigs" && v.exports:
		return value.Bool(v.exports), true
	case name == "modulepath":
		return value.String(strings.Join(env.ModulePath, ":")), true
	case name == "manifest":
		return value.String(env.Manifest), true
	case name == "config_version":
		return value.String(env.ConfigVersion), true
	case slices.Contains([]string{"disable_warnings", "supported_checksum_types", "http_extra_headers"}, name):
		return value.Strings(s.List(name)), true
	case definition.Kind == settings.Boolean:
		return value.Bool(s.Bool(name)), true
	case definition.Kind == settings.Integer:
		return value.Int(s.Int(name)), true
	case definition.Kind == settings.Duration && s.String(name) != "" && s.Duration(name) != settings.Unlimited:
		return value.Int(s.Duration(name) / time.Second), true
	}
	return value.String(s.String(name)), true
}

// classData implements compiler.Data.
type classData struct{ site *Site }

func (d classData) Parameter(scope fn.Scope, key string) (value.Value, diag.Pos, error) {
	found, _, err := d.site.Hiera.Parameter(scope, key)
	return found.Value, found.Pos, err
}

// Setting returns a setting as $settings::name gives it.
func (site *Site) Setting(name string) (value.Value, bool) {
	return settingVariables{site: site}.Setting(name)
}

package compile

import (
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// settingVariables implements eval.Settings.
type settingVariables struct {
	site *Site
	// exports is set on a server. Modules test $settings::storeconfigs before they export.
	exports bool
}

func (settingVariables) Names() []string { return setting.Names() }

func (v settingVariables) Setting(name string) (value.Value, bool) {
	s, env := v.site.Settings, v.site.Environment
	definition, ok := setting.Lookup(name)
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
		return value.Strings(s.List(setting.ListKey{Definition: definition})), true
	case definition.Kind == setting.Boolean:
		return value.Bool(s.Bool(setting.BoolKey{Definition: definition})), true
	case definition.Kind == setting.Integer:
		return value.Int(s.Int(setting.IntKey{Definition: definition})), true
	case definition.Kind == setting.Duration && s.String(definition) != "":
		if span := s.Duration(setting.DurationKey{Definition: definition}); span != setting.Unlimited {
			return value.Int(span / time.Second), true
		}
	}
	return value.String(s.String(definition)), true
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

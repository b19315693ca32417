package compile

import (
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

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

package twins

import (
	"slices"
	"strings"

	"bunraku/internal/lang/loader"
	"bunraku/internal/twins/anchor"
	"bunraku/internal/twins/concat"
	"bunraku/internal/twins/fileline"
	"bunraku/internal/twins/inifile"
	"bunraku/internal/types"
)

// Type returns the twin of a resource type, or nil. A type has none if any
// module adds a provider to it.
func (c *Chooser) Type(plugin *loader.Plugin) *types.Native {
	for _, release := range c.releases(plugin.Lib, strings.TrimPrefix(plugin.Path, plugin.Lib+"/")) {
		twin, helpers := typeTwin(release, plugin.Name)
		foreign := func(provider *loader.Plugin) bool {
			return !slices.Contains(helpers, strings.TrimPrefix(provider.Path, provider.Lib+"/"))
		}
		if twin.New != nil && c.intact(release, plugin.Lib, helpers) && !slices.ContainsFunc(c.code.Providers(plugin.Name), foreign) {
			twin.Name = plugin.Name
			return &twin
		}
	}
	return nil
}

// typeTwin returns a release's twin of a type, and the providers and other
// files that it stands in for too.
func typeTwin(release Release, name string) (types.Native, []string) {
	provider := "puppet/provider/" + name + "/ruby.rb"
	parts := concat.Release{CreateEmptyFile: release.Version != "7.3.1"}
	ini := inifile.Release{}
	if release.Version != "5.4.0" {
		ini.Emptied = inifile.DropsBlankSection
	}
	iniHelpers := []string{provider, "puppet/util/ini_file.rb", "puppet/util/ini_file/section.rb", "puppet/util/external_iterator.rb"}
	switch name {
	case "anchor":
		return types.Native{Schema: anchor.Schema, New: anchor.New}, nil
	case "file_line":
		return types.Native{Schema: fileline.Schema, New: fileline.Release{}.New}, []string{provider}
	case "concat_file":
		return types.Native{Schema: parts.FileSchema, New: parts.NewFile}, []string{"puppet/type/concat_fragment.rb"}
	case "concat_fragment":
		return types.Native{Schema: concat.FragmentSchema, New: parts.NewFragment}, []string{"puppet/type/concat_file.rb"}
	case "ini_setting":
		return types.Native{Schema: inifile.SettingSchema, New: ini.NewSetting}, iniHelpers
	case "ini_subsetting":
		return types.Native{Schema: inifile.SubsettingSchema, New: ini.NewSubsetting}, append(iniHelpers, "puppet/util/setting_value.rb")
	}
	return bundledTwin(name)
}

package twins

import (
	"slices"
	"strings"

	"bunraku/internal/lang/loader"
	"bunraku/internal/twins/anchor"
	"bunraku/internal/twins/concat"
	"bunraku/internal/twins/fileline"
	"bunraku/internal/twins/inifile"
	"bunraku/internal/twins/release"
	"bunraku/internal/types"
)

// Type returns the twin of a resource type, or nil. A type has none if any
// module adds a provider to it.
func (c *Chooser) Type(plugin *loader.Plugin) *types.Native {
	if c == nil {
		return nil
	}
	helpers, hasTwin := helpersOf(plugin.Name)
	foreign := func(provider *loader.Plugin) bool { return !slices.Contains(helpers, nameInLib(provider)) }
	if !hasTwin || slices.ContainsFunc(c.code.Providers(plugin.Name), foreign) {
		return nil
	}
	versions := c.commonVersions(plugin, helpers)
	if len(versions) == 0 {
		return nil
	}
	// All of them have the same code, so any stands for the others.
	twin := typeTwin(plugin.Name, versions[0])
	twin.Name = plugin.Name
	return &twin
}

func nameInLib(plugin *loader.Plugin) string { return strings.TrimPrefix(plugin.Path, plugin.Lib+"/") }

// commonVersions returns the releases that have a type's file and all its helpers as they are here.
func (c *Chooser) commonVersions(plugin *loader.Plugin, helpers []string) []release.Version {
	versions := slices.Clone(c.files.Versions(plugin.Lib, nameInLib(plugin)))
	for _, helper := range helpers {
		if len(versions) == 0 {
			break
		}
		// Ruby may load either the module's own copy or the first on the modulepath.
		first, _ := c.code.Require(helper)
		own, loaded := c.files.Versions(plugin.Lib, helper), c.files.Versions(strings.TrimSuffix(first, helper), helper)
		versions = slices.DeleteFunc(versions, func(v release.Version) bool {
			return !slices.Contains(own, v) || !slices.Contains(loaded, v)
		})
	}
	return versions
}

// helpersOf returns the providers and other files that a type's twin stands in
// for too, and whether the type has a twin.
func helpersOf(name string) ([]string, bool) {
	providers := "puppet/provider/" + name
	ini := []string{providers + "/ruby.rb", "puppet/util/ini_file.rb", "puppet/util/ini_file/section.rb", "puppet/util/external_iterator.rb"}
	switch name {
	case "anchor":
		return nil, true
	case "file_line":
		return []string{providers + "/ruby.rb"}, true
	case "concat_file":
		return []string{"puppet/type/concat_fragment.rb"}, true
	case "concat_fragment":
		return []string{"puppet/type/concat_file.rb"}, true
	case "ini_setting":
		return ini, true
	case "ini_subsetting":
		return append(ini, "puppet/util/setting_value.rb"), true
	case "cron":
		return []string{providers + "/crontab.rb", providers + "/filetype.rb"}, true
	case "host", "ssh_authorized_key", "sshkey":
		return []string{providers + "/parsed.rb"}, true
	case "mailalias":
		return []string{providers + "/aliases.rb"}, true
	case "mount":
		return []string{providers + "/parsed.rb", providers + ".rb"}, true
	case "yumrepo":
		return []string{providers + "/inifile.rb"}, true
	}
	return nil, false
}

// typeTwin returns the twin that behaves as a release of the type's module does.
func typeTwin(name string, v release.Version) types.Native {
	switch name {
	case "anchor":
		return types.Native{Schema: anchor.Schema, New: anchor.New}
	case "file_line":
		return types.Native{Schema: fileline.Schema, New: fileline.Release{NoopNeedsFile: v.Before("8.3.0")}.New}
	case "concat_file":
		return types.Native{Schema: concatRelease(v).FileSchema, New: concatRelease(v).NewFile}
	case "concat_fragment":
		return types.Native{Schema: concat.FragmentSchema, New: concatRelease(v).NewFragment}
	case "ini_setting":
		return types.Native{Schema: inifile.SettingSchema, New: inifileRelease(v).NewSetting}
	case "ini_subsetting":
		return types.Native{Schema: inifile.SubsettingSchema, New: inifileRelease(v).NewSubsetting}
	}
	return bundledTwin(name, v)
}

func concatRelease(v release.Version) concat.Release {
	return concat.Release{CreateEmptyFile: !v.Before("7.4.0"), TagLists: !v.Before("10.0.0")}
}

func inifileRelease(v release.Version) inifile.Release {
	r := inifile.Release{SectionNeedsForce: v.Before("5.4.0"), Emptied: inifile.KeepsSection}
	if v.Before("6.1.1") {
		r.Emptied = inifile.DropsBareSection
	} else if v.Before("6.3.0") {
		r.Emptied = inifile.DropsBlankSection
	}
	return r
}

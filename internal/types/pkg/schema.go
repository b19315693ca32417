package pkg

import (
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the package type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name: "package",
		Doc: "Installs, upgrades and removes software through the machine's package managers. " +
			"A package follows the files that its `source`, `responsefile` and `adminfile` name.",
		Attributes:           attributes(),
		Providers:            providerInfos(),
		IdentifiedByProvider: true,
		ParseTitle: func(title string) (*value.Hash, error) {
			return value.NewHash(1).SetField("name", value.String(title)), nil
		},
	}
}

func attributes() []resource.Attribute {
	const ignored = "Accepted for Puppet's sake. No provider here reads it."
	return []resource.Attribute{
		{Name: "name", Role: resource.Namevar, Type: "String",
			Doc: "The package's name, as its package manager spells it."},
		{Name: "command", Role: resource.Namevar, Feature: "targetable",
			Doc: "The path of the `pip` or `gem` to use. One package may be declared once for each command."},
		{Name: "ensure", Role: resource.Property, Default: value.String("present"),
			Values: strings.Fields("present absent purged disabled latest"), Patterns: []string{"."},
			Aliases: map[string]string{"installed": "present", "true": "present"},
			Doc: "`installed` (or `present`), `latest`, `absent`, `purged` (removed with its configuration files), " +
				"a version, or a range such as `>=1.2 <2`."},
		{Name: "package_settings", Role: resource.Property, Feature: "package_settings",
			Doc: "Settings of the package, for a module's provider that has any."},
		{Name: "flavor", Role: resource.Property, Feature: "supports_flavors",
			Doc: "The profile that `dnfmodule` installs, or the variant for a module's provider that has variants."},
		{Name: "mark", Role: resource.Property, Feature: "holdable", Values: []string{"hold", "none"},
			Doc: "`hold` keeps other tools from changing the package's version, and `none` releases it. " +
				"`ensure` still changes the version of a held package."},
		{Name: "provider", Doc: "The package manager to use. The default is the operating system's own."},
		{Name: "source", RedactedByType: true, Doc: "The file or address to install from. `dpkg` and `rpm` need one."},
		{Name: "responsefile", Doc: "A file of debconf answers, which `apt` loads before it installs or removes the package."},
		{Name: "configfiles", Values: []string{"keep", "replace"}, Default: value.String("keep"),
			Doc: "Whether `apt` and `dpkg` keep an edited configuration file, or replace it with the package's."},
		{Name: "allowcdrom", Values: []string{"true", "false"},
			Doc: "Lets `apt` install although `/etc/apt/sources.list` names a CD-ROM."},
		{Name: "environment", RedactedByType: true, Type: "Variant[String, Array[String]]",
			Doc: "`NAME=value` settings for the package manager, and so for the package's scripts."},
		{Name: "install_options", RedactedByType: true, Feature: "install_options",
			Doc: "More arguments for the installer. A string is one argument, and a hash gives `key=value` for each entry."},
		{Name: "uninstall_options", RedactedByType: true, Feature: "uninstall_options",
			Doc: "More arguments for the remover, in the form of `install_options`."},
		{Name: "install_only", Feature: "install_only", Type: "Boolean", Default: value.Bool(false),
			Doc: "Installs a new version beside the old ones, as kernels need."},
		{Name: "allow_virtual", Feature: "virtual_packages", Type: "Boolean",
			Doc: "Lets a package that provides the name stand for it. " +
				"By default `dpkg` does not, and `apt` only where no package has the name."},
		{Name: "enable_only", Type: "Boolean", Default: value.Bool(false),
			Doc: "Has `dnfmodule` enable a stream without installing a profile."},
		{Name: "reinstall_on_refresh", Values: []string{"true", "false"}, Default: value.Bool(false),
			Doc: "Installs the package again on a refresh, with a module's provider that can."},
		{Name: "adminfile", Doc: "A Solaris file of installation defaults. It only orders the package after that file."},
		{Name: "instance", Doc: ignored},
		{Name: "status", Doc: ignored},
		{Name: "category", Doc: ignored},
		{Name: "platform", Doc: ignored},
		{Name: "root", Doc: ignored},
		{Name: "vendor", Doc: ignored},
		{Name: "description", Doc: ignored},
	}
}

func providerInfos() []resource.ProviderInfo {
	const (
		all      = "installable uninstallable upgradeable "
		options  = all + "install_options uninstall_options "
		dpkg     = all + "purgeable holdable virtual_packages "
		rpm      = all + "versionable install_options uninstall_options virtual_packages install_only "
		pip      = all + "versionable version_ranges install_options targetable"
		gem      = all + "versionable version_ranges install_options uninstall_options targetable"
		yum      = rpm + "purgeable"
		unbacked = "aix appdmg apple aptitude aptrpm blastwave fink freebsd hpux macports nim openbsd opkg " +
			"pkg pkgdmg pkgin pkgng pkgutil portage ports portupgrade puppetserver_gem rug sun sunfreeware " +
			"tdnf up2date urpmi windows xbps"
	)
	infos := []resource.ProviderInfo{
		{Name: "apt", Features: strings.Fields(dpkg + "versionable install_options"), Doc: "Debian packages from repositories, through `apt-get`."},
		{Name: "dpkg", Features: strings.Fields(dpkg), Doc: "Debian packages from a local file."},
		{Name: "dnf", Features: strings.Fields(yum), Doc: "RPM packages from repositories, through `dnf`."},
		{Name: dnfModule, Features: strings.Fields(all + "versionable purgeable supports_flavors disableable"),
			Doc: "The modules of `dnf` 4. `ensure` is a stream or `disabled`, and `flavor` a profile."},
		{Name: "yum", Features: strings.Fields(yum), Doc: "RPM packages from repositories, through `yum`."},
		{Name: "rpm", Features: strings.Fields(rpm), Doc: "RPM packages from a file or an address."},
		{Name: "zypper", Features: strings.Fields(rpm + "version_ranges"), Doc: "RPM packages from repositories, through `zypper`."},
		{Name: "pacman", Features: strings.Fields(options + "purgeable virtual_packages"), Doc: "Arch's packages and groups, through `pacman`."},
		{Name: "apk", Features: strings.Fields(options + "purgeable virtual_packages versionable"), Doc: "Alpine's packages, through `apk`."},
		{Name: "pip", Features: strings.Fields(pip), Doc: "Python packages, through `pip`."},
		{Name: "pip2", Features: strings.Fields(pip), Doc: "Python packages, through `pip2`."},
		{Name: "pip3", Features: strings.Fields(pip), Doc: "Python packages, through `pip3`."},
		{Name: "gem", Features: strings.Fields(gem), Doc: "Ruby gems, through `gem`."},
		{Name: "puppet_gem", Features: strings.Fields(gem), Doc: "Gems for the Ruby that runs modules' plugins."},
	}
	for name := range strings.FieldsSeq(unbacked) {
		infos = append(infos, resource.ProviderInfo{Name: name, Unsupported: true})
	}
	return infos
}

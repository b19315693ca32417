package settings

import (
	"os"
	"strconv"
	"strings"

	"bunraku/internal/settings/setting"
)

// Release is a major version of Puppet that we can stand in for. All that
// differs between them is here. What a later one only added works under both.
type Release struct {
	// Major is the value of the setting puppet_version.
	Major string
	// Version is what modules see as puppetversion, clientversion and serverversion.
	Version string
	// Defaults take the place of those in the table of settings, which are Puppet 7's.
	Defaults map[string]string
	// OrdersByType has max and min compare versions and times as such, and not as text.
	OrdersByType bool
	// NamesLookarounds lets two nodes' patterns differ in nothing but the marks of a group such as (?!a).
	NamesLookarounds bool
}

var (
	puppet7 = &Release{Major: "7", Version: PuppetVersion}
	puppet8 = &Release{Major: "8", Version: "8.10.0", OrdersByType: true, NamesLookarounds: true, Defaults: map[string]string{
		"strict":                      "error",
		"strict_variables":            "true",
		"include_legacy_facts":        "false",
		"preprocess_deferred":         "false",
		"exclude_unchanged_resources": "true",
		"ca_refresh_interval":         "1d",
		"number_of_facts_soft_limit":  "10240",
	}}
)

// ReleaseOf returns the release that is nearest to a version such as "8" or
// "8.23.1". What is no version gives Puppet 7.
func ReleaseOf(version string) *Release {
	text, _, _ := strings.Cut(version, ".")
	if major, _ := strconv.Atoi(text); major >= 8 {
		return puppet8
	}
	return puppet7
}

// InstalledRelease returns the release of the Puppet on this machine, without reading any setting.
func InstalledRelease() *Release { return ReleaseOf(findInstallation(versionFiles()).version) }

// Release returns the release that the setting puppet_version names.
func (s *Settings) Release() *Release { return ReleaseOf(s.String(setting.PuppetVersion)) }

// As returns a copy of s in which a release is the default of puppet_version.
func (s *Settings) As(release *Release) *Settings {
	out := *s
	out.release = release
	return &out
}

// Implementation returns "openvox" if that is what is installed beside us, and else "".
func (s *Settings) Implementation() string {
	if s.installed == nil {
		return ""
	}
	return s.installed().implementation
}

func (s *Settings) defaultRelease() *Release {
	switch {
	case s.release != nil:
		return s.release
	case s.installed != nil:
		return ReleaseOf(s.installed().version)
	}
	return puppet7
}

// installation is a Puppet or an OpenVox on this machine. The zero value is none.
type installation struct{ version, implementation string }

// versionFiles are those of the vendors' packages, Debian's and Fedora's.
func versionFiles() []string {
	return []string{
		"/opt/puppetlabs/puppet/lib/ruby/vendor_ruby/puppet/version.rb",
		"/usr/lib/ruby/vendor_ruby/puppet/version.rb",
		"/usr/share/ruby/vendor_ruby/puppet/version.rb",
	}
}

func findInstallation(versionFiles []string) installation {
	for _, path := range versionFiles {
		if source, err := os.ReadFile(path); err == nil {
			return installation{rubyConstant(string(source), "PUPPETVERSION"), rubyConstant(string(source), "IMPLEMENTATION")}
		}
	}
	return installation{}
}

// rubyConstant returns the string that a line of Ruby assigns to a constant, or "".
func rubyConstant(source, name string) string {
	for line := range strings.Lines(source) {
		if fields := strings.Fields(line); len(fields) >= 3 && fields[0] == name && fields[1] == "=" {
			return strings.Trim(strings.TrimSuffix(fields[2], ".freeze"), `'"`)
		}
	}
	return ""
}

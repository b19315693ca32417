package settings

import (
	"maps"
	"slices"

	"bunraku/internal/settings/setting"
)

// ServerVardir is where the server's systemd unit keeps its state, and so where root's commands look for it.
const ServerVardir = "/var/lib/bunraku-server"

// InstalledPuppetPaths returns what a setting that names a path may be for a Puppet on this
// machine that is run with the same puppet.conf and flags. The likeliest comes first. It
// returns none if the configuration is not where such a Puppet would look for it.
func (s *Settings) InstalledPuppetPaths(key setting.Key) []string {
	m := thisMachine()
	return s.pathsUnder(puppetLayout(m), m.root && !m.puppetlabs, key)
}

func (s *Settings) pathsUnder(layout map[string]string, fromDistribution bool, key setting.Key) []string {
	if setting.Absolute(layout["confdir"], "/") != s.String(setting.ConfDir) {
		return nil
	}
	puppet := *s
	puppet.layout = maps.Clone(layout)
	paths := []string{puppet.String(key)}
	if fromDistribution {
		puppet.layout["vardir"] = "/var/lib/puppet" // Fedora's, EPEL's, and Debian's before 9.
		paths = append(paths, puppet.String(key))
	}
	return slices.Compact(paths)
}

// PuppetVardirs returns where the Puppet that this command replaces may have kept its
// state, the likeliest first. It returns none if vardir is the user's choice, or is Puppet's.
func (s *Settings) PuppetVardirs() []string {
	vardir := s.String(setting.VarDir)
	if vardir == ServerVardir {
		return []string{"/opt/puppetlabs/server/data/puppetserver", "/var/lib/puppetserver"}
	}
	m := thisMachine()
	if s.IsSet(setting.VarDir) || s.layout["vardir"] != defaultLayout(m, false)["vardir"] {
		return nil
	}
	dirs := []string{setting.Absolute(puppetLayout(m)["vardir"], "/")}
	if m.root && !m.puppetlabs {
		dirs = append(dirs, "/var/lib/puppet")
	}
	return dirs
}

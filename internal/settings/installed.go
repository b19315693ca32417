package settings

import (
	"maps"
	"slices"
)

// InstalledPuppetPaths returns what a setting that names a path may be for a Puppet on this
// machine that is run with the same puppet.conf and flags. The likeliest comes first. It
// returns none if the configuration is not where such a Puppet would look for it.
func (s *Settings) InstalledPuppetPaths(name string) []string {
	m := thisMachine()
	return s.pathsUnder(puppetLayout(m), m.root && !m.puppetlabs, name)
}

func (s *Settings) pathsUnder(layout map[string]string, fromDistribution bool, name string) []string {
	if absolute(layout["confdir"], "/") != s.String("confdir") {
		return nil
	}
	puppet := *s
	puppet.layout = maps.Clone(layout)
	paths := []string{puppet.String(name)}
	if fromDistribution {
		puppet.layout["vardir"] = "/var/lib/puppet" // Fedora's, EPEL's, and Debian's before 9.
		paths = append(paths, puppet.String(name))
	}
	return slices.Compact(paths)
}

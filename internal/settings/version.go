package settings

// PuppetVersion is the oldest version of Puppet that we stand in for, which is
// what we tell a peer. Code and reports get the Version of a Release.
const PuppetVersion = "7.23.0"

// version is set when linking: -ldflags "-X bunraku/internal/settings.version=1.2.3".
var version = "0.1.0"

// Version returns bunraku's own version.
func Version() string { return version }

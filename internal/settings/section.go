package settings

// InSection returns the settings as a command that reads another section of
// puppet.conf would have them.
func (s *Settings) InSection(section string) (*Settings, error) {
	out := *s
	out.section, out.warnings = section, nil
	return &out, out.readConfig()
}

// RunMode returns what Puppet calls the kind of command: agent, server or user.
func (s *Settings) RunMode() string {
	switch s.section {
	case Agent:
		return Agent
	case Server, "master":
		return Server
	}
	return User
}

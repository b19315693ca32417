package settings

// InSection returns the settings as a command that reads another section of
// puppet.conf would have them.
func (s *Settings) InSection(section string) (*Settings, error) {
	out := *s
	out.section, out.warnings = section, nil
	if err := out.readConfig(); err != nil {
		return nil, err
	}
	// What the other section's commands cannot obey is no concern of this one.
	checked := out
	checked.lenient = true
	return &out, checked.check()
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

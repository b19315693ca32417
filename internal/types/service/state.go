package service

import (
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

type state struct {
	*service
	// known holds the properties that have been read.
	known map[string]string
	// fixed says that the service can be neither enabled nor disabled.
	fixed bool
}

// Read asks only about what is managed, since a status command may not work.
func (s *service) Read() (resource.State, error) {
	if _, err := s.Provider(); err != nil {
		return nil, err
	}
	st := &state{service: s, known: map[string]string{}}
	for _, property := range st.Managed() {
		if err := st.read(property); err != nil {
			return nil, err
		}
	}
	return st, nil
}

func (s *state) read(property string) (err error) {
	if enabler, ok := s.manager().(enabler); ok && property == "enable" {
		s.known[property], s.fixed, err = enabler.enabled(s.service)
	}
	if property == "ensure" {
		var running bool
		running, err = s.running()
		s.known[property] = ensureText(running)
	}
	return err
}

func ensureText(running bool) string {
	if running {
		return "running"
	}
	return "stopped"
}

func (s *state) Managed() []string { return s.decl.Managed() }
func (s *state) Exists() bool      { return true }

func (s *state) Current(property string) (value.Value, error) {
	if s.known[property] == "" {
		if err := s.read(property); err != nil || s.known[property] == "" {
			return value.Undef, err
		}
	}
	return value.String(s.known[property]), nil
}

func (s *state) Compare(property string) (*resource.Change, error) {
	from, to := s.known[property], s.decl.String(property)
	if s.accepts(property, from) || property == "enable" && s.fixed {
		return nil, nil
	}
	events := map[string]string{
		"running": "service_started", "stopped": "service_stopped",
		"true": "service_enabled", "false": "service_disabled", "mask": "service_disabled",
	}
	return &resource.Change{
		Property: property, From: value.String(from), To: value.String(to),
		Event: events[to], SwallowsRefresh: to == "running",
	}, nil
}

func (s *state) Apply(change resource.Change) error {
	if change.Property == "enable" {
		return s.manager().(enabler).enable(s.changing(), change.To.String())
	}
	action := stop
	if change.SwallowsRefresh {
		action = start
	}
	if err := s.changing().act(action); err != nil || !s.decl.Has("enable") {
		return err
	}
	// A change of ensure hides the other properties from the harness, so, as in
	// Puppet, enable follows without an event of its own.
	if err := s.read("enable"); err != nil {
		return err
	}
	if change, _ := s.Compare("enable"); change != nil {
		return s.Apply(*change)
	}
	return nil
}

package service

import (
	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Reversal implements resource.Reversible.
func (s *state) Reversal(change resource.Change) (resource.Reversal, error) {
	var reversal resource.Reversal
	back := s.of.schema.WithoutProperties(s.decl.Resource)
	if change.Property == "ensure" {
		back.Set("ensure", change.From)
	}
	// Starting a unit unmasks it, and a change of ensure brings enable with it.
	masked := false
	if s.Chosen() == "systemd" {
		unit, err := readUnitFile(s.service)
		if err != nil {
			return reversal, err
		}
		masked = unit.answer == "masked"
	}
	enable := s.known["enable"]
	switch {
	case masked:
		back.Set("enable", value.String("mask"))
	case s.accepts("enable", enable):
	case enable == "enabled-runtime":
		reversal.Lost = "it was enabled only until the next boot"
	case s.fixed:
	default:
		back.Set("enable", value.String(enable))
	}
	reversal.Back = []*catalog.Resource{back}
	return reversal, nil
}

// BeforeRefresh implements resource.RefreshGuard: a restart with a bad configuration leaves a service stopped.
func (s *service) BeforeRefresh() (*catalog.Resource, error) {
	decl := s.of.schema.WithoutProperties(s.decl.Resource)
	running, err := s.running()
	if running {
		decl.Set("ensure", value.String("running"))
	}
	return decl, err
}

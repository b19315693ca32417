package service

import (
	"fmt"
	"strings"

	"bunraku/internal/types/provider"
)

type openrc struct{}

// command restarts unless hasrestart is false: every script has that action,
// and a stop followed by a start would leave the services that need this one down.
func (openrc) command(s *service, action string) ([]string, error) {
	if !scriptHas(s, action) && (action != restart || s.decl.Has("hasrestart")) {
		return nil, nil
	}
	return []string{"rc-service", s.name, action}, nil
}

func (openrc) list(tools provider.Tools) ([]string, error) {
	output, err := tools.Output("rc-service", "--nocolor", "--list")
	return strings.Fields(output), err
}

// runlevelsOf returns the runlevels in which a service starts.
func runlevelsOf(s *service) ([]string, error) {
	output, err := s.tools.Output("rc-update", "--nocolor", "show")
	for line := range strings.Lines(output) {
		name, runlevels, _ := strings.Cut(line, "|")
		if strings.TrimSpace(name) == s.name {
			return strings.Fields(runlevels), err
		}
	}
	return nil, err
}

func (openrc) enabled(s *service) (state string, fixed bool, err error) {
	runlevels, err := runlevelsOf(s)
	return fmt.Sprint(len(runlevels) > 0), false, err
}

// enable names the runlevels, as the current one may be that of a boot or of a container.
func (openrc) enable(s *service, state string) error {
	if state == "true" {
		return s.tools.Do("rc-update", "--nocolor", "add", s.name, "default")
	}
	runlevels, err := runlevelsOf(s)
	if err != nil {
		return err
	}
	return s.tools.Do(append([]string{"rc-update", "--nocolor", "del", s.name}, runlevels...)...)
}

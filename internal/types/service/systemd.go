package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

type systemd struct {
	// onDebian lets an init script answer for a name that systemctl does not know.
	onDebian bool
}

func (systemd) command(s *service, action string) ([]string, error) {
	switch action {
	case status:
		action = "is-active"
	case start:
		if err := unmask(s); err != nil {
			return nil, err
		}
	}
	return []string{"systemctl", action, "--", s.name}, nil
}

// around has systemd read a changed unit file first, and adds the unit's journal to a failure.
func (systemd) around(s *service, action string, do func() error) error {
	if action != stop {
		stale, err := s.tools.Ask("systemctl", "show", "--property=NeedDaemonReload", "--", s.name)
		if err == nil && strings.TrimSpace(stale.Stdout) == "NeedDaemonReload=yes" {
			err = s.tools.Do("systemctl", "daemon-reload")
		}
		if err != nil {
			return err
		}
	}
	err := do()
	if err == nil {
		return nil
	}
	journal := ""
	if !s.decl.Sensitive(action) {
		journal, _ = s.tools.Transcript("journalctl", "-n", "50", "--since", "5 minutes ago", "-u", s.name, "--no-pager")
	}
	return fmt.Errorf("Systemd %s for %s failed!\njournalctl log for %s:\n%s%w", action, s.name, s.name, journal, err)
}

// isBetweenStates reports whether is-active tells of a unit that is on its way
// up or down, as one in a restart loop mostly is.
func isBetweenStates(answer string) bool {
	return slices.Contains([]string{"activating", "deactivating"}, strings.TrimSpace(answer))
}

func isEnabled(s *service, unit string) (answer string, succeeded bool, err error) {
	result, err := s.tools.Ask("systemctl", "is-enabled", "--", unit)
	return strings.TrimSpace(result.Stdout), result.Status == 0, err
}

// unitFile is what is-enabled says of a unit.
type unitFile struct {
	name, answer string
	succeeded    bool
}

// readUnitFile answers for the unit that an alias stands for, since an alias is neither enabled nor disabled.
func readUnitFile(s *service) (u unitFile, err error) {
	u.name = s.name
	u.answer, u.succeeded, err = isEnabled(s, u.name)
	if err != nil || u.answer != "alias" {
		return u, err
	}
	if u.name, err = realUnit(s); err != nil {
		return u, err
	}
	u.answer, u.succeeded, err = isEnabled(s, u.name)
	return u, err
}

func realUnit(s *service) (string, error) {
	id, err := s.tools.Output("systemctl", "show", "--property=Id", "--", s.name)
	return strings.TrimPrefix(strings.TrimSpace(id), "Id="), err
}

func (d systemd) enabled(s *service) (state string, fixed bool, err error) {
	u, err := readUnitFile(s)
	if err == nil && u.answer == "" && !u.succeeded && d.onDebian {
		return debian{}.enabled(s)
	}
	state, fixed = enableState(u.answer, u.succeeded, s.decl.String("enable"))
	return state, fixed, err
}

// enableState interprets is-enabled. A masked unit counts as disabled, unless
// masking is what was asked for. A unit without an [Install] section, or that
// systemd made itself, can be masked and nothing else. What holds only until
// the next boot is neither enabled nor disabled.
func enableState(answer string, succeeded bool, want string) (state string, fixed bool) {
	switch {
	case answer == "masked" && want == "mask":
		return "mask", false
	case answer == "indirect":
		return "false", want != "mask"
	case answer == "enabled-runtime":
		return answer, false
	}
	return fmt.Sprint(succeeded), slices.Contains([]string{"static", "generated", "transient"}, answer) && want != "mask"
}

// enable fails if the next run would find the same change to make.
func (d systemd) enable(s *service, state string) error {
	u, err := readUnitFile(s)
	if err != nil {
		return err
	}
	if err := setUnitFile(s, u, state); err != nil {
		return err
	}
	now, fixed, err := d.enabled(s)
	if err == nil && now != state && !fixed {
		return fmt.Errorf("systemctl succeeded, but enable is still '%s' for %s", now, s.name)
	}
	return err
}

func setUnitFile(s *service, u unitFile, state string) error {
	if state == "true" {
		if err := unmask(s); err != nil {
			return err
		}
		// Unmasking may have uncovered an alias.
		u, err := readUnitFile(s)
		if err != nil {
			return err
		}
		return changeUnit(s, u.name, "enable")
	}
	// A unit that does not exist can be masked, but not disabled.
	if state == "false" || u.succeeded {
		if _, err := undo(s, u.name, "disable", "enabled-runtime"); err != nil || state == "false" {
			return err
		}
	}
	return changeUnit(s, u.name, "mask")
}

func unmask(s *service) error {
	answer, err := undo(s, s.name, "unmask", "masked-runtime")
	if err != nil || !strings.HasPrefix(answer, "masked") {
		return err
	}
	// An alias reads as masked while the unit that it stands for is.
	unit, err := realUnit(s)
	if err == nil {
		_, err = undo(s, unit, "unmask", "masked-runtime")
	}
	return err
}

// undo runs a verb for /etc, and then for /run if something is left there. It returns what is-enabled said in between.
func undo(s *service, unit, verb, left string) (string, error) {
	if err := changeUnit(s, unit, verb); err != nil {
		return "", err
	}
	answer, _, err := isEnabled(s, unit)
	if err == nil && answer == left {
		err = changeUnit(s, unit, verb, "--runtime")
	}
	return answer, err
}

func changeUnit(s *service, unit, verb string, options ...string) error {
	if err := s.tools.Do(slices.Concat([]string{"systemctl", verb}, options, []string{"--", unit})...); err != nil {
		return fmt.Errorf("Could not %s %s: %w", verb, unit, err)
	}
	return nil
}

func (systemd) list(tools provider.Tools) ([]string, error) {
	output, err := tools.Output("systemctl", "list-unit-files", "--type", "service", "--full", "--all", "--no-pager")
	states := []string{"enabled", "disabled", "masked", "indirect", "static", "bad"}
	var names []string
	for line := range strings.Lines(output) {
		// Puppet leaves out the units that have no preset, which systemd shows as a dash.
		if fields := strings.Fields(line); len(fields) >= 2 && slices.Contains(states, fields[1]) && fields[len(fields)-1] != "-" {
			names = append(names, fields[0])
		}
	}
	return names, err
}

// Watches implements resource.Watched. Systemd keeps a link in /run for each unit
// that is running, and enables and masks units with links in /etc.
func (s *service) Watches() []resource.Watch {
	if s.Chosen() != "systemd" {
		return nil
	}
	unit := s.name
	if !slices.Contains(strings.Fields(".service .socket .timer .path .mount .automount .swap .target .slice"), filepath.Ext(unit)) {
		unit += ".service"
	}
	// An alias is a link to the unit's own file.
	if target, err := os.Readlink("/etc/systemd/system/" + unit); err == nil && filepath.Ext(target) == filepath.Ext(unit) && !strings.Contains(unit, "@") {
		unit = filepath.Base(target)
	}
	watches := []resource.Watch{{Path: "/run/systemd/units/invocation:" + unit}}
	if !s.decl.Has("enable") {
		return watches
	}
	dirs, _ := filepath.Glob("/etc/systemd/system/*.wants") // The pattern is valid.
	for _, dir := range append(dirs, "/etc/systemd/system") {
		watches = append(watches, resource.Watch{Path: dir + "/" + unit})
	}
	return watches
}

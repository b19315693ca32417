package pkg

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// status is what a package manager knows of a package.
type status struct {
	// name is the real package's, which a virtual name differs from.
	name string
	// versions is empty unless the package is installed.
	versions []string
	// gone is absent or purged for a package that is not installed.
	gone string
	held bool
	// listed shows the versions as an array, as gem's are.
	listed bool
	// arch is that of an RPM.
	arch string
}

func (s status) installed() bool { return len(s.versions) > 0 }

func (s status) ensure() value.Value {
	switch {
	case !s.installed():
		return value.String(s.gone)
	case s.listed:
		return value.Strings(s.versions)
	}
	return value.String(strings.Join(s.versions, "; "))
}

type state struct {
	pack    *pack
	r       request
	manager manager
	have    status
}

func (s *state) Managed() []string { return s.pack.decl.Managed() }
func (s *state) Exists() bool      { return s.have.installed() }

func (s *state) Current(property string) (value.Value, error) {
	switch {
	case property == "ensure":
		return s.have.ensure(), nil
	case property != "mark" || !s.pack.of.schema.Supports(s.pack.Chosen(), "holdable"):
		return value.Undef, nil
	case s.have.held:
		return value.String("hold"), nil
	}
	return value.String("none"), nil
}

func (s *state) Compare(property string) (*resource.Change, error) {
	if property == "ensure" {
		return s.compareEnsure()
	}
	if s.have.held == (s.r.mark == "hold") {
		return nil, nil
	}
	from, err := s.Current(property)
	return &resource.Change{Property: property, From: from, To: value.String(s.r.mark)}, err
}

func (s *state) compareEnsure() (*resource.Change, error) {
	newest := ""
	for _, want := range s.pack.accepted {
		if want == latest && s.have.installed() {
			var err error
			if newest, err = s.manager.latest(s.r, s.have); err != nil {
				return nil, fmt.Errorf("Could not get latest version: %w", err)
			}
		}
		if s.meets(want, newest) {
			return nil, nil
		}
		// Puppet looks no further than the first version in a list, where the provider compares versions.
		if featureFor(want) == "versionable" {
			break
		}
	}
	change := ensureChange(s.have.ensure(), s.r.want, !s.have.installed())
	if newest != "" {
		change.ToText = value.Quote(newest)
	}
	return change, nil
}

func ensureChange(from value.Value, want string, isMissing bool) *resource.Change {
	change := &resource.Change{Property: "ensure", From: from, To: value.String(want), Event: "package_changed"}
	if isMissing {
		change.Message = "created"
	}
	switch want {
	case present:
		change.Event = "package_installed"
	case absent:
		change.Message, change.Event = "removed", "package_removed"
	case purged:
		change.Message, change.Event = "purged", "package_purged"
	}
	return change
}

func (s *state) meets(want, newest string) bool {
	switch {
	case !s.have.installed():
		return want == absent || want == s.have.gone
	case want == present:
		return true
	case want == absent || want == purged:
		return false
	case want == latest:
		return slices.Contains(s.have.versions, newest)
	}
	return s.have.ensure() == value.String(want) || s.manager.satisfies(s.r, s.have, want)
}

package account

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// group is one declared group.
type group struct{ *account }

func declareGroup(a *account) resource.Instance {
	if !a.numbers("gid") {
		a.decl.Fail("gid", "Invalid GID %s", a.decl.String("gid"))
	}
	a.decl.Strings("members")
	a.Choice = provider.Choose(a.of.providers, a.decl, func(name string) { a.decl.Restrict(a.ctx, name) })
	return group{a}
}

type groupState struct {
	group
	// entry is nil if the group does not exist.
	entry *host.Group
}

func (g group) Read() (resource.State, error) {
	if _, err := g.Provider(); err != nil {
		return nil, err
	}
	entry, err := g.of.files.findGroup(g.name, g.local())
	return groupState{g, entry}, err
}

func (s groupState) Managed() []string { return s.decl.Managed() }
func (s groupState) Exists() bool      { return s.entry != nil }

func (s groupState) Current(property string) (value.Value, error) {
	switch {
	case property == "ensure" || s.entry == nil:
		return provider.Presence(s.Exists()), nil
	case property == "gid":
		return value.Int(s.entry.GID), nil
	case property == "members":
		return value.Strings(s.entry.Members), nil
	}
	return value.Undef, nil
}

func (s groupState) wantedMembers(current []string) []string {
	if s.decl.Bool("auth_membership") {
		current = nil
	}
	return sortedSet(splitNames(strings.Join(s.decl.Strings("members"), ",")), current)
}

func (s groupState) Compare(property string) (*resource.Change, error) {
	current, err := s.Current(property)
	if property != "members" {
		return s.compare(property, current), err
	}
	wanted := s.wantedMembers(s.entry.Members)
	if slices.Equal(sortedSet(s.entry.Members), wanted) {
		return nil, nil
	}
	from, to := strings.Join(s.entry.Members, ","), strings.Join(wanted, ",")
	return &resource.Change{
		Property: property, From: listOrNothing(value.Strings(s.entry.Members)), To: value.Strings(s.decl.Strings(property)), FromText: from, ToText: to,
		Message: "members changed " + from + " to " + to,
	}, nil
}

func (s groupState) Apply(change resource.Change) error {
	tools := s.tools.Hiding(s.decl, "gid", "members")
	switch {
	case change.Property == "members":
		return s.setMembers(tools, s.entry.Members)
	case change.To == resource.Absent:
		return s.failed("delete", s.do(tools, s.usesLibuser(), "groupdel"))
	}
	args, err := s.duplicateOption("gid")
	if err != nil {
		return err
	}
	if gid := s.decl.String("gid"); gid != "" {
		args = append([]string{"-g", gid}, args...)
	}
	if change.Property == "gid" {
		return s.failedToSet("gid", s.do(tools, s.usesLibuser(), "groupmod", args...))
	}
	if s.decl.Bool("system") {
		args = append(args, "-r")
	}
	if err := s.do(tools, s.usesLibuser(), "groupadd", args...); err != nil || !s.decl.Has("members") {
		return s.failed("create", err)
	}
	return s.setMembers(tools, nil)
}

// setMembers takes one user at a time, so that those who stay are never out of
// the group, and one who does not exist keeps nobody else in it or out of it.
func (s groupState) setMembers(tools provider.Tools, current []string) error {
	wanted := s.wantedMembers(current)
	var failures []error
	for _, name := range sortedSet(current) {
		if !slices.Contains(wanted, name) {
			failures = append(failures, s.do(tools, false, "gpasswd", "--delete="+name))
		}
	}
	for _, name := range wanted {
		if !slices.Contains(current, name) {
			failures = append(failures, s.do(tools, false, "gpasswd", "--add="+name))
		}
	}
	return s.failedToSet("members", errors.Join(failures...))
}

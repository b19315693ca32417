package account

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

type userState struct {
	user
	// entry is nil if the user does not exist.
	entry *host.User
}

func (u user) Read() (resource.State, error) {
	if _, err := u.Provider(); err != nil {
		return nil, err
	}
	entry, err := u.of.files.findUser(u.name, u.local())
	return userState{u, entry}, err
}

func (s userState) Managed() []string { return s.decl.Managed() }
func (s userState) Exists() bool      { return s.entry != nil }

func (s userState) Current(property string) (value.Value, error) {
	if property == "ensure" || s.entry == nil {
		return provider.Presence(s.Exists()), nil
	}
	switch property {
	case "uid":
		return value.Int(s.entry.UID), nil
	case "gid":
		return value.Int(s.entry.GID), nil
	case "comment":
		return value.String(s.entry.Comment), nil
	case "home":
		return value.String(s.entry.Home), nil
	case "shell":
		return value.String(s.entry.Shell), nil
	case "groups":
		groups, err := s.currentGroups(s.local())
		return value.Strings(groups), err
	}
	return s.shadow(property)
}

// shadow returns a property from the shadow database. If that cannot be read, a managed
// property is an error, and any other has no value.
func (s userState) shadow(property string) (value.Value, error) {
	column := slices.Index([]string{
		1: "password", 3: "password_min_age", 4: "password_max_age", 5: "password_warn_days", 7: "expiry",
	}, property)
	if column <= 0 {
		return value.Undef, nil
	}
	entry, err := s.shadowEntry()
	switch {
	case errors.Is(err, fs.ErrPermission) && !s.decl.Has(property):
		return value.Undef, nil
	case entry == nil:
		return resource.Absent, err
	case property == "password":
		return value.String(entry[column]), nil
	}
	days, err := strconv.Atoi(entry[column])
	if err != nil {
		days = -1
	}
	switch {
	case property != "expiry":
		return value.Int(days), nil
	case days < 0:
		return resource.Absent, nil
	}
	return value.String(time.Unix(0, 0).UTC().AddDate(0, 0, days).Format(time.DateOnly)), nil
}

func (s userState) Compare(property string) (*resource.Change, error) {
	current, err := s.Current(property)
	switch {
	case err != nil:
		return nil, err
	case property == "groups":
		return s.compareGroups(current.(value.Array)), nil
	case property == "gid":
		ids, err := s.groupIDs()
		if err != nil || slices.Contains(ids, s.entry.GID) {
			return nil, err
		}
	}
	return s.compare(property, current), nil
}

// groupIDs returns the numbers of those alternatives for gid that exist.
func (s userState) groupIDs() ([]int, error) {
	var ids []int
	for _, group := range s.decl.Strings("gid") {
		id, isNumber := host.ParseID(group)
		if isNumber {
			ids = append(ids, id)
			continue
		}
		found, err := s.of.files.findGroup(group, false)
		if err != nil {
			return nil, err
		}
		if found != nil {
			ids = append(ids, found.GID)
		}
	}
	return ids, nil
}

func (u user) wantedGroups(current []string) []string {
	if u.decl.String("membership") == "inclusive" {
		current = nil
	}
	return sortedSet(u.decl.Strings("groups"), current)
}

// Show implements resource.ValueFormatter.
func (userState) Show(_ string, v value.Value) string {
	if groups, ok := v.(value.Array); ok {
		return strings.Join(texts(groups), ",")
	}
	return value.Inspect(v)
}

func texts(list value.Array) []string {
	var items []string
	for _, item := range list {
		items = append(items, item.String())
	}
	return items
}

// listOrNothing lets an empty list leave a gap in a message, as Puppet's does.
func listOrNothing(list value.Array) value.Value {
	if len(list) == 0 {
		return nil
	}
	return list
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func (s userState) compareGroups(from value.Array) *resource.Change {
	current := texts(from)
	wanted := s.wantedGroups(current)
	if slices.Equal(sortedSet(current), wanted) {
		return nil
	}
	shown := strings.Join(current, ",")
	return &resource.Change{
		Property: "groups", From: listOrNothing(from), To: value.String(strings.Join(wanted, ",")), FromText: shown,
		Message: fmt.Sprintf("groups changed %s to %s", shown, value.Inspect(value.Strings(wanted))),
	}
}

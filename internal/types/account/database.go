package account

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/host"
)

// onlyInFiles reports whether a name must be sought in /etc alone. The name
// service would take a name of digits for a number.
func onlyInFiles(name string, local bool) bool {
	_, numeric := host.ParseID(name)
	return local || numeric
}

// findUser returns nil if there is no such user.
func (f *files) findUser(name string, local bool) (*host.User, error) {
	entry, err := f.find("/etc/passwd", name)
	if entry != nil {
		uid, badUID := strconv.Atoi(entry[2])
		gid, badGID := strconv.Atoi(entry[3])
		err = errors.Join(badUID, badGID)
		if err == nil {
			return &host.User{Name: name, UID: uid, GID: gid, Comment: entry[4], Home: entry[5], Shell: entry[6]}, nil
		}
	}
	if onlyInFiles(name, local) {
		return nil, err
	}
	return unlessMissing(host.LookupUser(name))
}

// findGroup returns nil if there is no such group.
func (f *files) findGroup(name string, local bool) (*host.Group, error) {
	entry, err := f.find("/etc/group", name)
	if entry != nil {
		var gid int
		if gid, err = strconv.Atoi(entry[2]); err == nil {
			return &host.Group{Name: name, GID: gid, Members: splitNames(entry[3])}, nil
		}
	}
	if onlyInFiles(name, local) {
		return nil, err
	}
	return unlessMissing(host.LookupGroup(name))
}

func unlessMissing[T host.User | host.Group](found T, err error) (*T, error) {
	if err == nil {
		return &found, nil
	}
	if errors.Is(err, host.ErrNoAccount) {
		err = nil
	}
	return nil, err
}

func splitNames(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// shadowEntry returns the user's password and its ages, from /etc/shadow or
// else from a directory service, or nil.
func (u user) shadowEntry() ([]string, error) {
	const keyNotFound = 2
	entry, err := u.of.files.find("/etc/shadow", u.name)
	if entry != nil || err != nil || u.local() {
		return entry, err
	}
	// A failure must not quote an answer.
	tools := u.tools
	tools.Base.Sensitive = true
	args := []string{"getent", "shadow", u.name}
	result, err := tools.Ask(args...)
	switch {
	case err != nil || result.Status == keyNotFound:
		return nil, err
	case result.Status != 0:
		return nil, tools.Failure(result, args...)
	}
	return splitEntry(result.Stdout), nil
}

// currentGroups returns the groups that list the user as a member.
func (u user) currentGroups(local bool) ([]string, error) {
	t, err := u.of.files.read("/etc/group")
	var groups, localIDs []string
	for _, entry := range t.listing(u.name) {
		if !slices.Contains(groups, entry[0]) {
			groups, localIDs = append(groups, entry[0]), append(localIDs, entry[2])
		}
	}
	if err != nil || local || !u.of.files.groupsAreRemote() {
		return groups, err
	}
	ids, err := u.tools.Output("id", "-G", "--", u.name)
	for id := range strings.FieldsSeq(ids) {
		if slices.Contains(localIDs, id) {
			continue
		}
		group, err := unlessMissing(host.LookupGroup(id))
		if err != nil {
			return nil, err
		}
		if group != nil && slices.Contains(group.Members, u.name) {
			groups = append(groups, group.Name)
		}
	}
	return groups, err
}

// groupsAreRemote reports whether a directory such as LDAP may hold memberships.
func (f *files) groupsAreRemote() bool {
	entry, _ := f.find("/etc/nsswitch.conf", "group")
	if entry == nil {
		return false
	}
	sources, _, _ := strings.Cut(entry[1], "#")
	return slices.ContainsFunc(strings.Fields(sources), func(source string) bool {
		return source != "files" && source != "systemd" && !strings.ContainsAny(source, "[]")
	})
}

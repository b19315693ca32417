package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// ErrNoAccount is wrapped by the error for a user or group that does not
// exist. Any other error means that the answer is not known.
var ErrNoAccount = errors.New("does not exist")

// directoryTimeout bounds a question to a directory service that is down.
const directoryTimeout = time.Minute

// User is an entry of the passwd database.
type User struct {
	Name                 string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// database is one of the name service's. Nothing is cached: a package or an
// exec may change accounts at any time, and reading the file takes microseconds.
type database struct {
	name, entry, file string
	fields            int
}

func passwd() database {
	return database{name: "passwd", entry: "user", file: "/etc/passwd", fields: 7}
}
func groups() database { return database{name: "group", entry: "group", file: "/etc/group", fields: 4} }

// LookupUser returns the user with a name or, if it is all digits, a number.
func LookupUser(key string) (User, error) {
	fields, err := passwd().find(key)
	if err != nil {
		return User{}, err
	}
	uid, _ := ParseID(fields[2])
	gid, _ := ParseID(fields[3])
	return User{Name: fields[0], UID: uid, GID: gid, Comment: fields[4], Home: fields[5], Shell: fields[6]}, nil
}

// LookupGroup returns the group with a name or, if it is all digits, a number.
func LookupGroup(key string) (Group, error) {
	fields, err := groups().find(key)
	if err != nil {
		return Group{}, err
	}
	gid, _ := ParseID(fields[2])
	members := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })
	return Group{Name: fields[0], GID: gid, Members: members}, nil
}

// UserID returns a user's number. A number stands for itself, account or not.
func UserID(key string) (int, error) {
	if id, ok := ParseID(key); ok {
		return id, nil
	}
	found, err := LookupUser(key)
	return found.UID, err
}

// GroupID returns a group's number. A number stands for itself, account or not.
func GroupID(key string) (int, error) {
	if id, ok := ParseID(key); ok {
		return id, nil
	}
	found, err := LookupGroup(key)
	return found.GID, err
}

// LocalUserIDs returns the number of each user in /etc/passwd. For many names it is quicker than UserID.
func LocalUserIDs() map[string]int { return passwd().localIDs() }

// LocalGroupIDs is LocalUserIDs for /etc/group.
func LocalGroupIDs() map[string]int { return groups().localIDs() }

// localIDs leaves a file that cannot be read to find, which reports that.
func (d database) localIDs() map[string]int {
	text, _ := os.ReadFile(d.file)
	ids := map[string]int{}
	for line := range strings.Lines(string(text)) {
		fields := d.split(line)
		if fields == nil {
			continue
		}
		_, isRepeat := ids[fields[0]]
		_, isNumber := ParseID(fields[0])
		if !isRepeat && !isNumber {
			ids[fields[0]], _ = ParseID(fields[2])
		}
	}
	return ids
}

// UserName returns the name for a number, if it has one.
func UserName(uid int) (string, bool) {
	found, err := LookupUser(strconv.Itoa(uid))
	return found.Name, err == nil
}

// GroupName returns the name for a number, if it has one.
func GroupName(gid int) (string, bool) {
	found, err := LookupGroup(strconv.Itoa(gid))
	return found.Name, err == nil
}

// ParseID reads the number of a user or group.
func ParseID(text string) (int, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return 0, false
	}
	id, err := strconv.ParseUint(text, 10, 32)
	return int(id), err == nil
}

func (d database) find(key string) ([]string, error) {
	text, err := os.ReadFile(d.file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot look up %s %s: %w", d.entry, key, err)
	}
	if fields := d.search(string(text), key); fields != nil {
		return fields, nil
	}
	answer, err := d.askDirectory(key)
	if err != nil {
		return nil, fmt.Errorf("cannot look up %s %s: %w", d.entry, key, err)
	}
	// A directory may answer under another spelling of the name.
	if fields := d.split(answer); fields != nil {
		return fields, nil
	}
	return nil, fmt.Errorf("%s %s %w", d.entry, key, ErrNoAccount)
}

func (d database) search(text, key string) []string {
	column, needle := 0, key+":"
	if id, ok := ParseID(key); ok {
		key = strconv.Itoa(id)
		column, needle = 2, ":"+key+":"
	}
	for line := range strings.Lines(text) {
		if !strings.Contains(line, needle) {
			continue
		}
		if fields := d.split(line); fields != nil && fields[column] == key {
			return fields
		}
	}
	return nil
}

// split returns nil for a comment, a NIS rule or a broken line, which must
// never read as number 0.
func (d database) split(line string) []string {
	line, _, _ = strings.Cut(line, "\n")
	fields := strings.SplitN(strings.TrimSpace(line), ":", d.fields)
	if len(fields) != d.fields || fields[0] == "" || strings.ContainsAny(fields[0][:1], "#+-") {
		return nil
	}
	_, ok := ParseID(fields[2])
	if ok && d.name == "passwd" {
		_, ok = ParseID(fields[3])
	}
	if !ok {
		return nil
	}
	return fields
}

// askDirectory returns the entry that LDAP, SSSD or the like has, or nothing.
func (d database) askDirectory(key string) (string, error) {
	if key == "" || strings.ContainsAny(key, "\x00\n:") {
		return "", nil
	}
	if runtime.GOOS == "darwin" {
		return d.askOpenDirectory(key), nil
	}
	getent, found := FindProgramIn("getent", strings.Split(systemPath, ":"))
	if !found {
		return "", nil
	}
	const keyNotFound = 2
	command := Command{Args: []string{getent, d.name, "--", key}, Timeout: directoryTimeout}
	if key[0] != '-' {
		command.Args = []string{getent, d.name, key} // musl's getent takes no "--".
	}
	answer, err := Output(context.Background(), command)
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Result.Status == keyNotFound {
		return "", nil
	}
	return answer, err
}

// askOpenDirectory serves macOS, where package user calls the system's library.
func (d database) askOpenDirectory(key string) string {
	findUser, findGroup := user.Lookup, user.LookupGroup
	if _, ok := ParseID(key); ok {
		findUser, findGroup = user.LookupId, user.LookupGroupId
	}
	if d.name == "group" {
		if g, err := findGroup(key); err == nil {
			return g.Name + "::" + g.Gid + ":"
		}
	} else if u, err := findUser(key); err == nil {
		return strings.Join([]string{u.Username, "", u.Uid, u.Gid, u.Name, u.HomeDir, ""}, ":")
	}
	return ""
}

// groupsOf returns what initgroups would give a user, from every source.
func groupsOf(u User) ([]uint32, error) {
	command := Command{Args: []string{"id", "-G", "--", u.Name}, Env: []string{"PATH=" + systemPath}, Timeout: directoryTimeout}
	answer, err := Output(context.Background(), command)
	if err != nil {
		return nil, fmt.Errorf("cannot find the groups of %s: %w", u.Name, err)
	}
	var ids []uint32
	for field := range strings.FieldsSeq(answer) {
		if id, ok := ParseID(field); ok {
			ids = append(ids, uint32(id))
		}
	}
	return ids, nil
}

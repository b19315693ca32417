package stdlib

import (
	"errors"
	"os"
	"runtime"
	"strconv"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
)

var (
	etcModule   = interp.BuiltinModule("Etc")
	passwdClass = interp.BuiltinClass("Etc::Passwd", interp.ObjectClass)
	groupClass  = interp.BuiltinClass("Etc::Group", interp.ObjectClass)
)

type (
	passwdEntry struct{ host.User }
	groupEntry  struct{ host.Group }
)

// Class implements interp.Object.
func (*passwdEntry) Class() *interp.Class { return passwdClass }

// Class implements interp.Object.
func (*groupEntry) Class() *interp.Class { return groupClass }

func etcLibrary() interp.Library {
	return interp.Library{Features: []string{"etc"}, Definitions: definitions{
		{Class: etcModule, Functions: methods{
			"getpwnam":    func(c *call) (object, error) { return findUser(c, accountName(c)) },
			"getpwuid":    func(c *call) (object, error) { return findUser(c, accountNumber(c, os.Getuid())) },
			"getgrnam":    func(c *call) (object, error) { return findGroup(c, accountName(c)) },
			"getgrgid":    func(c *call) (object, error) { return findGroup(c, accountNumber(c, os.Getgid())) },
			"nprocessors": func(*call) (object, error) { return interp.Int(runtime.NumCPU()), nil },
		}},
		{Class: passwdClass, Methods: methods{
			"name":  textGetter(func(u *passwdEntry) string { return u.Name }),
			"uid":   intGetter(func(u *passwdEntry) int { return u.UID }),
			"gid":   intGetter(func(u *passwdEntry) int { return u.GID }),
			"gecos": textGetter(func(u *passwdEntry) string { return u.Comment }),
			"dir":   textGetter(func(u *passwdEntry) string { return u.Home }),
			"shell": textGetter(func(u *passwdEntry) string { return u.Shell }),
		}},
		{Class: groupClass, Methods: methods{
			"name": textGetter(func(g *groupEntry) string { return g.Name }),
			"gid":  intGetter(func(g *groupEntry) int { return g.GID }),
			"mem":  getter(func(g *groupEntry) object { return interp.Strings(g.Members) }),
		}},
	}}
}

// accountName declines what package host would take for a number, or getent for an option.
func accountName(c *call) string {
	name := validText(c, 0)
	if consistsOf(name, digits) || !consistsOf(name, letters+digits+"_-.@$") || name[0] == '-' {
		c.Unknown()
	}
	return name
}

func accountNumber(c *call, own int) string {
	if !c.Has(0) {
		return strconv.Itoa(own)
	}
	if c.Int(0) < 0 || c.Int(0) >= 1<<31 {
		c.Unknown()
	}
	return strconv.Itoa(c.Int(0))
}

func findUser(c *call, key string) (object, error) {
	user, err := host.LookupUser(key)
	if errors.Is(err, host.ErrNoAccount) {
		return nil, c.Raise(interp.ArgumentError, "can't find user for "+key)
	}
	interp.Exactly(err)
	return &passwdEntry{user}, nil
}

func findGroup(c *call, key string) (object, error) {
	group, err := host.LookupGroup(key)
	if errors.Is(err, host.ErrNoAccount) {
		return nil, c.Raise(interp.ArgumentError, "can't find group for "+key)
	}
	interp.Exactly(err)
	return &groupEntry{group}, nil
}

package account

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// asItIs returns a declaration of some of an account's properties as they are. It never touches a home.
func (a *account) asItIs(s resource.State, properties ...string) (*catalog.Resource, error) {
	back := a.of.schema.WithoutProperties(a.decl.Resource)
	for _, name := range []string{"managehome", "purge_ssh_keys", "system", "salt", "iterations"} {
		back.Delete(name)
	}
	for _, property := range properties {
		v, err := s.Current(property)
		if err != nil {
			return nil, err
		}
		if v == value.Undef || v == resource.Absent && strings.HasPrefix(property, "password_") {
			continue
		}
		back.Set(property, v)
		switch property {
		case "groups":
			back.Set("membership", value.String("inclusive"))
		case "members":
			back.Set("auth_membership", value.Bool(true))
		}
	}
	return back, nil
}

// Reversal implements resource.Reversible.
func (s groupState) Reversal(change resource.Change) (resource.Reversal, error) {
	properties := []string{change.Property}
	if change.Property == "ensure" && s.Exists() {
		properties = append(properties, "gid", "members")
	}
	back, err := s.asItIs(s, properties...)
	return resource.Reversal{Back: []*catalog.Resource{back}}, err
}

// Reversal implements resource.Reversible.
func (s userState) Reversal(change resource.Change) (resource.Reversal, error) {
	switch {
	case change.Property == "password":
		return resource.Reversal{Lost: "its old password is not kept"}, nil
	case change.Property != "ensure":
		back, err := s.asItIs(s, change.Property)
		return resource.Reversal{Back: []*catalog.Resource{back}}, err
	case s.Exists():
		return s.reverseRemoval()
	}
	return s.reverseCreation()
}

// ownGroup returns the group of the user's name as it is, or nil. Userdel removes it with the user.
func (s userState) ownGroup() (*catalog.Resource, error) {
	found, err := s.of.files.findGroup(s.name, s.local())
	if found == nil {
		return nil, err
	}
	decl := provider.Found("Group", s.name)
	decl.Set("ensure", provider.Present)
	decl.Set("gid", value.Int(found.GID))
	return decl, err
}

func (s userState) reverseCreation() (resource.Reversal, error) {
	back, err := s.asItIs(s, "ensure")
	if err != nil {
		return resource.Reversal{}, err
	}
	reversal := resource.Reversal{Back: []*catalog.Resource{back}}
	own, err := s.ownGroup()
	if own != nil {
		reversal.Back = append(reversal.Back, own)
	}
	home := cmp.Or(s.decl.String("home"), filepath.Join("/home", s.name))
	// Useradd leaves a home that is there already as it is.
	if _, missing := os.Lstat(home); missing != nil && s.decl.Bool("managehome") {
		reversal.Places = []resource.Place{{Path: home, Extent: resource.Tree}}
	}
	return reversal, err
}

func (s userState) reverseRemoval() (resource.Reversal, error) {
	var reversal resource.Reversal
	own, err := s.ownGroup()
	if err != nil {
		return reversal, err
	}
	if own != nil {
		reversal.Back = append(reversal.Back, own)
	}
	back, err := s.asItIs(s, "ensure", "uid", "gid", "comment", "home", "shell", "groups", "expiry",
		"password_min_age", "password_max_age", "password_warn_days")
	if err != nil {
		return reversal, err
	}
	reversal.Back = append(reversal.Back, back)
	password, err := s.Current("password")
	if err == nil && strings.Trim(password.String(), "!*") != "" {
		reversal.Lost = "it is made again without its password, which is not kept"
	}
	if s.decl.Bool("managehome") {
		reversal.Places = []resource.Place{
			{Path: s.entry.Home, Extent: resource.Tree}, {Path: filepath.Join("/var/mail", s.name), Extent: resource.Content},
		}
	}
	return reversal, err
}

package account

import (
	"slices"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// user is one declared user.
type user struct{ *account }

func declareUser(a *account) resource.Instance {
	u, d := user{a}, a.decl
	u.numbers("uid")
	u.numbers("gid")
	for _, age := range [][2]string{
		{"password_min_age", "minimum age"}, {"password_max_age", "maximum age"}, {"password_warn_days", "warning days"},
	} {
		if !u.numbers(age[0]) {
			d.Fail(age[0], "Password %s must be provided as a number.", age[1])
		}
	}
	for _, password := range d.Strings("password") {
		if strings.Contains(password, ":") {
			d.Fail("password", "Passwords cannot include ':'")
		} else if strings.ContainsAny(password, "\r\n") {
			d.Fail("password", "Passwords cannot include a line break")
		}
	}
	for _, expiry := range d.Strings("expiry") {
		if _, err := time.Parse(time.DateOnly, expiry); err != nil && expiry != "absent" {
			d.Fail("expiry", `Expiry dates must be YYYY-MM-DD or the string "absent"`)
		}
	}
	for _, attribute := range []string{"home", "comment", "shell"} {
		d.Strings(attribute)
	}
	u.checkGroups()
	u.checkKeyFiles()
	a.Choice = provider.Choose(a.of.providers, d, func(name string) {
		d.Restrict(a.ctx, name)
		if d.String("ensure") == "role" {
			provider.NeedFeature(d, a.of.schema, name, "manages_solaris_rbac", "ensure", "role")
		}
		provider.DefaultEnsure(d)
	})
	return u
}

func (u user) checkGroups() {
	for _, group := range u.decl.Strings("groups") {
		switch _, numeric := host.ParseID(group); {
		case numeric:
			u.decl.Fail("groups", "Group names must be provided, not GID numbers.")
		case strings.Contains(group, ","):
			u.decl.Fail("groups", "Group names must be provided as an array, not a comma-separated list.")
		case group == "":
			u.decl.Fail("groups", `Group names must not be empty. If you want to specify "no groups" pass an empty array`)
		}
	}
}

// AutoRelations puts a user after its groups. With minimum membership those
// include the groups that it is in already.
func (u user) AutoRelations() ([]resource.Relation, error) {
	var groups []string
	for _, gid := range value.Flatten(u.decl.Value("gid")) {
		if gid.Kind() == value.KindInt {
			groups = append(groups, u.groupNumbered(gid.String()))
		} else {
			groups = append(groups, gid.String())
		}
	}
	if u.decl.Has("groups") {
		// What cannot be read is reported when the user is.
		current, _ := u.currentGroups(u.local())
		groups = append(groups, u.wantedGroups(current)...)
	}
	return provider.Requires("Group", groups...), nil
}

// groupNumbered returns the title of the catalog's group with a gid, or "".
func (u user) groupNumbered(gid string) string {
	if u.of.groupTitles == nil {
		u.of.groupTitles = map[string]string{}
		for _, entry := range slices.Backward(u.of.run.Catalog.OfType("group")) {
			declared, _ := entry.Decl.Get("gid")
			u.of.groupTitles[declared.String()] = entry.Decl.Title
		}
	}
	return u.of.groupTitles[gid]
}

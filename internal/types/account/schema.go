package account

import (
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

const (
	no      = value.Bool(false)
	minimum = value.String("minimum")
)

// UserSchema describes the user type.
func UserSchema() *resource.Schema {
	return &resource.Schema{
		Name:       "user",
		Doc:        "Manages a user account. A user follows the groups that its `gid` and `groups` name.",
		Attributes: append(userAttributes(), foreignUserAttributes()...),
		Providers: withUnsupported(resource.ProviderInfo{
			Name: "useradd", Doc: "Accounts through `useradd`, `usermod`, `userdel`, `chage` and `chpasswd`.",
			Features: strings.Fields("allows_duplicates manages_expiry manages_homedir manages_local_users_and_groups " +
				"manages_password_age manages_passwords manages_shell system_users"),
		}, "aix directoryservice hpux ldap openbsd pw user_role_add windows_adsi"),
	}
}

func userAttributes() []resource.Attribute {
	const property = resource.Property
	return []resource.Attribute{
		{Name: "name", Role: resource.Namevar, Doc: "The login name."},
		{Name: "ensure", Role: property, Values: []string{"present", "absent", "role"},
			Doc: "`present` or `absent`. The default is `present` once any property is declared."},
		{Name: "home", Role: property, Doc: "The home folder's path. Only `managehome` creates the folder, and a change does not move it."},
		{Name: "uid", Role: property, Doc: "The user's number. Without it, `useradd` picks one."},
		{Name: "gid", Role: property, Doc: "The primary group, by name or number."},
		{Name: "comment", Role: property, Doc: "The account's description, usually a full name."},
		{Name: "shell", Role: property, Feature: "manages_shell", Doc: "The login shell, which must exist and be executable."},
		{Name: "password", Role: property, Feature: "manages_passwords", Secret: true,
			Doc: "The password's hash, as `/etc/shadow` holds it. Logs and reports never show it."},
		{Name: "password_min_age", Role: property, Feature: "manages_password_age", Doc: "The days before a new password may be changed."},
		{Name: "password_max_age", Role: property, Feature: "manages_password_age", Doc: "The days after which the password must be changed; -1 for never."},
		{Name: "password_warn_days", Role: property, Feature: "manages_password_age", Doc: "The days of warning before the password runs out."},
		{Name: "groups", Role: property, Doc: "The names of the user's other groups. See `membership`."},
		{Name: "expiry", Role: property, Feature: "manages_expiry", Doc: "The day on which the account is locked, as YYYY-MM-DD, or `absent` for never."},
		{Name: "provider", Doc: "The tools that manage the account."},
		{Name: "membership", Values: []string{"inclusive", "minimum"}, Default: minimum,
			Doc: "`minimum` adds the user to `groups`. `inclusive` also takes the user out of all others."},
		{Name: "system", Type: "Boolean", Default: no, Doc: "Picks the number of a new user from the system's range."},
		{Name: "allowdupe", Type: "Boolean", Default: no, Doc: "Allows a `uid` that another user has."},
		{Name: "managehome", Type: "Boolean", Default: no, Doc: "Creates the home folder with the user, and removes it with the user."},
		{Name: "forcelocal", Feature: "manages_local_users_and_groups", Type: "Boolean", Default: no,
			Doc: "Manages the account in `/etc/passwd`, even if a directory such as LDAP has one of the same name. Adding it then needs libuser."},
		{Name: "purge_ssh_keys", Default: no,
			Doc: "Removes the authorized keys that no `ssh_authorized_key` declares. True means `~/.ssh/authorized_keys`; " +
				"otherwise give the files, whose paths are absolute or begin with `~/` or `%h/`."},
	}
}

// foreignUserAttributes are those of other systems, which useradd ignores.
func foreignUserAttributes() []resource.Attribute {
	const property, rbac = resource.Property, "manages_solaris_rbac"
	whole := func(name, of string) resource.Attribute {
		return resource.Attribute{Name: name, Values: []string{"inclusive", "minimum"}, Default: minimum, Doc: "Whether `" + of + "` is the whole list."}
	}
	return []resource.Attribute{
		{Name: "roles", Role: property, Feature: "manages_roles", Doc: "The user's roles, on Solaris and Windows."},
		{Name: "auths", Role: property, Feature: rbac, Doc: "The user's authorizations, on Solaris."},
		{Name: "profiles", Role: property, Feature: rbac, Doc: "The user's profiles, on Solaris."},
		{Name: "keys", Role: property, Feature: rbac, Doc: "The user's extended attributes, on Solaris."},
		{Name: "project", Role: property, Feature: rbac, Doc: "The user's project, on Solaris."},
		{Name: "attributes", Role: property, Feature: "manages_aix_lam", Doc: "The user's attributes, on AIX."},
		{Name: "salt", Role: property, Feature: "manages_password_salt", Doc: "The password's salt, on macOS."},
		{Name: "iterations", Role: property, Feature: "manages_password_salt", Doc: "The rounds of the password's hash, on macOS."},
		{Name: "loginclass", Role: property, Feature: "manages_loginclass", Doc: "The login class, on OpenBSD."},
		{Name: "ia_load_module", Feature: "manages_aix_lam", Doc: "The module that holds the account, on AIX."},
		whole("role_membership", "roles"),
		whole("auth_membership", "auths"),
		whole("profile_membership", "profiles"),
		whole("key_membership", "keys"),
		whole("attribute_membership", "attributes"),
	}
}

// GroupSchema describes the group type.
func GroupSchema() *resource.Schema {
	const property = resource.Property
	return &resource.Schema{
		Name: "group",
		Doc:  "Manages a group. Its members are usually declared in the `groups` of each user.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The group's name."},
			{Name: "ensure", Role: property, Values: []string{"present", "absent"}, Default: value.String("present"), Doc: "`present` or `absent`."},
			{Name: "gid", Role: property, Doc: "The group's number. Without it, `groupadd` picks one."},
			{Name: "members", Role: property, Feature: "manages_members", Doc: "The users in the group. See `auth_membership`."},
			{Name: "attributes", Role: property, Feature: "manages_aix_lam", Doc: "The group's attributes, on AIX."},
			{Name: "provider", Doc: "The tools that manage the group."},
			{Name: "auth_membership", Type: "Boolean", Default: no, Doc: "Takes users that `members` does not name out of the group."},
			{Name: "allowdupe", Type: "Boolean", Default: no, Doc: "Allows a `gid` that another group has."},
			{Name: "system", Type: "Boolean", Default: no, Doc: "Picks the number of a new group from the system's range."},
			{Name: "forcelocal", Feature: "manages_local_users_and_groups", Type: "Boolean", Default: no,
				Doc: "Manages the group in `/etc/group`, even if a directory such as LDAP has one of the same name. Adding it then needs libuser."},
			{Name: "ia_load_module", Feature: "manages_aix_lam", Doc: "The module that holds the group, on AIX."},
			{Name: "attribute_membership", Values: []string{"inclusive", "minimum"}, Default: minimum, Doc: "Whether `attributes` is the whole list."},
		},
		Providers: withUnsupported(resource.ProviderInfo{
			Name: "groupadd", Doc: "Groups through `groupadd`, `groupmod` and `groupdel`.",
			Features: strings.Fields("manages_local_users_and_groups manages_members system_groups"),
		}, "aix directoryservice ldap pw windows_adsi"),
	}
}

func withUnsupported(ours resource.ProviderInfo, others string) []resource.ProviderInfo {
	infos := []resource.ProviderInfo{ours}
	for name := range strings.FieldsSeq(others) {
		infos = append(infos, resource.ProviderInfo{Name: name, Unsupported: true})
	}
	return infos
}

// Package account is the user and group types, which work through the tools of
// the shadow suite, or those of libuser for forcelocal.
//
//	schema.go     attributes and providers
//	type.go       what the two types share
//	files.go      the files of accounts, read once while nothing changes
//	database.go   reading accounts, their groups and their passwords
//	user.go       one declared user
//	userstate.go  comparing a user with the machine
//	useradd.go    creating, changing and removing a user
//	purge.go      which users may be purged, and purge_ssh_keys
//	reversal.go   setting an account back
//	group.go      one declared group
package account

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// kind is the user or the group type.
type kind struct {
	run       *resource.Run
	schema    *resource.Schema
	providers *resource.Providers
	// database is the name service's name for these accounts.
	database string
	declare  func(*account) resource.Instance
	files    files
	// groupTitles has the catalog's groups by their declared numbers, once that is needed.
	groupTitles map[string]string
}

// NewUser returns the user type for one run.
func NewUser(run *resource.Run) resource.Type {
	tools := resource.Candidate{Name: "useradd", Suitable: provider.Needs("useradd", "userdel", "usermod", "chage", "chpasswd")}
	return newKind(run, UserSchema(), "passwd", tools, declareUser)
}

// NewGroup returns the group type for one run.
func NewGroup(run *resource.Run) resource.Type {
	tools := resource.Candidate{Name: "groupadd", Suitable: provider.Needs("groupadd", "groupdel", "groupmod")}
	return newKind(run, GroupSchema(), "group", tools, declareGroup)
}

func newKind(run *resource.Run, schema *resource.Schema, database string, tools resource.Candidate,
	declare func(*account) resource.Instance,
) resource.Type {
	providers := resource.NewProviders(schema, tools, provider.Only("directoryservice", run.Facts, "os.name", "Darwin"))
	return &kind{run: run, schema: schema, providers: providers, database: database, declare: declare, files: files{run: run, tables: map[string]*table{}}}
}

func (k *kind) Schema() *resource.Schema { return k.schema }

func (k *kind) List() ([]*catalog.Resource, error) {
	entries, err := provider.NewTools(k.run).Output("getent", k.database)
	var found []*catalog.Resource
	seen := map[string]bool{}
	for line := range strings.Lines(entries) {
		if name, _, ok := strings.Cut(line, ":"); ok && !seen[name] {
			seen[name] = true
			found = append(found, provider.Found(value.NewRef(k.schema.Name, name).Type, name))
		}
	}
	return found, err
}

// account is what a declared user and a declared group have in common.
type account struct {
	*provider.Choice
	of    *kind
	ctx   resource.Context
	decl  *resource.Declaration
	tools provider.Tools
	name  string
}

func (k *kind) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := k.schema.Read(decl)
	a := &account{of: k, ctx: ctx, decl: d, tools: provider.NewTools(k.run), name: d.String("name")}
	provider.RefuseOption(d, "name")
	if a.name == "" || strings.ContainsAny(a.name, ":\n") {
		d.Fail("name", "%q cannot be the name of a %s", a.name, k.schema.Name)
	}
	for _, attribute := range k.schema.Attributes {
		if attribute.Type == "Boolean" {
			d.Bool(attribute.Name)
		}
	}
	instance := k.declare(a)
	return instance, d.Err()
}

func (a *account) Name() string { return a.name }

// Watches implements resource.Watched. A directory's accounts are left to full runs.
func (*account) Watches() []resource.Watch {
	return []resource.Watch{{Path: "/etc/passwd"}, {Path: "/etc/shadow"}, {Path: "/etc/group"}}
}

func hasLibuser() bool { return provider.Needs("/usr/sbin/luseradd", "/usr/sbin/lgroupadd")() == nil }

// local reports whether the account is the one in /etc, whatever a directory has.
func (a *account) local() bool { return a.decl.Bool("forcelocal") }

// usesLibuser reports whether the account is changed through libuser. The shadow
// tools change only /etc too, but refuse to add a name that a directory has.
func (a *account) usesLibuser() bool { return a.local() && hasLibuser() }

// numbers turns an attribute's numerals into integers, reading a leading zero
// as octal like Puppet. It reports whether all were numbers.
func (a *account) numbers(attribute string) bool {
	texts, all := a.decl.Strings(attribute), true
	values := make(value.Array, len(texts))
	for i, text := range texts {
		values[i] = value.String(text)
		if n, err := strconv.ParseInt(text, 0, 64); err == nil && strings.Trim(text, "-0123456789") == "" {
			values[i] = value.Int(n)
		} else {
			all = false
		}
	}
	if len(values) > 0 && a.decl.Sensitive(attribute) {
		a.decl.Set(attribute, value.NewSensitive(values))
	} else if len(values) > 0 {
		a.decl.Set(attribute, values)
	}
	return all
}

// wanted returns the value of a property that is enforced: the first, if there are several.
func (a *account) wanted(property string) value.Value {
	for _, first := range value.Flatten(a.decl.Value(property)) {
		return first
	}
	return value.Undef
}

// compare returns the change of a property whose declared values are alternatives.
func (a *account) compare(property string, current value.Value) *resource.Change {
	accepted := a.decl.Strings(property)
	for _, text := range accepted {
		if text == current.String() {
			return nil
		}
	}
	if len(accepted) == 0 {
		return nil
	}
	if property == "ensure" {
		return provider.EnsureChange(a.of.schema.Name, current, a.wanted(property))
	}
	return &resource.Change{Property: property, From: current, To: a.wanted(property)}
}

// do runs a tool on the account. Libuser's has an l before its name. A signal
// stops no step of a change, so that no account is left half made.
func (a *account) do(tools provider.Tools, libuser bool, program string, args ...string) error {
	defer a.of.files.forget()
	if libuser {
		config, err := libuserConfig()
		if err != nil {
			return err
		}
		defer os.Remove(config)
		tools, program = tools.With("LIBUSER_CONF="+config), "l"+program
	}
	return tools.Uninterrupted().Do(append(append([]string{program}, args...), a.name)...)
}

// libuserConfig writes a configuration that keeps libuser to the files in /etc.
func libuserConfig() (string, error) {
	const text = "[import]\nlogin_defs = /etc/login.defs\ndefault_useradd = /etc/default/useradd\n" +
		"[defaults]\nmodules = files shadow\ncreate_modules = files shadow\n" +
		"[userdefaults]\nLU_USERNAME = %n\nLU_GIDNUMBER = %u\n[groupdefaults]\nLU_GROUPNAME = %n\n"
	file, err := os.CreateTemp("", "libuser")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err = file.WriteString(text); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

// duplicateOption returns the option that allows a number which is taken.
// libuser has no such check, so it is made here.
func (a *account) duplicateOption(property string) ([]string, error) {
	allowed := a.decl.Bool("allowdupe")
	if !a.usesLibuser() {
		if allowed && a.decl.Has(property) {
			return []string{"-o"}, nil
		}
		return nil, nil
	}
	if allowed || !a.decl.Has(property) {
		return nil, nil
	}
	number := a.decl.String(property)
	accounts, err := a.of.files.read("/etc/" + a.of.database)
	if accounts.hasNumber(number) {
		err = fmt.Errorf("%s %s already exists, use allowdupe to force %s creation", strings.ToUpper(property), number, a.of.schema.Name)
	}
	return nil, err
}

func (a *account) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Could not %s %s %s: %w", verb, a.of.schema.Name, a.name, err)
}

func (a *account) failedToSet(property string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Could not set %s on %s[%s]: %w", property, a.of.schema.Name, a.name, err)
}

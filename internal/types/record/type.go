// Package record is the types whose resources are records in a file that they
// share with lines which nobody manages.
//
//	type.go           what a type says of its format, and listing
//	table.go          a file as a list of entries, each with its own bytes
//	record.go         one declared record: comparing and saving it
//	locate.go         which entries are that record
//	store.go          reading and writing a file
//	reversal.go       what an undo must keep
//	accounts.go       the users whose files these are
//	asuser_*.go       touching files with a user's rights
//	host.go           host
//	mailalias.go      mailalias
//	sshkey.go         sshkey
//	authorizedkey.go  ssh_authorized_key; keyfile.go is its store
//	mount.go          mount; fstab.go is its format, mounts.go what all share, and remount.go what a change does to a mount
//	cron.go           cron; crontab.go is its format and its store
//	yumrepo.go        yumrepo; repofile.go is its format
package record

import (
	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// dialect is all that sets one type apart. The fields from defaultFile on are optional.
type dialect struct {
	schema *resource.Schema
	// parse splits a text into entries, whose texts add up to it.
	parse func(text string) []*entry
	// render returns an entry's lines, each ending in "\n".
	render func(e *entry) (string, error)
	// declare checks a declaration, adjusts the record, and returns it or a wrapper of it.
	declare func(r *record) resource.Instance

	// defaultFile is the default target.
	defaultFile string
	// lists are the properties that may be declared with several values.
	lists []string
	// defining are the properties that say which of two entries with one name is right.
	defining []string
	// comparable returns the form in which a property's items are compared.
	comparable func(property string, items []string) []string
	// merge makes one entry of all that have a name, where each of them counts.
	merge func(entries []*entry) entry
	// newMode is the mode of a new file; 0 leaves it to the umask.
	newMode  uint32
	suitable func() error
	// stores returns where to list records, in place of defaultFile.
	stores func() ([]store, error)
	// found returns the declaration for a listed entry, or nil to leave it out.
	found func(e *entry, target string) *catalog.Resource
	// nameFor names an entry that has no name of its own.
	nameFor func(e *entry, target string) string
	// word adjusts the texts of a change.
	word func(change *resource.Change)
	// respace renders every record anew when a file is written.
	respace bool
}

// kind is one type within one run. It does not prefetch: Puppet writes back what
// it read at the start, which undoes any change that was made in between.
type kind struct {
	dialect
	run       *resource.Run
	providers *resource.Providers
	tables    map[string]*table
	records   []*record
	backedUp  map[string]bool
	accounts  accounts
}

func newKind(run *resource.Run, d dialect) *kind {
	candidate := resource.Candidate{Name: d.schema.Providers[0].Name, Suitable: d.suitable}
	return &kind{
		dialect: d, run: run, providers: resource.NewProviders(d.schema, candidate),
		tables: map[string]*table{}, backedUp: map[string]bool{},
	}
}

func (k *kind) Schema() *resource.Schema { return k.schema }

// ClearCache implements resource.CachingType.
func (k *kind) ClearCache() {
	clear(k.tables)
	clear(k.backedUp)
}

func (k *kind) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := k.schema.Read(decl)
	r := &record{of: k, ctx: ctx, decl: d, name: d.String("name"), want: fields{}}
	for _, property := range d.Managed() {
		if values := value.Flatten(d.Value(property)); len(values) > 0 && property != "ensure" {
			d.Strings(property)
			r.want[property] = values[0]
		}
	}
	if k.defaultFile != "" {
		r.inFile()
	}
	r.Choice = provider.Choose(k.providers, d, func(string) {})
	instance := k.declare(r)
	k.records = append(k.records, r)
	return instance, d.Err()
}

// inFile places a record in its declared target, or else in the default one.
func (r *record) inFile() {
	k, path := r.of, r.of.defaultFile
	if r.decl.Has("target") {
		path = r.decl.String("target")
	}
	delete(r.want, "target")
	r.places = func() ([]store, error) { return []store{k.file(path)}, nil }
}

func (k *kind) List() ([]*catalog.Resource, error) {
	if _, err := k.providers.Choose(""); err != nil {
		return nil, err
	}
	stores, err := k.listedStores()
	if err != nil {
		return nil, err
	}
	var found []*catalog.Resource
	// homes has the target in which each name is declared, or else was first found.
	homes := k.declaredHomes()
	for _, s := range stores {
		t, err := k.load(s, false)
		if err != nil {
			return nil, err
		}
		for _, r := range k.records {
			r.adoptFrom(t)
		}
		for _, e := range t.entries {
			decl := k.listed(e, s.target())
			if decl == nil || t.named(e.name)[0] != e {
				continue
			}
			home, known := homes[e.name]
			switch {
			case !known:
				homes[e.name] = s.target()
			case home == s.target() || sameFile(home, s.target()):
			case k.merge != nil:
				continue // One resource stands for the name in every file.
			default:
				decl.Title = QualifiedName(s.target(), e.name)
			}
			found = append(found, decl)
		}
	}
	return found, nil
}

func (k *kind) declaredHomes() map[string]string {
	homes := map[string]string{}
	for _, r := range k.records {
		// A resource whose store cannot be found fails in its turn.
		if places, err := r.places(); err == nil {
			homes[r.name] = places[0].target()
		}
	}
	return homes
}

func (k *kind) listedStores() ([]store, error) {
	switch {
	case k.stores != nil:
		return k.stores()
	case k.defaultFile != "":
		return []store{k.file(k.defaultFile)}, nil
	}
	return nil, nil
}

func (k *kind) listed(e *entry, target string) *catalog.Resource {
	switch {
	case e.name == "":
		return nil
	case k.found != nil:
		return k.found(e, target)
	}
	return provider.Found(value.NewRef(k.schema.Name, e.name).Type, e.name)
}

// ensureAttribute is "ensure" for all but mount.
func ensureAttribute() resource.Attribute {
	return resource.Attribute{
		Name: "ensure", Role: resource.Property, Values: []string{"present", "absent"},
		Doc: "`present` or `absent`. The default is `present` once any property is declared.",
	}
}

func providerAttribute() resource.Attribute {
	return resource.Attribute{Name: "provider", Doc: "There is one built in. A module may ship others."}
}

func targetAttribute(file string) resource.Attribute {
	return resource.Attribute{Name: "target", Role: resource.Property, Doc: "The file that holds the record. The default is `" + file + "`."}
}

package record

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// AuthorizedKeySchema describes the ssh_authorized_key type.
func AuthorizedKeySchema() *resource.Schema {
	types := keyTypes()
	for _, plain := range types[:6] {
		types = append(types, plain+"-cert-v01@openssh.com")
	}
	return &resource.Schema{
		Name: "ssh_authorized_key",
		Doc:  "Manages one key with which a user may log in. It follows that user.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The comment at the end of the key's line, by which it is known."},
			ensureAttribute(),
			{Name: "type", Role: resource.Property, Values: types, Aliases: keyTypeAliases(), Doc: "The key's algorithm."},
			{Name: "key", Role: resource.Property, Doc: "The key in Base64, without its type or comment."},
			{Name: "user", Role: resource.Property, Doc: "The user who owns the file."},
			{Name: "target", Role: resource.Property, Doc: "The file that holds the key. The default is the user's `~/.ssh/authorized_keys`."},
			{Name: "options", Role: resource.Property,
				Doc: "All of the key's options, such as `no-pty` or `from=\"10.*\"`. Without it the key has none."},
			{Name: "drop_privileges", Type: "Boolean", Default: value.Bool(true),
				Doc: "Writes the file with the user's rights. False needs a folder that only root can change."},
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "parsed", Doc: "A file in the format of authorized_keys."}},
	}
}

// NewAuthorizedKey returns the ssh_authorized_key type for one run.
func NewAuthorizedKey(run *resource.Run) resource.Type { return newKind(run, authorizedKeys()) }

func authorizedKeys() dialect {
	nameless := map[string]int{}
	return dialect{
		schema: AuthorizedKeySchema(), parse: byLine(parseAuthorizedKey), render: renderAuthorizedKey, declare: declareAuthorizedKey,
		lists: []string{"options"}, defining: []string{"key"},
		nameFor: func(_ *entry, target string) string {
			nameless[target]++
			return fmt.Sprintf("%s:unnamed-%d", target, nameless[target])
		},
		word: func(change *resource.Change) {
			if change.Property == "options" && change.From == resource.Absent {
				change.From = value.Array{resource.Absent}
			} else if change.To == resource.Absent {
				change.ToText = "['absent']"
			}
		},
	}
}

// AuthorizedKeyNames returns the names under which a file's keys can be declared.
func AuthorizedKeyNames(run *resource.Run, path string) ([]string, error) {
	k := newKind(run, authorizedKeys())
	t, err := k.load(k.file(path), true)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range t.entries {
		if e.name != "" && t.named(e.name)[0] == e {
			names = append(names, e.name)
		}
	}
	return names, nil
}

type authorizedKey struct{ *record }

func declareAuthorizedKey(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	d.Bool("drop_privileges")
	// The spaces around a comment are not read back.
	r.name = strings.TrimSpace(r.name)
	if key := d.String("key"); hasSpace(key) {
		d.Fail("key", "Key must not contain whitespace: %s", key)
	}
	options := r.wantList("options", false)
	for _, option := range options {
		if !validOption(option) {
			d.Fail("options", "Option %s is not valid. A single option must either be of the form 'option' or "+
				`'option="value"'. Multiple options must be provided as an array`, option)
		}
	}
	if !d.Has("options") || slices.Equal(options, []string{"absent"}) {
		r.want["options"] = resource.Absent
	} else if len(options) > 0 {
		// One declared string may hold several options, which are read back apart.
		r.want["options"] = value.Strings(splitOutsideQuotes(strings.Join(options, ","), ","))
	}
	if !d.Has("user") && !d.Has("target") {
		d.Invalid("Attribute 'user' or 'target' is mandatory")
	}
	// A key is sought in its own file alone, so these two cannot differ.
	delete(r.want, "user")
	delete(r.want, "target")
	r.places = func() ([]store, error) {
		file, err := newKeyFile(r)
		return []store{file}, err
	}
	return authorizedKey{r}
}

// ManagesKeyIn reports whether a resource is an ssh_authorized_key whose key is
// in a file. HomeOf, if not "", is the user whose default file that is or will be.
func ManagesKeyIn(instance resource.Instance, path, homeOf string) bool {
	k, isNative := instance.(authorizedKey)
	if !isNative {
		// A key that is declared in Ruby, or not yet, may be in any file.
		return true
	}
	target := k.decl.String("target")
	if (target == "" || target == "absent") && k.decl.String("user") == homeOf {
		return true
	}
	file, err := newKeyFile(k.record)
	return err != nil || filepath.Clean(file.path) == filepath.Clean(path) || sameFile(file.path, path)
}

func (k authorizedKey) AutoRelations() ([]resource.Relation, error) {
	return provider.Requires("User", k.decl.String("user")), nil
}

func validOption(option string) bool {
	name, text, hasText := strings.Cut(option, "=")
	quoted := len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' && !strings.Contains(text, "\n")
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool { return c != '-' && !isWordByte(c) }) && (quoted || !hasText)
}

// isKeyType also knows types that cannot be declared, so that a purge misses none.
func isKeyType(word string) bool {
	return !strings.ContainsAny(word, `=,"`) && slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-", "webauthn-sk-"},
		func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func parseAuthorizedKey(line string) *entry {
	next := func() (word string) {
		word, line = cutOutsideQuotes(strings.TrimLeft(line, " \t"), " \t")
		return word
	}
	f, word := fields{}, next()
	if strings.HasPrefix(word, "#") {
		return nil
	}
	if !isKeyType(word) {
		f["options"] = value.Strings(splitOutsideQuotes(word, ","))
		word = next()
	}
	key := next()
	if !isKeyType(word) || key == "" {
		return nil
	}
	f["type"], f["key"] = value.String(word), value.String(key)
	name := strings.TrimSpace(line)
	return &entry{name: name, nameless: name == "", fields: f}
}

func renderAuthorizedKey(e *entry) (string, error) {
	keyType, key := e.fields.text("type", ""), e.fields.text("key", "")
	line := strings.TrimPrefix(e.fields.text("options", ",")+" "+keyType+" "+key, " ")
	if !e.nameless {
		line += " " + e.name
	}
	if strings.TrimSpace(e.name) == "" {
		return "", errors.New("an authorized key needs a name")
	}
	return line + "\n", required("type", keyType, "key", key)
}

package record

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

const knownHostsFile = "/etc/ssh/ssh_known_hosts"

func keyTypes() []string {
	return strings.Fields("ssh-dss ssh-ed25519 ssh-rsa ecdsa-sha2-nistp256 ecdsa-sha2-nistp384 ecdsa-sha2-nistp521 " +
		"sk-ecdsa-sha2-nistp256@openssh.com sk-ssh-ed25519@openssh.com")
}

func keyTypeAliases() map[string]string {
	return map[string]string{
		"dsa": "ssh-dss", "ed25519": "ssh-ed25519", "rsa": "ssh-rsa",
		"ecdsa-sk": "sk-ecdsa-sha2-nistp256@openssh.com", "ed25519-sk": "sk-ssh-ed25519@openssh.com",
	}
}

// SSHKeySchema describes the sshkey type.
func SSHKeySchema() *resource.Schema {
	return &resource.Schema{
		Name: "sshkey",
		Doc:  "Manages a host's public key in the system's known hosts. A title of `NAME@TYPE` gives both.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The host's name."},
			{Name: "type", Role: resource.Namevar, Values: keyTypes(), Aliases: keyTypeAliases(),
				Doc: "The key's algorithm. A host may have one key of each. Without it, `absent` removes them all."},
			ensureAttribute(),
			{Name: "key", Role: resource.Property, Doc: "The key in Base64, without its type."},
			{Name: "host_aliases", Role: resource.Property, Doc: "All of the host's other names and addresses, in order."},
			targetAttribute(knownHostsFile),
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "parsed", Doc: "A file in the format of known_hosts."}},
		ParseTitle: func(title string) (*value.Hash, error) {
			name, keyType, typed := strings.Cut(title, "@")
			parts := value.NewHash(2).SetField("name", value.String(name))
			if typed {
				parts.SetField("type", value.String(keyType))
			}
			return parts, nil
		},
	}
}

// NewSSHKey returns the sshkey type for one run.
func NewSSHKey(run *resource.Run) resource.Type {
	return newKind(run, dialect{
		schema: SSHKeySchema(), defaultFile: knownHostsFile, newMode: 0o644,
		lists: []string{"host_aliases"}, defining: []string{"key"},
		parse: byLine(parseKnownHost), render: renderKnownHost, declare: declareKnownHost,
		comparable: func(property string, items []string) []string {
			if property != "key" || len(items) == 0 {
				return items
			}
			// What follows the key is a comment.
			key, _, _ := strings.Cut(items[0], " ")
			return []string{key}
		},
	})
}

func declareKnownHost(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	if hasSpace(r.name) {
		d.Fail("name", "Resourcename cannot include whitespaces")
	} else if strings.Contains(r.name, ",") {
		d.Fail("name", "No comma in resourcename allowed. If you want to specify aliases use the host_aliases property")
	}
	for _, alias := range r.wantList("host_aliases", true) {
		if hasSpace(alias) {
			d.Fail("host_aliases", "Aliases cannot include whitespace")
		} else if strings.Contains(alias, ",") {
			d.Fail("host_aliases", "Aliases must be provided as an array, not a comma-separated list")
		}
	}
	if d.Has("key") {
		r.want["key"] = value.String(strings.TrimSpace(d.String("key")))
	}
	r.name += "@" + d.String("type")
	if !d.Has("type") && r.unwanted() {
		r.seek = func(t *table) ([]*entry, error) {
			return t.matching(func(e *entry) bool { return strings.HasPrefix(e.name, r.name) }), nil
		}
	}
	return knownHost{r}
}

type knownHost struct{ *record }

// Title is how Puppet names the resource in logs and reports, whatever it was declared as.
func (k knownHost) Title() string { return k.name }

// parseKnownHost passes over @cert-authority and @revoked, and keys of types that cannot be declared.
func parseKnownHost(line string) *entry {
	words := strings.Fields(line)
	if len(words) < 3 || strings.HasPrefix(words[0], "#") || !slices.Contains(keyTypes(), words[1]) {
		return nil
	}
	names := strings.Split(words[0], ",")
	return &entry{name: names[0] + "@" + words[1], fields: fields{
		"key": value.String(strings.Join(words[2:], " ")), "host_aliases": value.Strings(names[1:]),
	}}
}

func renderKnownHost(e *entry) (string, error) {
	name, keyType, _ := strings.Cut(e.name, "@")
	key := e.fields.text("key", "")
	names := strings.Join(append([]string{name}, e.fields.list("host_aliases")...), ",")
	return names + " " + keyType + " " + key + "\n", required("type", keyType, "key", key)
}

// required takes pairs of a field's name and its text, and fails for the first that is empty.
func required(pairs ...string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] == "" {
			return fmt.Errorf("Field '%s' is required", pair[0])
		}
	}
	return nil
}

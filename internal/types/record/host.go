package record

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

const hostsFile = "/etc/hosts"

// HostSchema describes the host type.
func HostSchema() *resource.Schema {
	return &resource.Schema{
		Name: "host",
		Doc:  "Manages one line of `/etc/hosts`.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The host's first name on its line."},
			ensureAttribute(),
			{Name: "ip", Role: resource.Property, Doc: "The IPv4 or IPv6 address. A line of the same name for the other family is another record."},
			{Name: "host_aliases", Role: resource.Property, Doc: "All of the host's other names, in order."},
			{Name: "comment", Role: resource.Property, Doc: "The text after `#` at the end of the line."},
			targetAttribute(hostsFile),
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "parsed", Doc: "A file in the format of hosts(5)."}},
	}
}

// NewHost returns the host type for one run.
func NewHost(run *resource.Run) resource.Type { return newHost(run, false) }

// NewHostTwin is NewHost in the place of host_core's Ruby, which puts tabs between the fields of every host.
func NewHostTwin(run *resource.Run) resource.Type { return newHost(run, true) }

func newHost(run *resource.Run, respace bool) resource.Type {
	return newKind(run, dialect{
		schema: HostSchema(), defaultFile: hostsFile, respace: respace,
		lists: []string{"ip", "host_aliases"}, defining: []string{"ip"},
		parse: byLine(parseHost), render: renderHost, declare: declareHost, word: wordHost,
	})
}

func declareHost(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	// Whatever a file holds can be removed.
	if d.String("ensure") == "present" && slices.ContainsFunc(strings.Split(strings.TrimRight(r.name, "."), "."), badLabel) {
		d.Fail("name", "Invalid host name")
	}
	for _, ip := range d.Strings("ip") {
		if !validIP(ip) {
			d.Fail("ip", "Invalid IP address %q", ip)
		}
	}
	for _, alias := range r.wantList("host_aliases", true) {
		if hasSpace(alias) {
			d.Fail("host_aliases", "Host aliases cannot include whitespace")
		} else if alias == "" {
			d.Fail("host_aliases", "Host aliases cannot be an empty string. Use an empty array to delete all host_aliases")
		}
	}
	if strings.ContainsAny(d.String("comment"), "\r\n") {
		d.Fail("comment", "Comment cannot include newline")
	} else if d.Has("comment") {
		r.want["comment"] = value.String(strings.TrimSpace(d.String("comment")))
	}
	if len(d.Strings("ip")) > 0 {
		r.seek = func(t *table) ([]*entry, error) { return r.ofFamily(t.named(r.name)), nil }
	}
	return r
}

func isIPv6(address string) bool { return strings.Contains(address, ":") }

// ofFamily returns those of a name's lines that have the declared address
// family, since a host has a line for each. As in Puppet, a host that is
// declared with IPv6 and has only an IPv4 line is renumbered, unless that line
// is for the loopback.
func (r *record) ofFamily(lines []*entry) []*entry {
	address := func(e *entry) string { return e.fields.text("ip", "") }
	accepted := r.decl.Strings("ip")
	wanted := accepted[0]
	i := slices.IndexFunc(lines, func(e *entry) bool { return slices.Contains(accepted, address(e)) })
	if i >= 0 {
		wanted = address(lines[i])
	}
	if len(lines) == 1 && isIPv6(wanted) && !r.unwanted() && !strings.HasPrefix(address(lines[0]), "127.") {
		return lines
	}
	return slices.DeleteFunc(slices.Clone(lines), func(e *entry) bool { return isIPv6(address(e)) != isIPv6(wanted) })
}

func hasSpace(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }

func isWordByte(c rune) bool {
	return c == '_' || c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

func badLabel(label string) bool {
	return label == "" || strings.Trim(label, "-") != label ||
		strings.ContainsFunc(label, func(c rune) bool { return c != '-' && !isWordByte(c) })
}

func validIP(text string) bool {
	if isIPv6(text) {
		_, err := netip.ParseAddr(text)
		return err == nil && !hasSpace(text)
	}
	// Puppet allows leading zeros, which netip does not.
	parts := strings.Split(text, ".")
	return len(parts) == 4 && !slices.ContainsFunc(parts, func(part string) bool {
		_, err := strconv.ParseUint(part, 10, 8)
		return err != nil || len(part) > 3
	})
}

func parseHost(line string) *entry {
	line, comment, _ := strings.Cut(line, "#")
	words := strings.Fields(line)
	if len(words) < 2 || !validIP(words[0]) {
		return nil
	}
	f := fields{"ip": value.String(words[0]), "comment": value.String(strings.TrimSpace(comment))}
	if len(words) > 2 {
		f["host_aliases"] = value.Strings(words[2:])
	}
	return &entry{name: words[1], fields: f}
}

func renderHost(e *entry) (string, error) {
	line := e.fields.text("ip", "")
	if line == "" {
		return "", errors.New("ip is a required attribute for hosts")
	}
	line += "\t" + e.name
	if e.fields.get("host_aliases") != resource.Absent {
		line += "\t" + e.fields.text("host_aliases", " ")
	}
	if comment := e.fields.get("comment"); e.fields["comment"] != nil && comment.String() != "" {
		line += "\t# " + comment.String()
	}
	return line + "\n", nil
}

func wordHost(change *resource.Change) {
	if change.Property != "host_aliases" {
		return
	}
	both := fields{"from": change.From, "to": change.To}
	change.FromText, change.To = both.text("from", " "), value.String(both.text("to", " "))
}

package jinja

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/overlay/py"
)

// networkFilters are those of the collection ansible.utils.
func networkFilters() table {
	ofVersion := func(version int) builtin {
		return builtin{"query", func(c *call) py.Value { return ipaddr(c.v, c.query(), version) }}
	}
	nthUsable := func(sign int64) builtin {
		return builtin{"offset", onAddress(func(c *call, a address) py.Value {
			return a.usableAt(new(big.Int).Mul(c.integer("offset"), big.NewInt(sign)))
		})}
	}
	return table{
		"ipaddr":              {"query version", func(c *call) py.Value { return ipaddr(c.v, c.query(), c.number("version", 0)) }},
		"ipv4":                ofVersion(4),
		"ipv6":                ofVersion(6),
		"ipwrap":              {"", func(c *call) py.Value { return ipwrap(c.v) }},
		"ipmath":              {"amount", ipmath},
		"ipsubnet":            {"query index", onAddress(ipsubnet)},
		"nthhost":             {"query", onAddress(nthHost)},
		"next_nth_usable":     nthUsable(1),
		"previous_nth_usable": nthUsable(-1),
		"network_in_network": {"test", onAddress(func(c *call, a address) py.Value {
			return py.Bool(isInRange(c.need("test"), a.first(), a.last()))
		})},
		"network_in_usable": {"test", onAddress(func(c *call, a address) py.Value {
			first, last := a.usable()
			return py.Bool(isInRange(c.need("test"), first, last))
		})},
		"reduce_on_network": {"network", func(c *call) py.Value {
			network := needAddress(c.need("network"))
			return keep(py.Items(c.v), func(item py.Value) bool { return isInRange(item, network.first(), network.last()) })
		}},
		"cidr_merge": {"action", cidrMerge},
		"ip4_hex":    {"delimiter", ip4Hex},
		"hwaddr":     {"query", hwaddr},
		"slaac":      {"query", onAddress(slaac)},
	}.alias("macaddr=hwaddr")
}

func (c *call) query() string {
	if v, ok := c.option("query"); ok {
		return py.ToStr(v)
	}
	return ""
}

// integer returns an argument that is a whole number, or spells one.
func (c *call) integer(name string) *big.Int {
	n, ok := new(big.Int).SetString(py.ToStr(c.need(name)), 10)
	if !ok {
		py.Raise("the %s of %s must be a whole number", name, c.name)
	}
	return n
}

func needAddress(v py.Value) address {
	a, ok := parseAddress(py.Defined(v), false)
	if !ok {
		py.Raise("%s is not an IP address or network", py.Repr(v))
	}
	return a
}

func isInRange(v py.Value, first, last netip.Addr) bool {
	a, ok := parseAddress(py.Defined(v), false)
	return ok && a.isBetween(first, last)
}

// onAddress makes a filter that gives False for what is no address.
func onAddress(f func(*call, address) py.Value) func(*call) py.Value {
	return func(c *call) py.Value {
		a, ok := parseAddress(py.Defined(c.v), false)
		if !ok {
			return no
		}
		return f(c, a)
	}
}

// ipaddr answers a query about an address, or keeps the answers that a list's items have.
func ipaddr(v py.Value, query string, version int) py.Value {
	if items, isList := py.Sequence(py.Defined(v)); isList {
		answers := each(py.Tuple(items), func(item py.Value) py.Value { return ipaddr(item, query, version) })
		return keep(answers.Items, py.Truth)
	}
	a, ok := parseAddress(v, version == 6)
	if !ok || version != 0 && a.version() != version {
		return no
	}
	return a.query(query)
}

// ipwrap puts IPv6 addresses in brackets. Ansible tidies the spelling of one IPv4 address, but not of a list's.
func ipwrap(v py.Value) py.Value {
	wrap := func(item py.Value) py.Value {
		if a, ok := parseAddress(item, false); ok {
			return a.query("wrap")
		}
		return item
	}
	if _, isList := py.Sequence(py.Defined(v)); isList {
		return each(v, wrap)
	}
	if a, ok := parseAddress(v, false); ok {
		v = a.query("")
	}
	return wrap(v)
}

// ipmath refuses a short or zero-padded IPv4 address, which Ansible reads here by other rules than elsewhere.
func ipmath(c *call) py.Value {
	host, _, _ := strings.Cut(c.str(), "/")
	if _, err := netip.ParseAddr(host); err != nil && strings.Contains(host, ".") {
		py.Raise("%s is not a whole IP address", py.Repr(c.v))
	}
	return py.Str(spell(moved(needAddress(c.v).ip, c.integer("amount"))))
}

func nthHost(c *call, a address) py.Value {
	n, ok := new(big.Int).SetString(c.query(), 10)
	if !ok || !a.nth(n).IsValid() {
		return no
	}
	return py.Str(spell(a.nth(n)))
}

// ipsubnet divides a network, widens a single address, or counts which part of a larger network this is.
func ipsubnet(c *call, a address) py.Value {
	a.ip = a.first()
	if c.query() == "" {
		return py.Str(a.cidr())
	}
	if strings.Trim(c.query(), "0123456789") != "" {
		whole := needAddress(py.Str(c.query()))
		if !a.isBetween(whole.first(), whole.last()) {
			py.Raise("%s is not in %s", a.cidr(), whole.cidr())
		}
		offset := new(big.Int).Sub(toNumber(a.ip), toNumber(whole.first()))
		return py.Str(offset.Rsh(offset, uint(a.hostBits())).Add(offset, big.NewInt(1)).String())
	}
	length := c.integer("query")
	if length.Cmp(big.NewInt(int64(a.ip.BitLen()))) > 0 {
		return no
	}
	if a.hostBits() == 0 {
		return supernet(c, a, int(length.Int64()))
	}
	return subnet(c, a, int(length.Int64()))
}

// supernet returns one of the networks around an address, the widest of which has this length.
func supernet(c *call, a address, bits int) py.Value {
	index, count := 0, a.bits-bits
	if _, given := c.option("index"); given {
		index = py.Index(py.Int{Big: c.integer("index")})
	}
	if index < 0 {
		index += count
	}
	if index < 0 || index >= count {
		return no
	}
	a.bits = bits + index
	return py.Str(spellPrefix(a.subnet()))
}

// subnet returns one of a network's parts of this length, or without an index how many there are.
func subnet(c *call, a address, bits int) py.Value {
	_, indexed := c.option("index")
	switch {
	case bits < a.bits && indexed:
		return no
	case bits < a.bits:
		py.Raise("%s has no subnet of the length %d", a.cidr(), bits)
	case !indexed:
		return py.Str(powerOfTwo(bits - a.bits).String())
	}
	start := a.nth(new(big.Int).Mul(c.integer("index"), powerOfTwo(a.ip.BitLen()-bits)))
	if !start.IsValid() {
		return no
	}
	return py.Str(spellPrefix(netip.PrefixFrom(start, bits)))
}

func cidrMerge(c *call) py.Value {
	var networks []netip.Prefix
	for _, item := range py.Items(c.v) {
		a := needAddress(item)
		networks = append(networks, netip.PrefixFrom(a.ip, a.bits))
	}
	slices.SortFunc(networks, func(a, b netip.Prefix) int { return a.Masked().Compare(b.Masked()) })
	action := c.text("action", "merge")
	switch {
	case action == "merge":
		return mergeNetworks(networks)
	case action != "span":
		py.Raise("the action of cidr_merge must be merge or span")
	case len(networks) == 0:
		return py.None
	}
	span := networks[0]
	for _, network := range networks[1:] {
		if network.Addr().Is4() != span.Addr().Is4() {
			py.Raise("no network spans both IPv4 and IPv6")
		}
		span = span.Masked()
		for !span.Contains(network.Addr()) {
			span = widened(span)
		}
	}
	return py.Str(spellPrefix(span))
}

func widened(p netip.Prefix) netip.Prefix { return netip.PrefixFrom(p.Addr(), p.Bits()-1).Masked() }

// mergeNetworks returns the fewest networks that have the addresses of some sorted
// ones. One that merges with no other keeps its host's address, as in Ansible.
func mergeNetworks(networks []netip.Prefix) py.Value {
	var merged []netip.Prefix
	for _, network := range networks {
		last := len(merged) - 1
		if last >= 0 && merged[last].Contains(network.Addr()) {
			merged[last] = merged[last].Masked()
			continue
		}
		for ; last >= 0 && network.Bits() > 0 && widened(merged[last]) == widened(network); last-- {
			merged, network = merged[:last], widened(network)
		}
		merged = append(merged, network)
	}
	out := py.NewList()
	for _, network := range merged {
		out.Items = append(out.Items, py.Str(spellPrefix(network)))
	}
	return out
}

func ip4Hex(c *call) py.Value {
	ip, err := netip.ParseAddr(c.str())
	if err != nil || !ip.Is4() {
		py.Raise("%s is not an IPv4 address", py.Repr(c.v))
	}
	return py.Str(grouped(hex.EncodeToString(ip.AsSlice()), 2, c.text("delimiter", "")))
}

func grouped(digits string, size int, between string) string {
	var groups []string
	for group := range slices.Chunk([]byte(digits), size) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, between)
}

var macForms = sync.OnceValue(func() *regexp.Regexp {
	const forms = `X{1,2}(:X{1,2}){5}|X{1,2}(-X{1,2}){5}|X{1,4}(:X{1,4}){2}|X{1,4}(-X{1,4}){2}|X{1,4}(\.X{1,4}){2}|X{5,6}[:-]X{5,6}|X{11,12}`
	return regexp.MustCompile(`^(` + strings.ReplaceAll(forms, "X", "[0-9a-fA-F]") + `)$`)
})

// parseMAC returns the twelve hexadecimal digits of a 48-bit address.
func parseMAC(text string) (digits string, ok bool) {
	if !macForms().MatchString(text) {
		return "", false
	}
	groups := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(":-.", r) })
	for _, group := range groups {
		digits += strings.Repeat("0", 12/len(groups)-len(group)) + group
	}
	return digits, true
}

func hwaddr(c *call) py.Value {
	digits, ok := parseMAC(c.str())
	query := c.query()
	switch {
	case !ok && (query == "" || query == "bool"):
		return py.None
	case !ok:
		py.Raise("%s is not a 48-bit hardware address", py.Repr(c.v))
	}
	switch query {
	case "":
		return py.Str(c.str())
	case "bool":
		return py.Bool(true)
	case "int":
		n, _ := new(big.Int).SetString(digits, 16)
		return py.Int{Big: n}
	case "bare":
		return py.Str(strings.ToUpper(digits))
	case "cisco":
		return py.Str(grouped(digits, 4, "."))
	case "eui48", "win":
		return py.Str(grouped(strings.ToUpper(digits), 2, "-"))
	case "linux":
		return py.Str(grouped(digits, 2, ":"))
	case "unix":
		return py.Str(strings.ReplaceAll(":"+grouped(digits, 2, ":"), ":0", ":")[1:])
	case "pgsql", "postgresql", "psql":
		return py.Str(grouped(digits, 6, ":"))
	}
	py.Raise("%s has no query %s", c.name, py.Repr(py.Str(query)))
	return nil
}

// slaac returns the address that a host with some hardware address gives itself in an IPv6 network.
func slaac(c *call, a address) py.Value {
	digits, ok := parseMAC(c.query())
	if !ok || a.ip.Is4() {
		return no
	}
	identifier, _ := new(big.Int).SetString(fmt.Sprint(digits[:6], "fffe", digits[6:]), 16)
	// RFC 4291 inverts the bit that marks an address as locally assigned.
	identifier.Xor(identifier, powerOfTwo(57))
	return py.Str(spell(moved(a.first(), identifier)))
}

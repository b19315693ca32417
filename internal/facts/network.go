package facts

import (
	"cmp"
	"encoding/hex"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/settings"
	"bunraku/internal/value"
)

func networkGroup() group {
	return group{
		names: "networking",
		aliases: `hostname=networking.hostname domain=networking.domain fqdn=networking.fqdn macaddress=networking.mac
			ipaddress=networking.ip netmask=networking.netmask network=networking.network
			ipaddress6=networking.ip6 netmask6=networking.netmask6 network6=networking.network6 scope6=networking.scope6`,
		computed: "interfaces dhcp_servers ipaddress_* ipaddress6_* macaddress_* mtu_* netmask_* netmask6_* network_* network6_* scope6_*",
		resolve:  resolveNetwork,
	}
}

func resolveNetwork(m *machine, facts, legacy fields) {
	links := m.links()
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.name, b.name) })
	interfaces, servers, leases, flags := newFields(), newFields(), readLeases(m), readAddressFlags(m)
	names := make([]string, len(links))
	for i, l := range links {
		face := describeLink(m, l, flags).text("dhcp", leases.server(m, l))
		names[i] = l.name
		interfaces.set(l.name, face.Hash)
		servers.set(l.name, dig(face.Hash, "dhcp"))
		for _, field := range []string{"ip", "ip6", "mac", "mtu", "netmask", "netmask6", "network", "network6", "scope6"} {
			prefix := strings.Replace(strings.Replace(field, "ip", "ipaddress", 1), "mac", "macaddress", 1)
			legacy.set(prefix+"_"+l.name, dig(face.Hash, field))
		}
	}
	name, primary := hostName(m), primaryLink(m, links)
	networking := newFields().text("domain", name.Domain).text("fqdn", name.FQDN()).text("hostname", name.Host).
		nested("interfaces", interfaces).text("primary", primary)
	main, _ := dig(interfaces.Hash, primary).(*value.Hash)
	for field, v := range main.All() {
		if !strings.HasPrefix(field.String(), "bindings") {
			networking.Set(field, v)
		}
	}
	facts.nested("networking", networking)
	legacy.text("interfaces", strings.Join(names, ",")).
		nested("dhcp_servers", servers.set("system", cmp.Or[value.Value](dig(main, "dhcp"), value.String(""))))
}

// routable is false of addresses that Facter passes over when it picks one.
func routable(p netip.Prefix) bool {
	a := p.Addr()
	return !a.IsLoopback() && !a.IsLinkLocalUnicast() && (a.Is4() || !a.IsPrivate())
}

func describeLink(m *machine, l link, flags map[string]value.Array) fields {
	face := newFields()
	for _, suffix := range []string{"", "6"} {
		addresses := slices.DeleteFunc(slices.Clone(l.addresses), func(p netip.Prefix) bool { return p.Addr().Is6() != (suffix == "6") })
		if len(addresses) == 0 {
			continue
		}
		bindings := make(value.Array, len(addresses))
		for i, address := range addresses {
			bindings[i] = binding(address, flags[l.name+" "+address.Addr().String()]).Hash
		}
		chosen := bindings[max(0, slices.IndexFunc(addresses, routable))]
		face.set("bindings"+suffix, bindings).set("ip"+suffix, dig(chosen, "address")).set("netmask"+suffix, dig(chosen, "netmask")).
			set("network"+suffix, dig(chosen, "network")).set("scope6", dig(chosen, "scope6"))
	}
	// A bond gives its members one address; Facter reports each one's own.
	if mac := cmp.Or(m.read("/sys/class/net/"+l.name+"/bonding_slave/perm_hwaddr"), l.mac); len(mac) >= len("00:00:00:00:00:00") && strings.Trim(mac, "0:") != "" {
		face.text("mac", mac)
	}
	if l.mtu > 0 {
		face.number("mtu", int64(l.mtu))
	}
	return face
}

func binding(p netip.Prefix, flags value.Array) fields {
	a := p.Addr()
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), a.BitLen()))
	b := newFields().text("address", a.String()).text("netmask", mask.String()).text("network", p.Masked().Addr().String())
	if a.Is4() {
		return b
	}
	scope := "global"
	switch {
	case a.IsLinkLocalUnicast():
		scope = "link"
	case a.IsLoopback():
		scope = "host"
	case netip.MustParsePrefix("fec0::/10").Contains(a):
		scope = "site"
	}
	if b.text("scope6", scope); flags != nil {
		b.set("flags", flags)
	}
	return b
}

// readAddressFlags returns the flags of each "interface address" of IPv6.
func readAddressFlags(m *machine) map[string]value.Array {
	out := map[string]value.Array{}
	for _, row := range m.table("/proc/net/if_inet6", 6) {
		raw, _ := hex.DecodeString(row[0])
		address, _ := netip.AddrFromSlice(raw)
		bits, _ := strconv.ParseUint(row[4], 16, 32)
		flags := value.Array{}
		for i, name := range []string{"temporary", "noad", "optimistic", "dadfailed", "homeaddress", "deprecated", "tentative", "permanent"} {
			if bits&(1<<i) != 0 {
				flags = append(flags, value.String(name))
			}
		}
		out[row[5]+" "+address.String()] = flags
	}
	return out
}

// primaryLink is that of the default route, or else the first with a useful address.
func primaryLink(m *machine, links []link) string {
	for _, route := range m.table("/proc/net/route", 8) {
		if route[1] == "00000000" && route[7] == "00000000" && route[0] != "*" {
			return route[0]
		}
	}
	byIndex := slices.SortedStableFunc(slices.Values(links), func(a, b link) int { return cmp.Compare(uint(a.index-1), uint(b.index-1)) })
	for _, l := range byIndex {
		if slices.ContainsFunc(l.addresses, routable) {
			return l.name
		}
	}
	return ""
}

// leases holds the lease files of dhclient and NetworkManager, as name and text.
type leases [][2]string

func readLeases(m *machine) leases {
	var all leases
	for _, dir := range []string{"/var/lib/dhclient", "/var/lib/dhcp", "/var/lib/dhcp3", "/var/lib/NetworkManager", "/var/db"} {
		for _, name := range m.list(dir) {
			if strings.Contains(name, ".lease") && (strings.Contains(name, "dhclient") || strings.HasPrefix(name, "internal")) {
				all = append(all, [2]string{name, m.read(path.Join(dir, name))})
			}
		}
	}
	return all
}

func (all leases) server(m *machine, l link) string {
	const marker = "SERVER_ADDRESS="
	server := wordAfter(m.read("/run/systemd/netif/leases/"+strconv.Itoa(l.index)), marker)
	for _, lease := range all {
		if _, rest, ok := strings.Cut(lease[1], `interface "`+l.name+`"`); ok {
			server = cmp.Or(server, strings.TrimSuffix(wordAfter(rest, "dhcp-server-identifier "), ";"))
		} else if strings.HasSuffix(lease[0], "-"+l.name+".lease") {
			server = cmp.Or(server, wordAfter(lease[1], marker))
		}
	}
	return server
}

// hostName asks DNS only where the files cannot tell: the domain came from
// resolv.conf, and the host may be in any of several that it searches.
func hostName(m *machine) settings.HostName {
	name := settings.Hostname(m.root)
	searchesSeveral := slices.ContainsFunc(m.table("/etc/resolv.conf", 3), func(row []string) bool { return row[0] == "search" })
	inHosts := slices.ContainsFunc(m.table("/etc/hosts", 2), func(row []string) bool { return slices.Contains(row[1:], name.Host) })
	if !searchesSeveral || inHosts || strings.Contains(m.read("/proc/sys/kernel/hostname"), ".") {
		return name
	}
	domain, found := strings.CutPrefix(m.canonicalName(name.Host), name.Host+".")
	if found {
		name.Domain = domain
	}
	return name
}

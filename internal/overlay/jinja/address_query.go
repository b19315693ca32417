package jinja

import (
	"fmt"
	"math/big"
	"net/netip"

	"bunraku/internal/overlay/py"
)

// The queries of ipaddr answer as ansible.utils 2.10 does on netaddr 0.8. That
// includes which of them say None, and which False, when they have no answer.

const no = py.Bool(false)

func textIf(condition bool, text string) py.Value {
	if !condition {
		return py.None
	}
	return py.Str(text)
}

// query answers one query of ipaddr: a word, an index, or a network that must hold the address.
func (a address) query(query string) py.Value {
	for _, family := range []func(string) py.Value{a.spelling, a.measure, a.selection, a.neighbour} {
		if answer := family(query); answer != nil {
			return answer
		}
	}
	if index, isIndex := new(big.Int).SetString(query, 10); isIndex {
		if a.hostBits() == 0 {
			return a.spelling("")
		}
		if ip := a.nth(index); ip.IsValid() {
			return py.Str(spellPrefix(netip.PrefixFrom(ip, a.bits)))
		}
		return no
	}
	network, ok := parseAddress(py.Str(query), false)
	if !ok {
		py.Raise("ipaddr has no query %s", py.Repr(py.Str(query)))
	}
	return a.sourceIf(a.isBetween(network.first(), network.last()))
}

func (a address) sourceIf(condition bool) py.Value {
	if !condition {
		return py.None
	}
	return a.source
}

// spelling answers the queries that write the address another way.
func (a address) spelling(query string) py.Value {
	length := ""
	if a.written {
		length = fmt.Sprint("/", a.bits)
	}
	// Both addresses of a link between two routers are hosts.
	isHost := !a.isNetwork() || a.hostBits() == 1
	switch query {
	case "":
		return py.Str(spell(a.ip) + length)
	case "address", "ip":
		return textIf(isHost || a.ip.Is6(), spell(a.ip))
	case "cidr":
		return py.Str(a.cidr())
	case "host":
		return textIf(!a.isNetwork() || a.hostBits() == 1 && a.ip.Is4(), a.cidr())
	case "ip/prefix":
		return textIf(isHost && a.hostBits() > 0, a.cidr())
	case "ip_netmask":
		return textIf(isHost && a.hostBits() > 0, spell(a.ip)+" "+spell(a.netmask()))
	case "address/prefix", "host/prefix", "hostnet", "gateway", "gw", "router":
		if a.hostBits() > 1 && (a.ip == a.first() || a.ip == a.last()) {
			return no
		}
		return py.Str(a.cidr())
	case "int":
		if !a.written {
			return py.Int{Big: toNumber(a.ip)}
		}
		return py.Str(toNumber(a.ip).String() + length)
	case "revdns":
		return py.Str(a.reverseName())
	case "wrap":
		if a.ip.Is4() {
			return a.source
		}
		return py.Str("[" + spell(a.ip) + "]" + length)
	case "ipv4", "v4":
		return a.asIPv4()
	case "ipv6", "v6":
		if a.ip.Is6() {
			return a.source
		}
		return py.Str(spellPrefix(netip.PrefixFrom(netip.AddrFrom16(a.ip.As16()), a.bits+96)))
	case "6to4":
		return a.sixToFour()
	}
	return nil
}

func (a address) asIPv4() py.Value {
	if a.ip.Is4() {
		return a.source
	}
	ip := fromNumber(toNumber(a.ip.Unmap()), false)
	if !ip.IsValid() || a.bits < 96 {
		return no
	}
	return py.Str(spellPrefix(netip.PrefixFrom(ip, a.bits-96)))
}

func (a address) sixToFour() py.Value {
	switch {
	case a.ip.Is6() && a.alone().isWithin("2002::/16") && (!a.written || a.ip != a.first()):
		return a.source
	case a.ip.Is6() || a.isNetwork() || !a.isPublic() && !a.alone().isPrivate():
		return no
	}
	octets := a.ip.As4()
	return py.Str(fmt.Sprintf("2002:%x:%x::1/48", octets[:2], octets[2:]))
}

// measure answers the queries about the address's network.
func (a address) measure(query string) py.Value {
	switch query {
	case "network", "network_id":
		return py.Str(spell(a.first()))
	case "subnet", "network/prefix":
		return py.Str(spellPrefix(a.subnet()))
	case "net":
		return textIf(a.isNetwork(), a.cidr())
	case "broadcast":
		return textIf(a.hostBits() > 1, spell(a.last()))
	case "netmask":
		return py.Str(spell(a.netmask()))
	case "hostmask", "wildcard":
		return py.Str(spell(a.hostmask()))
	case "network_netmask":
		return py.Str(spell(a.first()) + " " + spell(a.netmask()))
	case "network_wildcard":
		return py.Str(spell(a.first()) + " " + spell(a.hostmask()))
	case "prefix":
		return py.NewInt(a.bits)
	case "size":
		return py.Int{Big: a.size()}
	case "size_usable":
		if a.hostBits() <= 1 {
			return py.NewInt(2 * a.hostBits())
		}
		return py.Int{Big: new(big.Int).Sub(a.size(), big.NewInt(2))}
	case "type":
		if a.isNetwork() {
			return py.Str("network")
		}
		return py.Str("address")
	case "version":
		return py.NewInt(a.version())
	}
	return nil
}

func (a address) version() int {
	if a.ip.Is4() {
		return 4
	}
	return 6
}

// selection answers the queries that keep only addresses of some kind.
func (a address) selection(query string) py.Value {
	switch query {
	case "bool":
		return py.Bool(true)
	case "loopback", "lo":
		return a.sourceIf(a.isLoopback())
	case "link-local":
		return a.sourceIf(a.alone().isWithin("169.254.0.0/16", "fe80::/10"))
	case "multicast":
		return a.sourceIf(a.isMulticast())
	case "unicast":
		return a.sourceIf(!a.isMulticast())
	case "private":
		return a.sourceIf(a.isPrivate())
	case "public":
		return a.sourceIf(a.isPublic())
	}
	return nil
}

func (a address) isLoopback() bool  { return a.alone().isWithin("127.0.0.0/8", "::1/128") }
func (a address) isMulticast() bool { return a.isWithin("224.0.0.0/4", "ff00::/8") }

func (a address) isPrivate() bool {
	return a.isWithin("10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16",
		"198.18.0.0/15", "239.0.0.0/8", "fc00::/7", "fe80::/10", "fec0::/10")
}

func (a address) isPublic() bool {
	return !a.alone().isMulticast() && !a.alone().isPrivate() && !a.isLoopback() && maskLength(a.ip) < 0
}

// neighbour answers the queries about other hosts of the network.
func (a address) neighbour(query string) py.Value {
	first, last := a.usable()
	var answer py.Value
	switch query {
	case "first_usable":
		answer = textIf(a.hostBits() > 0, spell(first))
	case "last_usable":
		answer = textIf(a.hostBits() > 0, spell(last))
	case "range_usable":
		answer = textIf(a.hostBits() > 0, spell(first)+"-"+spell(last))
	case "next_usable":
		answer = a.usableAt(big.NewInt(1))
	case "previous_usable":
		answer = a.usableAt(big.NewInt(-1))
	case "peer":
		if a.hostBits() == 0 || a.hostBits() > 2 || a.ip != first && a.ip != last {
			py.Raise("%s is not one end of a link between two hosts, so it has no peer", a.cidr())
		}
		answer = py.Str(spell(first))
		if a.ip == first {
			answer = py.Str(spell(last))
		}
	}
	if answer != nil && !a.written {
		py.Raise("the query %s needs a network, and %s has no prefix length", query, spell(a.ip))
	}
	return answer
}

// usableAt returns the address at some distance, or None if no host of the network may have it.
func (a address) usableAt(distance *big.Int) py.Value {
	first, last := a.usable()
	ip := moved(a.ip, distance)
	if a.hostBits() == 0 || !ip.IsValid() || ip.Less(first) || last.Less(ip) {
		return py.None
	}
	return py.Str(spell(ip))
}

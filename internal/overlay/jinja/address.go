package jinja

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/overlay/py"
)

// address is an IP address with the length of its network's prefix.
type address struct {
	ip   netip.Addr
	bits int
	// written says that the length was given, and not just taken to be the whole address.
	written bool
	// source is what a filter that only selects addresses gives back.
	source py.Value
}

// parseAddress reads ADDRESS, ADDRESS/LENGTH or ADDRESS/MASK, where the address may
// be a number. A number is of IPv6 if it is large, or if sixFirst is set.
func parseAddress(v py.Value, sixFirst bool) (address, bool) {
	if !py.Truth(v) || !py.Is[py.Str](v) && !py.Is[py.Int](v) {
		return address{}, false
	}
	host, length, written := strings.Cut(py.ToStr(v), "/")
	a := address{written: written, source: v}
	number, isNumber := new(big.Int).SetString(host, 10)
	// Before a length, a small number is the first part of an IPv4 address, as in 10/8.
	isNumber = isNumber && strings.Trim(host, "0123456789") == "" && (!written || number.BitLen() > 8)
	if isNumber {
		a.ip = fromNumber(number, sixFirst && !written || number.BitLen() > 32)
	} else {
		a.ip = parseIP(host)
	}
	a.bits = a.ip.BitLen()
	if written {
		a.bits = parseLength(length, a.ip)
	}
	if isNumber && a.ip.Is4() && a.bits > 32 {
		a.ip = fromNumber(number, true)
	}
	if isNumber {
		a.source = py.Str(a.cidr())
	}
	return a, a.ip.IsValid() && a.bits >= 0 && a.bits <= a.ip.BitLen()
}

// parseIP also takes an IPv4 address that lacks its last parts, which are then 0.
func parseIP(text string) netip.Addr {
	if strings.Contains(text, ":") {
		ip, _ := netip.ParseAddr(text)
		if ip.Zone() != "" {
			return netip.Addr{}
		}
		return ip
	}
	var octets [4]byte
	for i, part := range strings.Split(text, ".") {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 8)
		if err != nil || i >= len(octets) {
			return netip.Addr{}
		}
		octets[i] = byte(n)
	}
	return netip.AddrFrom4(octets)
}

// parseLength returns the length that a number, a netmask or a host mask stands for, or -1.
func parseLength(text string, of netip.Addr) int {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return n
	}
	mask, err := netip.ParseAddr(text)
	if err != nil || mask.BitLen() != of.BitLen() {
		return -1
	}
	return maskLength(mask)
}

func maskLength(mask netip.Addr) int {
	for _, maskOf := range []func(address) netip.Addr{address.netmask, address.hostmask} {
		for bits := range mask.BitLen() + 1 {
			if maskOf(address{ip: mask, bits: bits}) == mask {
				return bits
			}
		}
	}
	return -1
}

func toNumber(ip netip.Addr) *big.Int { return new(big.Int).SetBytes(ip.AsSlice()) }

// fromNumber gives an invalid address for a number that is out of range.
func fromNumber(n *big.Int, six bool) netip.Addr {
	bytes := make([]byte, 4, 16)
	if six {
		bytes = bytes[:16]
	}
	if n.Sign() < 0 || n.BitLen() > 8*len(bytes) {
		return netip.Addr{}
	}
	ip, _ := netip.AddrFromSlice(n.FillBytes(bytes))
	return ip
}

func moved(ip netip.Addr, by *big.Int) netip.Addr {
	return fromNumber(new(big.Int).Add(toNumber(ip), by), ip.Is6())
}

// spell writes an address as the C library does, which dots an old IPv4-compatible one too.
func spell(ip netip.Addr) string {
	if !ip.IsValid() {
		py.Raise("the result is beyond the range of IP addresses")
	}
	if n := toNumber(ip); ip.Is6() && n.BitLen() > 16 && n.BitLen() <= 32 {
		return "::" + fromNumber(n, false).String()
	}
	return ip.String()
}

func spellPrefix(p netip.Prefix) string { return spell(p.Addr()) + "/" + strconv.Itoa(p.Bits()) }

func (a address) cidr() string         { return spellPrefix(netip.PrefixFrom(a.ip, a.bits)) }
func (a address) subnet() netip.Prefix { return netip.PrefixFrom(a.ip, a.bits).Masked() }
func (a address) first() netip.Addr    { return a.subnet().Addr() }
func (a address) last() netip.Addr     { return moved(a.first(), toNumber(a.hostmask())) }

// hostBits is 0 for one address, and 1 for the two of a link between routers.
func (a address) hostBits() int  { return a.ip.BitLen() - a.bits }
func (a address) size() *big.Int { return powerOfTwo(a.hostBits()) }

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func (a address) hostmask() netip.Addr {
	return fromNumber(new(big.Int).Sub(a.size(), big.NewInt(1)), a.ip.Is6())
}

func (a address) netmask() netip.Addr {
	return fromNumber(new(big.Int).Sub(powerOfTwo(a.ip.BitLen()), a.size()), a.ip.Is6())
}

// isNetwork reports whether the address names a network, and no host in it.
func (a address) isNetwork() bool { return a.hostBits() > 0 && a.ip == a.first() }

// usable returns the first and last address that hosts may have.
func (a address) usable() (first, last netip.Addr) {
	if a.hostBits() <= 1 {
		return a.first(), a.last()
	}
	return a.first().Next(), a.last().Prev()
}

// isBetween reports whether the whole of the address's network is in a range.
func (a address) isBetween(first, last netip.Addr) bool {
	return first.Compare(a.first()) <= 0 && a.last().Compare(last) <= 0
}

func (a address) isWithin(networks ...string) bool {
	return slices.ContainsFunc(networks, func(text string) bool {
		network := netip.MustParsePrefix(text)
		return network.Contains(a.ip) && network.Bits() <= a.bits
	})
}

func (a address) alone() address { return address{ip: a.ip, bits: a.ip.BitLen(), source: a.source} }

// nth returns an address of the network, counted from its end if n is negative. It may be invalid.
func (a address) nth(n *big.Int) netip.Addr {
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, a.size())
	}
	if n.Sign() < 0 || n.Cmp(a.size()) >= 0 {
		return netip.Addr{}
	}
	return moved(a.first(), n)
}

func (a address) reverseName() string {
	var labels []string
	for _, b := range slices.Backward(a.ip.AsSlice()) {
		if a.ip.Is4() {
			labels = append(labels, strconv.Itoa(int(b)))
		} else {
			labels = append(labels, fmt.Sprintf("%x.%x", b&15, b>>4))
		}
	}
	if a.ip.Is4() {
		return strings.Join(labels, ".") + ".in-addr.arpa."
	}
	return strings.Join(labels, ".") + ".ip6.arpa."
}

package stdlib

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bunraku/internal/ruby/interp"
)

var (
	// IPAddrClass is IPAddr.
	IPAddrClass         = interp.BuiltinClass("IPAddr", interp.ObjectClass, interp.ComparableModule)
	ipaddrError         = interp.BuiltinClass("IPAddr::Error", interp.ArgumentError)
	invalidAddressError = interp.BuiltinClass("IPAddr::InvalidAddressError", ipaddrError)
	addressFamilyError  = interp.BuiltinClass("IPAddr::AddressFamilyError", ipaddrError)
	invalidPrefixError  = interp.BuiltinClass("IPAddr::InvalidPrefixError", invalidAddressError)
)

// address is an IPAddr. Its numbers are shared, and never changed in place.
type address struct {
	interp.Header
	bits         int
	number, mask *big.Int
	// zone includes its percent sign.
	zone string
}

func hostAddress(number *big.Int, bits int) *address {
	return &address{bits: bits, number: number, mask: ones(bits)}
}

// Class implements interp.Object.
func (*address) Class() *interp.Class { return IPAddrClass }

// Copy implements interp.Copier.
func (a *address) Copy() object { return a.at(a.number) }

// HashKey implements interp.Keyed.
func (a *address) HashKey() string { return fmt.Sprint(a.bits, a.number, a.mask, a.zone) }

func ipaddrLibrary() interp.Library {
	return interp.Library{Features: []string{"ipaddr"}, Definitions: definitions{
		{Class: IPAddrClass, Methods: addressQueries(), ClassMethods: methods{
			"new":      newAddress,
			"ntop":     func(c *call) (object, error) { return interp.NewString(packedAddress(c).String()), nil },
			"new_ntoh": func(c *call) (object, error) { return packedAddress(c), nil },
		}, Constants: constants{
			"IN4MASK": func(*interp.VM) object { return interp.Integer(ones(ipv4Bits)) },
			"IN6MASK": func(*interp.VM) object { return interp.Integer(ones(ipv6Bits)) },
		}},
		{Class: IPAddrClass, Methods: addressOperators()},
	}}.WithClasses(ipaddrError, invalidAddressError, addressFamilyError, invalidPrefixError)
}

func addressQueries() methods {
	return methods{
		"to_s":         textGetter((*address).short),
		"to_string":    textGetter((*address).String),
		"inspect":      textGetter((*address).inspect),
		"netmask":      textGetter(func(a *address) string { return a.spell(a.mask) }),
		"reverse":      textGetter((*address).reverse),
		"to_i":         getter(func(a *address) object { return interp.Integer(a.number) }),
		"hton":         getter(func(a *address) object { return interp.NewBytes(string(a.bytes(a.number))) }),
		"to_range":     getter(func(a *address) object { return &interp.Range{From: a.first(), To: a.last()} }),
		"native":       getter((*address).native),
		"prefix":       intGetter(func(a *address) int { return a.bits - a.hostMask().BitLen() }),
		"family":       intGetter((*address).family),
		"ipv4?":        predicate((*address).is4),
		"ipv6?":        predicate(func(a *address) bool { return !a.is4() }),
		"loopback?":    inNetworks("127.0.0.0/8", "::1/128"),
		"private?":     inNetworks("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
		"link_local?":  inNetworks("169.254.0.0/16", "fe80::/10"),
		"ipv4_mapped?": predicate((*address).isMapped),
		"ipv4_compat?": predicate((*address).isCompatible),
		"ipv4_mapped":  method(mappedAddress),
		"ip6_arpa":     method(reverseName),
		"ip6_int":      method(reverseName),
		"zone_id": method(func(c *call, a *address) (object, error) {
			if a.is4() {
				return nil, c.Raise(invalidAddressError, "not an IPv6 address")
			}
			return textOrNil(a.zone, a.zone != ""), nil
		}),
		"instance_variable_get": method(addressVariable),
	}
}

func addressOperators() methods {
	return aliased(methods{
		"&": withAddress(func(c *call, a, b *address) (object, error) {
			return a.checkedAt(c, new(big.Int).And(a.number, b.number))
		}),
		"|": withAddress(func(c *call, a, b *address) (object, error) {
			return a.checkedAt(c, new(big.Int).Or(a.number, b.number))
		}),
		"~":  getter(func(a *address) object { return a.at(new(big.Int).Xor(a.number, ones(a.bits))) }),
		">>": method(func(c *call, a *address) (object, error) { return a.at(new(big.Int).Rsh(a.number, shiftCount(c))), nil }),
		"succ": method(func(c *call, a *address) (object, error) {
			return a.checkedAt(c, new(big.Int).Add(a.number, big.NewInt(1)))
		}),
		"mask": method(func(c *call, a *address) (object, error) { return a.masked(c, c.Arg(0)) }),
		"<<": method(func(c *call, a *address) (object, error) {
			shifted := new(big.Int).Lsh(a.number, shiftCount(c))
			return a.at(shifted.And(shifted, ones(a.bits))), nil
		}),
		"include? ===": withAddress(func(_ *call, a, b *address) (object, error) {
			return interp.Bool(a.bits == b.bits && a.first().number.Cmp(b.first().number) <= 0 && a.last().number.Cmp(b.last().number) >= 0), nil
		}),
		"<=>": method(func(c *call, a *address) (object, error) { return a.order(c), nil }),
		"==":  method(func(c *call, a *address) (object, error) { return interp.Bool(a.order(c) == interp.Int(0)), nil }),
		"eql?": method(func(c *call, a *address) (object, error) {
			other, isAddress := c.Arg(0).(*address)
			return interp.Bool(isAddress && a.HashKey() == other.HashKey()), nil
		}),
		"prefix=": method(func(c *call, a *address) (object, error) {
			masked, err := a.withLength(c, c.Int(0))
			if err != nil {
				return nil, err
			}
			c.Modify(a)
			a.number, a.mask = masked.number, masked.mask
			return a, nil
		}),
	})
}

// operand makes an address of the first argument.
func (a *address) operand(c *call) (*address, error) {
	switch other := c.Arg(0).(type) {
	case *address:
		return other, nil
	case *interp.String:
		return parseAddress(c, checkedText(other), unix.AF_UNSPEC)
	}
	return numberedAddress(c, c.Arg(0), a.bits)
}

func withAddress(body func(c *call, a, b *address) (object, error)) interp.Native {
	return method(func(c *call, a *address) (object, error) {
		other, err := a.operand(c)
		if err != nil {
			return nil, err
		}
		return body(c, a, other)
	})
}

// order is <=>, which gives nil for what is no address of the same family.
func (a *address) order(c *call) object {
	other, err := a.operand(c)
	if err != nil || other.bits != a.bits {
		return interp.Nil
	}
	return interp.Int(a.number.Cmp(other.number))
}

func shiftCount(c *call) uint {
	if c.Int(0) < 0 || c.Int(0) > ipv6Bits {
		c.Unknown()
	}
	return uint(c.Int(0))
}

func inNetworks(networks ...string) interp.Native {
	return predicate(func(a *address) bool {
		return slices.ContainsFunc(networks, func(network string) bool { return netip.MustParsePrefix(network).Contains(a.host()) })
	})
}

func packedAddress(c *call) *address {
	packed := interp.ArgAs[*interp.String](c, 0)
	bits := 8 * len(packed.Text())
	if !packed.Binary() || bits != ipv4Bits && bits != ipv6Bits {
		c.Unknown()
	}
	return hostAddress(new(big.Int).SetBytes([]byte(packed.Text())), bits)
}

// addressVariable serves code that is older than the methods prefix and netmask.
func addressVariable(c *call, a *address) (object, error) {
	switch c.NameArg(0) {
	case "@mask_addr":
		return interp.Integer(a.mask), nil
	case "@addr":
		return interp.Integer(a.number), nil
	}
	c.Unknown()
	return nil, nil
}

func (a *address) is4() bool { return a.bits == ipv4Bits }

func (a *address) family() int {
	if a.is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// at returns another address with the same mask and zone.
func (a *address) at(number *big.Int) *address {
	return &address{bits: a.bits, number: number, mask: a.mask, zone: a.zone}
}

func (a *address) checkedAt(c *call, number *big.Int) (object, error) {
	if number.BitLen() > a.bits {
		return nil, a.fault(c, invalidAddressError, "invalid address")
	}
	return a.at(number), nil
}

func (a *address) hostMask() *big.Int { return new(big.Int).Xor(a.mask, ones(a.bits)) }

func (a *address) first() *address { return hostAddress(new(big.Int).And(a.number, a.mask), a.bits) }

func (a *address) last() *address {
	return hostAddress(new(big.Int).Or(a.number, a.hostMask()), a.bits)
}

func (a *address) bytes(number *big.Int) []byte { return number.FillBytes(make([]byte, a.bits/8)) }

func (a *address) host() netip.Addr {
	host, _ := netip.AddrFromSlice(a.bytes(a.number))
	return host
}

func (a *address) isMapped() bool { return a.host().Is4In6() }

func (a *address) isCompatible() bool {
	return !a.is4() && a.number.BitLen() > 1 && a.number.BitLen() <= ipv4Bits
}

func (a *address) native() object {
	if !a.isMapped() && !a.isCompatible() {
		return a
	}
	low := ones(ipv4Bits)
	return &address{bits: ipv4Bits, number: new(big.Int).And(a.number, low), mask: new(big.Int).And(a.mask, low), zone: a.zone}
}

func mappedAddress(c *call, a *address) (object, error) {
	if !a.is4() {
		return nil, a.fault(c, invalidAddressError, "not an IPv4 address")
	}
	const prefix = 0xffff << ipv4Bits
	mask := new(big.Int).Xor(ones(ipv6Bits), a.hostMask())
	return &address{bits: ipv6Bits, number: big.NewInt(prefix | a.number.Int64()), mask: mask, zone: a.zone}, nil
}

// spell writes a number of the address's family in full.
func (a *address) spell(number *big.Int) string {
	host, _ := netip.AddrFromSlice(a.bytes(number))
	return host.StringExpanded()
}

func (a *address) String() string {
	if a.is4() {
		return a.spell(a.number)
	}
	return a.spell(a.number) + a.zone
}

func (a *address) inspect() string {
	version := 6
	if a.is4() {
		version = 4
	}
	return fmt.Sprintf("#<IPAddr: IPv%d:%s/%s>", version, a, a.spell(a.mask))
}

// short is to_s. Ruby writes any address of two groups after "::" with dots, as it would one of IPv4.
func (a *address) short() string {
	const oneGroup = 16
	switch {
	case a.is4():
		return a.String()
	case a.zone != "" && (a.number.BitLen() <= ipv4Bits+oneGroup || a.zone[1] == '0'):
		interp.Decline("an address with this zone")
	case a.isCompatible() && a.number.BitLen() > oneGroup:
		return "::" + a.native().(*address).String()
	}
	return a.host().String() + a.zone
}

func (a *address) reverse() string {
	if !a.is4() {
		return a.nibbles() + ".ip6.arpa"
	}
	octets := strings.Split(a.String(), ".")
	slices.Reverse(octets)
	return strings.Join(octets, ".") + ".in-addr.arpa"
}

// nibbles lists the hexadecimal digits, the last first.
func (a *address) nibbles() string {
	nibbles := strings.Split(hex.EncodeToString(a.bytes(a.number)), "")
	slices.Reverse(nibbles)
	return strings.Join(nibbles, ".")
}

func reverseName(c *call, a *address) (object, error) {
	if a.is4() {
		return nil, a.fault(c, invalidAddressError, "not an IPv6 address")
	}
	return interp.NewString(a.nibbles() + "." + strings.ReplaceAll(c.Name, "_", ".")), nil
}

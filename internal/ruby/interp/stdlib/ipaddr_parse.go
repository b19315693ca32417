package stdlib

import (
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bunraku/internal/ruby/interp"
)

const (
	ipv4Bits = 32
	ipv6Bits = 128
)

func newAddress(c *call) (object, error) {
	family := unix.AF_UNSPEC
	if c.Has(1) {
		family = c.Int(1)
	}
	if family != unix.AF_UNSPEC && family != unix.AF_INET && family != unix.AF_INET6 {
		c.Unknown()
	}
	source := c.ArgOr(0, interp.NewString("::"))
	text, isString := source.(*interp.String)
	switch {
	case isString:
		return parseAddress(c, checkedText(text), family)
	case family == unix.AF_UNSPEC:
		return nil, c.Raise(addressFamilyError, "address family must be specified")
	case family == unix.AF_INET:
		return numberedAddress(c, source, ipv4Bits)
	}
	return numberedAddress(c, source, ipv6Bits)
}

// numberedAddress makes the address of one host from an integer, or from nil, which Ruby takes for 0.
func numberedAddress(c *call, source object, bits int) (*address, error) {
	number := new(big.Int)
	switch source := source.(type) {
	case interp.NilValue:
	case interp.Int:
		number.SetInt64(int64(source))
	case *interp.BigInt:
		number = source.Value
	case *address:
		number = source.number
	default:
		c.Unknown()
	}
	if number.Sign() < 0 || number.BitLen() > bits {
		return nil, invalidAddress(c)
	}
	return hostAddress(number, bits), nil
}

// invalidAddress has Ruby's message, which names no address while one is being made.
func invalidAddress(c *call) error { return c.Raise(invalidAddressError, "invalid address: ") }

func parseAddress(c *call, text string, family int) (*address, error) {
	text, mask, hasMask := strings.Cut(text, "/")
	if len(text) >= len("[]") && text[0] == '[' && text[len(text)-1] == ']' {
		text = text[1 : len(text)-1]
		family = unix.AF_INET6
	}
	zone := ""
	at := strings.LastIndexByte(text, '%')
	if at >= 0 && at+1 < len(text) && consistsOf(text[at+1:], letters+digits+"_") {
		text, zone = text[:at], text[at:]
		family = unix.AF_INET6
	}
	parsed, err := parseHost(c, text, family)
	if err != nil {
		return nil, err
	}
	parsed.zone = zone
	if hasMask {
		return parsed.maskedByText(c, mask)
	}
	return parsed, nil
}

func parseHost(c *call, text string, family int) (*address, error) {
	parsed, err := netip.ParseAddr(text)
	octets := strings.Split(text, ".")
	isDotted := len(octets) == 4 && consistsOf(text, digits+".") && !strings.Contains("."+text+".", "..")
	switch {
	case isDotted && family != unix.AF_INET6:
		if err != nil {
			return nil, octetError(c, octets)
		}
	case family == unix.AF_INET:
		return nil, c.Raise(addressFamilyError, "address family mismatch")
	case err != nil && strings.Contains(text, ":") && len(octets) == 4:
		return nil, c.RaiseUnworded(invalidAddressError)
	case err != nil, isDotted, parsed.Zone() != "", len(octets) > 1 && strings.Count(text, ":") > 6:
		return nil, invalidAddress(c)
	}
	return hostAddress(new(big.Int).SetBytes(parsed.AsSlice()), parsed.BitLen()), nil
}

func octetError(c *call, octets []string) error {
	for _, octet := range octets {
		_, err := strconv.ParseUint(octet, 10, 8)
		if err != nil {
			break
		}
		if len(octet) > 1 && octet[0] == '0' {
			return c.Raise(invalidAddressError, "zero-filled number in IPv4 address is ambiguous: ")
		}
	}
	return invalidAddress(c)
}

// masked takes a length, or the text of a length or of a mask.
func (a *address) masked(c *call, mask object) (*address, error) {
	switch mask := mask.(type) {
	case interp.Int:
		return a.withLength(c, int(mask))
	case *interp.String:
		return a.maskedByText(c, checkedText(mask))
	}
	c.Unknown()
	return nil, nil
}

func (a *address) withLength(c *call, length int) (*address, error) {
	if length < 0 || length > a.bits {
		return nil, a.fault(c, invalidPrefixError, "invalid length")
	}
	return a.withMask(new(big.Int).Xor(ones(a.bits), ones(a.bits-length))), nil
}

func (a *address) withMask(mask *big.Int) *address {
	return &address{bits: a.bits, zone: a.zone, mask: mask, number: new(big.Int).And(a.number, mask)}
}

func (a *address) maskedByText(c *call, text string) (*address, error) {
	if isNumeral(text) {
		if len(text) > 1 && text[0] == '0' {
			return nil, c.Raise(invalidPrefixError, "leading zeros in prefix")
		}
		length, _ := strconv.Atoi(text) // Too large a number gives the largest there is.
		return a.withLength(c, length)
	}
	if strings.Contains(text, "/") {
		interp.Decline("a network mask that has a mask")
	}
	mask, err := parseAddress(c, text, unix.AF_UNSPEC)
	if err != nil {
		return nil, err
	}
	if mask.bits != a.bits {
		return nil, a.fault(c, invalidPrefixError, "address family is not same")
	}
	hostPart := new(big.Int).Xor(mask.number, mask.mask)
	if hostPart.Cmp(ones(hostPart.BitLen())) != 0 {
		return nil, a.fault(c, invalidPrefixError, "invalid mask "+text)
	}
	return a.withMask(mask.number), nil
}

// fault raises an error whose message ends with the address as a number.
func (a *address) fault(c *call, class *interp.Class, message string) error {
	return c.Raise(class, message+": "+a.number.String())
}

// ones returns the number whose lowest n bits are set.
func ones(n int) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(n)), one)
}

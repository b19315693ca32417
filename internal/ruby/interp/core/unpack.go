package core

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
)

// unpacker is the state of one unpack.
type unpacker struct {
	call  *Call
	rest  string
	found *Array
}

func unpack(c *Call, s *String) *Array {
	c.Spend(len(s.Text()) / bytesPerStep)
	u := &unpacker{call: c, rest: s.Text(), found: interp.ArrayOf()}
	template := parseTemplate(c)
	for i, d := range template {
		if d.letter == 'm' && i < len(template)-1 {
			// Ruby leaves the padding for what follows.
			c.Unknown()
		}
		u.read(d)
	}
	return u.found
}

func (u *unpacker) add(v Object) { u.found.Push(u.call.VM, v) }

// take returns the next bytes, or as many as are left.
func (u *unpacker) take(count int) string {
	taken := u.rest[:min(count, len(u.rest))]
	u.rest = u.rest[len(taken):]
	return taken
}

func (u *unpacker) read(d directive) {
	switch d.letter {
	case 'a':
		u.add(interp.NewBytes(u.take(d.countOf(len(u.rest)))))
	case 'A':
		u.add(interp.NewBytes(strings.TrimRight(u.take(d.countOf(len(u.rest))), " \x00")))
	case 'Z':
		text, after, _ := strings.Cut(u.take(d.countOf(len(u.rest))), "\x00")
		if d.all {
			u.rest = after
		}
		u.add(interp.NewBytes(text))
	case 'H', 'h', 'B', 'b':
		u.readDigits(d)
	case 'm':
		u.readBase64(d)
	case 'x':
		if d.countOf(0) > len(u.rest) {
			u.call.Unknown()
		}
		u.take(d.countOf(len(u.rest)))
	case 'U':
		for left := d.countOf(len(u.rest)); left > 0 && u.rest != ""; left-- {
			code, size := utf8.DecodeRuneInString(u.rest)
			if code == utf8.RuneError && size == 1 {
				u.call.Unknown()
			}
			u.take(size)
			u.add(Int(code))
		}
	default:
		u.readNumbers(d)
	}
}

func (u *unpacker) readDigits(d directive) {
	bits := d.digitBits()
	available := len(u.rest) * 8 / bits
	digits := make([]byte, min(d.countOf(available), available))
	bytes := u.take((len(digits)*bits + 7) / 8)
	for i := range digits {
		digits[i] = "0123456789abcdef"[bytes[i*bits/8]>>d.digitShift(i)&(1<<bits-1)]
	}
	u.call.AllowBytes(len(digits))
	u.add(interp.NewString(string(digits)))
}

// readBase64 reads only what is well-formed. Ruby makes the best of anything, unless the count is 0.
func (u *unpacker) readBase64(d directive) {
	text := u.take(len(u.rest))
	bytes, err := base64.StdEncoding.Strict().DecodeString(text)
	if err != nil || d.countOf(1) == 0 && strings.ContainsAny(text, "\r\n") {
		u.call.Unknown()
	}
	u.add(interp.NewBytes(string(bytes)))
}

func (u *unpacker) readNumbers(d directive) {
	if d.size == 0 {
		u.call.Unknown()
	}
	count := d.countOf(len(u.rest) / d.size)
	u.call.AllowItems(count)
	for range count {
		if len(u.rest) < d.size {
			u.add(interp.Nil)
			continue
		}
		bytes := []byte(u.take(d.size))
		if !d.bigEndian {
			slices.Reverse(bytes)
		}
		var bits uint64
		for _, b := range bytes {
			bits = bits<<8 | uint64(b)
		}
		u.add(d.number(bits))
	}
}

func (d directive) number(bits uint64) Object {
	unused := 64 - 8*d.size
	switch {
	case d.isFloat() && d.size == 8:
		return Float(math.Float64frombits(bits))
	case d.isFloat():
		return Float(math.Float32frombits(uint32(bits)))
	case strings.IndexByte("csilq", d.letter) >= 0:
		return Int(bits<<unused) >> unused
	case bits <= math.MaxInt64:
		return Int(bits)
	}
	return interp.Integer(new(big.Int).SetUint64(bits))
}

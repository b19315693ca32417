package core

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func packDefinitions() []interp.Definition {
	return []interp.Definition{
		{Class: interp.ArrayClass, Methods: methods(table{"pack": plain(pack)})},
		{Class: interp.StringClass, Methods: methods(table{
			"unpack":  plain(func(c *Call, s *String) Object { return unpack(c, s) }),
			"unpack1": plain(func(c *Call, s *String) Object { return unpack(c, s).At(0) }),
		})},
	}
}

// directive is one letter of a template, with its count.
type directive struct {
	letter byte
	count  int
	// all is set for *.
	all bool
	// size is how many bytes a number takes, or 0 for a directive of another kind.
	size      int
	bigEndian bool
}

// parseTemplate takes the machine to be little-endian, as all are that bunraku is built for.
func parseTemplate(c *Call) []directive {
	const numbers, sizes = "cCsSnviIlLNVqQfegdDEG", "112222444444884448888"
	var all []directive
	for rest := strings.TrimLeft(c.Text(0), rubyfmt.Space); rest != ""; rest = strings.TrimLeft(rest, rubyfmt.Space) {
		d := directive{letter: rest[0], count: 1, bigEndian: strings.IndexByte("nNgG", rest[0]) >= 0}
		rest = rest[1:]
		at := strings.IndexByte(numbers, d.letter)
		if at >= 0 {
			d.size = int(sizes[at] - '0')
		}
		if strings.IndexByte("sSiIlLqQ", d.letter) >= 0 && strings.IndexAny(rest, "<>") == 0 {
			d.bigEndian, rest = rest[0] == '>', rest[1:]
		}
		rest, d.all = strings.CutPrefix(rest, "*")
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		if digits > 15 {
			c.Unknown()
		}
		if digits > 0 && !d.all {
			d.count, _ = strconv.Atoi(rest[:digits])
			rest = rest[digits:]
		}
		all = append(all, d)
	}
	return all
}

// countOf returns the count, which for * is as many as there are.
func (d directive) countOf(available int) int {
	if d.all {
		return available
	}
	return d.count
}

func (d directive) isFloat() bool { return strings.IndexByte("fegdDEG", d.letter) >= 0 }

// digitBits returns how many bits a digit of H, h, B or b stands for.
func (d directive) digitBits() int {
	if lowerByte(d.letter) == 'h' {
		return 4
	}
	return 1
}

// digitShift returns the place in its byte of a digit of H, h, B or b.
func (d directive) digitShift(i int) int {
	low := i * d.digitBits() % 8
	if d.letter == lowerByte(d.letter) {
		return low
	}
	return 8 - d.digitBits() - low
}

// packer is the state of one pack.
type packer struct {
	call  *Call
	items []Object
	out   []byte
}

func pack(c *Call, a *Array) Object {
	p := &packer{call: c, items: scanned(c, a)}
	codePoints, bytes := false, false
	for _, d := range parseTemplate(c) {
		codePoints = codePoints || d.letter == 'U'
		bytes = bytes || d.letter != 'U' && d.letter != 'm'
		p.write(d)
		c.AllowBytes(len(p.out))
	}
	if codePoints && bytes {
		c.Unknown()
	}
	if bytes {
		return interp.NewBytes(string(p.out))
	}
	return interp.NewString(string(p.out))
}

func (p *packer) next() Object {
	if len(p.items) == 0 {
		p.call.Unknown()
	}
	item := p.items[0]
	p.items = p.items[1:]
	return item
}

func (p *packer) nextText() string {
	s, ok := p.next().(*String)
	if !ok {
		p.call.Unknown()
	}
	return s.Text()
}

func (p *packer) pad(with byte, count int) {
	p.call.AllowBytes(len(p.out) + count)
	p.out = append(p.out, slices.Repeat([]byte{with}, count)...)
}

func (p *packer) write(d directive) {
	switch d.letter {
	case 'a', 'A', 'Z':
		p.writeText(d, p.nextText())
	case 'H', 'h', 'B', 'b':
		p.writeDigits(d, p.nextText())
	case 'm':
		p.writeBase64(d, p.nextText())
	case 'x':
		p.pad(0, d.countOf(0))
	case 'U':
		for range d.countOf(len(p.items)) {
			code := indexOf(p.call, p.next())
			if code < 0 || code > utf8.MaxRune || !utf8.ValidRune(rune(code)) {
				p.call.Unknown()
			}
			p.out = utf8.AppendRune(p.out, rune(code))
		}
	default:
		if d.size == 0 {
			p.call.Unknown()
		}
		for range d.countOf(len(p.items)) {
			p.writeNumber(d, p.next())
		}
	}
}

func (p *packer) writeText(d directive, text string) {
	if d.all && d.letter == 'Z' {
		text += "\x00"
	}
	width := d.countOf(len(text))
	text = text[:min(width, len(text))]
	p.out = append(p.out, text...)
	if d.letter == 'A' {
		p.pad(' ', width-len(text))
	} else {
		p.pad(0, width-len(text))
	}
}

func (p *packer) writeDigits(d directive, digits string) {
	count, bits := d.countOf(len(digits)), d.digitBits()
	if count > len(digits) {
		p.call.Unknown()
	}
	for i, digit := range []byte(digits[:count]) {
		if i*bits%8 == 0 {
			p.out = append(p.out, 0)
		}
		if bits == 4 && isLetter(digit) {
			digit = digit&7 + 9
		}
		p.out[len(p.out)-1] |= digit & (1<<bits - 1) << d.digitShift(i)
	}
}

func (p *packer) writeBase64(d directive, text string) {
	const usualLine = 45
	line := d.countOf(1)
	if line == 0 {
		p.out = base64.StdEncoding.AppendEncode(p.out, []byte(text))
		return
	}
	if line < 3 {
		line = usualLine
	}
	for piece := range slices.Chunk([]byte(text), line/3*3) {
		p.out = append(base64.StdEncoding.AppendEncode(p.out, piece), '\n')
	}
}

func (p *packer) writeNumber(d directive, v Object) {
	var bits uint64
	switch {
	case !d.isFloat():
		bits = new(big.Int).And(toBig(v), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	case d.size == 8:
		bits = math.Float64bits(exactFloat(p.call, v))
	default:
		bits = uint64(math.Float32bits(float32(exactFloat(p.call, v))))
	}
	if d.isFloat() && !(math.Abs(toFloat(v)) <= math.MaxFloat32) && (d.size == 4 || math.IsNaN(toFloat(v))) {
		p.call.Unknown()
	}
	start := len(p.out)
	for i := range d.size {
		p.out = append(p.out, byte(bits>>(8*i)))
	}
	if d.bigEndian {
		slices.Reverse(p.out[start:])
	}
}

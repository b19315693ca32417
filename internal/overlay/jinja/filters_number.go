package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bunraku/internal/overlay/py"
)

func numberFilters() table {
	return table{
		"int":   {"default base", toInt},
		"round": {"precision method", round},
		"float": {"default", func(c *call) py.Value {
			if f, ok := toFloat(c.v); ok {
				return py.Float(f)
			}
			return c.or("default", py.Float(0))
		}},
		"abs": {"", func(c *call) py.Value {
			if n, whole := py.AsInt(c.v); whole {
				return py.Int{Big: new(big.Int).Abs(n)}
			}
			return py.Float(math.Abs(py.ToFloat(c.v)))
		}},
		"bool": {"", func(c *call) py.Value {
			if s, isText := c.v.(py.Str); isText {
				return py.Bool(slices.Contains([]string{"yes", "on", "1", "true"}, strings.ToLower(string(s))))
			}
			if py.IsNone(c.v) {
				return c.v
			}
			return py.Bool(py.Equal(c.v, py.NewInt(1)))
		}},
		"pow":            {"y", func(c *call) py.Value { return py.Arith("**", py.Float(py.ToFloat(c.v)), c.need("y")) }},
		"filesizeformat": {"binary", fileSize},
		"human_to_bytes": {"default_unit isbits", humanToBytes},
		"human_readable": {"isbits unit", humanReadable},
	}
}

func toFloat(v py.Value) (float64, bool) {
	if py.IsNumber(py.Defined(v)) {
		return py.ToFloat(v), true
	}
	text, isText := v.(py.Str)
	if !isText || strings.ContainsAny(string(text), "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(string(text)), "_", ""), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func toInt(c *call) py.Value {
	if _, whole := py.AsInt(c.v); whole {
		return py.Truncate(c.v)
	}
	if text, isText := c.v.(py.Str); isText {
		base := c.number("base", 10)
		if base != 0 && (base < 2 || base > 36) {
			py.Raise("the base of int must be 0, or from 2 to 36")
		}
		digits := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(string(text)), "_", ""))
		if prefix, ok := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]; ok && strings.HasPrefix(strings.TrimLeft(digits, "+-"), prefix) {
			base = 0
		}
		if n, ok := new(big.Int).SetString(digits, base); ok {
			return py.Int{Big: n}
		}
	}
	if f, ok := toFloat(c.v); ok && !math.IsNaN(f) {
		return py.Truncate(py.Float(f))
	}
	return c.or("default", py.NewInt(0))
}

func round(c *call) py.Value {
	f, precision := py.ToFloat(c.v), c.number("precision", 0)
	switch scale := math.Pow10(precision); c.text("method", "common") {
	case "common":
		return py.Round(c.v, precision)
	case "ceil":
		return py.Float(math.Ceil(f*scale)/scale + 0) // adding 0 turns -0.0 into 0.0
	case "floor":
		return py.Float(math.Floor(f*scale) / scale)
	}
	py.Raise("the method of round must be common, ceil or floor")
	return nil
}

func fileSize(c *call) py.Value {
	size, ok := toFloat(c.v)
	if !ok {
		py.Raise("filesizeformat needs a number")
	}
	base, units := 1000.0, strings.Fields("kB MB GB TB PB EB ZB YB")
	if c.flag("binary", false) {
		base, units = 1024, strings.Fields("KiB MiB GiB TiB PiB EiB ZiB YiB")
	}
	if size == 1 {
		return py.Str("1 Byte")
	}
	if size < base {
		return py.Str(py.Repr(py.Truncate(py.Float(size))) + " Bytes")
	}
	for size /= base; size >= base && len(units) > 1; size /= base {
		units = units[1:]
	}
	return py.Str(fmt.Sprintf("%.1f %s", size, units[0]))
}

// sizePrefixes has the letter of each power of 1024.
const sizePrefixes = "BKMGTPEZY"

var sizeForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\d*\.?\d*)\s*([A-Za-z]*)\s*$`) })

// humanToBytes refuses text after the unit, where Ansible reads "1,5 GB" as 1.
func humanToBytes(c *call) py.Value {
	parts := sizeForm().FindStringSubmatch(c.str())
	if parts == nil {
		py.Raise("%s is not a size, such as '1.5 GB'", py.Repr(c.v))
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	unit, symbol, word := cmp.Or(parts[2], c.text("default_unit", ""), "B"), "B", "byte"
	if c.flag("isbits", false) {
		symbol, word = "b", "bit"
	}
	power := strings.Index(sizePrefixes, strings.ToUpper(unit[:1]))
	if err != nil || power < 0 || len(unit) > 1 && unit[1:2] != symbol && !strings.Contains(strings.ToLower(unit), word) {
		py.Raise("%s is not a size, such as '1.5 G%s'", py.Repr(c.v), symbol)
	}
	return py.Truncate(py.Float(math.RoundToEven(math.Ldexp(number, 10*power))))
}

func humanReadable(c *call) py.Value {
	size, power := py.ToFloat(c.v), 0
	if unit, given := c.option("unit"); given {
		power = max(slices.Index(strings.Split(sizePrefixes, ""), strings.ToUpper(py.Text(unit))), 0)
	} else {
		for power < len(sizePrefixes)-1 && size >= math.Ldexp(1, 10*(power+1)) {
			power++
		}
	}
	unit := "Bytes"
	if c.flag("isbits", false) {
		unit = "bits"
	}
	if power > 0 {
		unit = sizePrefixes[power:power+1] + unit[:1]
	}
	return py.Str(fmt.Sprintf("%.2f %s", math.Ldexp(size, -10*power), unit))
}

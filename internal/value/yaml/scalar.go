package yaml

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"bunraku/internal/value"
)

// Resolve returns what a scalar without quotes means.
func Resolve(text string) value.Value {
	if text == "" {
		return value.Undef
	}
	if !strings.ContainsRune("0123456789+-.:", rune(text[0])) {
		return word(text)
	}
	if strings.Contains(text, "\n") {
		return value.String(text)
	}
	if text[0] == ':' {
		return symbol(text)
	}
	for _, read := range [...]func(string) (value.Value, bool){integer, float, sexagesimal, timestamp} {
		if v, ok := read(text); ok {
			return v
		}
	}
	return value.String(text)
}

func word(text string) value.Value {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "~", "null":
			return value.Undef
		case "yes", "true", "on":
			return value.Bool(true)
		case "no", "false", "off":
			return value.Bool(false)
		}
	}
	return value.String(text)
}

func symbol(text string) value.Value {
	name := text[1:]
	if name == "" {
		return value.String(text)
	}
	if quote := name[0]; quote == '"' || quote == '\'' {
		if end := strings.LastIndexByte(name, quote); end > 0 {
			name = strings.TrimPrefix(name[1:end], ":")
		}
	}
	return value.Symbol(name)
}

const decimal = "0123456789"

func only(text, allowed string) bool { return strings.Trim(text, allowed) == "" }

func cutSign(text string) (sign, rest string) {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[:1], text[1:]
	}
	return "", text
}

func ungrouped(digits string) string {
	return strings.ReplaceAll(strings.ReplaceAll(digits, "_", ""), ",", "")
}

func integer(text string) (value.Value, bool) {
	sign, digits := cutSign(text)
	base, allowed := 10, decimal
	switch {
	case strings.HasPrefix(digits, "0b"):
		base, allowed, digits = 2, "01", digits[2:]
	case strings.HasPrefix(digits, "0x"):
		base, allowed, digits = 16, decimal+"abcdefABCDEF", digits[2:]
	case strings.HasPrefix(digits, "0"):
		base, allowed = 8, "01234567"
	}
	if !only(digits, allowed+"_,") || base == 10 && !wellGrouped(digits) {
		return nil, false
	}
	n, err := strconv.ParseInt(sign+ungrouped(digits), base, 64)
	if errors.Is(err, strconv.ErrRange) {
		return BigInt(text), true
	}
	return value.Int(n), err == nil
}

// wellGrouped reports whether each separator stands between two digits.
func wellGrouped(digits string) bool {
	return !strings.ContainsAny(digits, "_,") || !strings.Contains("_"+strings.ReplaceAll(digits, ",", "_")+"_", "__")
}

func float(text string) (value.Value, bool) {
	switch strings.ToLower(text) {
	case ".inf", "+.inf":
		return value.Float(math.Inf(1)), true
	case "-.inf":
		return value.Float(math.Inf(-1)), true
	case ".nan":
		return value.Float(math.NaN()), true
	}
	_, number := cutSign(text)
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, pointed := strings.Cut(mantissa, ".")
	exponentSign, _ := cutSign(exponent)
	if !pointed || !only(whole, decimal+"_,") || strings.IndexAny(whole, "_,") == 0 || !only(fraction, decimal) ||
		scaled && (exponentSign == "" || !only(exponent[1:], decimal)) {
		return nil, false
	}
	f, err := strconv.ParseFloat(ungrouped(text), 64)
	return value.Float(f), err == nil || errors.Is(err, strconv.ErrRange)
}

func taggedFloat(text string) (value.Value, error) {
	switch v := Resolve(text).(type) {
	case value.Float:
		return v, nil
	case value.Int:
		return value.Float(v), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, fmt.Errorf("invalid value for Float(): %q", text)
	}
	return value.Float(f), nil
}

var sexagesimalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?\d[\d_]{0,14}):([0-5]?\d)(?::([0-5]?\d))?(\.[\d_]*)?$`)
})

// sexagesimal reads H:M or H:M:S as seconds, which is why an unquoted 22:22
// is 80520. A sign applies to the hours alone.
func sexagesimal(text string) (value.Value, bool) {
	if !strings.Contains(text, ":") {
		return nil, false
	}
	m := sexagesimalPattern().FindStringSubmatch(text)
	if m == nil {
		return nil, false
	}
	hours, minutes, seconds := number(ungrouped(m[1])), number(m[2]), number(m[3])
	if m[4] == "" {
		return value.Int(hours*3600 + minutes*60 + seconds), true
	}
	withFraction := func(digits string) float64 {
		f, _ := strconv.ParseFloat(digits+ungrouped(m[4]), 64)
		return f
	}
	if m[3] == "" {
		return value.Float(float64(hours*3600) + float64(withFraction(m[2])*60)), true
	}
	return value.Float(float64(hours*3600+minutes*60) + withFraction(m[3])), true
}

// number reads digits that a pattern has matched; none are zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

var timestampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?\d{4})-(\d\d?)-(\d\d?)` +
		`(?:(?:[Tt]|\s+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:\s*(?:Z|([-+])(\d\d?):?(\d\d)?))?)?$`)
})

func timestamp(text string) (value.Value, bool) {
	if len(text) < len("2000-1-1") || text[4] != '-' && text[5] != '-' {
		return nil, false
	}
	m := timestampPattern().FindStringSubmatch(text)
	if m == nil || number(m[2]) > 12 || number(m[3]) > 31 || m[4] == "" && text[0] == '-' {
		return nil, false
	}
	zone := time.UTC
	if m[8] != "" {
		zone = time.FixedZone("", number(m[8]+"1")*(number(m[9])*3600+number(m[10])*60))
	}
	nanoseconds := number((m[7] + "000000000")[:9])
	return Time(time.Date(number(m[1]), time.Month(number(m[2])), number(m[3]),
		number(m[4]), number(m[5]), number(m[6]), nanoseconds, zone)), true
}

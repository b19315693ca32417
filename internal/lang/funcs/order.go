package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

const digits = "0123456789"

func ordering() []*fn.Func {
	return []*fn.Func{
		fn.New("sort",
			fn.Sig("String string_value, &2?", onCharacters(sortItems)),
			fn.Sig("Array array_value, &2?", func(c *fn.Call) (value.Value, error) { return sortItems(c, c.Array(0)) })),
		fn.Def("max", "Any values*, &2?", extreme("max", 1)),
		fn.Def("min", "Any values*, &2?", extreme("min", -1)),
		fn.Def("compare", "Any a, Any b, Any ignore_case*", compare),
		fn.Def("versioncmp", "String a, String b, Boolean ignore_trailing_zeroes?", func(c *fn.Call) (value.Value, error) {
			a, b := c.String(0), c.String(1)
			if c.Bool(2) {
				a, b = withoutTrailingZeros(a), withoutTrailingZeros(b)
			}
			return value.Int(CompareVersions(a, b)), nil
		}),
	}
}

// blockOrder reads a block's result as Ruby's sort does.
func blockOrder(block fn.Block) func(a, b value.Value) (int, error) {
	return func(a, b value.Value) (int, error) {
		result, err := block.Call(a, b)
		if err != nil {
			return 0, err
		}
		if result == value.Undef {
			return 0, rubyops.Incomparable(a, b)
		}
		return rubyops.Order(result, value.Int(0))
	}
}

func sortItems(c *fn.Call, items value.Array) (value.Array, error) {
	if c.Block == nil {
		return rubyops.Sort(items, rubyops.Order)
	}
	return rubyops.Sort(items, blockOrder(c.Block))
}

// extreme is max for a direction of 1, and min for -1. Of equals, the first wins.
func extreme(name string, direction int) fn.Body {
	return func(c *fn.Call) (value.Value, error) {
		items := c.Rest(0)
		if len(items) == 1 && items[0].Kind() == value.KindArray {
			items = c.Array(0)
		}
		if len(items) == 0 && c.Block != nil {
			return value.Undef, nil
		} else if len(items) == 0 {
			return nil, fmt.Errorf("%s(): Wrong number of arguments need at least one", name)
		}
		order := rubyops.Order
		if c.Block != nil {
			order = blockOrder(c.Block)
		} else if ordersByType(c, items) {
			order = datatype.Order
		} else if slices.ContainsFunc(items, func(v value.Value) bool { return !isNumber(v) }) {
			order = textOrder(c, name)
		}
		best := items[0]
		for _, item := range items[1:] {
			if n, err := order(item, best); err != nil {
				return nil, err
			} else if n*direction > 0 {
				best = item
			}
		}
		return best, nil
	}
}

// ordersByType reports whether the items are all versions, or all times of one
// kind, and the release compares those as such.
func ordersByType(c *fn.Call, items value.Array) bool {
	kind := items[0].Kind()
	if kind != value.KindSemVer && kind != value.KindTimespan && kind != value.KindTimestamp {
		return false
	}
	version, known := c.Scope.Setting("puppet_version")
	return known && settings.ReleaseOf(version.String()).OrdersByType &&
		!slices.ContainsFunc(items, func(item value.Value) bool { return item.Kind() != kind })
}

func isNumber(v value.Value) bool { return v.Kind() == value.KindInt || v.Kind() == value.KindFloat }

// textOrder compares values as text, or as numbers if both look like one.
func textOrder(c *fn.Call, name string) func(a, b value.Value) (int, error) {
	warn := func(from, to string) {
		Deprecated(c, name+from, fmt.Sprintf("The %s() function's auto conversion of %s to %s is deprecated - "+
			"change to convert input before calling, or use lambda", name, from, to), diag.Pos{})
	}
	return func(a, b value.Value) (int, error) {
		x, y := rubyfmt.String(a), rubyfmt.String(b)
		if looksNumeric(x, "._eE") && looksNumeric(y, "._eE") {
			warn("String", "Numeric")
			return cmp.Compare(rubyops.ToFloat(x), rubyops.ToFloat(y)), nil
		}
		if a.Kind() != value.KindString || b.Kind() != value.KindString {
			warn("Any", "String")
		}
		return cmp.Compare(x, y), nil
	}
}

// looksNumeric matches digits, perhaps after a minus, with one of separators among them at most.
func looksNumeric(s, separators string) bool {
	s = strings.TrimPrefix(s, "-")
	if i := strings.IndexAny(s, separators); i >= 0 {
		return isDigits(s[:i]) && isDigits(s[i+1:])
	}
	return isDigits(s)
}

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, digits) == "" }

func compare(c *fn.Call) (value.Value, error) {
	a, b := c.Args[0], c.Args[1]
	ordered := func(v value.Value) bool { _, err := datatype.Order(v, v); return err == nil }
	texts := a.Kind() == value.KindString && b.Kind() == value.KindString
	switch {
	case !ordered(a) || !ordered(b):
		return nil, fmt.Errorf("compare(): Non comparable type. Only values of the types Numeric, String, Semver, "+
			"Timestamp and Timestamp can be compared. Got %s and %s", a.Kind(), b.Kind())
	case len(c.Args) > 2 && !texts:
		return nil, errors.New("compare(): The third argument (ignore case) can only be used when comparing strings")
	case len(c.Args) > 3:
		return nil, fmt.Errorf("compare(): Accepts at most 3 arguments, got %d", len(c.Args))
	case len(c.Args) > 2 && c.Args[2].Kind() != value.KindBool:
		return nil, fmt.Errorf("compare(): The third argument (ignore case) must be a Boolean. Got %s", c.Args[2].Kind())
	case c.Arg(2) == value.Bool(false):
		return value.Int(cmp.Compare(c.String(0), c.String(1))), nil
	}
	order, err := datatype.Order(a, b)
	if err != nil {
		return nil, fmt.Errorf("compare(): Can only compare values of the same type (or for Timestamp/Timespan also "+
			"against Numeric). Got %s and %s", a.Kind(), b.Kind())
	}
	return value.Int(cmp.Compare(order, 0)), nil
}

// CompareVersions is versioncmp. It compares runs of digits as numbers unless
// one starts with 0, and other runs as text; "-" comes before "." before all else.
func CompareVersions(a, b string) int {
	for restA, restB := a, b; restA != "" && restB != ""; {
		x, y := versionPart(restA), versionPart(restB)
		restA, restB = restA[len(x):], restB[len(y):]
		if x == y {
			continue
		}
		for _, separator := range []string{"-", "."} {
			if x == separator {
				return -1
			} else if y == separator {
				return 1
			}
		}
		if isDigits(x) && isDigits(y) && x[0] != '0' && y[0] != '0' && len(x) != len(y) {
			return cmp.Compare(len(x), len(y))
		}
		return cmp.Compare(rubyfmt.Upcase(x), rubyfmt.Upcase(y))
	}
	return cmp.Compare(a, b)
}

func versionPart(s string) string {
	switch end := strings.IndexAny(s, "-."+digits); {
	case end < 0:
		return s
	case end > 0:
		return s[:end]
	}
	return s[:max(1, len(s)-len(strings.TrimLeft(s, digits)))]
}

// withoutTrailingZeros trims every dot and zero before the first dash, so that
// 1.10 becomes 1.1, as in Puppet.
func withoutTrailingZeros(version string) string {
	version = strings.TrimRight(version, "-")
	release, _, _ := strings.Cut(version, "-")
	return strings.TrimRight(release, ".0") + version[len(release):]
}

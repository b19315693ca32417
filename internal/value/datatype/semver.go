package datatype

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/value"
)

// SemVer is a semantic version.
type SemVer struct {
	// numbers are the major, minor and patch number.
	numbers           [3]int64
	prerelease, build string
}

// ParseSemVer reads a version such as 1.2.3-rc.1+build.
func ParseSemVer(text string) (*SemVer, error) {
	v, given, ok := parsePartial(strings.TrimSuffix(text, "\n"))
	if !ok || given < len(v.numbers) {
		return nil, fmt.Errorf("The string '%s' cannot be converted to a SemVer", text)
	}
	return v, nil
}

// parsePartial reads a version whose later numbers may be missing, or x. It
// returns how many are given.
func parsePartial(text string) (v *SemVer, given int, ok bool) {
	v = &SemVer{}
	var hasBuild, hasPrerelease bool
	text, v.build, hasBuild = strings.Cut(text, "+")
	text, v.prerelease, hasPrerelease = strings.Cut(text, "-")
	parts := strings.Split(text, ".")
	if len(parts) > len(v.numbers) || (hasBuild || hasPrerelease) && len(parts) < len(v.numbers) ||
		hasBuild && !isQualifier(v.build) || hasPrerelease && (!isQualifier(v.prerelease) || hasLeadingZero(v.prerelease)) {
		return v, 0, false
	}
	for i, part := range parts {
		if part == "x" || part == "X" || part == "*" {
			continue
		}
		n, err := strconv.ParseInt(part, 10, 63)
		if err != nil || hasLeadingZero(part) {
			return v, 0, false
		}
		if given == i {
			v.numbers[i] = n
			given++
		}
	}
	return v, given, true
}

func isQualifier(text string) bool {
	return every(strings.Split(text, "."), func(part string) bool { return part != "" && strings.Trim(part, alphanumeric+"-") == "" })
}

func hasLeadingZero(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "."), func(part string) bool { return len(part) > 1 && part[0] == '0' && isDigits(part) })
}

// Kind implements value.Value.
func (*SemVer) Kind() value.Kind { return value.KindSemVer }

func (v *SemVer) String() string {
	text := fmt.Sprintf("%d.%d.%d", v.numbers[0], v.numbers[1], v.numbers[2])
	if v.prerelease != "" {
		text += "-" + v.prerelease
	}
	if v.build != "" {
		text += "+" + v.build
	}
	return text
}

// RichData implements value.Rich.
func (v *SemVer) RichData() *value.Hash { return richText(v) }

// Compare orders two versions by precedence, in which the build does not count.
func (v *SemVer) Compare(other *SemVer) int {
	if order := slices.Compare(v.numbers[:], other.numbers[:]); order != 0 || v.prerelease == other.prerelease {
		return order
	}
	if v.prerelease == "" || other.prerelease == "" {
		return cmp.Compare(other.prerelease, v.prerelease)
	}
	return slices.CompareFunc(strings.Split(v.prerelease, "."), strings.Split(other.prerelease, "."), func(a, b string) int {
		switch {
		case isDigits(a) && isDigits(b):
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case isDigits(a):
			return -1
		case isDigits(b):
			return 1
		}
		return cmp.Compare(a, b)
	})
}

// next returns the first version after all that share v's first so many numbers.
func (v *SemVer) next(count int) *SemVer {
	out := &SemVer{}
	copy(out.numbers[:], v.numbers[:count])
	out.numbers[count-1]++
	return out
}

func semVerConstructors() []constructor {
	const qualifier = `Pattern[/\A[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*\z/]`
	const version = `Pattern[/\A(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?\Z/]`
	fromText := func(args arguments) (value.Value, error) { return ParseSemVer(args[0].String()) }
	fromParts := func(args arguments) (value.Value, error) {
		v := &SemVer{prerelease: args.at(3).String(), build: args.at(4).String()}
		for i := range v.numbers {
			v.numbers[i] = int64(args[i].(value.Int))
		}
		return v, nil
	}
	return append([]constructor{taking(fromText, version+" str")}, taking(fromParts,
		"Integer[0] major", "Integer[0] minor", "Integer[0] patch", qualifier+" prerelease?", qualifier+" build?").orByName()...)
}

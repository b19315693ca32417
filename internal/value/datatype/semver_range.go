package datatype

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/value"
)

// SemVerRange is a set of versions, in npm's notation.
type SemVerRange struct {
	text      string
	intervals []interval
}

// interval runs between two versions. A nil end is open.
type interval struct {
	low, high                 *SemVer
	excludesLow, excludesHigh bool
}

// ParseSemVerRange reads a range such as ">=1.2.0 <2.0.0 || 3.x".
func ParseSemVerRange(text string) (*SemVerRange, error) {
	r := &SemVerRange{text: text}
	for alternative := range strings.SplitSeq(text, "||") {
		in, ok := parseInterval(strings.Fields(alternative))
		if !ok {
			return nil, fmt.Errorf("Unparsable version range: \"%s\"", text)
		}
		if !in.isEmpty() {
			r.intervals = append(r.intervals, in)
		}
	}
	return r, nil
}

func parseInterval(words []string) (in interval, ok bool) {
	if len(words) == 3 && words[1] == "-" {
		low, _, lowOK := parsePartial(words[0])
		high, _, highOK := parsePartial(words[2])
		return interval{low: low, high: high}, lowOK && highOK
	}
	for i := 0; i < len(words); i++ {
		operand := strings.TrimLeft(words[i], "<>=~^")
		op := words[i][:len(words[i])-len(operand)]
		if operand == "" && i+1 < len(words) {
			i++
			operand = words[i]
		} else if op != "" {
			operand = strings.TrimPrefix(operand, "v")
		}
		other, ok := comparator(op, operand)
		if !ok {
			return in, false
		}
		in = in.intersect(other)
	}
	return in, true
}

func comparator(op, operand string) (interval, bool) {
	v, given, ok := parsePartial(operand)
	upTo := func(count int) interval { return interval{low: v, high: v.next(min(count, given)), excludesHigh: true} }
	switch {
	case !ok || !slices.Contains([]string{"", "=", "<", ">", "<=", ">=", "~", "~>", "~=", "^"}, op):
		return interval{}, false
	case op == ">=":
		return interval{low: v}, true
	case op == "<", op == ">" && given == 0:
		return interval{high: v, excludesHigh: true}, true
	case given == 0:
		return interval{}, true
	case op == ">" && given == 3:
		return interval{low: v, excludesLow: true}, true
	case op == ">":
		return interval{low: v.next(given)}, true
	case op == "<=" && given == 3:
		return interval{high: v}, true
	case op == "<=":
		return interval{high: v.next(given), excludesHigh: true}, true
	case op == "^" && v.numbers[0] > 0:
		return upTo(1), true
	case given == 3 && (op == "" || op == "="):
		return interval{low: v, high: v}, true
	}
	return upTo(2), true
}

func (in interval) startsAfter(other interval) bool {
	if in.low == nil || other.low == nil {
		return in.low != nil
	}
	order := in.low.Compare(other.low)
	return order > 0 || order == 0 && in.excludesLow && !other.excludesLow
}

func (in interval) endsBefore(other interval) bool {
	if in.high == nil || other.high == nil {
		return in.high != nil
	}
	order := in.high.Compare(other.high)
	return order < 0 || order == 0 && in.excludesHigh && !other.excludesHigh
}

func (in interval) covers(other interval) bool {
	return !in.startsAfter(other) && !in.endsBefore(other)
}

func (in interval) intersect(other interval) interval {
	if other.startsAfter(in) {
		in.low, in.excludesLow = other.low, other.excludesLow
	}
	if other.endsBefore(in) {
		in.high, in.excludesHigh = other.high, other.excludesHigh
	}
	return in
}

// reaches reports whether no version lies after in and before other.
func (in interval) reaches(other interval) bool {
	if in.high == nil || other.low == nil {
		return true
	}
	order := in.high.Compare(other.low)
	if order == 0 {
		return !in.excludesHigh || !other.excludesLow
	}
	return order > 0 || !in.excludesHigh && !other.excludesLow && in.high.next(3).Compare(other.low) == 0
}

// span returns the smallest interval that covers both.
func (in interval) span(other interval) interval {
	if in.startsAfter(other) {
		in.low, in.excludesLow = other.low, other.excludesLow
	}
	if in.endsBefore(other) {
		in.high, in.excludesHigh = other.high, other.excludesHigh
	}
	return in
}

// joinTouching joins the ranges that overlap or touch, working from the last as Puppet does.
func joinTouching(ranges []*SemVerRange) (joined []*SemVerRange) {
	for len(ranges) > 0 {
		grown := ranges[len(ranges)-1]
		var apart []*SemVerRange
		for _, other := range ranges[:len(ranges)-1] {
			a, b := grown.intervals, other.intervals
			if len(a) == 1 && len(b) == 1 && a[0].reaches(b[0]) && b[0].reaches(a[0]) {
				both := a[0].span(b[0])
				grown = &SemVerRange{both.String(), []interval{both}}
			} else {
				apart = append(apart, other)
			}
		}
		joined, ranges = append(joined, grown), apart
	}
	slices.Reverse(joined)
	return joined
}

func (in interval) isEmpty() bool {
	return in.low != nil && in.high != nil && !in.covers(interval{low: in.low, high: in.low, excludesLow: in.excludesLow}) ||
		in.excludesLow && in.high != nil && in.low.Compare(in.high) == 0
}

// includes admits a prerelease only to "*", or beside an end that is a prerelease of the same version.
func (in interval) includes(v *SemVer) bool {
	invites := func(end *SemVer) bool { return end != nil && end.prerelease != "" && end.numbers == v.numbers }
	return in.covers(interval{low: v, high: v}) && (v.prerelease == "" || in == interval{} || invites(in.low) || invites(in.high))
}

func (in interval) String() string {
	end := func(op string, excluded bool, v *SemVer) string {
		switch {
		case v == nil:
			return ""
		case excluded:
			return op + v.String()
		}
		return op + "=" + v.String()
	}
	switch {
	case in == interval{}:
		return "*"
	case in.low != nil && in.high != nil && in.low.Compare(in.high) == 0:
		return in.low.String()
	}
	return strings.TrimSpace(end(">", in.excludesLow, in.low) + " " + end("<", in.excludesHigh, in.high))
}

// rangeBetween returns the range from low to high, either of which may be nil.
func rangeBetween(low, high *SemVer, excludesHigh bool) *SemVerRange {
	in := interval{low: low, high: high, excludesHigh: excludesHigh && high != nil}
	if low != nil && high != nil && !excludesHigh {
		return &SemVerRange{low.String() + " - " + high.String(), []interval{in}}
	}
	return &SemVerRange{in.String(), []interval{in}}
}

// Kind implements value.Value.
func (*SemVerRange) Kind() value.Kind { return value.KindSemVerRange }

// String returns the range as it was written.
func (r *SemVerRange) String() string { return r.text }

// Inspect returns the range with every comparison spelt out.
func (r *SemVerRange) Inspect() string {
	if len(r.intervals) == 0 {
		return "<0.0.0"
	}
	return strings.Join(mapped(r.intervals, interval.String), " || ")
}

// Identity implements value.Identifier.
func (r *SemVerRange) Identity() string { return r.Inspect() }

// RichData implements value.Rich.
func (r *SemVerRange) RichData() *value.Hash { return richText(r) }

// Includes reports whether v is a SemVer in the range, or a String that spells one.
func (r *SemVerRange) Includes(v value.Value) bool {
	version, ok := v.(*SemVer)
	if text, isText := v.(value.String); isText {
		var err error
		version, err = ParseSemVer(string(text))
		ok = err == nil
	}
	return ok && slices.ContainsFunc(r.intervals, func(in interval) bool { return in.includes(version) })
}

func (r *SemVerRange) covers(other *SemVerRange) bool {
	return every(other.intervals, func(inner interval) bool {
		return slices.ContainsFunc(r.intervals, func(in interval) bool { return in.covers(inner) })
	})
}

func semVerRangeConstructors() []constructor {
	fromText := func(args arguments) (value.Value, error) { return ParseSemVerRange(args[0].String()) }
	fromEnds := func(args arguments) (value.Value, error) {
		low, _ := args[0].(*SemVer)
		high, _ := args[1].(*SemVer)
		return rangeBetween(low, high, value.Truthy(args.at(2))), nil
	}
	const end = "Variant[Default, SemVer] "
	return []constructor{
		taking(fromText, "String[1] str"),
		taking(fromEnds, end+"min", end+"max", "Boolean exclude_max?"),
		taking(fromEnds, end+"min", end+"max?", "Boolean exclude_max?").byName(),
	}
}

package stdlib

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var (
	gemModule           = interp.BuiltinModule("Gem")
	versionClass        = interp.BuiltinClass("Gem::Version", interp.ObjectClass, interp.ComparableModule)
	requirementClass    = interp.BuiltinClass("Gem::Requirement", interp.ObjectClass)
	badRequirementError = interp.BuiltinClass("Gem::Requirement::BadRequirementError", interp.ArgumentError)
)

const versionSyntax = `[0-9]+(?:\.[0-9a-zA-Z]+)*(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?`

var (
	validVersion     = wholePattern(versionSyntax)
	validRequirement = wholePattern(`[\s\v]*(=|!=|>|<|>=|<=|~>)?[\s\v]*(` + versionSyntax + `)[\s\v]*`)
)

// version is a Gem::Version. Ruby has one object for each text, as this type does.
type version string

// Class implements interp.Object.
func (version) Class() *interp.Class { return versionClass }

// HashKey implements interp.Keyed.
func (v version) HashKey() string { return string(v) }

// requirement is a Gem::Requirement.
type requirement struct{ bounds []bound }

type bound struct {
	operator string
	version  version
}

// Class implements interp.Object.
func (*requirement) Class() *interp.Class { return requirementClass }

func gemLibrary() interp.Library {
	return interp.Library{Features: []string{"rubygems", "rubygems/version", "rubygems/requirement"}, Definitions: definitions{
		{Class: versionClass, ClassMethods: aliased(methods{"new create": newVersion, "correct?": isVersion}), Methods: aliased(methods{
			"to_s version": textGetter(func(v version) string { return string(v) }),
			"inspect":      textGetter(func(v version) string { return `#<Gem::Version "` + string(v) + `">` }),
			"segments":     getter(func(v version) object { return interp.NewArray(v.segments()) }),
			"prerelease?":  predicate(func(v version) bool { return strings.ContainsAny(string(v), letters) }),
			"release":      getter(func(v version) object { return v.release() }),
			"bump":         getter(func(v version) object { return v.bump() }),
			"eql?":         method(func(c *call, v version) (object, error) { return interp.Bool(c.Arg(0) == object(v)), nil }),
			"<=>":          method(compareVersion),
		})},
		{Class: requirementClass, ClassMethods: aliased(methods{"new create": newRequirement}), Methods: aliased(methods{
			"to_s": textGetter((*requirement).String),
			"satisfied_by? === =~": method(func(c *call, r *requirement) (object, error) {
				v := interp.ArgAs[version](c, 0)
				return interp.Bool(!slices.ContainsFunc(r.bounds, func(b bound) bool { return !b.allows(v) })), nil
			}),
		})},
	}}.WithClasses(gemModule, badRequirementError)
}

// parseVersion takes text of nothing but white space for version 0.
func parseVersion(text string) (version, bool) {
	text = cmp.Or(strings.Trim(text, rubyfmt.Space), "0")
	return version(strings.ReplaceAll(text, "-", ".pre.")), validVersion().MatchString(text)
}

func versionText(c *call) string {
	if interp.IsNil(c.Arg(0)) {
		c.Unknown()
	}
	return checkedText(c.ToString(c.Arg(0)))
}

func newVersion(c *call) (object, error) {
	parsed, valid := parseVersion(versionText(c))
	if !valid {
		return nil, c.Raise(interp.ArgumentError, "Malformed version number string "+versionText(c))
	}
	return parsed, nil
}

func isVersion(c *call) (object, error) {
	_, valid := parseVersion(versionText(c))
	return interp.Bool(valid), nil
}

func compareVersion(c *call, v version) (object, error) {
	other, valid := c.Arg(0).(version)
	text, isString := c.Arg(0).(*interp.String)
	if isString {
		other, valid = parseVersion(checkedText(text))
	}
	if !valid {
		return interp.Nil, nil
	}
	return interp.Int(v.compare(other)), nil
}

// segments returns integers and strings.
func (v version) segments() []object {
	var all []object
	for part := range strings.SplitSeq(string(v), ".") {
		for part != "" {
			afterNumber := strings.TrimLeft(part, digits)
			rest := strings.TrimLeft(afterNumber, letters)
			if afterNumber != part {
				number, err := strconv.ParseInt(strings.TrimSuffix(part, afterNumber), 10, 62)
				interp.Exactly(err)
				all = append(all, interp.Int(number))
			}
			if rest != afterNumber {
				all = append(all, interp.NewString(strings.TrimSuffix(afterNumber, rest)))
			}
			part = rest
		}
	}
	return all
}

// split returns the numbers before the first word, and the rest.
func (v version) split() (numbers, rest []object) {
	all := v.segments()
	at := slices.IndexFunc(all, func(segment object) bool { return segment.Class() == interp.StringClass })
	if at < 0 {
		return all, nil
	}
	return all[:at], all[at:]
}

func withoutLastZeros(segments []object) []object {
	for len(segments) > 0 && segments[len(segments)-1] == interp.Int(0) {
		segments = segments[:len(segments)-1]
	}
	return segments
}

func (v version) compare(other version) int {
	canonical := func(v version) []object {
		numbers, rest := v.split()
		return slices.Concat(withoutLastZeros(numbers), withoutLastZeros(rest))
	}
	mine, theirs := canonical(v), canonical(other)
	for len(mine) < len(theirs) {
		mine = append(mine, interp.Int(0))
	}
	for len(theirs) < len(mine) {
		theirs = append(theirs, interp.Int(0))
	}
	return slices.CompareFunc(mine, theirs, compareSegments)
}

// compareSegments puts a word before any number, which makes a prerelease older than its release.
func compareSegments(a, b object) int {
	x, xIsNumber := a.(interp.Int)
	y, yIsNumber := b.(interp.Int)
	switch {
	case xIsNumber && yIsNumber:
		return cmp.Compare(x, y)
	case xIsNumber:
		return 1
	case yIsNumber:
		return -1
	}
	return cmp.Compare(a.(*interp.String).Text(), b.(*interp.String).Text())
}

func versionOf(numbers []object) version {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.Itoa(int(number.(interp.Int)))
	}
	return version(strings.Join(texts, "."))
}

func (v version) release() version {
	numbers, rest := v.split()
	if len(rest) == 0 {
		return v
	}
	return versionOf(numbers)
}

func (v version) bump() version {
	numbers, _ := v.split()
	last := max(len(numbers)-2, 0)
	return versionOf(append(numbers[:last], numbers[last].(interp.Int)+1))
}

func newRequirement(c *call) (object, error) {
	given := c.Rest(0)
	list, isList := c.Arg(0).(*interp.Array)
	if isList && len(given) == 1 && list.Len() > 0 {
		given = list.Items()
	}
	made := &requirement{}
	var seen []string
	for _, item := range given {
		text, isString := item.(*interp.String)
		if !isString || text.Text() == "!" {
			c.Unknown()
		}
		match := validRequirement().FindStringSubmatch(checkedText(text))
		if match == nil {
			return nil, c.Raise(badRequirementError, "Illformed requirement ["+c.Inspect(text)+"]")
		}
		if !slices.Contains(seen, text.Text()) {
			limit, _ := parseVersion(match[2])
			made.bounds = append(made.bounds, bound{cmp.Or(match[1], "="), limit})
		}
		c.Spend(len(seen))
		seen = append(seen, text.Text())
	}
	return made, nil
}

func (r *requirement) String() string {
	texts := make([]string, len(r.bounds))
	for i, b := range r.bounds {
		texts[i] = b.operator + " " + string(b.version)
	}
	return strings.Join(texts, ", ")
}

func (b bound) allows(v version) bool {
	order := v.compare(b.version)
	switch {
	case b.operator == "~>":
		return order >= 0 && v.release().compare(b.version.bump()) < 0
	case b.operator == "!=":
		return order != 0
	case order < 0:
		return strings.Contains(b.operator, "<")
	case order > 0:
		return strings.Contains(b.operator, ">")
	}
	return strings.Contains(b.operator, "=")
}

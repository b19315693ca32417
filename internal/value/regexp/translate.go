package regexp

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/limit"
)

const maxRepeat = 100000 // as in Ruby

// Two groups after the pattern's own serve as marks.
const (
	keepMark = 1 // where \K stood
	cutMark  = 2 // a subexpression call that was too deep to follow
)

// translator rewrites one pattern. After the first error, all input reads as
// consumed, so that every loop ends.
type translator struct {
	rest  string
	out   []byte
	flags Flags
	// ascii leaves out what only a subject beyond ASCII could match.
	ascii bool
	// branches is set once the top level has had a second alternative.
	branches bool
	// onlyNamed is set once a group has a name: bare parentheses then do not capture.
	onlyNamed bool
	names     []string
	// starts says where each group begins, so that a call can read it again.
	starts []groupStart
	// prior is the pass before this one, which knows every group. It is empty in the first.
	prior *translator
	// needsPrior is set by \K and \g, which the first pass cannot translate.
	needsPrior bool
	// calls counts the subexpression calls that are open; cut is set once one was too deep.
	calls             int
	cut               bool
	highestRef, depth int
	behind            int // how many look-behinds are open
	err               error
}

// translate reads the source again if what it learnt changes how groups are numbered.
func translate(source string, flags Flags, ascii bool) (*translator, error) {
	if !utf8.ValidString(source) {
		return nil, errors.New("invalid multibyte character")
	}
	t := &translator{}
	for {
		prior := t
		t = &translator{
			rest: source, flags: flags, ascii: ascii, onlyNamed: prior.onlyNamed, prior: prior,
			starts: []groupStart{{source, flags}}, out: make([]byte, 0, 2*len(source)),
		}
		t.alternatives()
		if t.rest != "" {
			t.fail("unmatched close parenthesis")
		}
		if t.err == nil && (t.onlyNamed != prior.onlyNamed || t.needsPrior && !t.knowsGroups()) {
			continue
		}
		if t.highestRef > len(t.names) {
			t.fail("invalid backref number/name")
		}
		if t.highestRef > 0 && t.onlyNamed {
			t.fail("numbered backref/call is not allowed. (use name)")
		}
		return t, t.err
	}
}

// knowsGroups reports whether the prior pass numbered the groups as this one does.
func (t *translator) knowsGroups() bool {
	return t.prior.prior != nil && t.prior.prior.onlyNamed == t.onlyNamed
}

func (t *translator) fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
	t.rest = ""
}

func (t *translator) unsupported(what string) { t.fail("%s is not supported in patterns", what) }

func (t *translator) emit(s string) { t.out = append(t.out, s...) }

func (t *translator) take(prefix string) bool {
	rest, ok := strings.CutPrefix(t.rest, prefix)
	t.rest = rest
	return ok
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// span consumes at most limit of the given characters.
func (t *translator) span(chars string, limit int) string {
	n := 0
	for n < limit && n < len(t.rest) && strings.IndexByte(chars, t.rest[n]) >= 0 {
		n++
	}
	taken := t.rest[:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) enter() {
	if t.depth++; t.depth > limit.CodeNesting.Value() {
		t.fail("parse depth limit over: %v", limit.CodeNesting)
	}
}

// alternatives translates up to a closing parenthesis or the end.
func (t *translator) alternatives() {
	t.enter()
	for t.skipIgnored(); t.rest != "" && t.rest[0] != ')'; t.skipIgnored() {
		if t.take("|") {
			t.emit("|")
			t.branches = t.branches || t.depth == 1
			continue
		}
		start := len(t.out)
		t.quantifiers(start, t.atom())
	}
	t.depth--
}

func (t *translator) skipIgnored() {
	for t.rest != "" {
		switch {
		case t.take("(?#"):
			for !t.take(")") {
				if t.take(`\`); t.rest == "" {
					t.fail("end pattern in group")
					return
				}
				t.next()
			}
		case t.flags&Extended == 0:
			return
		case t.take("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.span(" \t\n\r\f", 1) == "":
			return
		}
	}
}

// atom translates one item, and reports whether a quantifier can follow its
// translation directly.
func (t *translator) atom() bool {
	if _, ok := t.quantifier(); ok {
		t.fail("target of repeat operator is not specified")
		return false
	}
	switch r := t.next(); r {
	case '(':
		t.group()
	case '[':
		t.emitSet(t.class())
	case '.':
		if t.flags&Multiline != 0 {
			t.emit("(?s:.)")
		} else {
			t.emit(".")
		}
	case '^':
		t.emit(`(?:\A|(?<=\n)(?!\z))`) // the end of the text starts no line
	case '$':
		t.emit(`(?m:$)`)
	case '\\':
		return t.escape()
	default:
		t.literal(r)
	}
	return true
}

func (t *translator) literal(r rune) {
	if t.flags&IgnoreCase != 0 {
		t.emitSet(set{{r, r}}.folded())
		return
	}
	t.out = appendRune(t.out, r)
}

// quantifiers applies any that follow to the output from start on.
func (t *translator) quantifiers(start int, direct bool) {
	wrap := func(open string) { t.out = append(slices.Insert(t.out, start, []byte(open)...), ')') }
	for count := 0; ; count++ {
		t.skipIgnored()
		q, ok := t.quantifier()
		if !ok {
			return
		}
		if count > limit.CodeNesting.Value() {
			t.fail("parse depth limit over: %v", limit.CodeNesting)
		}
		if t.behind > 0 && !q.fixed {
			t.fail("invalid pattern in look-behind")
		}
		if !direct {
			wrap("(?:")
		}
		t.emit(q.text)
		if q.possessive {
			wrap("(?>")
		}
		direct = false
	}
}

type quantifier struct {
	text              string
	fixed, possessive bool
}

func (t *translator) quantifier() (quantifier, bool) {
	if strings.HasPrefix(t.rest, "{") {
		return t.interval()
	}
	q := quantifier{text: t.span("*+?", 1)}
	if q.text == "" {
		return q, false
	}
	if t.take("?") {
		q.text += "?"
	} else {
		q.possessive = t.take("+")
	}
	return q, true
}

// interval reads {n,m} and its short forms. Anything else is a literal brace.
func (t *translator) interval() (quantifier, bool) {
	before := t.rest
	t.take("{")
	low := t.span(digits, len(before))
	comma := t.take(",")
	high := t.span(digits, len(before))
	if low+high == "" || !t.take("}") {
		t.rest = before
		return quantifier{}, false
	}
	from, _ := strconv.Atoi("0" + low)
	to, _ := strconv.Atoi("0" + high)
	if max(from, to) > maxRepeat {
		t.fail("too big number for repeat range")
	}
	if !comma { // {n}? is an optional {n}, not a lazy one
		return quantifier{text: "{" + low + "}", fixed: true}, true
	}
	if high != "" && from > to {
		t.fail("upper smaller than lower in repeat range")
	}
	q := quantifier{text: "{" + strconv.Itoa(from) + "," + high + "}", fixed: high != "" && from == to}
	if t.take("?") {
		q.text += "?"
	}
	return q, true
}

// escape translates what follows a backslash outside a class.
func (t *translator) escape() bool {
	if t.backReference() {
		return false
	}
	switch letter := t.span("AzZGbBRKXg", 1); letter {
	case "A", "z", "Z", "G":
		t.emit(`\` + letter)
	case "b", "B":
		t.boundary(letter)
	case "R":
		t.emit(`(?>\r\n|[\n-\r\u0085\u2028\u2029])`)
	case "K":
		if t.needsPrior = true; t.depth > 1 {
			t.unsupported(`\K inside a group`)
		}
		t.emit("(?<" + strconv.Itoa(len(t.prior.names)+keepMark) + ">)")
	case "X":
		t.unsupported(`\X`)
	case "g":
		if t.take("<") {
			t.call(t.name(">"))
		} else if t.take("'") {
			t.call(t.name("'"))
		} else {
			t.literal('g')
		}
	default:
		if chars, ok := t.shorthand(); ok {
			t.emitSet(chars)
			return true
		}
		for i, r := range t.escapedRunes() {
			if i > 0 && t.span("*+?{", 1) != "" {
				t.unsupported(`a quantifier after a list of \u{...} characters`)
			}
			t.literal(r)
		}
	}
	return false
}

// boundary translates \b or \B, which know Unicode's letters although \w does not.
func (t *translator) boundary(letter string) {
	if t.ascii {
		t.emit(`\` + letter)
		return
	}
	chars, _ := namedSet("word", false)
	word := string(chars.appendTo(nil))
	if letter == "b" {
		t.emit("(?:(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))")
	} else {
		t.emit("(?:(?<=" + word + ")(?=" + word + ")|(?<!" + word + ")(?!" + word + "))")
	}
}

func (t *translator) emitSet(chars set) {
	if t.ascii {
		chars = chars.intersect(set{{0, utf8.RuneSelf - 1}})
	}
	t.out = chars.appendTo(t.out)
}

// Package regexp reads patterns as Ruby does, and runs them on regexp2.
//
//	regexp.go     Regexp as a value, and its text
//	recent.go     the patterns that were compiled lately
//	match.go      searching, and Match
//	shortcut.go   knowing without a search that nothing matches
//	verdicts.go   remembering which subjects matched
//	literal.go    searching for plain text
//	replace.go    sub, gsub and split
//	translate.go  Ruby's syntax rewritten as the engine's
//	group.go      groups, options, back-references and calls
//	class.go      escapes and character classes
//	set.go        sets of characters
//
// The translation spells out every class, anchor and case variant, so that
// none of the engine's own conventions apply. Syntax with no exact
// counterpart is an error.
package regexp

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// backtrackSlots bounds the memory of one search.
const backtrackSlots = 1 << 25

// Flags are the options that Ruby writes after a pattern.
type Flags uint8

// The flags, with Ruby's numbers.
const (
	IgnoreCase Flags = 1 << iota
	Extended
	// Multiline lets a dot match a newline.
	Multiline
)

// Regexp is a pattern. It may be shared between goroutines.
type Regexp struct {
	source string
	flags  Flags
	// names holds the name of each group from the first on, or "".
	names []string
	// literal is the text that Literal was given, if it made the pattern.
	literal *string
	// opening, closing and lastMiss serve surelyMisses.
	opening, closing string
	lastMiss         atomic.Pointer[string]
	verdicts         verdicts
	// recursive is set if the translation follows calls only to a depth.
	recursive bool
	// Subjects in ASCII get an engine of their own, which leaves out
	// Unicode's large classes and so is much cheaper to build.
	ascii, unicode engine

	// Ruby code builds patterns of other patterns each time that it runs.
	embedding sync.Once
	embedded  string
}

type engine struct {
	once     sync.Once
	compiled *regexp2.Regexp
	err      error
}

// Compile checks a pattern's syntax. The matcher is built at the first search.
func Compile(source string) (*Regexp, error) { return CompileFlags(source, 0) }

// CompileFlags is Compile with options.
func CompileFlags(source string, flags Flags) (*Regexp, error) {
	if re := recent.find(source, flags); re != nil {
		return re, nil
	}
	t, err := translate(source, flags, true)
	if err != nil {
		return nil, fmt.Errorf("%w: /%s/", err, source)
	}
	// The copy keeps a whole file from staying in memory for the sake of one pattern in it.
	re := &Regexp{source: strings.Clone(source), flags: flags, names: t.names, recursive: t.cut}
	if !t.branches {
		re.opening, re.closing = openingText(source, flags), closingText(re.source, flags)
	}
	recent.keep(re)
	return re, nil
}

func (re *Regexp) engine(ascii bool) (*regexp2.Regexp, error) {
	e := &re.unicode
	if ascii {
		e = &re.ascii
	}
	e.once.Do(func() {
		var t *translator
		if t, e.err = translate(re.source, re.flags, ascii); e.err != nil {
			return
		}
		e.compiled, e.err = regexp2.Compile(string(t.out), regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
		if e.err == nil {
			// Some published patterns backtrack without end, in Ruby too.
			e.compiled.MatchTimeout = time.Duration(limit.PatternSeconds.Value()) * time.Second
		}
	})
	if e.err != nil {
		return nil, fmt.Errorf("cannot compile the pattern %s: %w", re, e.err)
	}
	return e.compiled, nil
}

// Kind implements value.Value.
func (*Regexp) Kind() value.Kind { return value.KindRegexp }

// Source returns the pattern as it was given.
func (re *Regexp) Source() string { return re.source }

// Flags returns the options that the pattern was compiled with.
func (re *Regexp) Flags() Flags { return re.flags }

// Names returns the name of each group from the first on; an unnamed one has "".
func (re *Regexp) Names() []string { return re.names }

// Pattern returns the source, wrapped in a group if there are flags to carry.
func (re *Regexp) Pattern() string {
	if re.flags == 0 {
		return re.source
	}
	return re.group("imx", re.source)
}

// String returns the pattern as Puppet writes it, between slashes.
func (re *Regexp) String() string {
	if re.flags == 0 {
		return re.Inspect()
	}
	return "/" + re.Embedded() + "/"
}

// Identity implements value.Identifier.
func (re *Regexp) Identity() string { return re.Pattern() }

// RichData implements value.Rich.
func (re *Regexp) RichData() *value.Hash {
	return value.NewHash(2).SetField("__ptype", value.String("Regexp")).SetField("__pvalue", value.String(re.Pattern()))
}

// Inspect returns what Ruby's Regexp#inspect does: /source/flags.
func (re *Regexp) Inspect() string {
	on, _ := re.letters("mix")
	return "/" + printable(re.source) + "/" + on
}

// Embedded returns what Ruby's Regexp#to_s does: a group that keeps its meaning
// inside another pattern. A source that is itself one such group is not nested.
func (re *Regexp) Embedded() string {
	re.embedding.Do(func() { re.embedded = re.embed() })
	return re.embedded
}

func (re *Regexp) embed() string {
	if inner, flags, ok := soleGroup(re.source, re.flags); ok {
		return (&Regexp{flags: flags}).group("mix", printable(inner))
	}
	return re.group("mix", printable(re.source))
}

// soleGroup takes leading options, as in (?i)a or (?i:a), out of a source.
func soleGroup(source string, flags Flags) (string, Flags, bool) {
	if !strings.HasPrefix(source, "(?") {
		return source, flags, true
	}
	end := 2 + len(source[2:]) - len(strings.TrimLeft(source[2:], "mix-"))
	flags = flags.with(source[2:end])
	if strings.HasPrefix(source[end:], ")") {
		return soleGroup(source[end+1:], flags)
	}
	if !strings.HasPrefix(source[end:], ":") || !strings.HasSuffix(source, ")") {
		return "", 0, false
	}
	inner := source[end+1 : len(source)-1]
	_, err := translate(inner, flags, true)
	return inner, flags, err == nil
}

// with applies letters such as "i-mx".
func (f Flags) with(letters string) Flags {
	on, off, _ := strings.Cut(letters, "-")
	for _, letter := range on {
		f |= flagOf(letter)
	}
	for _, letter := range off {
		f &^= flagOf(letter)
	}
	return f
}

func flagOf(letter rune) Flags {
	switch letter {
	case 'i':
		return IgnoreCase
	case 'x':
		return Extended
	case 'm':
		return Multiline
	}
	return 0
}

func (re *Regexp) letters(order string) (on, off string) {
	for _, letter := range order {
		if re.flags&flagOf(letter) != 0 {
			on += string(letter)
		} else {
			off += string(letter)
		}
	}
	return on, off
}

func (re *Regexp) group(order, body string) string {
	on, off := re.letters(order)
	if off != "" {
		on += "-" + off
	}
	return "(?" + on + ":" + body + ")"
}

// printable escapes slashes, and the control characters that are not space.
func printable(source string) string {
	var out strings.Builder
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\' && i+1 < len(source):
			out.WriteString(source[i : i+2])
			i++
		case c == '/':
			out.WriteString(`\/`)
		case c < '\t' || c > '\r' && c < ' ' || c == 0x7f:
			fmt.Fprintf(&out, `\x%02X`, c)
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// Escape returns a pattern that matches exactly s, as Regexp.escape does.
func Escape(s string) string {
	const controls, letters = "\n\t\r\f\v", "ntrfv"
	var out strings.Builder
	for i := range len(s) {
		c := s[i]
		if at := strings.IndexByte(controls, c); at >= 0 {
			out.WriteByte('\\')
			c = letters[at]
		} else if strings.IndexByte(`[]{}()|-*.\?+^$# `, c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

package fileline

import (
	"errors"
	"index/suffixarray"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"bunraku/internal/resource"
	"bunraku/internal/twins/textfile"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// These are about how many searches of a file cost as much as its index of lines, and of words.
const (
	scansBeforeIndex     = 8
	scansBeforeWordIndex = 100
)

// indexed is a file in which many resources can each find their line at once.
type indexed struct {
	*textfile.File
	searches atomic.Int32
	places   func() map[string][]int
	words    func() *wordIndex
}

// wordIndex finds a text anywhere in a file. Ends has the offset at which each line ends.
type wordIndex struct {
	suffixes *suffixarray.Index
	ends     []int
}

func newIndexed(file *textfile.File) *indexed {
	words := sync.OnceValue(func() *wordIndex { return newWordIndex(file.Lines) })
	return &indexed{File: file, words: words, places: sync.OnceValue(func() map[string][]int {
		places := make(map[string][]int, len(file.Lines))
		for i, line := range file.Lines {
			body := textfile.Body(line)
			places[body] = append(places[body], i)
		}
		return places
	})}
}

func newWordIndex(lines []string) *wordIndex {
	var text []byte
	ends := make([]int, len(lines))
	for i, line := range lines {
		text = append(text, line...)
		ends[i] = len(text)
	}
	return &wordIndex{suffixarray.New(text), ends}
}

// linesWith returns the lines that hold a word, in order.
func (f *indexed) linesWith(word string) []int {
	var found []int
	if word == "" || f.searches.Add(1) <= scansBeforeWordIndex {
		for i, line := range f.Lines {
			if strings.Contains(line, word) {
				found = append(found, i)
			}
		}
		return found
	}
	index := f.words()
	for _, offset := range index.suffixes.Lookup([]byte(word), -1) {
		found = append(found, sort.SearchInts(index.ends, offset+1))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// hits lists the indexes of some lines, in order.
type hits []int

func (h hits) has(i int) bool {
	_, found := slices.BinarySearch(h, i)
	return found
}

func (h hits) without(others hits) hits { return slices.DeleteFunc(h, others.has) }

// find returns all the lines of each place where the file has these lines in a row.
func (f *indexed) find(wanted []string) hits {
	if wanted == nil {
		return nil
	}
	isWanted := func(line, want string) bool { return textfile.Body(line) == want }
	var found hits
	free := 0
	for _, start := range f.placesOf(wanted[0]) {
		end := start + len(wanted)
		if start < free || end > len(f.Lines) || !slices.EqualFunc(f.Lines[start:end], wanted, isWanted) {
			continue
		}
		for i := start; i < end; i++ {
			found = append(found, i)
		}
		free = end
	}
	return found
}

func (f *indexed) placesOf(body string) []int {
	if f.searches.Add(1) > scansBeforeIndex {
		return f.places()[body]
	}
	var places []int
	for i, line := range f.Lines {
		if textfile.Body(line) == body {
			places = append(places, i)
		}
	}
	return places
}

// pattern is the value of match or after.
type pattern struct {
	// shown stands for it in errors.
	shown string
	re    *regexp.Regexp
	// required is text that every matching line holds, to spare the engine the others.
	required string
	invalid  error
}

func declaredPattern(d *resource.Declaration, name string) *pattern {
	if !d.Has(name) {
		return nil
	}
	p := &pattern{shown: d.String(name)}
	if re, ok := d.Value(name).(*regexp.Regexp); ok {
		p.re = re
	} else {
		p.re, p.invalid = regexp.Compile(p.shown)
		p.required = requiredText(p.shown)
	}
	if d.Sensitive(name) {
		p.shown = value.Redacted
	}
	return p
}

// check returns the fault of a pattern that does not compile.
func (p *pattern) check() error { return p.conceal(p.invalid) }

func (p *pattern) conceal(err error) error {
	if err != nil && p.shown == value.Redacted {
		return errors.New("cannot use the pattern " + value.Redacted)
	}
	return err
}

// find returns the lines that match. A pattern sees a line's ending, as in the
// module, and a line that ends in CR LF also as if it ended in LF.
func (p *pattern) find(file *indexed, in encoding) (hits, error) {
	if p == nil {
		return nil, nil
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	var found hits
	for _, i := range file.linesWith(p.required) {
		line := in.decode(file.Lines[i])
		matches, err := p.re.Matches(line)
		if err == nil && !matches && strings.HasSuffix(line, "\r\n") {
			matches, err = p.re.Matches(textfile.Body(line) + "\n")
		}
		if err != nil {
			return nil, p.conceal(err)
		}
		if matches {
			found = append(found, i)
		}
	}
	return found, nil
}

// requiredText returns the longest word of a pattern that is outside all its
// groups, classes and repeats. It is empty for a pattern that is not simple.
func requiredText(source string) string {
	if slices.ContainsFunc([]string{"|", "(?", "[]", "[^]"}, func(part string) bool { return strings.Contains(source, part) }) {
		return ""
	}
	longest, start, groups, classes := "", 0, 0, 0
	for i := 0; i < len(source); i++ {
		c := source[i]
		if isWordByte(c) && groups == 0 && classes == 0 {
			repeated := i+1 < len(source) && strings.IndexByte("?*+{", source[i+1]) >= 0
			if !repeated && i+1-start > len(longest) {
				longest = source[start : i+1]
			}
			continue
		}
		switch {
		case c == '\\':
			i++
			// Other escapes, such as \x41, take in the characters after them.
			if i < len(source) && isWordByte(source[i]) && strings.IndexByte("AbdDsStwWz", source[i]) < 0 {
				return ""
			}
		case c == '[':
			classes++
		case classes > 0:
			if c == ']' {
				classes--
			}
		case c == '(':
			groups++
		case c == ')':
			groups--
		case c == '{':
			return longest
		}
		start = i + 1
	}
	return longest
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

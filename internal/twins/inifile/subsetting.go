package inifile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

type subsetting struct {
	entry
	listSyntax
	key, assigns, quote  string
	exact, deleteIfEmpty bool
	insertType, pointAt  string
	// wanted is the subsetting as items. It is more than one if it holds the separator, as "--log FILE" does.
	wanted []string
}

func declareSubsetting(d *resource.Declaration, e entry) resource.Instance {
	s := &subsetting{
		entry: e, key: d.String("subsetting"), assigns: d.String("subsetting_key_val_separator"), quote: d.String("quote_char"),
		exact: d.Bool("use_exact_match"), deleteIfEmpty: d.Bool("delete_if_empty"),
		insertType: d.String("insert_type"), pointAt: d.String("insert_value"),
	}
	if s.quote != "" && s.quote != `"` && s.quote != "'" {
		d.Fail("quote_char", `:quote_char valid values are '', '"' and "'"`)
	}
	whole := s.key + s.assigns + s.value
	if s.exact && !s.managesValue {
		whole = s.key
	}
	s.listSyntax = newListSyntax(d.String("subsetting_separator"), whole)
	if s.between == "" {
		d.Fail("subsetting_separator", "cannot split at an empty separator")
	}
	s.wanted = s.split(whole)
	if s.refusal == nil && (s.setting == "" || isBlank(s.key)) {
		s.refusal = errors.New("setting and subsetting must both be given; the title names neither")
	}
	return s
}

func (s *subsetting) Probe() bool {
	doc, ok := s.loadAhead()
	return ok && s.isInSync(doc)
}

func (s *subsetting) isInSync(doc *document) bool { return resource.InSync(s.state(doc), nil) }

func (s *subsetting) Read() (resource.State, error) {
	doc, err := s.load(s.isInSync)
	if err != nil {
		return nil, err
	}
	return s.state(doc), nil
}

func (s *subsetting) state(doc *document) *subsettingState {
	state := &subsettingState{subsetting: s, doc: doc, line: doc.last(s.section, s.setting)}
	if state.line != nil {
		text := state.line.value
		if !state.line.doubtful {
			text = strings.NewReplacer("\\\n", " ", "\n", s.between).Replace(doc.text(state.line))
		}
		state.list = s.parse(text)
	}
	state.own = state.places(s.key)
	return state
}

type subsettingState struct {
	*subsetting
	doc *document
	// line is nil if the file lacks the setting.
	line *occurrence
	list list
	own  []place
}

// place is the items from start up to end.
type place struct{ start, end int }

// places returns where the list has a subsetting with some key.
func (s *subsettingState) places(key string) []place {
	var found []place
	for i := 0; i < len(s.list.items); {
		length := s.lengthAt(s.list.items[i:], key)
		if length > 0 {
			found = append(found, place{i, i + length})
		}
		i += max(length, 1)
	}
	return found
}

// lengthAt returns how many of the first items make a subsetting with some key, or 0.
func (s *subsettingState) lengthAt(items []string, key string) int {
	beginsWith := func(parts []string) bool { return len(parts) <= len(items) && slices.Equal(items[:len(parts)], parts) }
	if key == s.key && beginsWith(s.wanted) && (s.value != "" || s.exact) {
		return len(s.wanted)
	}
	bare := s.split(key)
	// The last piece is what the item that holds the value begins with.
	pieces := s.split(key + s.assigns + "\x00")
	last := len(pieces) - 1
	lead := strings.TrimSuffix(pieces[last], "\x00")
	// An exact key is told from a longer one only by what assigns to it.
	takesValue := !s.exact || s.assigns != "" && s.managesValue && s.present
	switch {
	case !takesValue && beginsWith(bare):
		return len(bare)
	case !takesValue || !beginsWith(pieces[:last]):
		return 0
	case lead == "" && (len(items) == last || isFlag(key) && isFlag(items[last])):
		return last // The key has no value, and what follows is not one.
	case len(items) > last && strings.HasPrefix(items[last], lead):
		return last + 1
	case s.exact && beginsWith(bare):
		return len(bare)
	}
	return 0
}

// isFlag reports whether an item is a command's option, and not a negative number.
func isFlag(item string) bool {
	return len(item) > 1 && item[0] == '-' && (item[1] < '0' || item[1] > '9')
}

func (s *subsettingState) Exists() bool { return s.own != nil }

func (s *subsettingState) firstOwn() []string { return s.list.items[s.own[0].start:s.own[0].end] }

func (s *subsettingState) currentValue() string {
	rest := strings.TrimPrefix(strings.Join(s.firstOwn(), s.between), s.key)
	return strings.TrimPrefix(rest, s.assigns)
}

func (s *subsettingState) Current(property string) (value.Value, error) {
	if property == "value" && s.Exists() {
		return value.String(s.currentValue()), nil
	}
	return provider.Presence(s.Exists()), nil
}

func (s *subsettingState) Compare(property string) (*resource.Change, error) {
	if property == "ensure" {
		return provider.EnsureChange("ini_subsetting", provider.Presence(s.Exists()), provider.Presence(s.present)), nil
	}
	if !s.Exists() || slices.Equal(s.firstOwn(), s.wanted) {
		return nil, nil
	}
	return s.valueChange(s.currentValue()), nil
}

func (s *subsettingState) Apply(resource.Change) error {
	edited, err := s.edited()
	if err == nil && !resource.InSync(s.state(edited), nil) {
		err = fmt.Errorf("the subsetting would not be read back from %s as it was written; check its quotes and separators", s.path)
	}
	return s.save(edited, err)
}

// edited changes only the setting's last line: an earlier one has other items, which would be lost.
func (s *subsettingState) edited() (*document, error) {
	var replaced []occurrence
	if s.line != nil {
		replaced = []occurrence{*s.line}
		if s.line.lines != nil && !s.line.doubtful {
			return nil, fmt.Errorf("the setting on line %d of %s goes on below; put it on one line", s.line.line+1, s.path)
		}
	}
	l, err := s.editedList()
	if err != nil {
		return nil, err
	}
	if !s.present && s.deleteIfEmpty && l.isEmpty() {
		return s.doc.without(s.release, replaced)
	}
	return s.doc.withValue(s.layout, s.section, s.setting, unindented(l.text(s.listSyntax)), replaced)
}

func (s *subsettingState) editedList() (list, error) {
	l := s.list
	l.items = slices.Clone(l.items)
	if l.quote == "" {
		l.quote = s.quote
	}
	if isComment(l.trailer) && !isSpace(l.trailer[0]) && s.list.quote == "" {
		l.trailer = " " + l.trailer
	}
	if !s.present {
		for _, p := range slices.Backward(s.own) {
			l.items = slices.Delete(l.items, p.start, p.end)
		}
		return l, nil
	}
	if l.quote != "" && hasLoneQuote(s.key+s.value, l.quote) {
		return l, fmt.Errorf("the subsetting holds a %s, which would end the quotes around the list", l.quote)
	}
	if !s.Exists() {
		at, err := s.insertionPoint()
		l.items = slices.Insert(l.items, at, s.wanted...)
		return l, err
	}
	for _, p := range slices.Backward(s.own) {
		if s.mayGoOn(p) {
			return l, errors.New("the value holds the separator, so it cannot be told where the old value ends; remove the old one first")
		}
		l.items = slices.Replace(l.items, p.start, p.end, s.wanted...)
	}
	return l, nil
}

func hasLoneQuote(text, quote string) bool {
	return (strings.Count(text, quote)-strings.Count(text, `\`+quote))%2 == 1
}

// mayGoOn reports whether the item after a place may be the rest of an old value of several items.
func (s *subsettingState) mayGoOn(p place) bool {
	items := s.list.items
	if len(s.split(s.value)) < 2 || p.end == len(items) || slices.Equal(items[p.start:p.end], s.wanted) {
		return false
	}
	return !isFlag(s.key) || !isFlag(items[p.end])
}

// insertionPoint returns the index of a new item.
func (s *subsettingState) insertionPoint() (int, error) {
	end := len(s.list.items)
	// A separator that ends the list stays at its end.
	for end > 0 && s.list.items[end-1] == "" {
		end--
	}
	var neighbours []place
	if !isBlank(s.pointAt) {
		neighbours = s.places(s.pointAt)
	}
	switch {
	case s.insertType == "start":
		return 0, nil
	case s.insertType == "before" && neighbours != nil:
		return neighbours[0].start, nil
	case s.insertType == "after" && neighbours != nil:
		return neighbours[0].end, nil
	case s.insertType != "index":
		return end, nil
	}
	// As in Ruby, text that is no number is 0, and -1 is the end.
	index, _ := strconv.Atoi(s.pointAt)
	if index < -end-1 {
		return 0, fmt.Errorf("insert_value %d is before the start of a list of %d items", index, end)
	} else if index < 0 {
		return index + end + 1, nil
	}
	return min(index, end), nil
}

package hiera

import (
	"fmt"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

type stepKind uint8

const (
	searchStep stepKind = iota
	layerStep
	levelStep
	locationStep
	mergeStep
	mergeSourceStep
	interpolateStep
	scopeStep
	subKeyStep
	segmentStep
	moduleStep
	invalidKeyStep
)

// step is one node of an Explanation.
type step struct {
	kind     stepKind
	name     string
	layer    *layer
	location *location
	how      *strategy

	event, key string
	value      value.Value
	notes      []string
	branches   []*step
}

// Explanation records how a lookup went, in the words of "puppet lookup
// --explain". A nil Explanation records nothing.
type Explanation struct {
	// OnlyOptions makes the lookup explain lookup_options, and find no value.
	OnlyOptions bool

	root     step
	unclosed []*step
}

func (e *Explanation) current() *step {
	if len(e.unclosed) == 0 {
		return &e.root
	}
	return e.unclosed[len(e.unclosed)-1]
}

func (e *Explanation) open(s step) *Explanation {
	if e != nil {
		opened := new(s) // a copy, so that s does not escape when nothing is explained
		e.current().branches = append(e.current().branches, opened)
		e.unclosed = append(e.unclosed, opened)
	}
	return e
}

func (e *Explanation) close() {
	if e != nil {
		e.unclosed = e.unclosed[:len(e.unclosed)-1]
	}
}

func (e *Explanation) event(event, key string, v value.Value) {
	if e != nil {
		s := e.current()
		s.event, s.key, s.value = event, key, v
	}
}

// outcome records a value, or with nil that there is none.
func (e *Explanation) outcome(key string, v value.Value) *Explanation {
	if v == nil {
		e.event("not_found", key, nil)
	} else {
		e.event("found", key, v)
	}
	return e
}

// concealLast hides all that the last search found, now that it is known to be a secret.
func (e *Explanation) concealLast() {
	searches := e.current().branches
	searches[len(searches)-1].conceal()
}

func (s *step) conceal() {
	if s.value != nil && s.kind != subKeyStep {
		s.value = value.NewSensitive(s.value)
	}
	if s.kind == interpolateStep {
		s.name = value.Redacted
	}
	for _, branch := range s.branches {
		branch.conceal()
	}
}

// hide redacts every text that holds one of some secrets. It is searched for,
// because interpolation, a variable or a backend function may carry it anywhere.
func (s *step) hide(secrets map[string]bool) {
	holdsSecret := func(text string) bool {
		for secret := range secrets {
			if secret != "" && strings.Contains(text, secret) {
				return true
			}
		}
		return false
	}
	if s.value != nil && s.kind != subKeyStep {
		// The change cannot fail.
		s.value, _ = transform(s.value, func(text string) (value.Value, error) {
			if holdsSecret(text) {
				return value.NewSensitive(value.String(text)), nil
			}
			return value.String(text), nil
		})
	}
	if s.kind == interpolateStep && holdsSecret(s.name) {
		s.name = value.Redacted
	}
	for i, note := range s.notes {
		if holdsSecret(note) {
			s.notes[i] = value.Redacted
		}
	}
	for _, branch := range s.branches {
		branch.hide(secrets)
	}
}

// Note adds a line of text.
func (e *Explanation) Note(text string) {
	if e != nil {
		e.current().notes = append(e.current().notes, text)
	}
}

// String returns the explanation as indented lines.
func (e *Explanation) String() string {
	var out strings.Builder
	e.root.writeBody(&out, "")
	return out.String()
}

func (s *step) write(out *strings.Builder, indent string) {
	if s.kind == mergeStep && len(s.branches) < 2 || s.kind == segmentStep {
		s.writeBody(out, indent)
		return
	}
	heading, detail := s.heading(indent + "  ")
	out.WriteString(indent + heading + "\n")
	if detail != "" {
		out.WriteString(indent + "  " + detail + "\n")
	}
	s.writeBody(out, indent+"  ")
}

func (s *step) heading(indent string) (heading, detail string) {
	switch s.kind {
	case searchStep:
		return `Searching for "` + s.key + `"`, ""
	case layerStep:
		if source := s.layer.config.source; source != nil {
			detail = `Using configuration "` + source.Name + `"`
		}
		return s.layer.title(), detail
	case levelStep:
		return `Hierarchy entry "` + s.name + `"`, ""
	case locationStep:
		return s.location.label() + ` "` + s.location.target + `"`, "Original " + s.location.kind + `: "` + s.location.template + `"`
	case mergeStep:
		if s.how.options != nil {
			detail = "Options: " + dump(s.how.options, indent)
		}
		return "Merge strategy " + s.how.kind.String(), detail
	case mergeSourceStep:
		return `Using merge options from "` + optionsKey + `" hash`, ""
	case interpolateStep:
		return `Interpolation on "` + s.name + `"`, ""
	case subKeyStep:
		return `Sub key: "` + strings.Join(stringsOf(s.value), ".") + `"`, ""
	case moduleStep:
		if s.event == "module_not_found" {
			return `Module "` + s.name + `" not found`, ""
		}
		return `Module data provider for module "` + s.name + `" not found`, ""
	case invalidKeyStep:
		return `Invalid key "` + s.key + `"`, ""
	}
	return s.name, ""
}

func (at *location) label() string {
	if at.kind == "uri" {
		return "URI"
	}
	return "Path"
}

func (s *step) writeBody(out *strings.Builder, indent string) {
	for _, branch := range s.branches {
		branch.write(out, indent)
	}
	switch s.event {
	case "location_not_found":
		fmt.Fprintf(out, "%s%s not found\n", indent, s.location.label())
	case "not_found":
		fmt.Fprintf(out, "%sNo such key: \"%s\"\n", indent, s.key)
	case "found", "found_in_overrides", "found_in_defaults":
		fmt.Fprintf(out, "%sFound key: \"%s\" value: %s%s\n", indent, s.key, dump(s.value, indent), strings.ReplaceAll(s.event[len("found"):], "_", " "))
	case "result":
		if len(s.branches) > 1 {
			fmt.Fprintf(out, "%sMerged result: %s\n", indent, dump(s.value, indent))
		}
	}
	for _, note := range s.notes {
		out.WriteString(indent + note + "\n")
	}
}

// dump writes v with one entry a line.
func dump(v value.Value, indent string) string {
	var lines []string
	inner, brackets := indent+"  ", "[]"
	switch v := v.(type) {
	case value.Array:
		for _, item := range v {
			lines = append(lines, inner+dump(item, inner))
		}
	case *value.Hash:
		brackets = "{}"
		for key, item := range v.All() {
			lines = append(lines, inner+dump(key, inner)+" => "+dump(item, inner))
		}
	default:
		return rubyfmt.Inspect(v)
	}
	if lines == nil {
		return brackets
	}
	return brackets[:1] + "\n" + strings.Join(lines, ",\n") + "\n" + indent + brackets[1:]
}

// Data returns the explanation as a tree of hashes, for JSON and YAML.
func (e *Explanation) Data() *value.Hash {
	if len(e.root.branches) == 1 {
		return e.root.branches[0].data()
	}
	return e.root.branchData()
}

func (s *step) branchData() *value.Hash {
	out := value.NewHash(6)
	if s.branches != nil {
		branches := make(value.Array, len(s.branches))
		for i, branch := range s.branches {
			branches[i] = branch.data()
		}
		out.Set(value.Symbol("branches"), branches)
	}
	return out
}

func (s *step) data() *value.Hash {
	if s.kind == mergeStep && len(s.branches) == 1 {
		return s.branches[0].data()
	}
	out := s.branchData()
	set := func(name string, v value.Value, wanted bool) {
		if wanted {
			out.Set(value.Symbol(name), v)
		}
	}
	set("key", value.String(s.key), s.key != "")
	set("value", s.value, s.value != nil && s.event != "")
	set("event", value.Symbol(s.event), s.event != "")
	set("texts", value.Strings(s.notes), s.notes != nil)
	kind := [...]string{"root", "data_provider", "data_provider", "", "merge", "merge_source", "interpolate",
		"scope", "sub_key", "segment", "module", "invalid_key"}[s.kind]
	if s.kind == locationStep {
		kind = s.location.kind
	}
	set("type", value.Symbol(kind), true)
	switch heading, _ := s.heading(""); s.kind {
	case layerStep:
		set("name", value.String(heading), true)
		if source := s.layer.config.source; source != nil {
			set("configuration_path", value.String(source.Name), true)
		}
		set("module", value.String(s.layer.module), s.layer.module != "")
	case levelStep, scopeStep:
		set("name", value.String(heading), true)
	case locationStep:
		set("original_"+kind, value.String(s.location.template), true)
		set(kind, value.String(s.location.target), true)
	case mergeStep:
		set("merge", value.Symbol(s.how.kind.String()), true)
		set("options", s.how.options, s.how.options != nil)
	}
	set("merge_source", value.String(optionsKey), s.kind == mergeSourceStep)
	set("expression", value.String(s.name), s.kind == interpolateStep)
	return out
}

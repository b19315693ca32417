package doctor

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/review"
	"bunraku/internal/ruby/child"
	"bunraku/internal/settings/setting"
)

// Verdict says whether we can take over.
type Verdict string

// The verdicts.
const (
	Ready   Verdict = "ready"
	Unsure  Verdict = "unsure"
	Blocked Verdict = "blocked"
)

// Report is all that the doctor found.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Node and Code name what was examined. One of them may be "".
	Node string `json:"node,omitempty"`
	Code string `json:"code,omitempty"`
	// Compiled counts the catalogs that compiled, out of Catalogs.
	Catalogs int `json:"catalogs"`
	Compiled int `json:"compiled"`
	// Unsupported blocks a takeover. Doubts need a person's judgment, and Notes need nothing.
	Unsupported []*Finding `json:"unsupported"`
	Doubts      []*Finding `json:"doubts"`
	Notes       []*Finding `json:"notes"`
	Ruby        []*Plugin  `json:"ruby"`
	// RubyProgram is the ruby that would run them, or "" if there is none.
	RubyProgram string      `json:"ruby_program,omitempty"`
	State       []State     `json:"state"`
	Comparison  *Comparison `json:"comparison,omitempty"`
}

func newReport() *Report {
	return &Report{Unsupported: []*Finding{}, Doubts: []*Finding{}, Notes: []*Finding{}, Ruby: []*Plugin{}, State: []State{}}
}

// Finding is one message, with each place that it is about.
type Finding struct {
	Message string         `json:"message"`
	Hint    string         `json:"hint,omitempty"`
	Places  []review.Place `json:"places,omitempty"`
}

// Plugin is a piece of a module that needs Ruby.
type Plugin struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	Why  string `json:"why"`
	// Used says that a catalog or this machine's facts need it. Otherwise only a manifest names it.
	Used bool `json:"used"`
}

// add puts a finding on one of the report's lists.
func (e *exam) add(list *[]*Finding, place review.Place, message, hint string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	place.File, message = e.shorten(place.File), e.shorten(message)
	i := slices.IndexFunc(*list, func(f *Finding) bool { return f.Message == message })
	if i < 0 {
		i, *list = len(*list), append(*list, &Finding{Message: message, Hint: e.shorten(hint)})
	}
	if found := (*list)[i]; place.File != "" && !slices.Contains(found.Places, place) {
		found.Places = append(found.Places, place)
	}
}

// addError is add for an error, which may be nil.
func (e *exam) addError(list *[]*Finding, err error) {
	if err != nil {
		place, message, hint := split(err)
		e.add(list, place, message, hint)
	}
}

// split takes the place out of an error's message.
func split(err error) (place review.Place, message, hint string) {
	located, isLocated := errors.AsType[*diag.Error](err)
	if !isLocated {
		return place, err.Error(), ""
	}
	message = err.Error()
	if !located.Pos.IsZero() {
		message = strings.Replace(message, " "+located.Pos.String(), "", 1)
	}
	return placeOf(located.Pos), message, located.Hint
}

func placeOf(pos diag.Pos) review.Place { return review.Place{File: pos.File(), Line: int(pos.Line)} }

// shorten makes paths relative to the working folder, and names the real vardir for the one that vanishes.
func (e *exam) shorten(text string) string {
	text = e.withRealVardir(text)
	if e.Base == "/" {
		return text
	}
	return strings.ReplaceAll(text, e.Base+"/", "")
}

func (e *exam) addPlugin(p child.Plugin, used bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	name := e.shorten(p.Name)
	i := slices.IndexFunc(e.report.Ruby, func(known *Plugin) bool { return known.Kind == p.Kind && known.Name == name })
	if i >= 0 {
		e.report.Ruby[i].Used = e.report.Ruby[i].Used || used
		return
	}
	e.report.Ruby = append(e.report.Ruby, &Plugin{Kind: p.Kind, Name: name, File: e.shorten(p.Path), Why: e.shorten(p.Why), Used: used})
}

// conclude puts the report in order, and gives the verdict.
func (e *exam) conclude() {
	r := e.report
	e.findRuby()
	if e.node != nil {
		r.Node = e.node.name
		e.concludeComparison()
	}
	byPlace := func(a, b review.Place) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }
	for _, list := range [][]*Finding{r.Unsupported, r.Doubts, r.Notes} {
		for _, finding := range list {
			slices.SortFunc(finding.Places, byPlace)
		}
		slices.SortFunc(list, func(a, b *Finding) int {
			return cmp.Or(slices.CompareFunc(a.Places, b.Places, byPlace), cmp.Compare(a.Message, b.Message))
		})
	}
	slices.SortFunc(r.Ruby, func(a, b *Plugin) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	switch {
	case len(r.Unsupported) > 0:
		r.Verdict = Blocked
	case len(r.Doubts) > 0 || r.Comparison != nil && len(r.Comparison.Differences) > 0:
		r.Verdict = Unsure
	default:
		r.Verdict = Ready
	}
}

// findRuby blocks a node that needs Ruby and has none. Code alone may run elsewhere.
func (e *exam) findRuby() {
	program := e.Settings.String(setting.Ruby)
	if path, found := host.FindProgram(program); found {
		e.report.RubyProgram = path
		return
	}
	if e.node == nil || !slices.ContainsFunc(e.report.Ruby, func(p *Plugin) bool { return p.Used }) {
		return
	}
	hint := "Install Ruby."
	if bundled := filepath.Join("/opt/puppetlabs/puppet/bin", "ruby"); exists(bundled) {
		hint = "Install Ruby, or set ruby = " + bundled + " in puppet.conf."
	}
	e.add(&e.report.Unsupported, review.Place{}, "This node's plugins need Ruby, and there is no program '"+program+"'", hint)
}

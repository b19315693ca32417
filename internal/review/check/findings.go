package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/review"
)

// Rule names a kind of finding. Scripts and CI systems rely on the names.
type Rule string

// The rules.
const (
	Configuration   Rule = "configuration"
	Syntax          Rule = "syntax"
	Misplaced       Rule = "misplaced-definition"
	Data            Rule = "hiera-data"
	UnusedKey       Rule = "unused-key"
	Compile         Rule = "compile"
	Invalid         Rule = "invalid-resource"
	Cycle           Rule = "dependency-cycle"
	MissingSource   Rule = "missing-source"
	LegacyFact      Rule = "legacy-fact"
	UnknownVariable Rule = "unknown-variable"
)

func rules() []Rule {
	return []Rule{Configuration, Syntax, Misplaced, Data, UnusedKey, Compile, Invalid, Cycle, MissingSource, LegacyFact, UnknownVariable}
}

// ParseRules returns the rules with some names.
func ParseRules(names []string) ([]Rule, error) {
	var known []string
	for _, rule := range rules() {
		known = append(known, string(rule))
	}
	parsed := make([]Rule, len(names))
	for i, name := range names {
		if parsed[i] = Rule(name); !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no rule '%s': the rules are %s", name, strings.Join(known, ", "))
		}
	}
	return parsed, nil
}

func (r Rule) description() string {
	return map[Rule]string{
		Configuration:   "A fault in environment.conf, metadata.json or the Puppetfile, or something that the check lacks",
		Syntax:          "A manifest or template that does not parse, or whose syntax is doubtful",
		Misplaced:       "A definition or statement in a module's file where Puppet will not load it",
		Data:            "A Hiera file that cannot be read, or a key that is set twice",
		UnusedKey:       "A Hiera key that matches no class parameter and that nothing looks up",
		Compile:         "An error or a warning from compiling a catalog",
		Invalid:         "A resource that its node would refuse, or warn of",
		Cycle:           "Resources that each must run before the next, in a loop",
		MissingSource:   "A puppet:/// source that no module has",
		LegacyFact:      "A flat fact, which Puppet 8 does not have",
		UnknownVariable: "A variable that nothing sets, which is an error in Puppet 8",
	}[r]
}

// Severity is Error or Warning, in SARIF's words.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault, however many catalogs have it.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	review.Place
	// Catalogs names the subjects that have it. It is empty for a fault in a file that none reached.
	Catalogs []string `json:"catalogs,omitempty"`

	// excerpt is the source line with a caret, or "".
	excerpt string
}

type findingID struct {
	severity Severity
	place    review.Place
	// message has review.AnyNode for the node's name.
	message string
}

// witness is the compile that a finding comes from.
type witness struct {
	name, certname string
	scrub          func(string) string
}

// report records an error, unless it is nil. Seen is nil for one that is found in a file.
func (c *checker) report(rule Rule, severity Severity, err error, seen *witness) {
	if err == nil || severity == Warning && slices.Contains(c.quiet, rule) {
		return
	}
	f := &Finding{Rule: rule, Severity: severity, Message: err.Error()}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		f.Place, f.Hint = c.repo.Place(located.Pos, c.result.base), located.Hint
		if !located.Pos.IsZero() {
			f.Message = strings.Replace(f.Message, " "+located.Pos.String(), "", 1)
			f.Message = strings.TrimSuffix(f.Message, " "+located.Pos.LineOnly().String())
		}
		// A line of data may be a secret.
		if slices.Contains([]string{".pp", ".epp", ".erb"}, filepath.Ext(f.File)) {
			f.excerpt = c.excerptAt(located.Pos)
		}
	}
	f.Message, f.Hint = c.repo.Shorten(f.Message, c.result.base), c.repo.Shorten(f.Hint, c.result.base)
	id := findingID{severity, f.Place, f.Message}
	if seen != nil {
		f.Message, f.Hint = seen.scrub(f.Message), seen.scrub(f.Hint)
		if seen.scrub(f.excerpt) != f.excerpt {
			f.excerpt = ""
		}
		id.message = strings.ReplaceAll(f.Message, seen.certname, review.AnyNode)
	}
	c.add(id, f, seen)
}

// excerptAt makes each excerpt once, since every catalog repeats the same warnings.
func (c *checker) excerptAt(pos diag.Pos) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	excerpt, known := c.excerpts[pos]
	if !known {
		_, excerpt, _ = strings.Cut(diag.Render(&diag.Error{Pos: pos}), "\n")
		c.excerpts[pos] = excerpt
	}
	return excerpt
}

func (c *checker) add(id findingID, f *Finding, seen *witness) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A compile that meets a fault in a file repeats it in other words.
	inFile := findingID{severity: id.severity, place: id.place}
	if id.place.Line > 0 && (seen == nil && id.severity == Error || seen != nil && c.findings[inFile] != nil) {
		id = inFile
	}
	if earlier := c.findings[id]; earlier != nil {
		if earlier.Message != f.Message && id.message != "" {
			earlier.Message = id.message
		}
		f = earlier
	}
	if c.findings[id] = f; seen != nil {
		f.Catalogs = append(f.Catalogs, seen.name)
	}
}

// conclude puts the findings in order, and counts them.
func (c *checker) conclude() {
	r := c.result
	r.Findings = slices.AppendSeq(r.Findings, maps.Values(c.findings))
	slices.SortFunc(r.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	})
	failed := map[string]bool{}
	for _, f := range r.Findings {
		slices.Sort(f.Catalogs)
		if f.Catalogs = slices.Compact(f.Catalogs); f.Severity == Warning {
			r.Summary.Warnings++
			continue
		}
		r.Summary.Errors++
		for _, name := range f.Catalogs {
			failed[name] = true
		}
	}
	for i := range r.Catalogs {
		r.Catalogs[i].Passed = !failed[r.Catalogs[i].Name]
	}
	r.Summary.Catalogs, r.Summary.Seconds = len(r.Catalogs), seconds(r.started)
}

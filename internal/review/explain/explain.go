// Package explain says why a resource of a catalog is as it is.
//
//	explain.go  Run, and where the resource was declared
//	values.go   where each value came from
//	order.go    what it runs after and before, and why
//	text.go     the explanation for people
package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/value"
)

// Explanation is all that is known of one resource, or of one of its parameters.
type Explanation struct {
	Resource string `json:"resource"`
	Node     string `json:"node"`
	// Declarations leads from the resource up to the main manifest.
	Declarations []Declaration `json:"declarations"`
	Parameters   []Parameter   `json:"parameters"`
	// Order is nil if one parameter was asked about.
	Order *Order `json:"order,omitempty"`
}

// Declaration says where one resource, class or node was declared, and by what.
type Declaration struct {
	Resource string `json:"resource"`
	By       string `json:"by"`
	review.Place
}

// Question names a resource and, unless it is "", one of its parameters.
type Question struct {
	Ref       value.Ref
	Parameter string
	// Base is the folder that paths are made relative to.
	Base string
}

// ParseRef reads Class[Ntp], file['/etc/motd'] and the like.
func ParseRef(text string) (value.Ref, error) {
	typeName, rest, _ := strings.Cut(strings.TrimSpace(text), "[")
	title, closed := strings.CutSuffix(rest, "]")
	if last := len(title) - 1; last > 0 && title[0] == title[last] && (title[0] == '\'' || title[0] == '"') {
		title = title[1:last]
	}
	if !closed || typeName == "" || title == "" {
		return value.Ref{}, &diag.Error{
			Message: fmt.Sprintf("'%s' is not a reference to a resource", text),
			Hint:    "Write it as 'Class[Ntp]' or 'File[/etc/motd]', in quotes for the shell.",
		}
	}
	return value.NewRef(typeName, title), nil
}

type explainer struct {
	Question
	repo     *review.Repo
	compiled *review.Compiled
	secrets  *review.Secrets
	links    *review.Links
	resource *catalog.Resource
}

// Run compiles a subject, and answers a question about its catalog.
func Run(ctx context.Context, repo *review.Repo, subject review.Subject, q Question, log diag.Logger) (answer *Explanation, err error) {
	var failure error
	err = repo.Compile(ctx, subject, true, log, func(compiled *review.Compiled) {
		e := &explainer{Question: q, repo: repo, compiled: compiled, secrets: review.NewSecrets().Learn(compiled)}
		if failure = compiled.Err; failure == nil {
			answer, failure = e.explain()
		} else if text := diag.Render(failure); e.secrets.Scrub(text) != text {
			failure = errors.New(e.secrets.Scrub(text))
		}
	})
	if err != nil {
		return nil, err
	}
	return answer, failure
}

func (e *explainer) explain() (*Explanation, error) {
	steps := e.compiled.Session.Trace().Declarations(e.Ref)
	if steps == nil {
		return nil, e.notFound()
	}
	all := slices.Concat(e.compiled.Catalog.Resources, e.compiled.Exports)
	i := slices.IndexFunc(all, func(r *catalog.Resource) bool { return r.Ref() == steps[0].Ref })
	if i < 0 {
		return nil, diag.Errorf(diag.At(steps[0].Pos.File(), int(steps[0].Pos.Line)), "%s is virtual, and nothing realizes it", e.label(steps[0].Ref))
	}
	e.resource = all[i]
	found := e.compiled.Inspect(diag.LoggerFunc(func(diag.Entry) {}))
	e.links = e.compiled.Links(found)
	// Parameters come first, since the levels that lost may teach of more secrets.
	params, err := e.parameters()
	if err != nil {
		return nil, err
	}
	answer := &Explanation{Resource: e.label(e.resource.Ref()), Node: e.compiled.Session.Name, Parameters: params, Declarations: []Declaration{}}
	for i, step := range steps[:len(steps)-1] {
		answer.Declarations = append(answer.Declarations, Declaration{e.label(step.Ref), e.label(steps[i+1].Ref), e.place(step.Pos)})
	}
	if steps[0].Virtual {
		answer.Resource = "@@" + answer.Resource // it has no turn on this node
	} else if e.Parameter == "" {
		answer.Order = e.order(found)
	}
	return answer, nil
}

func (e *explainer) notFound() error {
	var titles, labels []string
	for _, r := range e.compiled.Catalog.Resources {
		if labels = append(labels, r.Ref().Label()); r.Type == e.Ref.Type {
			titles = append(titles, r.Title)
		}
	}
	missing := diag.Errorf(diag.Pos{}, "The catalog of %s has no %s", e.compiled.Session.Name, e.Ref.Label())
	nearest := diag.Nearest(e.Ref.Title, titles)
	if nearest != "" {
		nearest = value.Ref{Type: e.Ref.Type, Title: nearest}.Label()
	} else if titles == nil {
		nearest = diag.Nearest(e.Ref.Label(), labels)
	}
	if nearest != "" {
		missing.Hint = "Did you mean '" + diag.Printable(e.secrets.Scrub(nearest)) + "'?"
	}
	return missing
}

// label names a node statement as it is written, which its title does not for a pattern.
func (e *explainer) label(ref value.Ref) string {
	if ref.Type == "Node" && strings.HasPrefix(ref.Title, "__node_regexp__") {
		ref.Title = e.compiled.Session.Trace().NodePattern()
	}
	return e.secrets.Scrub(ref.Label())
}

func (e *explainer) place(pos diag.Pos) review.Place { return e.repo.Place(pos.LineOnly(), e.Base) }

package review

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/value"
)

// verdicts holds what one Ruby has said of the declarations that it accepted
// in silence. Nodes have most of theirs in common, and each costs Ruby a millisecond.
type verdicts struct {
	byFingerprint map[string]*verdict
	// warnings counts those that Ruby has logged, by any way.
	warnings atomic.Int64
}

func (known *verdicts) hear(e diag.Entry) {
	if e.Level >= diag.Warning {
		known.warnings.Add(1)
	}
}

type verdict struct {
	name, title string
	key         []string
	relations   []resource.Relation
	// declaring and relating are what Ruby asked of the catalog in each step.
	declaring, relating questions
}

// questions is how an answer depended on the rest of a catalog.
type questions struct {
	// found holds the fingerprint of what each reference led to, or "".
	found map[value.Ref]string
	// unrepeatable is set if Ruby logged, or looked at more than single resources.
	unrepeatable bool
}

func (q questions) holdIn(c resource.Catalog) bool {
	for ref, was := range q.found {
		if entry, _ := c.Find(ref); fingerprint(entry.Decl) != was {
			return false
		}
	}
	return q.found != nil && !q.unrepeatable
}

// fingerprint leaves out a resource's place, and its tags, of which one is its node's name.
func fingerprint(decl *catalog.Resource) string {
	if decl == nil {
		return ""
	}
	var text strings.Builder
	text.WriteString(value.Identity(decl.Ref()))
	for _, p := range decl.Params {
		text.WriteString("\x00" + p.Name + "\x00" + value.Identity(p.Value))
	}
	return text.String()
}

// witness stands between Ruby and a catalog, and notes what Ruby asks.
type witness struct {
	inner resource.Catalog
	asked questions
}

// watch returns the questions that Ruby asks during a call.
func (t *rememberingType) watch(call func() error) (questions, error) {
	w, warnings := &witness{t.run.Catalog, questions{found: map[value.Ref]string{}}}, t.known.warnings.Load()
	t.run.Catalog = w
	defer func() { t.run.Catalog = w.inner }()
	err := call()
	w.asked.unrepeatable = w.asked.unrepeatable || t.known.warnings.Load() > warnings
	return w.asked, err
}

func (w *witness) Find(ref value.Ref) (resource.Entry, bool) {
	entry, found := w.inner.Find(ref)
	w.asked.found[ref] = fingerprint(entry.Decl)
	return entry, found
}

func (w *witness) OfType(name string) []resource.Entry {
	w.asked.unrepeatable = true
	return w.inner.OfType(name)
}

func (w *witness) Type(name string) (resource.Type, error) { return w.inner.Type(name) }

// rememberingType is a Ruby type that asks Ruby only what it has not answered before.
type rememberingType struct {
	*child.Type
	known *verdicts
	run   *resource.Run
}

// remembering leaves alone the types whose instances must be Ruby's own: concat_file,
// which generates, and those that Ruby finds by several namevars.
func (known *verdicts) remembering(t resource.Type, run *resource.Run) resource.Type {
	inRuby, ok := t.(*child.Type)
	if !ok || t.Schema().Name == "concat_file" || len(t.Schema().Namevars()) > 1 {
		return t
	}
	return &rememberingType{inRuby, known, run}
}

func (t *rememberingType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	id := fingerprint(decl)
	in := &rememberedInstance{of: t, ctx: ctx, decl: decl, verdict: t.known.byFingerprint[id]}
	if in.verdict != nil && in.declaring.holdIn(t.run.Catalog) {
		return in, nil
	}
	asked, err := t.watch(in.declare)
	if err != nil {
		return nil, err
	}
	in.verdict = &verdict{name: in.real.Name(), title: in.real.Title(), key: in.real.Key(), declaring: asked}
	t.known.byFingerprint[id] = in.verdict
	return in, nil
}

type rubyInstance interface {
	resource.Instance
	resource.Titled
	resource.Keyed
	resource.AutoRelator
}

// rememberedInstance serves only an inspection.
type rememberedInstance struct {
	*verdict
	of   *rememberingType
	ctx  resource.Context
	decl *catalog.Resource
	// real is nil until Ruby has to be asked.
	real rubyInstance
}

func (in *rememberedInstance) declare() error {
	real, err := in.of.Type.Declare(in.ctx, in.decl)
	in.real, _ = real.(rubyInstance)
	return err
}

func (in *rememberedInstance) Name() string  { return in.name }
func (in *rememberedInstance) Title() string { return in.title }
func (in *rememberedInstance) Key() []string { return slices.Clone(in.key) }

func (*rememberedInstance) Read() (resource.State, error) {
	return nil, errors.New("an inspection reads nothing")
}

func (in *rememberedInstance) AutoRelations() (relations []resource.Relation, err error) {
	if in.relating.holdIn(in.of.run.Catalog) {
		return in.relations, nil
	}
	if in.real == nil {
		if err := in.declare(); err != nil {
			return nil, err
		}
	}
	asked, err := in.of.watch(func() error {
		relations, err = in.real.AutoRelations()
		return err
	})
	if err == nil {
		in.relations, in.relating = relations, asked
	}
	return relations, err
}

package transaction

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/types/notify"
	"bunraku/internal/types/resources"
	"bunraku/internal/types/schedule"
	"bunraku/internal/value"
)

// world is a machine that has only things, and all that happened to it.
type world struct {
	t *testing.T
	// things holds each thing's properties by its name.
	things map[string]map[string]string
	// hooks run at the start of a step such as "apply a ensure"; an error fails it.
	hooks   map[string]func() error
	options Options
	ctx     context.Context

	steps  []string
	probes atomic.Int32
	// expectedProbes counts those of which the type was told beforehand.
	expectedProbes int32
	mu             sync.Mutex
	logs           []string
	report         *report.Report
}

func newWorld(t *testing.T) *world {
	return &world{
		t: t, things: map[string]map[string]string{}, hooks: map[string]func() error{},
		options: Options{State: report.NewState(), Debug: true, ShowDiff: true}, ctx: t.Context(),
	}
}

func (w *world) fail(step string) { w.hooks[step] = func() error { return errors.New("broken") } }

func (w *world) step(words ...string) error {
	step := strings.Join(words, " ")
	w.steps = append(w.steps, step)
	if hook := w.hooks[step]; hook != nil {
		return hook()
	}
	return nil
}

func (w *world) Log(e diag.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logs = append(w.logs, fmt.Sprintf("%s: %s: %s", e.Level, e.Source, e.Message))
}

// thing declares a thing that is present, unless the attributes say otherwise.
func thing(title string, attributes ...any) *catalog.Resource {
	return resourcetest.Decl("thing", title, append([]any{"ensure", "present"}, attributes...)...)
}

func ref(title string) value.Ref { return value.Ref{Type: "Thing", Title: title} }

func class(title string, attributes ...any) *catalog.Resource {
	return resourcetest.Decl("class", title, attributes...)
}

func inside(outer *catalog.Resource, contents ...*catalog.Resource) []catalog.Edge {
	var edges []catalog.Edge
	for _, inner := range contents {
		edges = append(edges, catalog.Edge{Source: outer.Ref(), Target: inner.Ref()})
	}
	return edges
}

func (w *world) wired() Options {
	opts := w.options
	opts.Run = &resource.Run{Context: w.ctx, Log: w}
	opts.NewType = func(name string) (resource.Type, error) {
		return map[string]resource.Type{
			"thing": &thingType{w}, "notify": notify.New(opts.Run), "schedule": schedule.New(opts.Run),
			"resources": resources.New(opts.Run),
		}[name], nil
	}
	return opts
}

func (w *world) try(cat *catalog.Catalog) error {
	w.steps, w.logs, w.report = nil, nil, &report.Report{}
	tx, err := New(cat, w.wired())
	if err != nil {
		return err
	}
	return tx.Apply(w.report)
}

func (w *world) apply(decls ...*catalog.Resource) {
	w.t.Helper()
	w.applyCatalog(&catalog.Catalog{Resources: decls})
}

func (w *world) applyCatalog(cat *catalog.Catalog) {
	w.t.Helper()
	if err := w.try(cat); err != nil {
		w.t.Fatal(err)
	}
}

// wantSteps compares the steps that begin with one of the wanted ones' verbs.
func (w *world) wantSteps(verbs string, want ...string) {
	w.t.Helper()
	got := slices.DeleteFunc(slices.Clone(w.steps), func(step string) bool {
		return !slices.Contains(strings.Fields(verbs), strings.Fields(step)[0])
	})
	if !slices.Equal(got, want) {
		w.t.Errorf("steps:\n got %q\nwant %q\n%s", got, want, strings.Join(w.logs, "\n"))
	}
}

func (w *world) logged(text string) int { return strings.Count(strings.Join(w.logs, "\n"), text) }

func (w *world) wantLog(texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if n := w.logged(text); n != 1 {
			w.t.Errorf("%q was logged %d times:\n%s", text, n, strings.Join(w.logs, "\n"))
		}
	}
}

func (w *world) status(title string) *report.Status {
	w.t.Helper()
	i := slices.IndexFunc(w.report.Statuses, func(s *report.Status) bool { return s.Resource.Title == title })
	if i < 0 {
		w.t.Fatalf("no status for %s", title)
	}
	return w.report.Statuses[i]
}

type thingType struct{ w *world }

func (*thingType) Schema() *resource.Schema {
	return &resource.Schema{Name: "thing", Attributes: []resource.Attribute{
		{Name: "name", Role: resource.Namevar},
		{Name: "ensure", Role: resource.Property, Values: []string{"present", "absent"}},
		{Name: "color", Role: resource.Property},
		{Name: "size", Role: resource.Property},
		{Name: "needs", Doc: "Things to require automatically."},
		{Name: "tool", Doc: "A thing that must exist for the provider to be suitable."},
		{Name: "parts", Doc: "Things to generate in its turn."},
		{Name: "suffix", Doc: "What it adds to its title."},
		{Name: "starts", Doc: "Whether its changes make a refresh needless."},
	}}
}

func (t *thingType) Declare(_ resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.Schema().Read(decl)
	return &fakeThing{w: t.w, d: d}, d.Err()
}

func (t *thingType) Expect(question resource.Question, instances []resource.Instance) {
	if question == resource.WhetherInSync {
		t.w.expectedProbes += int32(len(instances))
	}
}

func (t *thingType) Prefetch(provider string, _ []resource.Instance) error {
	return t.w.step("prefetch", provider)
}

func (t *thingType) Finish(provider string) error { return t.w.step("finish", provider) }

func (t *thingType) List() (found []*catalog.Resource, _ error) {
	for name := range t.w.things {
		found = append(found, resourcetest.Decl("thing", name))
	}
	slices.SortFunc(found, func(a, b *catalog.Resource) int { return strings.Compare(a.Title, b.Title) })
	return found, nil
}

type fakeThing struct {
	w *world
	d *resource.Declaration
}

func (f *fakeThing) Name() string                  { return f.d.String("name") }
func (f *fakeThing) Read() (resource.State, error) { return f, f.w.step("read", f.Name()) }
func (f *fakeThing) Managed() []string             { return f.d.Managed() }
func (f *fakeThing) Exists() bool                  { return f.w.things[f.Name()] != nil }
func (f *fakeThing) Flush() error                  { return f.w.step("flush", f.Name()) }
func (f *fakeThing) Refresh() error                { return f.w.step("refresh", f.Name()) }

func (f *fakeThing) Title() string { return f.d.Resource.Title + f.d.String("suffix") }

func (f *fakeThing) Provider() (string, error) {
	if tool := f.d.String("tool"); tool != "" && f.w.things[tool] == nil {
		return "", &resource.UnsuitableError{Type: "thing", Provider: tool}
	}
	return "plain", nil
}

func (f *fakeThing) Current(property string) (value.Value, error) {
	switch {
	case !f.Exists():
		return resource.Absent, nil
	case property == "ensure":
		return value.String("present"), nil
	}
	return value.String(f.w.things[f.Name()][property]), nil
}

func (f *fakeThing) Compare(property string) (*resource.Change, error) {
	current, _ := f.Current(property)
	if current.String() == f.d.String(property) {
		return nil, nil
	}
	return &resource.Change{
		From: current, To: f.d.Value(property), SwallowsRefresh: f.d.Bool("starts"),
		HasDiff: true,
	}, nil
}

func (f *fakeThing) Diff(change resource.Change) (string, error) {
	return "+" + f.d.String(change.Property), nil
}

func (f *fakeThing) Apply(change resource.Change) error {
	if err := f.w.step("apply", f.Name(), change.Property); err != nil {
		return fmt.Errorf("setting %s: %w", change.To, err)
	}
	switch {
	case change.Property != "ensure":
		f.w.things[f.Name()][change.Property] = change.To.String()
	case change.To == value.Value(resource.Absent):
		delete(f.w.things, f.Name())
	default:
		f.w.things[f.Name()] = map[string]string{"color": f.d.String("color"), "size": f.d.String("size")}
	}
	return nil
}

func (f *fakeThing) Probe() bool {
	f.w.probes.Add(1)
	return !slices.ContainsFunc(f.Managed(), func(property string) bool {
		change, _ := f.Compare(property)
		return change != nil
	})
}

func (f *fakeThing) AutoRelations() (relations []resource.Relation, _ error) {
	for _, name := range f.d.Strings("needs") {
		relations = append(relations, resource.Relation{Kind: resource.Require, Target: ref(name)})
	}
	return relations, nil
}

func (f *fakeThing) GenerateLate() (generated []resource.Generated, _ error) {
	for _, name := range f.d.Strings("parts") {
		if name == "" {
			return nil, errors.New("a part has no name")
		}
		generated = append(generated, resource.Generated{Decl: thing(name)})
	}
	return generated, nil
}

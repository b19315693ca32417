// Package resourcetest declares and converges single resources, for the unit
// tests of a type. It knows nothing of order, noop, audit or reports.
//
//	resourcetest.go  Harness: declare, converge, and what was logged
//	values.go        declarations, values and facts written as Go literals
package resourcetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// Harness drives one type. It is also that type's resource.Catalog.
type Harness struct {
	// Run is what the type is given. A test may set its fields, such as
	// Settings and Facts, before the first declaration.
	Run *resource.Run

	t       testing.TB
	newType func(*resource.Run) resource.Type
	typ     resource.Type
	entries []resource.Entry
	epoch   uint64
	mu      sync.Mutex
	logged  []string
}

// New returns a harness for the type that newType makes.
func New(t testing.TB, newType func(*resource.Run) resource.Type) *Harness {
	h := &Harness{t: t, newType: newType}
	h.Run = &resource.Run{
		Context: t.Context(), Settings: &settings.Settings{}, Environment: &settings.Environment{},
		Facts: Facts{}, Catalog: h, Log: diag.LoggerFunc(h.log), Touched: func() { h.epoch++ }, Epoch: func() uint64 { return h.epoch },
		Transfer: func(string, int64) (func(int), func()) { return func(int) {}, func() {} },
	}
	return h
}

// NextRun forgets the declared resources and all that the type has learnt.
func (h *Harness) NextRun() { h.typ, h.entries = nil, nil }

// Current returns this run's type.
func (h *Harness) Current() resource.Type {
	if h.typ == nil {
		h.typ = h.newType(h.Run)
	}
	return h.typ
}

// Declare adds a resource to this run. Its attributes are given as for Decl.
func (h *Harness) Declare(title string, attributes ...any) (resource.Instance, error) {
	return h.Add(Decl(h.Current().Schema().Name, title, attributes...))
}

// Add adds a declaration, such as a generated one, to this run.
func (h *Harness) Add(decl *catalog.Resource) (resource.Instance, error) {
	instance, err := h.Current().Declare(context{h}, decl)
	if err == nil {
		h.entries = append(h.entries, resource.Entry{Decl: decl, Instance: instance})
	}
	return instance, err
}

// Apply declares a resource alone in a new run, and converges it.
func (h *Harness) Apply(title string, attributes ...any) ([]*resource.Change, error) {
	h.NextRun()
	instance, err := h.Declare(title, attributes...)
	if err != nil {
		return nil, err
	}
	return h.Converge(instance)
}

// MustApply is Apply twice. It returns the first run's changes, and fails the
// test on an error or if the second run changes anything.
func (h *Harness) MustApply(title string, attributes ...any) []*resource.Change {
	h.t.Helper()
	changes, err := h.Apply(title, attributes...)
	if err != nil {
		h.t.Fatalf("applying %s: %v", title, err)
	}
	if again, err := h.Apply(title, attributes...); err != nil || len(again) > 0 {
		h.t.Fatalf("applying %s again: changes %q, error %v", title, Messages(again), err)
	}
	return changes
}

// Converge prefetches, reads, compares, changes and flushes one resource. It
// stops at the first error, and returns the changes made until then.
func (h *Harness) Converge(instance resource.Instance) ([]*resource.Change, error) {
	if err := h.prefetch(instance); err != nil {
		return nil, err
	}
	defer func() { h.epoch++ }()
	return resource.Converge(instance)
}

func (h *Harness) prefetch(instance resource.Instance) error {
	provided, ok := instance.(resource.Provided)
	if !ok {
		return nil
	}
	provider, err := provided.Provider()
	if prefetcher, ok := h.typ.(resource.Prefetcher); ok && err == nil {
		return prefetcher.Prefetch(provider, []resource.Instance{instance})
	}
	return err
}

// Messages returns "PROPERTY: MESSAGE" for each change, as a run would log it.
func Messages(changes []*resource.Change) []string {
	var out []string
	for _, change := range changes {
		out = append(out, change.Property+": "+change.Describe())
	}
	return out
}

// Logged returns "LEVEL: MESSAGE" for all that was logged, at every level.
func (h *Harness) Logged() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.logged)
}

func (h *Harness) log(e diag.Entry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.logged = append(h.logged, e.Level.String()+": "+e.Message)
}

// Find implements resource.Catalog.
func (h *Harness) Find(ref value.Ref) (resource.Entry, bool) {
	for _, e := range h.entries {
		if e.Decl.Type == ref.Type && (e.Decl.Title == ref.Title || e.Instance.Name() == ref.Title) {
			return e, true
		}
	}
	return resource.Entry{}, false
}

// OfType implements resource.Catalog.
func (h *Harness) OfType(name string) []resource.Entry {
	return slices.DeleteFunc(slices.Clone(h.entries), func(e resource.Entry) bool {
		return name != "" && !strings.EqualFold(e.Decl.Type, name)
	})
}

// Type implements resource.Catalog.
func (h *Harness) Type(name string) (resource.Type, error) {
	if h.Current().Schema().Name != name {
		return nil, fmt.Errorf("Resource type '%s' was not found", name)
	}
	return h.typ, nil
}

type context struct{ h *Harness }

func (context) Noop() bool           { return false }
func (context) LogLevel() diag.Level { return diag.Notice }
func (c context) Log(level diag.Level, _, message string) {
	c.h.log(diag.Entry{Level: level, Message: message})
}

// Package transaction applies a catalog to the machine, and reports what it did.
//
//	transaction.go  Options, New and Apply
//	node.go         one resource, container or anchor of the run, and its logging
//	declare.go      from declarations to instances, and their metaparameters
//	index.go        finding resources by title, name and alias
//	deferred.go     Deferred values
//	printed.go      refusing a Deferred that was turned into text
//	secrets.go      keeping Sensitive values out of messages
//	generate.go     resources that others add, and purging
//	relate.go       relationships and containment, as a graph; cycles; --graph
//	batch.go        telling a type of questions that are coming
//	traverse.go     each resource's turn: providers, and skipping
//	failures.go     passing a failure on to what depends on it
//	harness.go      read, compare and change, for every type alike
//	observer.go     how plans and undo follow the harness
//	audit.go        audited values, and telling corrective changes from intended ones
//	refresh.go      events, refreshes, and those that are owed across runs
//	readahead.go    reading unchanged resources in parallel
//	inspect.go      checking a catalog, and its order, away from its node
//	plan.go         making a plan of a run that changes nothing
//	enforce.go      holding a run to a plan
//	record.go       recording how to undo each change
//	repair.go       giving some resources another turn, when they have drifted
//	shared.go       resources that manage one file, and may undo each other
//	plugins.go      what modules' types may ask of the run
//	observe.go      reading resources without applying them
//
// Changes are made one at a time, on the goroutine that calls Apply.
package transaction

import (
	"errors"
	"fmt"
	"sync/atomic"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/graph"
	"bunraku/internal/plan"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/undo"
	"bunraku/internal/value"
)

// Options says how to apply a catalog. Run, NewType and Resolve are required.
type Options struct {
	// Run is given to types. New fills in its Catalog, Touched, Epoch and QuotesSecret.
	Run *resource.Run
	// NewType makes the type with a name in lower case, or returns nil if there is none.
	NewType func(name string) (resource.Type, error)
	// Resolve returns a value with each Deferred in it replaced by its result.
	Resolve func(value.Value) (value.Value, error)
	// State is what earlier runs remembered; nil is nothing. It is changed in place.
	State *report.State
	// SaveState, if set, turns on keep_refreshes: it is called to make the
	// refreshes that State holds durable, before any change that will owe one.
	SaveState func() error
	// WriteGraph, if set, saves a dot file under a name, and returns its path.
	WriteGraph func(name, dot string) (string, error)
	// Progress, if set, is told of each resource as its turn comes.
	Progress func(done, total int, label string)
	// BeforeChange, if set, is called before each change and each refresh.
	BeforeChange func()
	// OnPlanStep, if set, is given each resource's part in a plan. Nothing is then
	// changed, even by a resource with noop => false.
	OnPlanStep func(plan.Step, plan.Evidence, *resource.Schema)
	// Enforcer, if set, holds the run to a plan.
	Enforcer *PlanEnforcer
	// Record, if set, is told how to reverse each change before it is made.
	Record *undo.Recorder
	// RefreshAll refreshes every resource, and makes no other change but to a resource.RefreshGuard.
	RefreshAll bool

	Tags, SkipTags []string

	Noop, ShowDiff, IgnoreSchedules, EvalTrace, MergeDependencyWarnings bool
	// Debug says that debug messages are worth making.
	Debug bool
	// LateDeferred resolves each Deferred when its resource's turn comes.
	LateDeferred bool
	// TrackDrift marks the changes that undo drift as corrective, as an agent does.
	TrackDrift bool
}

// Transaction is one application of one catalog.
type Transaction struct {
	opts   Options
	report *report.Report
	index
	kinds map[string]*kind // by name in lower case
	// declared has resources and containers in manifest order.
	declared  []*node
	relations []relation
	graph     graph.Graph[signal]
	walk      *graph.Walk[signal]
	// vertices is indexed by graph.Vertex.
	vertices []*node
	// used has the providers in the order of their first turns, in which they are also finished.
	used      []*usedProvider
	ahead     readAhead
	observers observers
	// previewing says that nothing changes, whatever a resource's noop says, and that
	// reading goes on past a failure, which a change that comes first may well prevent.
	previewing bool
	// secrets has those of all the resources.
	secrets value.Secrets
	// secretHolder is the resource whose turn it is, if that has secrets.
	secretHolder atomic.Pointer[node]
	// turns counts the vertices that have had their turn.
	turns int
	// order has the vertices in the order of their turns, and watched some of them by label.
	order   []*node
	watched map[string]*node
	// sharers has the watched resources of each path that has several, in order.
	sharers map[string][]*node
	// changed has the resources that the run, or else its latest repair, has changed.
	changed []*node
	// repairing says that every change from here on undoes drift.
	repairing bool
	// halted says that a resource has asked to end the run.
	halted bool
}

// ErrInterrupted is Apply's error when the run's context was cancelled.
var ErrInterrupted = errors.New("the run was interrupted")

// New checks every declaration and relationship of a catalog, and changes
// nothing on the machine. The catalog is not modified.
func New(cat *catalog.Catalog, opts Options) (*Transaction, error) {
	if opts.State == nil {
		opts.State = report.NewState()
	}
	t := &Transaction{opts: opts, index: newIndex(len(cat.Resources)), kinds: map[string]*kind{}}
	if opts.OnPlanStep != nil {
		t.opts.Noop, t.previewing = true, true
		t.observers = append(t.observers, &planRecorder{t: t, notes: map[*node]*prediction{}})
	}
	if opts.Enforcer != nil {
		t.observers = append(t.observers, opts.Enforcer)
	}
	// This comes last, so that it records no change that another refuses.
	t.record(opts.Record)
	opts.Run.Catalog, opts.Run.Touched, opts.Run.QuotesSecret = t, t.ahead.drop, t.secrets.AreIn
	opts.Run.Epoch = func() uint64 { return t.ahead.epoch + 1 }
	if err := t.declareCatalog(cat); err != nil {
		return nil, err
	}
	return t, nil
}

// aboutToChange comes right before a resource changes the machine.
func (t *Transaction) aboutToChange() {
	if t.opts.BeforeChange != nil {
		t.opts.BeforeChange()
	}
	t.ahead.drop()
}

// Apply gives every resource its turn, and records each in the report. The
// failure of a resource is not an error; one that ends the run early is.
func (t *Transaction) Apply(into *report.Report) error {
	t.report = into
	t.writeDeclared("resources", true)
	if err := t.generateEarly(); err != nil {
		return err
	}
	if err := t.checkCatalog(); err != nil {
		return err
	}
	if version := into.ConfigurationVersion; version != nil {
		t.log(diag.Info, "Applying configuration version '%s'", version)
	}
	if err := t.buildGraph(); err != nil {
		return err
	}
	order, acyclic := graph.Order(&t.graph)
	if !acyclic {
		return t.failCycles()
	}
	t.linkInOrder(order)
	err := t.traverse()
	t.finishProviders()
	into.Completed = err == nil
	return err
}

func (t *Transaction) checkCatalog() error {
	var failed error
	for _, n := range t.declared {
		if checker, ok := n.instance.(resource.Checker); ok {
			if err := guard(checker.CheckCatalog); err != nil {
				n.logf(diag.Err, "%s", diag.Explain(err))
				failed = errors.New("Some pre-run checks failed")
			}
		}
	}
	return failed
}

func (t *Transaction) log(level diag.Level, format string, args ...any) {
	t.opts.Run.Log.Log(diag.Entry{Level: level, Message: fmt.Sprintf(format, args...)})
}

// guard turns a panic in a type into an error, so that it costs one resource
// and not the run.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in bunraku: %v", cause)
		}
	}()
	return call()
}

// guarded is guard for a call with a result.
func guarded[T any](call func() (T, error)) (result T, err error) {
	err = guard(func() (inner error) {
		result, inner = call()
		return inner
	})
	return result, err
}

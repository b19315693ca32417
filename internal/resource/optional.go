package resource

import (
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// Refresher is an Instance that responds to events from what it subscribes to.
type Refresher interface {
	Refresh() error
}

// RefreshChooser is a Refresher that may not be one after all. It serves types
// whose abilities are known only at run time.
type RefreshChooser interface {
	CanRefresh() bool
}

// Keyed is an Instance whose identity has several parts. Two resources of a
// type may then share a Name, but not a Key.
type Keyed interface {
	Key() []string
}

// Titled is an Instance that logs, reports and state know by a title of its
// own, as they know an sshkey by NAME@TYPE. References may use either title.
type Titled interface {
	Title() string
}

// ValueFormatter is a State that formats audited values itself, as a file names its owner.
type ValueFormatter interface {
	// Show returns what stands in messages for a value that Current gave, in
	// this run or an earlier one.
	Show(property string, v value.Value) string
}

// Differ is a State that can show a change in full.
type Differ interface {
	// Diff returns a unified diff. It is called before Apply, and only when
	// diffs are shown and the change is no secret.
	Diff(change Change) (string, error)
}

// OutcomeDescriber is a State whose message for a change is known only once that is made.
type OutcomeDescriber interface {
	// DescribeOutcome is called after Apply. Empty means the change's own message.
	DescribeOutcome(change Change) string
}

// PlanDetails is a State whose changes involve more than its properties show, and
// that a saved plan must therefore know more of.
type PlanDetails interface {
	// Ignores reports whether a managed property's value has no bearing on what is done.
	Ignores(property string) bool
	// Incoming returns something that differs whenever what a change would take
	// from outside the catalog does, as the content of a file's source.
	Incoming() (value.Value, error)
	// Destroyed does the same for what a change of ensure would destroy.
	Destroyed() (value.Value, error)
	// Preview returns what a change of ensure would write, as a diff, or "".
	Preview() (string, error)
}

// WantedDescriber is a State that words its declared values itself, and may hide secrets there.
type WantedDescriber interface {
	Wanted(property string) string
}

// Commander is an Instance that runs a command, whose effects no plan can know.
type Commander interface {
	// Command returns, as messages may show it, what runs in its turn, on a refresh, or both.
	Command(inTurn, onRefresh bool) string
	// Guarded reports whether it is other commands that decide if it runs.
	Guarded() bool
}

// Schedule is an Instance that the schedule metaparameter can name.
type Schedule interface {
	// Due reports whether a resource last checked at previous may be applied now.
	Due(previous, now time.Time) bool
}

// Flusher is an Instance that saves its changes together. Flush is called
// once, after the last property, if any changed.
type Flusher interface {
	Flush() error
}

// Checker is an Instance with a check that needs the whole catalog. An error
// stops the run before any change.
type Checker interface {
	CheckCatalog() error
}

// RelationKind is the metaparameter that a relationship stands for.
type RelationKind uint8

// The kinds of relationship.
const (
	Require RelationKind = iota
	Before
	Subscribe
	Notify
)

// Relation is an automatic relationship. It is dropped if the catalog has no
// such Target, or already relates the two resources directly.
type Relation struct {
	Kind   RelationKind
	Target value.Ref
}

// AutoRelator is an Instance with automatic relationships.
type AutoRelator interface {
	AutoRelations() ([]Relation, error)
}

// Generated is a resource that another adds to the run.
type Generated struct {
	// Decl is declared like any other; one whose name is already managed is dropped.
	Decl *catalog.Resource
	// Parent is the generated resource that this one follows, as a file follows
	// its folder. The zero Ref means the generator.
	Parent value.Ref
	// Purge marks a removal, which is spared if a staying resource depends on it.
	Purge bool
	// First puts the resource before its parent.
	First bool
}

// Generator is an Instance that adds resources before the run begins.
type Generator interface {
	Generate() ([]Generated, error)
}

// LateGenerator is an Instance that adds resources when its turn comes, as a
// recursive file does.
type LateGenerator interface {
	GenerateLate() ([]Generated, error)
}

// Amender is an Instance whose attributes another resource may set during the
// run, as concat_file gives its file a content.
type Amender interface {
	Amend(attribute string, v value.Value) error
}

// FileEditor is an Instance that keeps a part of a file, which neither a purge
// of its folder nor tidy may then remove.
type FileEditor interface {
	// EditedFile returns the file's absolute path, or anything else if it needs none.
	EditedFile() string
}

// Provided is an Instance that works through a provider.
type Provided interface {
	// Provider returns the declared provider, or else the default one. It
	// fails while there is no suitable one; the transaction then puts the
	// resource off, and asks again when others have been applied.
	Provider() (string, error)
}

// Prefetcher is a Type whose providers read many resources at once.
type Prefetcher interface {
	// Prefetch is called once a provider, before its first resource is read,
	// with all the instances that use it.
	Prefetch(provider string, instances []Instance) error
}

// Question is what a Batcher can be told to expect.
type Question uint8

// The questions, which are Provided's, AutoRelator's and Prober's.
const (
	WhichProvider Question = iota
	WhichRelations
	WhetherInSync
)

// Batcher is a Type that finds the answers for many instances faster at once than one by one.
type Batcher interface {
	// Expect says that the question comes next for each of the instances, in their order unless it is WhetherInSync. Some may be nil.
	Expect(question Question, instances []Instance)
}

// Inheritor is an Instance that depends on what was prefetched for its resource.
type Inheritor interface {
	// InheritFrom is called when a resource is declared again with its late Deferred
	// values. provisional is nil if the resource was not valid without them.
	InheritFrom(provisional Instance) error
}

// Finisher is a Type whose providers clean up after the last resource.
type Finisher interface {
	// Finish is called once for each provider used. A failure is only logged.
	Finish(provider string) error
}

// Lister is a Type that can find its resources on the machine, for purging
// and for the resource command.
type Lister interface {
	// List returns a declaration for each, with what identifies it and nothing to change.
	List() ([]*catalog.Resource, error)
}

// PurgeGuard is an Instance that may refuse to be purged.
type PurgeGuard interface {
	// Purgeable is given the declaration of the purging `resources` resource.
	Purgeable(purge *catalog.Resource) (bool, error)
}

// Prober is an Instance that can be read ahead of its turn.
type Prober interface {
	// Probe is Read without side effects or logging, and runs on another
	// goroutine, never while anything changes the machine. It reports whether
	// every managed property is as declared. On false, or when the answer has
	// gone stale, the harness reads the resource in its turn as usual.
	Probe() (inSync bool)
}

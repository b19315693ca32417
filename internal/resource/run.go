package resource

import (
	"context"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// Run is what one transaction offers to all types.
type Run struct {
	// Context is cancelled when the run is told to stop.
	Context  context.Context
	Settings *settings.Settings
	// Environment finds modules, for puppet:/// sources.
	Environment *settings.Environment
	Facts       Facts
	Catalog     Catalog
	Log         diag.Logger
	// Touched is called by a type that, outside State.Apply and Refresh, runs
	// anything that might change the machine, such as an exec's guard. It
	// waits for reading ahead to pause, and drops what was read.
	Touched func()
	// Epoch returns a number that changes whenever what was read ahead is
	// dropped, for a type that shares one answer among resources. It is
	// always 0 where nothing counts the changes.
	Epoch func() uint64
	// QuotesSecret, if set, reports whether a text holds a secret of any resource in the run.
	QuotesSecret func(text string) bool
	// AwaitRecord, if set, returns once the record of the coming change is durable. See Reversal.Awaits.
	AwaitRecord func()
	// Transfer reports a long copy of total bytes, -1 if unknown, and returns
	// the functions that advance and end the report.
	Transfer func(label string, total int64) (advance func(n int), done func())
}

// Facts gives the node's facts by top-level name.
type Facts interface {
	Fact(name string) (value.Value, bool)
}

// FactsErr returns why a fact that was read from this machine could not be resolved, or nil.
func FactsErr(facts Facts) error {
	local, ok := facts.(interface{ Err() error })
	if !ok {
		return nil
	}
	return local.Err()
}

// Catalog is a type's view of the resources in the run, generated ones included.
// It is not for use in a Probe.
type Catalog interface {
	// Find returns a resource by title, name or alias.
	Find(ref value.Ref) (Entry, bool)
	// OfType returns the resources of a type, named in lower case, in order.
	// The empty name gives those of every type.
	OfType(name string) []Entry
	// Type returns the type with a name in lower case.
	Type(name string) (Type, error)
}

// RunningCatalog is what the Catalog of a run that applies also offers, for modules' types.
type RunningCatalog interface {
	// Place returns a resource's name in the log, and its container. Either may be zero.
	Place(ref value.Ref) (path string, container Entry)
	// Halt skips the resources that have not had their turn. The run still counts as whole.
	Halt()
	// Count returns how many resources a native or Ruby type has, without listing them.
	Count(name string) int
	// Resolve returns a resource that is Pending with its Deferred values
	// resolved now. They are not resolved again in its turn.
	Resolve(ref value.Ref) (Entry, error)
}

// Entry is one resource of the run. Instance is nil for a container.
type Entry struct {
	Decl     *catalog.Resource
	Instance Instance
	// Pending says that Decl has Deferred values that wait for the resource's
	// turn. Instance is then nil, or was declared without them.
	Pending bool
	// Waiting names the attributes that hold those values.
	Waiting []string
	// Done says that the resource's turn has come.
	Done bool
}

// Context is what a transaction offers to one resource.
type Context interface {
	// Log writes a message in the resource's name, or in that of one of its attributes.
	Log(level diag.Level, attribute, message string)
	// Noop reports whether the resource must leave the machine as it is.
	Noop() bool
	// LogLevel returns the resource's loglevel.
	LogLevel() diag.Level
}

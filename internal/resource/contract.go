package resource

import (
	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// Type is a resource type within one run. It holds what its providers have
// learnt during that run, such as the list of installed packages.
type Type interface {
	Schema() *Schema
	// Declare checks a declaration without changing the machine, and returns
	// the resource that it asks for. Deferred values are already resolved. An
	// error for a resource of the catalog stops the run before any change.
	Declare(ctx Context, decl *catalog.Resource) (Instance, error)
}

// Instance is one declared resource.
type Instance interface {
	// Name returns the resource's identity on the machine, which references
	// may use in place of its title.
	Name() string
	// Read returns the resource as it is now. What cannot be read is an error,
	// never absence.
	Read() (State, error)
}

// State is a resource as it was read, beside what was declared. The harness
// calls Compare and then, unless in noop, Apply, for each property that
// EachProperty visits.
type State interface {
	// Managed returns the properties that have a desired value, "ensure" first.
	Managed() []string
	// Exists is false if the resource is absent from the machine.
	Exists() bool
	// Current returns a property's value on the machine, managed or not.
	Current(property string) (value.Value, error)
	// Compare returns what must change in a property, or nil if nothing must.
	// With an error it may return a Change too, for the values in the message.
	Compare(property string) (*Change, error)
	// Apply makes a change that Compare returned.
	Apply(change Change) error
}

// Change is the difference between a property as it is and as it should be.
// It is a plain value, which making the change does not alter.
type Change struct {
	Property string
	// From and To are the report's previous and desired values.
	From, To value.Value
	// FromText and ToText stand for them in messages. Empty means Display.
	FromText, ToText string
	// Message tells of the change once made. Empty means
	// "PROPERTY changed FROM to TO", or "defined 'PROPERTY' as TO" from absent;
	// for "ensure", "created" from absent and "removed" to it.
	Message string
	// Event is the report's name for the change. Empty means "PROPERTY_changed".
	Event string
	// HasDiff says that the State is a Differ with more to show of this change.
	HasDiff bool
	// Sensitive marks a change that holds a secret from some other attribute.
	// The harness itself redacts a property that was declared Sensitive.
	Sensitive bool
	// ValuesAreRedacted says that both values are Sensitive ones, whose text reveals nothing.
	ValuesAreRedacted bool
	// SwallowsRefresh drops the refresh events that the resource has received,
	// as a service that was just started needs no restart.
	SwallowsRefresh bool
}

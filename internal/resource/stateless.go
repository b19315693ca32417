package resource

import (
	"errors"

	"bunraku/internal/value"
)

// Stateless is the Instance, and the State, of a resource with no properties.
// Its value is the resource's name.
type Stateless string

// Name implements Instance.
func (s Stateless) Name() string { return string(s) }

// Read implements Instance.
func (s Stateless) Read() (State, error) { return s, nil }

// Managed implements State.
func (Stateless) Managed() []string { return nil }

// Exists implements State.
func (Stateless) Exists() bool { return true }

// Current implements State.
func (Stateless) Current(string) (value.Value, error) { return Absent, nil }

// Compare implements State.
func (Stateless) Compare(string) (*Change, error) { return nil, nil }

// Apply implements State.
func (s Stateless) Apply(Change) error { return errors.New(string(s) + " has no properties") }

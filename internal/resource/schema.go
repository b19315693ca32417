// Package resource says what a resource type is, native or Ruby.
//
//	schema.go     Schema: all that a compile, `describe` and the reference know of a type
//	contract.go   Type, Instance and State: read, compare and change, as separate steps
//	change.go     how a Change reads in messages
//	optional.go   what only some types do: refresh, prefetch, generate, list, ...
//	reversal.go   how a type says what takes a change back
//	watch.go      where a resource's drift shows
//	run.go        Run and Context: what a transaction offers to types
//	stateless.go  the State of a resource with no properties
//	meta.go       the metaparameters, which every type has
//	declare.go    Declaration: a declaration read against its schema
//	getters.go    a Declaration's values as strings, lists, booleans and integers
//	provider.go   choosing a provider
//	converge.go   the order in which properties are compared and changed
//
// A native type is a package that exports Schema() *Schema, and
// New(*Run) Type, which is called once a run and only if the type is used.
// Package resourcetest, beneath this one, converges a resource in a unit test.
package resource

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// Schema describes a resource type. It is immutable once built.
type Schema struct {
	// Name is in lower case.
	Name string
	Doc  string
	// Attributes has properties in the order that they are synced. It leaves
	// out the metaparameters, and has "provider" if the type takes one.
	Attributes []Attribute
	Providers  []ProviderInfo
	// HasOther is set if Attributes may be incomplete. It reports, at some cost, whether there is another of a name.
	HasOther func(name string) bool
	// ParseTitle returns the values that a title gives to the namevars. If it
	// is nil, the whole title goes to the only namevar.
	ParseTitle func(title string) (*value.Hash, error)
	// SharedNames lets two resources have one name under different titles, as
	// two execs may run one command.
	SharedNames bool
	// IdentifiedByProvider adds the provider to a resource's identity, so that
	// a gem and a deb may have one name.
	IdentifiedByProvider bool
	// SelfRefresh makes a resource refresh after its own changes, as a mount does.
	SelfRefresh bool
	// ReadsFacts marks a type that may read any fact in a resource's turn, so all are resolved before the first change.
	ReadsFacts bool
	// OnlyLogs marks a type whose values reach nothing but the log.
	OnlyLogs bool
	// Capability marks a type whose parameters pass between nodes, by export and consume.
	Capability bool
	// Yields marks a capability type that Puppet lacks. It gives way to a define
	// or type alias of its name, and defined() does not see it.
	Yields bool
	// ConfiguresRun marks a type whose resources only say how others are applied, as a schedule does.
	ConfiguresRun bool
	// ChecksAnywhere says that a Checker's check reads only the catalog, so it can be made away from the node.
	ChecksAnywhere bool
	// GeneratesAnywhere says the same of a Generator.
	GeneratesAnywhere bool
	// PassesOnAudit marks a LateGenerator whose resources are of its own type, and are audited as it is.
	PassesOnAudit bool
	// AsksBeforePurging marks a Generator whose removals a PurgeGuard may refuse.
	AsksBeforePurging bool
	// Compile, if set, may rewrite a finished resource while it is compiled.
	Compile func(Compiler, *catalog.Resource) error
}

// Role says what an attribute is for.
type Role uint8

// The roles of an attribute.
const (
	// Parameter says how to manage the resource.
	Parameter Role = iota
	// Property is read from the machine, and changed if it differs.
	Property
	// Namevar is a parameter that identifies the resource.
	Namevar
	// ReadOnly is a property that can be read and audited, but not set.
	ReadOnly
)

// Attribute describes one parameter or property.
type Attribute struct {
	Name string
	Role Role
	Doc  string
	// Type shows users the accepted values, in Puppet's type syntax. Values,
	// Patterns and the getters of a Declaration are what enforce it.
	Type string
	// Values and Patterns, if either is set, are all that the attribute, or each
	// element of it, may be. A boolean or a number counts as its text. Patterns
	// are in Go's syntax, and are not anchored.
	Values, Patterns []string
	// Aliases maps other spellings to members of Values.
	Aliases map[string]string
	// RedactedByType marks a parameter that the type itself keeps out of messages when
	// it is Sensitive. Any other Sensitive parameter draws a warning.
	RedactedByType bool
	// Default is used when the attribute is not declared; nil means none.
	Default value.Value
	// Feature names what a provider must have for the attribute to count.
	Feature string
	// Secret redacts the value even when it is not Sensitive, as for a password.
	Secret bool
	// NeverInSync marks a property that changes on every run, so that its
	// changes are not taken for corrections.
	NeverInSync bool
}

// ProviderInfo describes one provider of a type.
type ProviderInfo struct {
	Name     string
	Doc      string
	Features []string
	// Unsupported marks a provider that Puppet has and bunraku only knows by name.
	Unsupported bool
}

// Compiler is what a Compile hook may ask of the compile that calls it.
type Compiler interface {
	// Variables returns those visible where the resource was declared, facts included.
	Variables() *value.Hash
	// Template returns the path of "module/name" under the module's templates
	// folder. An absolute path stands for itself.
	Template(name string) (string, error)
}

// Attribute returns the attribute with a name, or nil.
func (s *Schema) Attribute(name string) *Attribute {
	for i := range s.Attributes {
		if s.Attributes[i].Name == name {
			return &s.Attributes[i]
		}
	}
	return nil
}

// Namevars returns the names of the attributes that identify a resource.
func (s *Schema) Namevars() []string {
	var names []string
	for i := range s.Attributes {
		if s.Attributes[i].Role == Namevar {
			names = append(names, s.Attributes[i].Name)
		}
	}
	return names
}

// IsProperty reports whether the attribute is read from the machine.
func (a *Attribute) IsProperty() bool { return a.Role == Property || a.Role == ReadOnly }

// Accepts reports whether a declaration may have an attribute with this name.
func (s *Schema) Accepts(name string) bool {
	return name == "name" || IsMetaparameter(name) || s.Attribute(name) != nil || s.HasOther != nil && s.HasOther(name)
}

// AcceptedNames returns every name that Accepts, for suggestions.
func (s *Schema) AcceptedNames() []string {
	var names []string
	for _, attribute := range slices.Concat(s.Attributes, Metaparameters()) {
		names = append(names, attribute.Name)
	}
	return names
}

// Provider returns the provider with a name, or nil.
func (s *Schema) Provider(name string) *ProviderInfo {
	for i := range s.Providers {
		if s.Providers[i].Name == name {
			return &s.Providers[i]
		}
	}
	return nil
}

// Supports reports whether a provider has a feature. All have the empty one.
func (s *Schema) Supports(provider, feature string) bool {
	info := s.Provider(provider)
	return feature == "" || info != nil && slices.Contains(info.Features, feature)
}

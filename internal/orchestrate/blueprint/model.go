// Package blueprint reads a Cloudify blueprint, in any of its three dialects,
// into one checked model.
//
//	model.go       Blueprint, Node, Relationship, Type, Operation
//	value.go       Value: data with positions, read from YAML
//	source.go      Read, and Source: the files that a deployment keeps
//	load.go        imports and sections
//	faults.go      collecting errors, and the limits
//	builtin.go     the imports that resolve offline, from builtin/*.yaml
//	types.go       inheritance, property schemas and data types
//	operations.go  interfaces, and what an implementation names
//	nodes.go       templates, relationships, order and hosts
//	functions.go   inputs, outputs and the intrinsic functions
//	puppet.go      puppet_config
//	runtime.go     what is left to evaluate when a deployment runs
//	draw.go        the topology as text, DOT or Mermaid
package blueprint

import "bunraku/internal/diag"

// Blueprint is an application. Inheritance and defaults are applied, and
// every function is evaluated that can be before a deployment runs.
type Blueprint struct {
	// Name is empty in the dialects after 3.0.
	Name, Description string
	// Resources are the scripts and downloads, by their paths in the blueprint's folder.
	Resources []string
	// Downloads are those of them that some node unpacks.
	Downloads []string
	// Nodes has each node after the targets of its relationships.
	Nodes   []*Node
	Inputs  []*Input
	Outputs []*Output

	files files
}

// Input is a parameter of a blueprint.
type Input struct {
	Name, Description string
	Pos               diag.Pos
	// Value is the one given, else the default. Where it is nil, the calls
	// that need it are left in the model, which cannot be deployed yet.
	Value *Value
}

// Output is a value that a deployment reports.
type Output struct {
	Name, Description string
	Value             *Value
}

// Node is a node template.
type Node struct {
	Name       string
	Pos        diag.Pos
	Type       *Type
	Properties *Value
	Operations Operations
	// Relationships are in declared order.
	Relationships []*Relationship
	// Instances counts per instance of Container. It is an integer, or a call
	// that waits for an input.
	Instances *Value
	// MinInstances and MaxInstances bound that count. Either may be nil.
	MinInstances, MaxInstances *int
	Container                  *Node
	// Host is the outermost Compute of the node and its containers, or nil.
	Host *Node
	// Puppet is nil unless a Puppet operation runs on the node's side, and
	// while the whole of puppet_config is a call.
	Puppet *PuppetConfig
}

// Relationship makes Source depend on Target.
type Relationship struct {
	Pos            diag.Pos
	Type           *Type
	Source, Target *Node
	Properties     *Value
	// AllToOne links every instance of Source to one of Target, not to each.
	AllToOne                           bool
	SourceOperations, TargetOperations Operations
}

// The types that have a meaning of their own.
const (
	Compute     = "cloudify.nodes.Compute"
	DependsOn   = "cloudify.relationships.depends_on"
	ContainedIn = "cloudify.relationships.contained_in"
)

// Type is a type of node, relationship or data, with all that it inherits.
type Type struct {
	Name   string
	Parent *Type
	// StandIn marks a type that takes any property and provisions nothing.
	StandIn bool

	properties map[string]schema
	// interfaces is keyed by the section: interfaces, source_interfaces or target_interfaces.
	interfaces map[string]Operations
}

// Is reports whether t is or derives from a type, named in any dialect.
func (t *Type) Is(name string) bool {
	for name = releasedName(name); t != nil; t = t.Parent {
		if releasedName(t.Name) == name {
			return true
		}
	}
	return false
}

// Operations is keyed by full name, as in cloudify.interfaces.lifecycle.create.
type Operations map[string]*Operation

// Action says what an operation does.
type Action uint8

// The actions.
const (
	Nothing Action = iota
	RunPuppet
	InstallPuppet
	RunScript
)

// Operation is one step in the life of a node or a relationship.
type Operation struct {
	Pos    diag.Pos
	Action Action
	// Implementation is a plugin's task, or a script's path in the blueprint's folder.
	Implementation string
	Inputs         *Value
	Executor       string
	// MaxRetries (-1 is for ever) and RetryInterval (seconds) are nil unless given.
	MaxRetries    *int
	RetryInterval *float64

	schemas map[string]schema
}

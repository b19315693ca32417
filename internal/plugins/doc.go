// Package plugins runs the Ruby that modules ship, and chooses what runs each piece.
//
//	host.go       Code, an environment's Ruby; Host, which runs it for one node
//	function.go   a function in the interpreter, or else in the child
//	template.go   an ERB template likewise
//	scope.go      the one Scope, through which both reach the compile
//	journal.go    what a declined call had asked of Puppet, so that it is not done twice
//	history.go    giving the child the state that a function or a template has kept
//	facts.go      modules' facts in the interpreter, or else in the child
//	types.go      what implements a resource type: Go, a twin or the child
//	providers.go  the providers that modules add to native types
//	support.go    saying what a type and provider would need, without loading either
//	reports.go    modules' report processors
//	pool.go       a host for each of many nodes, without starting Ruby for each
//	sources.go    the files that plugins ask for by address
//	vardir.go     taking over what modules kept under an installed Puppet
//
// Beneath it, puppet is Puppet's plugin API on the interpreter, and facter is Facter's;
// outline reads there what a compile needs of a resource type.
// The packages calltest and rubytest test functions and the child from outside.
package plugins

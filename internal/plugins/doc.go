// Package plugins runs the Ruby that modules ship, and chooses what runs each piece.
//
//	host.go       Code, an environment's Ruby; Host, which runs it for one node
//	function.go   functions of both APIs
//	template.go   an ERB template in Go, or else in the child
//	scope.go      a calling scope as functions and templates use it
//	facts.go      modules' facts
//	types.go      what implements a resource type: Go, a twin or the child
//	providers.go  the providers that modules add to native types
//	reports.go    modules' report processors
//	pool.go       a host for each of many nodes, without starting Ruby for each
//	sources.go    the files that plugins ask for by address
//	vardir.go     taking over what modules kept under an installed Puppet
package plugins

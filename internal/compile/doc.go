// Package compile opens one environment, and compiles one node's catalog from it.
//
//	site.go       Site: an environment's code and data, and its environment catalog
//	session.go    Session: one node's compile, and its Deferred calls
//	version.go    the version that a catalog is given
//	query.go      puppetdb_query
//	variables.go  the facts, settings and data that code is given
//	facts.go      a file of facts, in each tool's form
//	classifier.go asking an external node classifier
//	local.go      this machine as a node
//	identity.go    what a server tells a compile of the node and of itself
//	epp.go        rendering one EPP template
//	pool.go       compiling for many nodes
package compile

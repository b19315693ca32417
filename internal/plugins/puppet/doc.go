// Package puppet is Puppet's plugin API on the interpreter: it runs functions of
// both APIs, Hiera backends and templates without Ruby, or declines them.
//
//	runtime.go    Runtime, one compile's Ruby, and the way in and out of it
//	files.go      parsed files, which many compiles share, and which file requires which
//	classes.go    the API's classes and errors, and the World that has them
//	loadpath.go   $LOAD_PATH, as far as code may change it
//	function.go   create_function, and calling what it made
//	dispatch.go   the words of dispatch, turned into our own signatures
//	block.go      blocks, from Puppet to Ruby and from one function in Ruby to another
//	legacy.go     newfunction
//	template.go   rendering ERB, and the self of a template
//	changes.go    what a function or a template changes in place
//	globals.go    the global variables of functions and templates
//	scope.go      the scope, the compiler and the loaders
//	defaults.go   resource defaults that a function adds to its scope
//	catalog.go    the catalog and its resources
//	context.go    the context of a Hiera backend
//	values.go     Sensitive, and Puppet's other values that are not plain data
//	types.go      data types, and the helpers that work with them
//	log.go        logging
//	settings.go   the module Puppet: settings, modules and the environment
//	helpers.go    Puppet::Util, and Facter as a function sees it
//
// The child has the same API in Ruby, and far more of it. Whatever is missing
// here is declined, so only what real code uses while compiling belongs here.
package puppet

// Package interp is Ruby 3.1 in Go, for the code that modules run while a
// catalog is compiled. It is exact or it declines: what it cannot do as Ruby
// would ends the attempt with a *Declined, and the caller turns to real Ruby.
//
//	object.go      Object, and the values that cannot change
//	string.go, array.go, hash.go   the values that can
//	array_delete.go deleting many items, one at a time
//	hash_unread.go copying and merging Puppet's hashes without reading them
//	class.go       classes and modules; builtin.go names those of the core
//	exception.go   exceptions, declining, and the errors that carry jumps
//	proc.go        blocks and lambdas
//	loop.go        calling a block for each item of an array
//	library.go     how Go code defines classes, and the World that holds them
//	call.go        what a method written in Go is given
//	vm.go          one Ruby process's state, and the limits
//	protocol.go    to_s, inspect, ==, <=> and ===, as other methods use them
//	convert.go     Puppet's values as Ruby's, and back
//	pause.go       setting code aside while it waits for a command
//	state.go       noticing that a call has kept something for the next
//	global.go      global variables of the code's own
//	key.go         which objects are the same key of a hash
//	load.go        running and requiring files
//	send.go        finding and calling a method
//	define.go      adding a method, to a class of the code's own or to one that is built in
//	site.go        remembering the method or constant that a place in the code names
//	constant.go    finding and setting a constant
//	eval*.go       the evaluator
//	prepare*.go    closures for code that runs often
//	methods_*.go  the methods that need the evaluator's insides
//
// Beneath it, syntax parses source, core has the methods of the core classes,
// stdlib has the small libraries, and interptest compares them with real Ruby.
//
// Exceptions and jumps (break, next, return, throw) are ordinary errors, which
// a method written in Go passes on. Only declining and passing a limit panic,
// since they abandon the whole attempt; VM.Attempt turns them into errors.
package interp

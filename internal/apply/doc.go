// Package apply makes one run on this machine.
//
//	apply.go      Apply and Run: from the lock, through the transaction, to the report
//	machine.go    this node's name, facts, code and types
//	implied.go    what a run adds to every catalog
//	lock.go       the lock that keeps two runs apart
//	report.go     saving and sending the report and the summary
//	plan.go       saving a plan; checking one, and carrying it out
//	undo.go       recording a run, and reversing one
//	driver.go     what sets an agent's runs apart
//	watch.go      apply --watch: full runs, and the code that they follow
//	watcher.go    repairing drift between full runs
//	conflicts.go  resources that undo each other, which a watcher leaves alone
//	resource.go   showing, listing and changing single resources, and types' schemas
package apply

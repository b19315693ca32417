// Package agent makes runs against a server.
//
//	agent.go      Once: one run, from the lock to the report
//	catalog.go    agreeing on an environment, and the catalog or its cached copy
//	daemon.go     the runs of a daemon, and splay
//	disable.go    being disabled, by our own command or by Puppet's
//	lock.go       taking turns with an installed Puppet
//	reports.go    sending a report, and keeping it until that works
//	ssl.go        waiting for a certificate
//	plan.go       carrying out a saved plan
package agent

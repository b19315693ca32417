// Package agent makes runs against a server.
//
//	agent.go      Once: one run, from the lock to the report
//	catalog.go    agreeing on an environment, and the catalog or its cached copy
//	daemon.go     the runs of a daemon, splay, and disabling
//	ssl.go        waiting for a certificate
package agent

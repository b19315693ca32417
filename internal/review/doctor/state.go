package doctor

import (
	"path/filepath"
	"time"

	"bunraku/internal/plugins"
	"bunraku/internal/review"
)

// State is something that Puppet keeps on this machine, and what would become of it.
type State struct {
	What string `json:"what"`
	Path string `json:"path"`
	// Carried says that we would use it, or a copy.
	Carried bool   `json:"carried"`
	Fate    string `json:"fate"`
}

func (e *exam) listState() {
	s := e.Settings
	add := func(what, path string, carried bool, fate string) {
		if exists(path) {
			e.report.State = append(e.report.State, State{what, path, carried, fate})
		}
	}
	// inPlaceOr is for what we share with Puppet only if puppet.conf names its folder.
	inPlaceOr := func(what, setting, otherwise string) {
		if theirs := e.puppetsPath(setting); theirs == s.String(setting) {
			add(what, theirs, true, "used in place")
		} else {
			add(what, theirs, false, otherwise)
		}
	}
	add("Settings", s.String("config"), true, "used in place")
	if certificate := e.node.certificate; certificate != nil {
		add("Certificate and key", s.String("ssldir"), true, "used in place; valid until "+certificate.NotAfter.Format(time.DateOnly))
		if time.Now().After(certificate.NotAfter) {
			e.add(&e.report.Doubts, review.Place{File: s.String("hostcert")}, "The node's certificate has expired", "")
		}
	}
	add("Lock of 'puppet agent --disable'", e.puppetsPath("agent_disabled_lockfile"), true, "obeyed, until 'puppet agent --enable'")
	add("Certificate authority", e.puppetsPath("cadir"), true, "copied by 'bunraku-server ca import'")
	add("PuppetDB's address", filepath.Join(s.String("confdir"), "puppetdb.conf"), true, "used by bunraku-server; its 'import' copies the data")

	vardir := e.puppetsPath("vardir")
	for _, name := range plugins.ModulesFiles(vardir) {
		switch {
		case vardir == s.String("vardir"):
			add("Kept by a module", filepath.Join(vardir, name), true, "used in place")
		case len(s.PuppetVardirs()) > 0:
			add("Kept by a module", filepath.Join(vardir, name), true, "copied to "+s.String("vardir")+" at the first run")
		default:
			add("Kept by a module", filepath.Join(vardir, name), false, "copy it to "+s.String("vardir")+" yourself")
		}
	}
	if hasEntries(e.puppetsPath("clientbucketdir")) {
		inPlaceOr("Backups of files", "clientbucketdir", "stay there; new ones go to "+s.String("clientbucketdir"))
	}
	if e.node.cached != nil && e.node.certificate != nil && e.Catalog == "" {
		inPlaceOr("Cached catalog", "client_datadir", "the first run needs the server")
	}
	inPlaceOr("Summary of the last run", "lastrunfile", "point its readers at "+s.String("lastrunfile"))
	add("Schedules and audits", e.puppetsPath("statefile"), false, "start afresh")
}

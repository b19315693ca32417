package doctor

import (
	"path/filepath"
	"time"

	"bunraku/internal/plugins"
	"bunraku/internal/review"
	"bunraku/internal/settings/setting"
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
	inPlaceOr := func(what string, key setting.Key, otherwise string) {
		if theirs := e.puppetsPath(key); theirs == s.String(key) {
			add(what, theirs, true, "used in place")
		} else {
			add(what, theirs, false, otherwise)
		}
	}
	add("Settings", s.String(setting.Config), true, "used in place")
	if certificate := e.node.certificate; certificate != nil {
		add("Certificate and key", s.String(setting.SSLDir), true, "used in place; valid until "+certificate.NotAfter.Format(time.DateOnly))
		if time.Now().After(certificate.NotAfter) {
			e.add(&e.report.Doubts, review.Place{File: s.String(setting.HostCert)}, "The node's certificate has expired", "")
		}
	}
	add("Lock of 'puppet agent --disable'", e.puppetsPath(setting.AgentDisabledLockfile), true, "obeyed, until 'puppet agent --enable'")
	add("Certificate authority", e.puppetsPath(setting.CADir), true, "copied by 'bunraku-server ca import'")
	add("PuppetDB's address", filepath.Join(s.String(setting.ConfDir), "puppetdb.conf"), true, "used by bunraku-server; its 'import' copies the data")

	vardir := e.puppetsPath(setting.VarDir)
	for _, name := range plugins.ModulesFiles(vardir) {
		switch {
		case vardir == s.String(setting.VarDir):
			add("Kept by a module", filepath.Join(vardir, name), true, "used in place")
		case len(s.PuppetVardirs()) > 0:
			add("Kept by a module", filepath.Join(vardir, name), true, "copied to "+s.String(setting.VarDir)+" at the first run")
		default:
			add("Kept by a module", filepath.Join(vardir, name), false, "copy it to "+s.String(setting.VarDir)+" yourself")
		}
	}
	if hasEntries(e.puppetsPath(setting.ClientBucketDir)) {
		inPlaceOr("Backups of files", setting.ClientBucketDir, "stay there; new ones go to "+s.String(setting.ClientBucketDir))
	}
	if e.node.cached != nil && e.node.certificate != nil && e.Catalog == "" {
		inPlaceOr("Cached catalog", setting.ClientDataDir, "the first run needs the server")
	}
	inPlaceOr("Summary of the last run", setting.LastRunFile, "point its readers at "+s.String(setting.LastRunFile))
	add("Schedules and audits", e.puppetsPath(setting.StateFile), false, "start afresh")
}

package doctor

import (
	"os"
	"slices"
	"strings"

	"bunraku/internal/plugins"
	"bunraku/internal/review"
	"bunraku/internal/settings"
)

// makeScratch gives compiles a vardir of their own. Modules keep passwords in
// theirs, and make those that are missing, so it starts as a copy of what they would find.
func (e *exam) makeScratch() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "bunraku-doctor-")
	if err != nil {
		return nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) } // It is private, so what cannot go is still no one else's.
	changes := map[string]string{"vardir": dir, "ssldir": e.Settings.String("ssldir")}
	section := settings.User
	if e.node != nil {
		for _, name := range []string{"libdir", "pluginfactdest"} {
			changes[name] = e.puppetsPath(name)
		}
		changes["environment"], changes["certname"] = e.node.environment, e.Settings.String("certname")
		if e.node.certificate != nil {
			section = settings.Server
		}
	}
	compiling, err := e.Settings.InSection(section)
	if err == nil {
		e.scratch, err = compiling.With(changes)
	}
	if err != nil {
		remove()
		return nil, err
	}
	for _, vardir := range slices.Compact([]string{e.puppetsPath("vardir"), e.Settings.String("vardir")}) {
		if err := plugins.CopyModulesFiles([]string{vardir}, dir); err != nil && e.node != nil {
			e.add(&e.report.Doubts, review.Place{File: vardir}, "This folder cannot be read, and modules may keep passwords in it", "Run this as root.")
		}
	}
	return remove, nil
}

// withRealVardir returns text as it would be without the scratch folder.
func (e *exam) withRealVardir(text string) string {
	return strings.ReplaceAll(text, e.scratch.String("vardir"), e.Settings.String("vardir"))
}

// puppetsPath returns where Puppet has what a setting names, or would have it.
func (e *exam) puppetsPath(name string) string {
	candidates := append(e.Settings.InstalledPuppetPaths(name), e.Puppets.String(name))
	return candidates[max(0, slices.IndexFunc(candidates, exists))]
}

package doctor

import (
	"os"
	"slices"
	"strings"

	"bunraku/internal/plugins"
	"bunraku/internal/review"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// makeScratch gives compiles a vardir of their own. Modules keep passwords in
// theirs, and make those that are missing, so it starts as a copy of what they would find.
func (e *exam) makeScratch() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "bunraku-doctor-")
	if err != nil {
		return nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) } // It is private, so what cannot go is still no one else's.
	changes := map[string]string{"vardir": dir, "ssldir": e.Settings.String(setting.SSLDir)}
	section := settings.User
	if e.node != nil {
		for _, key := range []setting.TextKey{setting.LibDir, setting.PluginFactDest} {
			changes[key.Name] = e.puppetsPath(key)
		}
		changes["environment"], changes["certname"] = e.node.environment, e.Settings.String(setting.Certname)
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
	for _, vardir := range slices.Compact([]string{e.puppetsPath(setting.VarDir), e.Settings.String(setting.VarDir)}) {
		if err := plugins.CopyModulesFiles([]string{vardir}, dir); err != nil && e.node != nil {
			e.add(&e.report.Doubts, review.Place{File: vardir}, "This folder cannot be read, and modules may keep passwords in it", "Run this as root.")
		}
	}
	return remove, nil
}

// withRealVardir returns text as it would be without the scratch folder.
func (e *exam) withRealVardir(text string) string {
	return strings.ReplaceAll(text, e.scratch.String(setting.VarDir), e.Settings.String(setting.VarDir))
}

// puppetsPath returns where Puppet has what a setting names, or would have it.
func (e *exam) puppetsPath(key setting.Key) string {
	candidates := append(e.Settings.InstalledPuppetPaths(key), e.Puppets.String(key))
	return candidates[max(0, slices.IndexFunc(candidates, exists))]
}

// Package doctor says whether bunraku can take over a Puppet node or a control repository.
//
//	doctor.go    Run: what is examined, and in what order
//	report.go    Report: findings, the verdict, and gathering both from many compiles
//	scratch.go   a vardir that vanishes, so that nothing is changed
//	node.go      Puppet on this machine: its settings, and its cached catalog as our agent would take it
//	state.go     what of Puppet's state is carried over
//	compare.go   our catalog for this node, beside the cached one
//	code.go      compiling the code, as check does
//	survey.go    reading all of it, for what no compile reached
//	text.go      the report for people
package doctor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/review"
	"bunraku/internal/settings"
)

// Options says what to examine.
type Options struct {
	// Settings are ours, and Puppets are the same with Puppet's defaults. Both are lenient, and in the agent's section.
	Settings, Puppets *settings.Settings
	// Dir, if set, is a control repository or a module to examine alone. Otherwise this machine is, with its code.
	Dir string
	// Base is the working folder.
	Base string
	// Catalog, if set, is a file to take for this node's cached catalog.
	Catalog string
	// Around is what a server would tell a compile, and Subjects chooses what to compile of a repository.
	Around   review.Surroundings
	Subjects func(*review.Repo) ([]review.Subject, error)
}

// exam is one run of the doctor.
type exam struct {
	Options
	// scratch is the settings under which code runs.
	scratch *settings.Settings
	// node is nil if only code is examined.
	node *node

	// mutex guards the report, which compiles add to at once.
	mutex  sync.Mutex
	report *Report
}

var quiet = diag.LoggerFunc(func(diag.Entry) {})

// Run changes nothing. It does run modules' facts and functions, as any compile does.
func Run(ctx context.Context, options Options) (*Report, error) {
	e := &exam{Options: options, report: newReport()}
	if err := e.chooseScope(); err != nil {
		return nil, err
	}
	remove, err := e.makeScratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	if e.node != nil {
		e.checkSettings()
		e.listState()
		if err := e.inspectCached(ctx); err != nil {
			return nil, err
		}
	}
	if e.Dir != "" {
		if err := e.examineCode(ctx); err != nil {
			return nil, err
		}
	}
	e.conclude()
	return e.report, ctx.Err()
}

// chooseScope decides whether there is a node to examine, and which code.
func (e *exam) chooseScope() (err error) {
	if e.Dir != "" && e.Catalog == "" {
		return nil
	}
	if e.node, err = e.findNode(); err != nil {
		return err
	}
	switch {
	case e.Dir != "":
	case isRepository(e.Base):
		e.Dir = e.Base
		// A checkout is more likely on someone's desk than on a node that it manages.
		if e.node.cached == nil {
			e.node = nil
		}
	default:
		e.Dir = e.deployedCode()
	}
	if e.Dir == "" && !e.node.hasPuppet {
		return &diag.Error{
			Message: "Puppet has left no trace here, and " + e.Base + " is not a control repository",
			Hint:    "On a node, run this as root. Or name a repository: bunraku doctor DIR",
		}
	}
	return nil
}

func isRepository(dir string) bool {
	return slices.ContainsFunc([]string{"environment.conf", "Puppetfile", "manifests"}, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// deployedCode returns the folder of the node's environment, if that is on this machine and has a main manifest.
func (e *exam) deployedCode() string {
	env, err := e.Settings.EnvironmentNamed(e.node.environment)
	if err != nil || env.Dir == "" {
		return ""
	}
	// The vendors' packages give every agent an environment with an empty folder of manifests.
	entries, err := os.ReadDir(env.Manifest)
	if host.IsAbsent(err) && !exists(env.Manifest) || err == nil && len(entries) == 0 {
		return ""
	}
	return env.Dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

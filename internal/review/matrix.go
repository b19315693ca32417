package review

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/review/onceover"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// preconditionsFolder has the manifests that Onceover evaluates before each class.
const preconditionsFolder = "spec/pre_conditions"

// matrixSubjects returns the tests of the repository's onceover.yaml or, if some
// classes are given, each of those on each of its nodes.
func (r *Repo) matrixSubjects(chosen Selection, classes []string, log diag.Logger) ([]Subject, error) {
	config, err := onceover.Read(filepath.Join(r.Dir, onceover.File), r.allClasses)
	if err != nil {
		return nil, err
	}
	if config.HasRuby {
		log.Log(diag.Entry{Level: diag.Warning, Message: "The Ruby under 'before' and 'after' in " + onceover.File + " is not run"})
	}
	if chosen.Roles != "" {
		config.Tests = nil
		for _, class := range classes {
			for _, node := range config.Nodes {
				config.Tests = append(config.Tests, onceover.Test{Class: class, Node: node})
			}
		}
	}
	factSets := map[string]func() (*onceover.FactSet, error){}
	for _, node := range config.Nodes {
		factSets[node] = sync.OnceValues(func() (*onceover.FactSet, error) { return config.FactSet(r.Dir, node) })
	}
	subjects := make([]Subject, len(config.Tests))
	for i, test := range config.Tests {
		subjects[i].Name = test.Class + " on " + test.Node
		set, err := factSets[test.Node]()
		if err != nil {
			subjects[i].Err = err
			continue
		}
		file := factFile{name: test.Node, facts: set.Facts, trusted: set.Trusted}
		if certname, given := set.Trusted.Field("certname"); given {
			file = file.renamed(certname.String())
		}
		node := chosen.roleNode(test.Class, file, cmp.Or(file.ownName(), "node.example.com"))
		node.Classes, node.WithoutNodes, node.StandIns = nil, false, config.Functions
		subjects[i].Node = node
		subjects[i].code = func() ([]*loader.File, error) { return r.matrixCode(config, test) }
	}
	return subjects, nil
}

// allClasses lists the classes of the modules that are in the repository's folder.
func (r *Repo) allClasses() []string {
	var names []string
	for _, module := range r.Site.Environment.Modules() {
		if !Within(module.Dir, r.Dir) {
			continue
		}
		names = append(names, r.roles(module.Name)...)
		names = append(names, r.roles(module.Name+"::*")...)
	}
	return names
}

// matrixCode is the main manifest, Onceover's two variables, the preconditions, and the class.
func (r *Repo) matrixCode(config *onceover.Config, test onceover.Test) ([]*loader.File, error) {
	main, err := r.matrixManifest(config)
	if err != nil {
		return nil, err
	}
	class, node := value.Quote(test.Class), value.Quote(test.Node)
	files, err := appendCode(main[:len(main):len(main)], fmt.Sprintf("$onceover_class = %s\n$onceover_node = %s", class, node))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(r.Dir, preconditionsFolder))
	if err != nil && r.Has(preconditionsFolder) {
		return nil, err
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".pp") {
			continue
		}
		precondition, err := r.Site.Loader.Manifests(filepath.Join(r.Dir, preconditionsFolder, entry.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, precondition...)
	}
	return appendCode(files, "include "+class)
}

func appendCode(files []*loader.File, text string) ([]*loader.File, error) {
	program, err := syntax.Parse(&diag.Source{Text: text})
	return append(files, &loader.File{Program: program}), err
}

var namesManifest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*manifest\s*=`) })

// matrixManifest returns the main manifest only if something names it, as Onceover has it.
func (r *Repo) matrixManifest(config *onceover.Config) ([]*loader.File, error) {
	conf, _ := os.ReadFile(filepath.Join(r.Dir, "environment.conf")) // opening the repository has read it
	switch {
	case r.Site.Settings.SetByFlag(setting.Manifest), config.Manifest == "" && namesManifest().Match(conf):
		return r.mainManifest()
	case filepath.IsAbs(config.Manifest):
		return r.Site.Loader.Manifests(config.Manifest)
	case config.Manifest != "":
		return r.Site.Loader.Manifests(filepath.Join(r.Dir, config.Manifest))
	}
	return nil, nil
}

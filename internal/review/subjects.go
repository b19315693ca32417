package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/review/onceover"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Subject is one catalog to compile.
type Subject struct {
	// Name is a real node's, or else "WHAT on FACT-SET".
	Name string
	Node compile.Node
	// Manifest, if set, is a file of the repository that replaces the main manifest.
	Manifest string
	// Err says why Complete could not get the node.
	Err error

	// code, if set, returns all that is evaluated in place of the main manifest.
	code func() ([]*loader.File, error)
	// complete, if set, returns the whole node. Until then Node may have only its name.
	complete func(context.Context) (compile.Node, error)
}

// ErrNoSubjects keeps a review of nothing from passing.
var ErrNoSubjects = errors.New("there is no catalog to compile: no node or role is left by the facts, --only and --skip")

// Selection says which subjects a review has.
type Selection struct {
	// Roles matches the classes that are compiled alone. "" is role::* and roles::*, or a module's main class.
	Roles string
	// RoleFact, if set, is a fact to give each role's name to.
	RoleFact string
	// Only and Skip hold patterns for a subject's name, or for either side of its " on ".
	Only, Skip []string
}

// Validate refuses a malformed pattern.
func (s Selection) Validate() error {
	for _, pattern := range slices.Concat(s.Only, s.Skip, []string{s.Roles}) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the pattern '%s' is malformed", pattern)
		}
	}
	return nil
}

func (s Selection) wants(name string) bool {
	what, where, _ := strings.Cut(name, " on ")
	fits := func(pattern string) bool {
		return matches(pattern, name) || matches(pattern, what) || matches(pattern, where)
	}
	return (len(s.Only) == 0 || slices.ContainsFunc(s.Only, fits)) && !slices.ContainsFunc(s.Skip, fits)
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched && name != ""
}

// Subjects lists each real node, Onceover's tests and, for each fact set, each role and each node
// statement that no real node matches. The default statement often refuses every
// node, so a fact set goes to it only if there is nothing else to compile. The
// list is whole even with the error, which is for a pattern of roles that matches none.
func (r *Repo) Subjects(known *Facts, chosen Selection, log diag.Logger) ([]Subject, error) {
	var subjects []Subject
	var names []string
	sets := known.sets
	if r.Module != "" {
		sets = slices.Concat(known.nodes, known.sets) // a module has no nodes of its own
	} else {
		for _, file := range known.nodes {
			name := file.nodeName()
			subjects, names = append(subjects, known.around.Real(file.node(name))), append(names, strings.ToLower(name))
		}
		inFiles := slices.Clone(names)
		for _, name := range known.members {
			if !slices.Contains(inFiles, strings.ToLower(name)) {
				subjects, names = append(subjects, known.around.Member(name)), append(names, strings.ToLower(name))
			}
		}
	}
	real := len(subjects)
	roles := r.roles(chosen.Roles)
	var unmatched error
	if chosen.Roles != "" && len(roles) == 0 {
		unmatched = fmt.Errorf("no class matches the pattern '%s'", chosen.Roles)
	}
	if known.hasMatrix && r.Has(onceover.File) {
		tests, err := r.matrixSubjects(chosen, roles, log)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, tests...)
		if len(subjects) == 0 && unmatched == nil {
			return nil, fmt.Errorf("the test_matrix of %s has no spec test", onceover.File)
		}
	}
	statements := r.unmatchedStatements(names)
	for i, set := range sets {
		own := cmp.Or(set.ownName(), "node.example.com")
		for _, statement := range statements {
			_, domain, _ := strings.Cut(own, ".")
			if name := nameFor(statement, cmp.Or(domain, "example.com")); name != "" {
				subjects = append(subjects, Subject{Name: name + " on " + set.name, Node: set.renamed(name).node(name)})
			} else if i == 0 {
				log.Log(diag.Entry{Level: diag.Warning, Message: fmt.Sprintf(
					"The node statement %s is not compiled: give the facts of a node that it matches, with --nodes", statement)})
			}
		}
		for _, role := range roles {
			subjects = append(subjects, Subject{Name: role + " on " + set.name, Node: chosen.roleNode(role, set, own)})
		}
		for _, example := range r.examples() {
			subjects = append(subjects, Subject{Name: example + " on " + set.name, Node: set.node(own), Manifest: example})
		}
	}
	if len(subjects) == 0 && r.Module == "" {
		for _, set := range sets {
			subjects = append(subjects, Subject{Name: "default on " + set.name, Node: set.node(cmp.Or(set.ownName(), "node.example.com"))})
		}
	}
	for i := real; i < len(subjects); i++ {
		subjects[i] = known.around.join(subjects[i])
	}
	return slices.DeleteFunc(subjects, func(s Subject) bool { return !chosen.wants(s.Name) }), unmatched
}

// NodeSubject returns a real node, given its name and a file of its facts.
func NodeSubject(name, factsPath string, around Surroundings) (Subject, error) {
	files, err := readFactFiles([]string{factsPath})
	if err != nil {
		return Subject{}, err
	}
	if len(files) > 1 {
		return Subject{}, fmt.Errorf("%s is a folder, and the facts of %s must be one file", factsPath, name)
	}
	return around.Real(files[0].node(name)), nil
}

// roleNode gives the role's fact what follows the last :: before the pattern's wildcard: "web" for role::web.
func (s Selection) roleNode(role string, set factFile, certname string) compile.Node {
	if s.RoleFact != "" {
		fixed, _, _ := strings.Cut(cmp.Or(s.Roles, strings.SplitAfter(role, "::")[0]), "*")
		short := strings.TrimPrefix(role, fixed[:strings.LastIndex(fixed, ":")+1])
		set = set.with(s.RoleFact, value.String(short))
	}
	node := set.node(certname)
	node.Classes, node.WithoutNodes = []string{role}, true
	return node
}

func (r *Repo) roles(pattern string) []string {
	patterns := []string{pattern}
	switch {
	case pattern != "":
	case r.Module == "":
		patterns = []string{"role::*", "roles::*"}
	case r.needsArguments(r.Class(r.Module)):
		return nil
	default:
		patterns = []string{r.Module}
	}
	var roles []string
	for _, pattern := range patterns {
		module, _, _ := strings.Cut(pattern, "::")
		if _, exists := r.Site.Environment.Module(module); !exists && !strings.ContainsAny(module, "*?[") {
			continue
		}
		for _, name := range r.Site.Loader.ClassNames(pattern) {
			if !matches(pattern, name) {
				continue
			}
			// One that does not parse may be a class, and its compile will say what is wrong.
			if class, err := r.findClass(name); class != nil || err != nil {
				roles = append(roles, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roles)))
}

// needsArguments reports whether a module's class cannot simply be included.
func (r *Repo) needsArguments(class *syntax.ClassDef) bool {
	return class != nil && !r.Has("hiera.yaml") && slices.ContainsFunc(class.Params, func(p *syntax.Param) bool { return p.Default == nil })
}

func (r *Repo) examples() []string {
	if r.Module == "" || !r.Has("examples") {
		return nil
	}
	paths, _ := loader.ManifestPaths(filepath.Join(r.Dir, "examples"))
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, r.Dir+"/")
	}
	return paths
}

// unmatchedStatements returns each name and pattern of a node statement that none of some nodes has.
func (r *Repo) unmatchedStatements(nodes []string) []value.Value {
	files, _ := r.mainManifest() // if it does not parse, every compile says so
	var unmatched []value.Value
	for _, file := range files {
		for _, definition := range file.Definitions {
			statement, ok := definition.(*syntax.NodeDef)
			if !ok {
				continue
			}
			for _, written := range statement.Matches {
				match := syntax.Constant(written)
				if match.String() != "default" && !slices.ContainsFunc(nodes, func(node string) bool { return selects(match, node) }) {
					unmatched = append(unmatched, match)
				}
			}
		}
	}
	return unmatched
}

func selects(match value.Value, node string) bool {
	if pattern, ok := match.(*regexp.Regexp); ok {
		found, _ := pattern.Match(node)
		return found != nil
	}
	return strings.EqualFold(match.String(), node)
}

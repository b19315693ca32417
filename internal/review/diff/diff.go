// Package diff shows how catalogs differ: between two revisions of a repository, or in two files.
//
//	diff.go      Revisions, Files, and the Result
//	checkout.go  a git revision in a temporary folder
//	paths.go     its paths, and the working tree's
//	modules.go   the modules that its Puppetfile names
//	compare.go   the resources that differ between two catalogs
//	values.go    how two values of a parameter differ, without secrets
//	served.go    the content of puppet:/// sources
//	coverage.go  what differs and was not compared; opens_linux.go sees what is read
//	group.go     gathering the nodes that change alike
//	text.go      the result for people
package diff

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/review"
)

// Result is how the catalogs of some subjects differ.
type Result struct {
	Old    string   `json:"old"`
	New    string   `json:"new"`
	Groups []*Group `json:"groups"`
	// Failures are the compiles that failed at the new revision, or at the old one alone.
	Failures []*Failure `json:"failures"`
	// Added and Removed are the roles and node statements that only one revision has.
	Added     []string `json:"added"`
	Removed   []string `json:"removed"`
	Unchanged []string `json:"unchanged"`
	// Uncompared is empty for two catalog files.
	Uncompared Uncompared `json:"uncompared"`
	Summary    Summary    `json:"summary"`
}

// Summary counts catalogs. One that is added, removed or mended counts as changed.
type Summary struct {
	Catalogs  int `json:"catalogs"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Failed    int `json:"failed"`
}

// Failure is one error, and the catalogs that have it.
type Failure struct {
	// At is "old", "new" or "both". For "both" the message is the new one's.
	At       string   `json:"at"`
	Message  string   `json:"message"`
	Catalogs []string `json:"catalogs"`
}

// Request names two revisions of a repository.
type Request struct {
	// Working is the working tree, which is the new side if New is "".
	Working  *review.Repo
	Old, New string
	// Facts reads the facts, which both sides share, given the new side.
	Facts     func(*review.Repo) (*review.Facts, error)
	Selection review.Selection
	Ignore    Ignore
	Log       diag.Logger
}

// outcome is one subject's comparison.
type outcome struct {
	name, certname string
	// inOld and inNew say where the subject exists.
	inOld, inNew   bool
	oldErr, newErr string
	changes        []*Change
	// collects says that a collector had no other nodes' exports to look at.
	collects bool
}

// pair is a subject as the old and the new side have it. One of the two may be nil.
type pair [2]*review.Subject

// Revisions compiles each subject at both revisions, on all cores.
func Revisions(ctx context.Context, req Request) (*Result, error) {
	sides, err := openSides(ctx, req.Working, []string{req.Old, req.New}, req.Log)
	for _, s := range sides {
		defer s.close()
	}
	if err != nil {
		return nil, err
	}
	watch, err := watchCoverage(ctx, sides[0], sides[1])
	if err != nil {
		return nil, err
	}
	defer watch.opens.close()
	pairs, err := pairSubjects(req, sides)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(pairs))
	err = review.Each(ctx, len(pairs), func(i int) (err error) {
		outcomes[i], err = comparePair(ctx, sides, pairs[i], req.Ignore)
		return err
	})
	if err != nil {
		return nil, err
	}
	var unchanged []pair
	for i, o := range outcomes {
		if o.inOld && o.inNew && len(o.changes) == 0 && o.oldErr+o.newErr == "" {
			unchanged = append(unchanged, pairs[i])
		}
	}
	if err := watch.requireOwnFiles(ctx, unchanged); err != nil {
		return nil, err
	}
	result := gather(req.Old, cmp.Or(req.New, "the working tree"), outcomes)
	files, plugins := watch.uncompared()
	result.Uncompared.Files, result.Uncompared.Plugins = sorted(files), sorted(plugins)
	return result, nil
}

func pairSubjects(req Request, sides []*side) ([]pair, error) {
	known, err := req.Facts(sides[1].repo)
	if err != nil {
		return nil, err
	}
	var pairs []pair
	index := map[string]int{}
	for _, i := range []int{1, 0} {
		subjects, err := sides[i].repo.Subjects(known, req.Selection, req.Log)
		if err != nil && i == 1 { // the old side may lack the roles that were asked for
			return nil, err
		}
		for _, subject := range subjects {
			if _, seen := index[subject.Name]; !seen {
				index[subject.Name], pairs = len(pairs), append(pairs, pair{})
			}
			pairs[index[subject.Name]][i] = &subject
		}
		req.Log = diag.LoggerFunc(quiet)
	}
	if len(pairs) == 0 {
		return nil, review.ErrNoSubjects
	}
	return pairs, nil
}

func quiet(diag.Entry) {}

func comparePair(ctx context.Context, sides []*side, pair pair, ignore Ignore) (outcome, error) {
	either := cmp.Or(pair[1], pair[0])
	o := outcome{name: either.Name, certname: either.Node.Name, inOld: pair[0] != nil, inNew: pair[1] != nil}
	if !o.inNew {
		return o, nil
	}
	// A node is fetched and classified once, so that both sides get the same.
	whole := pair[1].Complete(ctx)
	compiled := [2]*review.Compiled{{}, {}}
	for i, subject := range pair {
		if subject == nil {
			continue
		}
		if err := sides[i].repo.Compile(ctx, whole, false, diag.LoggerFunc(quiet), func(c *review.Compiled) { compiled[i] = c }); err != nil {
			return o, err
		}
	}
	c := newComparison(version{compiled[0], sides[0]}, version{compiled[1], sides[1]}, ignore)
	o.oldErr, o.newErr = c.failure(c.old), c.failure(c.new)
	o.collects = compiled[0].Uncollected || compiled[1].Uncollected
	if compiled[0].Catalog != nil && compiled[1].Catalog != nil {
		o.changes = c.changes()
	}
	return o, c.err
}

// Files compares two catalogs in Puppet's JSON format.
func Files(oldPath, newPath string, ignore Ignore) (*Result, error) {
	var versions [2]*review.Compiled
	for i, path := range []string{oldPath, newPath} {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the catalog: %w", err)
		}
		decoded, err := catalog.Decode(&diag.Source{Name: path, Text: string(text)})
		if err != nil {
			return nil, withoutExcerpt(err)
		}
		versions[i] = &review.Compiled{Catalog: decoded}
	}
	changes := Catalogs(versions[0], versions[1], ignore)
	name := cmp.Or(versions[1].Catalog.Name, newPath)
	return gather(oldPath, newPath, []outcome{{name: name, certname: name, inOld: true, inNew: true, changes: changes}}), nil
}

// Catalogs compares two catalogs that may come from different compilers, and so their tags too.
func Catalogs(old, new *review.Compiled, ignore Ignore) []*Change {
	c := newComparison(version{Compiled: old}, version{Compiled: new}, ignore)
	c.tags = true
	return c.changes()
}

// withoutExcerpt keeps the text around a fault, which may be a secret, from being shown.
func withoutExcerpt(err error) error { return &diag.Error{Message: err.Error()} }

func sorted(names []string) []string {
	return append([]string{}, slices.Sorted(slices.Values(names))...)
}

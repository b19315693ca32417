package doctor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/review"
	"bunraku/internal/review/check"
)

func (e *exam) examineCode(ctx context.Context) error {
	repo, err := review.Open(ctx, e.scratch, e.Dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	e.report.Code = repo.Dir
	subjects, err := e.chooseSubjects(ctx, repo)
	if err != nil {
		return err
	}
	result, err := check.Run(ctx, repo, check.Options{Subjects: subjects, Base: "/", Observe: e.observe})
	if err != nil {
		return err
	}
	e.report.Catalogs = len(subjects)
	missing := repo.NotInstalled(repo.Missing())
	e.addError(&e.report.Doubts, missing)
	for _, finding := range result.Findings {
		finding.Column = 0
		switch {
		case finding.Severity != check.Error:
		case isOurLack(finding.Place, finding.Message):
			e.add(&e.report.Unsupported, finding.Place, finding.Message, finding.Hint)
		case missing != nil && len(finding.Catalogs) > 0:
			// Without its modules every compile fails, each in other words.
		case e.node != nil && len(finding.Catalogs) == 0:
			// A compile that met the fault would be among its catalogs.
			e.add(&e.report.Notes, finding.Place, "In code that this node does not use: "+finding.Message, finding.Hint)
		case finding.Rule == check.MissingSource:
			// Puppet fails on it just as we do.
			e.add(&e.report.Notes, finding.Place, finding.Message, finding.Hint)
		case strings.Contains(finding.Message, "Unknown function: 'puppetdb_query'"):
			e.add(&e.report.Doubts, finding.Place, "A compile stopped at puppetdb_query, which bunraku-server answers", "Give --server or --snapshot.")
		case strings.Contains(finding.Message, "did not find a value for the name"):
			e.add(&e.report.Doubts, finding.Place, "A compile stopped for want of a Hiera key",
				"Add any private data, and give the server's --hiera_config. 'bunraku check' names each key.")
		default:
			e.add(&e.report.Doubts, finding.Place, finding.Message, finding.Hint)
		}
	}
	if e.report.Compiled < len(subjects) && len(e.report.Doubts)+len(e.report.Unsupported) == 0 {
		e.add(&e.report.Doubts, review.Place{}, "Some catalogs did not compile", "'bunraku check' says why.")
	}
	return e.survey(ctx, repo)
}

func (e *exam) chooseSubjects(ctx context.Context, repo *review.Repo) ([]review.Subject, error) {
	if e.node == nil {
		return e.Subjects(repo)
	}
	subject, err := e.thisNode(ctx, repo)
	return []review.Subject{subject}, err
}

// observe is shown each compile.
func (e *exam) observe(compiled *review.Compiled) {
	if compiled.Session != nil {
		e.addUses(compiled.Session.Plugins())
	}
	if compiled.Catalog == nil {
		return
	}
	e.mutex.Lock()
	e.report.Compiled++
	e.mutex.Unlock()
	e.examineCatalog(compiled.Session.Plugins(), compiled.Catalog)
	if kernel, _ := compiled.Session.Facts().Fact("kernel"); strings.EqualFold(kernel.String(), "windows") {
		e.add(&e.report.Notes, review.Place{}, "Some nodes run Windows, and must keep Puppet's agent", "")
	}
	if e.node != nil && e.node.cached != nil {
		e.addError(&e.report.Doubts, e.compare(compiled))
	}
}

// addFault files an error, which may be nil, by whether it tells of a lack of ours.
func (e *exam) addFault(err error) {
	if err == nil {
		return
	}
	place, message, _ := split(err)
	if isOurLack(place, message) {
		e.addError(&e.report.Unsupported, err)
	} else {
		e.addError(&e.report.Doubts, err)
	}
}

// isOurLack tells what we refuse from what the code gets wrong. An error's words are all that
// survives the way back from Ruby. A mistake here still keeps the verdict from being ready.
func isOurLack(place review.Place, message string) bool {
	saysSo := slices.ContainsFunc([]string{"not supported", "does not support", "bunraku cannot"}, func(words string) bool {
		return strings.Contains(message, words)
	})
	return saysSo && !callsFail(place)
}

// callsFail reports whether a place is a manifest's own refusal, as of an operating system.
func callsFail(place review.Place) bool {
	text, _ := os.ReadFile(place.File) // A file that is gone has no such call.
	lines := strings.Split(string(text), "\n")
	return filepath.Ext(place.File) == ".pp" && place.Line >= 1 && place.Line <= len(lines) && strings.Contains(lines[place.Line-1], "fail")
}

package bunraku

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/review"
	"bunraku/internal/settings/setting"
)

// subjectOfOne is how lookup and explain choose their node.
type subjectOfOne struct {
	node, factsFile, snapshot, dir string
}

func (f *subjectOfOne) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.node, "node", "", "the `name` of a node, whose facts --facts, --server, --snapshot or else the repository gives")
	flags.StringVar(&f.factsFile, "facts", "", "a JSON or YAML `file` of the node's facts")
	addSnapshotFlag(flags, &f.snapshot)
	flags.StringVar(&f.dir, "repo", "", "the `folder` of a control repository, in place of an environment")
}

// subject is the node as compile has it, unless --node names another.
func (f subjectOfOne) subject(ctx context.Context, repo *review.Repo, around review.Surroundings, log diag.Logger) (_ review.Subject, err error) {
	var node compile.Node
	switch {
	case f.node != "":
		return f.named(ctx, repo, around, log)
	case around.Fleet != nil:
		return review.Subject{}, errNoNode
	case f.factsFile != "":
		given, err := compile.ReadFacts(f.factsFile)
		if err != nil {
			return review.Subject{}, err
		}
		node.Facts = facts.FromHash(given)
	default:
		node, err = repo.Site.LocalNode(ctx, facts.Options{}, log)
	}
	if around.Classifier != nil {
		node.Name = repo.Site.Settings.String(setting.NodeNameValue)
	}
	return around.Real(node), err
}

// named returns the node that --node names. This machine's facts serve only for its own name:
// for another node they would give answers that it never gets.
func (f subjectOfOne) named(ctx context.Context, repo *review.Repo, around review.Surroundings, log diag.Logger) (review.Subject, error) {
	if f.factsFile != "" {
		return review.NodeSubject(f.node, f.factsFile, around)
	}
	if around.Fleet != nil {
		_, err := around.Fleet.Member(f.node)
		return around.Member(f.node), err
	}
	var names []string
	if review.IsRepo(repo.Dir) {
		known, err := repo.ReadFacts(ctx, nil, nil, around, log)
		if err != nil {
			return review.Subject{}, err
		}
		subjects, err := repo.Subjects(known, review.Selection{}, diag.LoggerFunc(func(diag.Entry) {}))
		if err != nil {
			return review.Subject{}, err
		}
		for _, subject := range subjects {
			if subject.Name == f.node {
				return subject, nil
			}
			names = append(names, subject.Name)
		}
	}
	if f.node == repo.Site.Settings.String(setting.Certname) {
		node, err := repo.Site.LocalNode(ctx, facts.Options{}, log)
		node.Name = f.node
		return around.Real(node), err
	}
	if len(names) == 0 {
		return review.Subject{}, errNoFacts(f.node)
	}
	return review.Subject{}, &diag.Error{
		Message: fmt.Sprintf("%s has no node '%s'", repo.Dir, f.node),
		Hint:    "Give its facts with --facts, or name one of these: " + review.List(names, 20),
	}
}

func errNoFacts(node string) error {
	return fmt.Errorf("No facts available for target node: %s. Give them with --facts, or use --server", node)
}

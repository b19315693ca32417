package bunraku

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/review"
	"bunraku/internal/review/explain"
	"bunraku/internal/settings"
)

type explainFlags struct {
	dir, node, factsFile, snapshot string
	format                         cli.Format
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain REF [PARAMETER] [MANIFEST]",
		Short: "Say why a resource is as it is",
		Long: "Compile as the command compile does, and say where a resource was declared and through which classes,\n" +
			"where each of its values came from, and why it runs after what it does. Secrets stay hidden.\n" +
			"A lone argument after REF is the manifest if it has a dot or a slash.",
		Example: "  bunraku explain 'Class[Ntp]' servers site.pp\n  bunraku explain 'Service[nginx]' --node web01.example.com",
		Args:    cobra.RangeArgs(1, 3),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.explain(cmd, f, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.factsFile, "facts", "", "a JSON or YAML `file` of the node's facts, in place of this machine's")
	flags.StringVar(&f.node, "node", "", "the `name` of a catalog that check compiles in the repository, or with --server of any node")
	addSnapshotFlag(flags, &f.snapshot)
	flags.StringVar(&f.dir, "repo", "", "the `folder` of a control repository, in place of an environment (default . with --node)")
	f.format.Add(flags)
	return cmd
}

func (a *app) explain(cmd *cobra.Command, f explainFlags, args []string) error {
	ref, refErr := explain.ParseRef(args[0])
	base, baseErr := workingFolder()
	if err := errors.Join(refErr, baseErr); err != nil {
		return err
	}
	q := explain.Question{Ref: ref, Base: base}
	if last := len(args) - 1; last == 2 || last == 1 && strings.ContainsAny(args[1], "./") {
		a.flags["manifest"], args = args[last], args[:last]
	}
	if len(args) > 1 {
		q.Parameter = strings.TrimPrefix(args[1], "$")
	}
	ctx, release := interruptible(cmd.Context())
	defer release()
	repo, log, err := a.explainedRepo(ctx, f)
	if err != nil {
		return err
	}
	defer repo.Close()
	around, err := a.surroundings(ctx, repo.Site.Settings, f.snapshot, log)
	if err != nil {
		return err
	}
	subject, err := f.subject(ctx, repo, around, log)
	if err != nil {
		return err
	}
	defer subject.Node.Close()
	answer, err := explain.Run(ctx, repo, subject, q, log)
	if err != nil {
		return err
	}
	if f.format.IsJSON() {
		return cli.PrintJSON(cmd.OutOrStdout(), answer)
	}
	return answer.WriteText(cmd.OutOrStdout(), q.Parameter != "")
}

func (a *app) explainedRepo(ctx context.Context, f explainFlags) (*review.Repo, diag.Logger, error) {
	if f.dir != "" || f.node != "" {
		return a.openRepo(ctx, f.dir)
	}
	s, err := a.reviewSettings(settings.User)
	if err != nil {
		return nil, nil, err
	}
	log := a.logger(s)
	site, err := compile.NewSite(s, log)
	if err != nil {
		return nil, nil, err
	}
	return review.Borrow(site), log, nil
}

// subject is the node as compile has it, unless --node names one of the repository's.
func (f explainFlags) subject(ctx context.Context, repo *review.Repo, around review.Surroundings, log diag.Logger) (_ review.Subject, err error) {
	var node compile.Node
	switch {
	case f.node != "":
		return f.namedSubject(ctx, repo, around, log)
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
		node.Name = repo.Site.Settings.String("node_name_value")
	}
	return around.Real(node), err
}

func (f explainFlags) namedSubject(ctx context.Context, repo *review.Repo, around review.Surroundings, log diag.Logger) (review.Subject, error) {
	if f.factsFile != "" {
		return review.NodeSubject(f.node, f.factsFile, around)
	}
	if around.Fleet != nil {
		_, err := around.Fleet.Member(f.node)
		return around.Member(f.node), err
	}
	known, err := repo.ReadFacts(ctx, nil, nil, around, log)
	if err != nil {
		return review.Subject{}, err
	}
	subjects, err := repo.Subjects(known, review.Selection{}, diag.LoggerFunc(func(diag.Entry) {}))
	var names []string
	for _, subject := range subjects {
		if names = append(names, subject.Name); subject.Name == f.node {
			return subject, nil
		}
	}
	if err != nil {
		return review.Subject{}, err
	}
	return review.Subject{}, &diag.Error{
		Message: fmt.Sprintf("%s has no node '%s'", repo.Dir, f.node),
		Hint:    "Give its facts with --facts, or name one of these: " + review.List(names, 20),
	}
}

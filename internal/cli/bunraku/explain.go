package bunraku

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/review/explain"
	"bunraku/internal/settings"
)

type explainFlags struct {
	subjectOfOne
	format cli.Format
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
	f.add(flags)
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
	if f.dir != "" || f.node != "" && review.IsRepo(".") {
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

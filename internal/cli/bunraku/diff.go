package bunraku

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/review"
	"bunraku/internal/review/diff"
	"bunraku/internal/settings"
)

type diffFlags struct {
	subjectFlags
	dir    string
	format cli.Format
	ignore []string
}

func (a *app) diffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff REVISION [REVISION] | CATALOG CATALOG",
		Short: "Show how a change alters the nodes' catalogs",
		Long: "Compile every node and role at two git revisions, of which the second is by default the working tree,\n" +
			"or read two catalog files, and show the resources, parameters and file contents that differ. Secrets\n" +
			"stay hidden. The exit status has 2 added if a catalog differs, and 4 if one does not compile.",
		Example: "  bunraku diff main\n  bunraku diff v1.2 v1.3 --only 'web*'\n  bunraku diff from-puppet.json from-bunraku.json",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.diff(cmd, f, args) },
	}
	flags := cmd.Flags()
	f.add(flags)
	f.format.Add(flags)
	flags.StringVar(&f.dir, "repo", ".", "the `folder` of the control repository or module")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "leave out what matches a `pattern`: TYPE[TITLE] or TYPE[TITLE]/PARAMETER, with * for any text")
	return cmd
}

func (a *app) diff(cmd *cobra.Command, f diffFlags, args []string) error {
	lenient := *a
	lenient.lenient = true
	s, err := lenient.settings(settings.User)
	if err = errors.Join(err, f.Validate(), diff.Ignore(f.ignore).Validate()); err != nil {
		return err
	}
	var result *diff.Result
	if len(args) == 2 && isFile(args[0]) && isFile(args[1]) {
		result, err = diff.Files(args[0], args[1], f.ignore)
	} else {
		result, err = a.diffRevisions(cmd, f, append(args, ""))
	}
	if err != nil {
		return err
	}
	if f.format.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), result)
	} else {
		err = result.WriteText(cmd.OutOrStdout(), newStream(os.Stdout, s).color == "ansi")
	}
	status := 2*min(result.Summary.Changed, 1) + 4*min(result.Summary.Failed, 1)
	if err == nil && status != 0 {
		return cli.Exit(status)
	}
	return err
}

// isFile holds for a pipe too, such as the shell's <(bunraku compile).
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (a *app) diffRevisions(cmd *cobra.Command, f diffFlags, revisions []string) (*diff.Result, error) {
	ctx, release := interruptible(cmd.Context())
	defer release()
	repo, log, err := a.openRepo(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return diff.Revisions(ctx, diff.Request{
		Working: repo, Old: revisions[0], New: revisions[1], Selection: f.Selection, Ignore: f.ignore, Log: log,
		Facts: func(newer *review.Repo) (*review.Facts, error) { return a.knownFacts(ctx, f.subjectFlags, newer, log) },
	})
}

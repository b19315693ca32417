package bunraku

import (
	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/review"
	"bunraku/internal/review/doctor"
	"bunraku/internal/settings"
)

type doctorFlags struct {
	subjectFlags
	catalog string
	format  cli.Format
}

func (a *app) doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Say whether bunraku can take over from Puppet",
		Long: "Examines this node, or a control repository, and changes nothing. It names what is unsupported, what needs Ruby,\n" +
			"and what state is carried over. Where Puppet has a cached catalog, it says whether ours is the same.\n" +
			"The exit status is 0 for yes, 1 if something is unsupported, and 2 if something needs a look.",
		Example: "  bunraku doctor\n  bunraku doctor control-repo --nodes facts/",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.doctor(cmd, f, append(args, "")[0]) },
	}
	f.add(cmd.Flags())
	f.format.Add(cmd.Flags())
	cmd.Flags().StringVar(&f.catalog, "catalog", "", "a `file` with Puppet's catalog for this node (default the cached one)")
	return cmd
}

func (a *app) doctor(cmd *cobra.Command, f doctorFlags, dir string) (err error) {
	if err := f.Validate(); err != nil {
		return err
	}
	options := doctor.Options{Dir: dir, Catalog: f.catalog}
	if options.Base, err = workingFolder(); err != nil {
		return err
	}
	// Whoever chooses what to compile is asking about the code here, and not about this node.
	if dir == "" && len(f.nodes)+len(f.factSets)+len(f.Only)+len(f.Skip)+len(f.Roles) > 0 {
		options.Dir = options.Base
	}
	a.lenient = true
	if options.Settings, err = a.reviewSettings(settings.Agent); err != nil {
		return err
	}
	if options.Puppets, err = settings.Load(settings.Options{Section: settings.Agent, Flags: a.flags, AsPuppet: true, Lenient: true}); err != nil {
		return err
	}
	ctx, release := interruptible(cmd.Context())
	defer release()
	log := a.logger(options.Settings)
	if options.Around, err = a.surroundings(ctx, options.Settings, f.snapshot, log); err != nil {
		return err
	}
	options.Subjects = func(repo *review.Repo) ([]review.Subject, error) {
		known, err := repo.ReadFacts(ctx, f.nodes, f.factSets, options.Around, log)
		if err != nil {
			return nil, err
		}
		subjects, err := repo.Subjects(known, f.Selection, log)
		if err == nil && len(subjects) == 0 && len(f.Only)+len(f.Skip) > 0 {
			err = review.ErrNoSubjects
		}
		return subjects, err
	}
	report, err := doctor.Run(ctx, options)
	switch {
	case err != nil:
		return err
	case f.format.IsJSON():
		err = cli.PrintJSON(cmd.OutOrStdout(), report)
	default:
		err = report.WriteText(cmd.OutOrStdout(), a.verbose)
	}
	if err != nil || report.Verdict == doctor.Ready {
		return err
	}
	return map[doctor.Verdict]cli.Exit{doctor.Blocked: 1, doctor.Unsure: 2}[report.Verdict]
}

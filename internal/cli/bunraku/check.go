package bunraku

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/host"
	"bunraku/internal/review"
	"bunraku/internal/review/check"
)

type checkFlags struct {
	subjectFlags
	format, output            string
	failOnWarnings, filesOnly bool
	disabled                  []string
}

func (a *app) checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Find the faults in a control repository or a module",
		Long: "Validate every manifest, template and Hiera file, compile every node and role, and check each catalog\n" +
			"as its node would: for cycles, invalid values and missing sources. Nothing is applied.\n" +
			"The exit status is 1 if there is an error, and with --fail-on-warnings 2 if there are only warnings.",
		Example: "  bunraku check\n  bunraku check production --nodes facts/ --format sarif --output check.sarif",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.check(cmd, f, cmp.Or(append(args, ".")...)) },
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.format, "format", "text", "the `format`: text, json, junit or sarif")
	flags.StringVar(&f.output, "output", "", "write that format to a `file`, and print the text")
	flags.BoolVar(&f.failOnWarnings, "fail-on-warnings", false, "exit with 2 if there is a warning")
	flags.BoolVar(&f.filesOnly, "files-only", false, "validate the files, and compile nothing")
	flags.StringSliceVar(&f.disabled, "no-warn", nil, "the `rules` whose warnings are left out, such as unused-key")
	return cmd
}

func (a *app) check(cmd *cobra.Command, f checkFlags, dir string) error {
	if !slices.Contains([]string{"text", "json", "junit", "sarif"}, f.format) {
		return fmt.Errorf("unknown format '%s': use text, json, junit or sarif", f.format)
	}
	base, baseErr := workingFolder()
	quiet, rulesErr := check.ParseRules(f.disabled)
	if err := errors.Join(f.Validate(), baseErr, rulesErr); err != nil {
		return err
	}
	ctx, release := interruptible(cmd.Context())
	defer release()
	repo, log, err := a.openRepo(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	opts := check.Options{Base: base, Quiet: quiet}
	if !f.filesOnly {
		var known *review.Facts
		if known, err = a.knownFacts(ctx, f.subjectFlags, repo, log); err != nil {
			return err
		}
		if opts.Subjects, err = repo.Subjects(known, f.Selection, log); err != nil {
			return err
		}
		if len(opts.Subjects) == 0 && len(f.Only)+len(f.Skip) > 0 {
			return review.ErrNoSubjects
		}
	}
	result, err := check.Run(ctx, repo, opts)
	if err == nil {
		err = f.print(cmd.OutOrStdout(), result)
	}
	switch {
	case err != nil:
		return err
	case result.Summary.Errors > 0:
		return cli.Exit(1)
	case result.Summary.Warnings > 0 && f.failOnWarnings:
		return cli.Exit(2)
	}
	return nil
}

func (f checkFlags) print(stdout io.Writer, result *check.Result) error {
	if f.output == "" {
		return f.write(stdout, result)
	}
	var formatted bytes.Buffer
	if err := errors.Join(result.WriteText(stdout), f.write(&formatted, result)); err != nil {
		return err
	}
	return host.WriteFile(f.output, formatted.Bytes(), host.WriteOptions{})
}

func (f checkFlags) write(w io.Writer, result *check.Result) error {
	switch f.format {
	case "json":
		return cli.PrintJSON(w, result)
	case "junit":
		return result.WriteJUnit(w, f.failOnWarnings)
	case "sarif":
		return result.WriteSARIF(w)
	}
	return result.WriteText(w)
}

package bunraku

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/agent"
	"bunraku/internal/apply"
	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

type applyFlags struct {
	code, catalog, logdest                        string
	detailedExitCodes, test, loadClasses, profile bool
	watch                                         bool
	plan                                          planFlags
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply [MANIFEST | -e CODE | --catalog FILE | --plan FILE]",
		Short: "Compile a manifest and apply it to this machine",
		Long: "Compile a manifest and apply it to this machine. MANIFEST is a file or a folder;\n" +
			"without one, the code is read from standard input.\n\n" +
			"Settings that shape a run are flags too: --noop, --show_diff, --tags, --skip_tags,\n" +
			"--ignoreschedules, --summarize, --evaltrace, --graph, --no-keep_refreshes and more.",
		Example: "  bunraku apply site.pp --noop --show_diff\n" +
			"  bunraku apply site.pp --noop --save-plan site.plan && bunraku apply --plan site.plan\n" +
			"  bunraku apply -e 'file { \"/tmp/hello\": content => \"hello\\n\" }'",
		RunE: func(cmd *cobra.Command, args []string) error { return a.apply(cmd, args, f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.code, "execute", "e", "", "apply this code")
	flags.StringVarP(&f.catalog, "catalog", "c", "", "apply a compiled catalog in JSON; - is standard input")
	flags.BoolVar(&f.detailedExitCodes, "detailed-exitcodes", false,
		"exit with 2 after changes, 4 after failures, and 6 after both")
	flags.BoolVarP(&f.test, "test", "t", false, "the same as --verbose --show_diff --detailed-exitcodes")
	flags.StringVarP(&f.logdest, "logdest", "l", "", "log to console, syslog or absolute paths, separated by commas")
	flags.BoolVarP(&f.loadClasses, "loadclasses", "L", false, "also include the classes listed in classfile")
	flags.BoolVar(&f.profile, "profile", false, "log the time of each phase, and the slowest resources")
	flags.BoolVar(&f.watch, "watch", false, "stay, repair drift as it happens, and follow the code")
	f.plan.add(cmd)
	flags.Bool("use-nodes", false, "has no effect, as in Puppet")
	flags.Lookup("use-nodes").Hidden = true
	return cmd
}

func (a *app) apply(cmd *cobra.Command, args []string, f applyFlags) error {
	cli.SpareMemory()
	if f.test {
		a.verbose, a.flags["show_diff"], f.detailedExitCodes = true, "true", true
	}
	if f.logdest != "" {
		a.flags["logdest"] = f.logdest
	}
	fromFile := len(args) > 0 && f.catalog == "" && !cmd.Flags().Changed("execute")
	if fromFile {
		a.flags["manifest"] = args[0]
	}
	s, err := a.settings(settings.User)
	if err != nil {
		return err
	}
	if err := f.plan.check(cmd, args, s); err != nil {
		return err
	}
	a.stdoutIsData = f.plan.format.IsJSON()
	output, finish, err := a.output(s)
	if err != nil {
		return err
	}
	defer finish()
	if f.plan.apply != "" {
		return f.plan.carryOut(cmd, s, output, f.detailedExitCodes, apply.ApplyPlan)
	}
	request := apply.Request{Settings: s, Output: output, SavePlan: f.plan.save, Profile: f.profile || s.Bool(setting.Profile)}
	if fromFile {
		if _, missing := os.Stat(args[0]); missing != nil {
			err = fmt.Errorf("Could not run: Could not find file %s", args[0])
		}
		args = args[1:]
	} else {
		err = f.readInput(cmd, &request)
	}
	if len(args) > 0 {
		output.Log.Log(diag.Entry{Level: diag.Warning, Message: "Only one file can be applied per run.  Skipping " + strings.Join(args, ", ")})
	}
	if f.loadClasses && err == nil {
		request.Classes, err = listedClasses(s.String(setting.ClassFile))
	}
	var applied *apply.Applied
	switch {
	case err != nil:
	case f.watch:
		request.Output.Progress, request.Output.Transfer = nil, nil
		err = apply.Watch(cmd.Context(), request, func() error { return agent.CheckEnabled(s) })
	default:
		applied, err = apply.Apply(cmd.Context(), request)
	}
	if err != nil {
		output.Log.Log(diag.Entry{Level: diag.Err, Message: diag.Render(err)})
		return cli.Exit(1)
	}
	if f.watch {
		return nil
	}
	return f.plan.exit(cmd, applied, f.detailedExitCodes)
}

// readInput reads the catalog or the code of a run that has no manifest.
func (f applyFlags) readInput(cmd *cobra.Command, request *apply.Request) error {
	var text []byte
	var err error
	switch {
	case f.catalog == "" && cmd.Flags().Changed("execute"):
		text = []byte(f.code)
	case f.catalog == "" || f.catalog == "-":
		text, err = io.ReadAll(cmd.InOrStdin())
	default:
		text, err = os.ReadFile(f.catalog)
	}
	if f.catalog == "" {
		request.Code = &diag.Source{Text: string(text)}
	} else {
		request.Catalog = &diag.Source{Name: f.catalog, Text: string(text)}
	}
	return err
}

func listedClasses(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(text)), err
}

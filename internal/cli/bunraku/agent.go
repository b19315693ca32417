package bunraku

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/agent"
	"bunraku/internal/apply"
	"bunraku/internal/cli"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

type agentFlags struct {
	logdest, waitforcert, jobID                                    string
	test, onetime, detailedExitCodes, disable, enable, fingerprint bool
	watch                                                          bool
	plan                                                           planFlags
}

func (a *app) agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent [--test | --onetime | --watch | --plan FILE | --disable [REASON] | --enable]",
		Short: "Get this machine's catalog from a server and apply it",
		Long: "Get this machine's catalog from a server, apply it, and send a report. Without --test or\n" +
			"--onetime it stays in the foreground and does so every runinterval.\n\n" +
			"Settings that shape a run are flags too: --server, --serverport, --server_list, --noop,\n" +
			"--tags, --splay, --runinterval, --use_cached_catalog and more.",
		Example: "  bunraku agent --test --noop --server puppet.example.com\n" +
			"  bunraku agent --disable 'moving the database'",
		RunE: func(cmd *cobra.Command, args []string) error { return a.agent(cmd, args, f) },
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.test, "test", "t", false,
		"the same as --onetime --verbose --show_diff --detailed-exitcodes --no-usecacheonfailure --no-splay")
	flags.BoolVarP(&f.onetime, "onetime", "o", false, "make one run and exit")
	flags.BoolVar(&f.detailedExitCodes, "detailed-exitcodes", false, "exit with 2 after changes, 4 after failures, and 6 after both")
	flags.BoolVar(&f.disable, "disable", false, "skip runs until --enable")
	flags.BoolVar(&f.enable, "enable", false, "undo --disable")
	flags.StringVarP(&f.waitforcert, "waitforcert", "w", "", "how often to ask whether the certificate is signed; 0 does not wait")
	flags.StringVarP(&f.logdest, "logdest", "l", "", "log to console, syslog or absolute paths, separated by commas")
	flags.StringVar(&f.jobID, "job-id", "", "mark the request for the catalog, and the report, of a single run")
	flags.BoolVar(&f.fingerprint, "fingerprint", false, "print the SHA-256 of the certificate, or else of the request for it")
	flags.BoolVar(&f.watch, "watch", false, "repair drift as it happens, between the runs")
	f.plan.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("disable", "enable", "fingerprint")
	return cmd
}

// imply lays the settings that the flags stand for beneath those that were given.
func (f *agentFlags) imply(a *app) {
	implied := map[string]string{}
	if f.test {
		a.verbose, f.onetime, f.detailedExitCodes = true, true, true
		implied = map[string]string{"show_diff": "true", "usecacheonfailure": "false", "splay": "false"}
	}
	if f.plan.save != "" || f.plan.apply != "" {
		// A plan is of what the server says now, and someone is waiting for it.
		f.onetime, implied["usecacheonfailure"], implied["splay"] = true, "false", "false"
	}
	if f.onetime {
		implied["onetime"] = "true"
	}
	if f.logdest != "" {
		implied["logdest"] = f.logdest
	}
	if f.waitforcert != "" {
		implied["waitforcert"] = f.waitforcert
	}
	maps.Copy(implied, a.flags)
	maps.Copy(a.flags, implied)
}

func (a *app) agent(cmd *cobra.Command, args []string, f agentFlags) error {
	cli.SpareMemory()
	if len(args) > 0 && !f.disable {
		return fmt.Errorf("The agent takes no arguments, and got '%s'", args[0])
	}
	f.imply(a)
	s, err := a.agentSettings()
	switch {
	case err != nil:
		return err
	case f.disable:
		return agent.Disable(s, strings.Join(args, " "))
	case f.enable:
		return agent.Enable(s)
	case f.fingerprint:
		fingerprint, err := client.SSL{Settings: s}.Fingerprint()
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "(SHA256)", fingerprint)
		}
		return err
	case f.jobID != "" && !s.Bool(setting.Onetime):
		return errors.New("--job-id marks a single run, so it needs --test or --onetime")
	case f.watch && s.Bool(setting.Onetime):
		return errors.New("--watch goes on running, so it takes no --test, --onetime, --plan or --save-plan")
	}
	if err := f.plan.check(cmd, nil, s); err != nil {
		return err
	}
	a.stdoutIsData = f.plan.format.IsJSON()
	output, finish, err := a.output(s)
	if err != nil {
		return err
	}
	defer finish()
	if s.Bool(setting.Onetime) {
		return agentOnce(cmd, s, output, f)
	}
	if s.IsSet(setting.Daemonize) && s.Bool(setting.Daemonize) {
		output.Log.Log(diag.Entry{Level: diag.Warning, Message: "The agent stays in the foreground, whatever the setting daemonize says"})
	}
	output.Progress, output.Transfer = nil, nil
	return agent.Daemon(cmd.Context(), s, a.agentSettings, f.watch, output)
}

// agentSettings accepts the compiler's unsupported settings, since the server compiles.
func (a *app) agentSettings() (*settings.Settings, error) {
	a.lenient = true
	return a.settings(settings.Agent)
}

func agentOnce(cmd *cobra.Command, s *settings.Settings, output apply.Output, f agentFlags) (err error) {
	// As in Puppet, a single run waits for its certificate only if the command line says so.
	if !s.SetByFlag(setting.WaitForCert) {
		if s, err = s.With(map[string]string{"waitforcert": "0"}); err != nil {
			return err
		}
	}
	if f.plan.apply != "" {
		return f.plan.carryOut(cmd, s, output, f.detailedExitCodes, func(ctx context.Context, request apply.PlanRequest) (*apply.PlanOutcome, error) {
			return agent.CarryOut(ctx, request, f.jobID)
		})
	}
	applied, err := agent.Once(cmd.Context(), s, agent.Request{JobID: f.jobID, SavePlan: f.plan.save}, output)
	if err != nil {
		agent.LogSkipped(output.Log, err)
		return cli.Exit(1)
	}
	return f.plan.exit(cmd, applied, f.detailedExitCodes)
}

package bunraku

import (
	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/orchestrate/adhoc"
	"bunraku/internal/orchestrate/adhoc/onhost"
)

const aboutTargets = "\n\nTargets come from --targets, with the groups and logins of inventory.yaml, from a --query\n" +
	"to the server, or from --rerun. It runs as the user who logs in, unless --run-as or the\n" +
	"inventory names another. Equal outputs are shown once. The exit status is 1 if a target failed."

func addEnvFlag(cmd *cobra.Command, env *[]string) {
	cmd.Flags().StringArrayVar(env, "env-var", nil, "set a variable, as `NAME=VALUE`; may be repeated")
}

func (a *app) commandCommand() *cobra.Command {
	var f targetFlags
	var env []string
	run := &cobra.Command{
		Use:   "run COMMAND",
		Short: "Run a shell command on many hosts",
		Long:  "Run a line in bash, or in sh on a host without it. @FILE reads it from a file, and - from standard input." + aboutTargets,
		Example: "  bunraku command run uptime --targets web1,web2\n" +
			"  bunraku command run 'systemctl restart nginx' --run-as root --query 'nodes[certname] { certname ~ \"^web\" }'",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.actOnTargets(cmd, &f, func(*workspace) (adhoc.Action, error) {
				line, err := argumentText(cmd, args[0])
				if err != nil {
					return nil, err
				}
				return adhoc.Command(line, env)
			})
		},
	}
	f.add(run.Flags())
	addEnvFlag(run, &env)
	return cli.Group("command", "Run a shell command on many hosts", run)
}

func (a *app) scriptCommand() *cobra.Command {
	var f targetFlags
	var env []string
	run := &cobra.Command{
		Use:   "run SCRIPT [ARGUMENT...]",
		Short: "Run a script of this machine on many hosts",
		Long: "Send a script, which is a path or MODULE/scripts/NAME, and run it by its #! line.\n" +
			"Put -- before arguments that start with a dash." + aboutTargets,
		Example: "  bunraku script run rotate.sh --targets web -- --keep 7",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.actOnTargets(cmd, &f, func(w *workspace) (adhoc.Action, error) {
				return adhoc.Script(w.modules.FindFile(args[0]), args[1:], env)
			})
		},
	}
	f.add(run.Flags())
	addEnvFlag(run, &env)
	return cli.Group("script", "Run a script on many hosts", run)
}

func (a *app) fileCommand() *cobra.Command {
	var f targetFlags
	upload := &cobra.Command{
		Use:   "upload SOURCE DESTINATION",
		Short: "Copy a file or a folder to many hosts",
		Long: "Copy a path, or MODULE/files/NAME, as cp -r would. Each file is replaced whole, and\n" +
			"one that exists keeps its owner and mode." + aboutTargets,
		Example: "  bunraku file upload motd /etc/motd --targets all --run-as root",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.actOnTargets(cmd, &f, func(w *workspace) (adhoc.Action, error) {
				return adhoc.Upload(w.modules.FindFile(args[0]), args[1])
			})
		},
	}
	f.add(upload.Flags())
	return cli.Group("file", "Copy files to many hosts", upload)
}

// remoteActionCommand is what those commands, and task run, run on a host.
func (a *app) remoteActionCommand() *cobra.Command {
	return &cobra.Command{
		Use:    onhost.RunCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return onhost.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

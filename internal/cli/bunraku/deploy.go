package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/orchestrate/blueprint"
	"bunraku/internal/orchestrate/deploy"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// deployFlags are those of the commands that run a workflow.
type deployFlags struct {
	request deploy.Request
	inputs  blueprintFlags
	// blueprint is the file to install, or a corrected one.
	blueprint                 string
	format                    cli.Format
	hosts, include, arguments []string
	dryRun                    bool
}

func (a *app) deployCommand() *cobra.Command {
	group := cli.Group("deploy", "Deploy a Cloudify blueprint over SSH",
		a.deployInstallCommand(), a.deployExecuteCommand(), a.deployScaleCommand(),
		a.workflowCommand(&deployFlags{}, "uninstall NAME", "Stop and delete every instance",
			"Failures are passed over. Run again, it tries the instances that had one.", "shop"),
		a.workflowCommand(&deployFlags{}, "heal NAME INSTANCE", "Reinstall an instance's host, and all that is on it",
			"Instances that point at those unlink first, and establish their links again afterwards.",
			"shop web_3f9a1 --host web_host_77c02=10.0.0.9"),
		a.workflowCommand(&deployFlags{}, "resume NAME", "Go on after a failure, a lost connection or a kill",
			"No operation that has finished is repeated, even if it finished while nobody listened.", "shop"),
		a.deployStatusCommand(), a.deployOutputsCommand())
	group.Long = "Runs a blueprint's Puppet code and scripts on hosts that need only sshd, and keeps the deployment.\n" +
		"With --server NAME, that server keeps it, and its workers run the steps."
	group.Example = "  bunraku deploy install shop.yaml --host db_host=admin@10.0.0.5 --dry-run"
	return group
}

// workflowCommand returns the command of the workflow that use begins with.
func (a *app) workflowCommand(f *deployFlags, use, short, long, example string) *cobra.Command {
	words, r := strings.Fields(use), &f.request
	r.Workflow = words[0]
	cmd := &cobra.Command{
		Use: use, Short: short, Long: short + ". " + long, Example: "  bunraku deploy " + words[0] + " " + example,
		Args: cobra.ExactArgs(len(words) - 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if r.Workflow == deploy.Install {
				f.blueprint = args[0]
			} else {
				r.Name, r.Subject = args[0], strings.Join(args[1:], "")
			}
			return a.runWorkflow(cmd, f)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.hosts, "host", nil, "a host's login, as `NAME=[USER@]ADDRESS[:PORT][,key=FILE]`; repeat it for each instance of a node")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print each operation with its host, code and tags, and run nothing")
	f.format.Add(flags)
	flags.StringArrayVar(&f.include, "include", nil, "a further `PATH` in the blueprint's folder, for 'ctx download-resource'")
	flags.BoolVar(&r.PlainCertnames, "plain-certnames", false, "name agents' certificates as their nodes, with no date, as a server's default rules demand")
	f.inputs.add(flags)
	cli.AddSSHFlags(flags, &r.SSH)
	if r.Workflow != deploy.Install {
		flags.StringVar(&f.blueprint, "blueprint", "", "a corrected `FILE` to use from now on, with the same nodes and relationships")
	}
	if r.Workflow == deploy.Resume {
		flags.IntVar(&r.Concurrency, "concurrency", 0, "the most operations at once (default as before)")
		return cmd
	}
	flags.IntVar(&r.Concurrency, "concurrency", 10, "the most operations at once; 0 is no limit")
	if r.Workflow != deploy.Uninstall {
		flags.IntVar(&r.Retries, "retries", 0, "how often to repeat a failed operation that has no max_retries; -1 is for ever")
		flags.DurationVar(&r.RetryInterval, "retry-interval", 30*time.Second, "the wait before a retry, for an operation that has no retry_interval")
	}
	if r.Workflow != deploy.Uninstall && r.Workflow != deploy.Install {
		flags.BoolVar(&r.Abandon, "abandon", false, "give up the deployment's unfinished workflow")
	}
	return cmd
}

func (a *app) deployInstallCommand() *cobra.Command {
	f := &deployFlags{}
	cmd := a.workflowCommand(f, "install FILE", "Make a deployment of a blueprint, and install it",
		"Each instance begins once all that it depends on have started.",
		"shop.yaml --inputs production.yaml --host web_host=10.0.0.6 --host web_host=10.0.0.7")
	cmd.Flags().StringVar(&f.request.Name, "name", "", "the deployment's `NAME` (default the file's, without its extension)")
	cmd.Flags().StringVar(&f.request.Blueprint, "blueprint-id", "", "the fact cloudify_blueprint_id (default the blueprint's name, or the file's)")
	return cmd
}

func (a *app) deployExecuteCommand() *cobra.Command {
	f := &deployFlags{}
	cmd := a.workflowCommand(f, "execute NAME OPERATION", "Run one operation on some instances",
		"OPERATION is a full name, or its end. An instance must pass every kind of filter that is given.", "shop configure --node web")
	flags, r := cmd.Flags(), &f.request
	flags.StringArrayVar(&r.Types, "type", nil, "only instances of this `TYPE` or one derived from it; may be repeated")
	flags.StringArrayVar(&r.Nodes, "node", nil, "only instances of this `NODE`; may be repeated")
	flags.StringArrayVar(&r.Instances, "instance", nil, "only the instance with this `ID`; may be repeated")
	flags.StringArrayVar(&f.arguments, "arg", nil, "an input for the operation, as `NAME=VALUE`; may be repeated")
	flags.BoolVar(&r.InOrder, "in-order", false, "run each instance after those that it depends on")
	return cmd
}

func (a *app) deployScaleCommand() *cobra.Command {
	f := &deployFlags{}
	cmd := a.workflowCommand(f, "scale NAME NODE", "Add or remove instances of a node, with their contents",
		"If new instances fail, they are uninstalled again.", "shop web_host --delta 1 --host web_host=10.0.0.8")
	flags, r := cmd.Flags(), &f.request
	flags.IntVar(&r.Delta, "delta", 1, "how many instances to add in each container, or below 0 to remove")
	flags.BoolVar(&r.Compute, "compute", false, "scale the node's host in its place")
	flags.StringArrayVar(&r.Instances, "instance", nil, "the `ID` of an instance to remove; may be repeated")
	return cmd
}

// deployments are those of a deploy.Folder or a deploy.Server.
type deployments interface {
	Names() ([]string, error)
	Running(name string) bool
	Read(name string) (*deploy.State, *blueprint.Source, error)
	Plan(source *blueprint.Source, r deploy.Request) (*deploy.Begun, *blueprint.Source, error)
}

func (a *app) deployments(cmd *cobra.Command) (*settings.Settings, deployments, error) {
	a.lenient = true
	s, err := a.settings(settings.User)
	if err != nil {
		return nil, nil, err
	}
	// These would seem to have been obeyed.
	for _, key := range []setting.Key{setting.Noop, setting.Tags, setting.SkipTags, setting.Environment, setting.ModulePath} {
		if s.SetByFlag(key) {
			return nil, nil, fmt.Errorf("deploy does not take --%s: the blueprint says how Puppet runs, and --dry-run runs nothing", key.Setting().Name)
		}
	}
	if s.SetByFlag(setting.Server) {
		server, _, err := a.handOver(cmd)
		return s, deploy.Server{Server: server, Context: cmd.Context()}, err
	}
	return s, deploy.Folder(filepath.Join(s.String(setting.VarDir), "deployments")), nil
}

func (a *app) runWorkflow(cmd *cobra.Command, f *deployFlags) error {
	s, folder, err := a.deployments(cmd)
	if err != nil {
		return err
	}
	screen, err := workflow.NewRenderer(cmd.OutOrStdout(), f.format.String(), a.verbose || a.debug)
	if err != nil {
		return err
	}
	defer screen.Close()
	source, err := f.source(cmd, s, folder)
	if err == nil {
		err = f.complete(s)
	}
	if err != nil {
		return err
	}
	if f.dryRun {
		return showPlan(cmd, folder, source, f)
	}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	var summary workflow.Summary
	where := ""
	switch folder := folder.(type) {
	case deploy.Server:
		where = " --server " + s.String(setting.Server)
		summary, err = folder.Run(ctx, source, f.request, screen.Show)
	case deploy.Folder:
		pool := func(o remote.Options) *remote.Pool { return newPool(o, s, screen.Pause) }
		summary, err = deploy.Local{Folder: folder, Pool: pool, Events: screen.Show}.Run(ctx, source, f.request)
	}
	screen.Close()
	if state, _, _ := folder.Read(f.request.Name); !summary.Complete() && state != nil && !deploy.Complete(*state) {
		cmd.PrintErrf("To go on: bunraku deploy resume %s%s\n", f.request.Name, where)
	}
	switch {
	case err != nil || summary.OK():
		return err
	case summary.Complete():
		return cli.Exit(3)
	}
	return cli.Exit(1)
}

// source returns the blueprint that the flags name, or nil for the deployment's own.
func (f *deployFlags) source(cmd *cobra.Command, s *settings.Settings, folder deployments) (*blueprint.Source, error) {
	if f.blueprint == "" {
		if len(f.inputs.files)+len(f.inputs.values)+len(f.include) > 0 {
			return nil, errors.New("--inputs, --input and --include need --blueprint")
		}
		return nil, nil
	}
	stored := &blueprint.Source{}
	if f.request.Workflow != deploy.Install {
		var err error
		if _, stored, err = folder.Read(f.request.Name); err != nil {
			return nil, err
		}
	}
	source, b, err := f.inputs.read(cmd, s, f.blueprint, stored.Inputs, true)
	if err != nil {
		return nil, err
	}
	if err := source.Collect(slices.Concat(b.Resources, f.include)); err != nil {
		return nil, err
	}
	for name, content := range stored.Resources {
		if _, replaced := source.Resources[name]; !replaced {
			source.Resources[name] = content
		}
	}
	if r := &f.request; r.Workflow == deploy.Install {
		base := strings.TrimSuffix(filepath.Base(f.blueprint), filepath.Ext(f.blueprint))
		r.Name, r.Blueprint = cmp.Or(r.Name, base), cmp.Or(r.Blueprint, b.Name, base)
		r.Dir, err = os.Getwd()
	}
	return source, err
}

// complete fills the request from the flags that are not part of it.
func (f *deployFlags) complete(s *settings.Settings) (err error) {
	r := &f.request
	if r.Concurrency < 0 || r.Retries < -1 || r.RetryInterval < 0 {
		return errors.New("--concurrency and --retry-interval cannot be below 0, nor --retries below -1")
	}
	cli.AbsoluteSSHPaths(&r.SSH)
	for _, text := range f.hosts {
		login, err := deploy.ParseLogin(text)
		if err != nil {
			return err
		}
		login.Key = cli.AbsolutePath(login.Key)
		r.Hosts = append(r.Hosts, login)
	}
	r.Settings = s.Flags(setting.ServerPort, setting.CAServer, setting.CAPort, setting.MaxWaitForCert, setting.HTTPProxyHost, setting.HTTPProxyPort)
	// This machine's puppet.conf says which Forge is ours, but not how hosts reach their server.
	for _, key := range []setting.TextKey{setting.ModuleRepository, setting.ForgeAuthorization} {
		if s.IsSet(key) {
			r.Settings[key.Name] = s.String(key)
		}
	}
	arguments := value.NewHash(0)
	for _, text := range f.arguments {
		name, v, found := strings.Cut(text, "=")
		if !found || name == "" {
			return errors.New("--arg takes NAME=VALUE")
		}
		arguments.SetField(name, value.String(v))
	}
	if arguments.Len() > 0 {
		r.Arguments, err = json.Append(nil, arguments)
	}
	return err
}

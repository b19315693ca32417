package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/orchestrate/adhoc"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

// projectFlags say where tasks are, and how to print.
type projectFlags struct {
	project, modulePath string
	format              cli.Format
}

func (f *projectFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.project, "project", "", "the `FOLDER` of bolt-project.yaml and inventory.yaml")
	flags.StringVarP(&f.modulePath, "modulepath", "m", "", "the `FOLDERS` of modules, with colons between them")
	flags.Func("format", "the `format`: text or json", func(name string) error {
		if name == "human" {
			name = "text" // Bolt's word for it
		}
		return f.format.Set(name)
	})
}

// targetFlags are those of every command that acts on targets.
type targetFlags struct {
	projectFlags
	targets                 []string
	query, rerun, inventory string
	ssh                     remote.Options
	runAs, tempDir          string
	concurrency             int
	connectTimeout          int
	timeout                 time.Duration

	askPassword, askSudoPassword bool
	noHostKeyCheck, noSaveRerun  bool
}

func (f *targetFlags) add(flags *pflag.FlagSet) {
	f.projectFlags.add(flags)
	flags.StringArrayVarP(&f.targets, "targets", "t", nil, "hosts, groups or patterns, as a `LIST` with commas, @FILE or - for standard input")
	flags.StringVarP(&f.query, "query", "q", "", "act on the nodes that the server finds for this `PQL`")
	flags.StringVar(&f.rerun, "rerun", "", "act on the last run's targets whose `STATUS` was failure or success, or on all")
	flags.BoolVar(&f.noSaveRerun, "no-save-rerun", false, "keep the last run's record for --rerun")
	flags.StringVarP(&f.inventory, "inventoryfile", "i", "", "the `FILE` in place of the project's inventory.yaml")
	flags.IntVarP(&f.concurrency, "concurrency", "c", 0, "the `NUMBER` of targets at once (default 100)")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop a program after this `TIME`, such as 90s")
	flags.StringVar(&f.runAs, "run-as", "", "the `USER` to become, through sudo")
	flags.StringVar(&f.tempDir, "tmpdir", "", "the `FOLDER` on a host for scripts and tasks")
	flags.IntVar(&f.connectTimeout, "connect-timeout", 0, "the `SECONDS` that a host has to answer (default 10)")
	flags.BoolVar(&f.askPassword, "password-prompt", false, "ask for the password to log in with")
	flags.BoolVar(&f.askSudoPassword, "sudo-password-prompt", false, "ask for sudo's password")
	flags.BoolVar(&f.noHostKeyCheck, "no-host-key-check", false, "accept any host key, and so any machine that answers")
	cli.AddSSHFlags(flags, &f.ssh)
	flags.StringVarP(&f.ssh.Defaults.User, "user", "u", "", "Bolt's name for --ssh-user `USER`")
	flags.StringVar(&f.ssh.Defaults.Key, "private-key", "", "Bolt's name for --ssh-key `FILE`")
}

func (f *targetFlags) check(cmd *cobra.Command) error {
	sources := 0
	for _, name := range []string{"targets", "query", "rerun"} {
		if cmd.Flags().Changed(name) {
			sources++
		}
	}
	switch {
	case sources != 1:
		return errors.New("say where to run with one of --targets, --query and --rerun")
	case f.concurrency < 0 || f.connectTimeout < 0 || f.timeout < 0:
		return errors.New("--concurrency, --connect-timeout and --timeout cannot be negative")
	case f.runAs != "" && f.ssh.NoSudo:
		return errors.New("--run-as needs sudo, which --no-sudo forbids")
	}
	return nil
}

// config returns what the flags say as an inventory would, which may then say otherwise.
func (f *targetFlags) config(prompt func(message string) (string, error)) (*value.Hash, error) {
	ssh := value.NewHash(8)
	defaults := f.ssh.Defaults
	for key, text := range map[string]string{"user": defaults.User, "private-key": cli.AbsolutePath(defaults.Key), "proxyjump": defaults.Jump, "tmpdir": f.tempDir} {
		if text != "" {
			ssh.SetField(key, value.String(text))
		}
	}
	for key, number := range map[string]int{"port": defaults.Port, "connect-timeout": f.connectTimeout} {
		if number != 0 {
			ssh.SetField(key, value.Int(number))
		}
	}
	if f.noHostKeyCheck {
		ssh.SetField("host-key-check", value.Bool(false))
	}
	for _, secret := range []struct {
		wanted       bool
		key, message string
	}{{f.askPassword, "password", "Password"}, {f.askSudoPassword, "sudo-password", "Password for sudo"}} {
		if !secret.wanted {
			continue
		}
		answer, err := prompt(secret.message)
		if err != nil {
			return nil, err
		}
		ssh.SetField(secret.key, value.String(answer))
	}
	config := value.NewHash(2).SetField(inventory.SSH, ssh)
	if f.tempDir != "" {
		config.SetField(inventory.Local, value.NewHash(1).SetField("tmpdir", value.String(f.tempDir)))
	}
	return config, nil
}

// choose returns the targets that the flags name.
func (f *targetFlags) choose(w *workspace) ([]*inventory.Target, error) {
	config, err := f.config(w.Prompt)
	if err != nil {
		return nil, err
	}
	inv, err := w.project.Inventory(f.inventory, inventory.Options{Defaults: config, Plugins: w, Warn: w.warn})
	if err != nil {
		return nil, err
	}
	targets, err := f.find(w, inv)
	for _, t := range targets {
		// Unlike the other flags these beat the inventory: whoever asks for a lesser user must not get root.
		machine := cmp.Or(t.Proxy, t)
		if f.runAs != "" || f.ssh.NoSudo {
			machine.RunAs = f.runAs
		}
	}
	return targets, err
}

func (f *targetFlags) find(w *workspace, inv *inventory.Inventory) (_ []*inventory.Target, err error) {
	var names []string
	switch {
	case len(f.targets) > 0:
		return f.findListed(w.cmd, inv)
	case w.cmd.Flags().Changed("query"):
		names, err = inventory.Certnames(w, value.String(f.query))
	default:
		names, err = adhoc.Rerun(w.rerunFile(), f.rerun)
	}
	if err != nil {
		return nil, err
	}
	return inv.Targets(names)
}

func (f *targetFlags) findListed(cmd *cobra.Command, inv *inventory.Inventory) ([]*inventory.Target, error) {
	var words []string
	for _, arg := range f.targets {
		list, err := argumentText(cmd, arg)
		if err != nil {
			return nil, err
		}
		words = append(words, list)
	}
	targets, err := inv.Select(words)
	if err == nil && len(targets) == 0 {
		// Most often a variable of the caller's is empty, or the inventory was not found.
		err = errors.New("--targets names no target; a group needs an inventory.yaml that lists some")
	}
	return targets, err
}

// maxArgumentFile bounds what is read in place of an argument.
const maxArgumentFile = 16 << 20

// argumentText returns an argument, or the file that it names as @FILE, or standard input for -.
func argumentText(cmd *cobra.Command, arg string) (string, error) {
	in := cmd.InOrStdin()
	path, isFile := strings.CutPrefix(arg, "@")
	if !isFile && arg != "-" {
		return arg, nil
	}
	if isFile {
		file, err := os.Open(host.ExpandHome(path))
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
		}
		defer file.Close()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, maxArgumentFile+1))
	if len(content) > maxArgumentFile {
		return "", fmt.Errorf("%s is larger than %d MiB", arg, maxArgumentFile>>20)
	}
	source := diag.Source{Name: arg, Text: string(host.AsUnixScript(content))}
	return source.Text, errors.Join(err, source.CheckLines())
}

package onhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

const (
	// puppetsRuby is the interpreter that Puppet's packages bring, and that most tasks name.
	puppetsRuby = "/opt/puppetlabs/puppet/bin/ruby"
	// FacterCommand is the hidden command that stands in for the program facter.
	FacterCommand = "remote-facter"
)

// needsOurPuppet reports whether a task counts on a Puppet that its interpreter does not bring.
func needsOurPuppet(interpreter []string, script []byte) bool {
	if len(interpreter) == 0 {
		return false
	}
	if interpreter[0] == puppetsRuby {
		return !host.IsExecutable(puppetsRuby)
	}
	isRuby := slices.ContainsFunc(interpreter, func(word string) bool { return strings.HasPrefix(filepath.Base(word), "ruby") })
	return isRuby && regexp.MustCompile(`(?m)^\s*require[ (]+['"](puppet|facter)['"/]`).Match(script)
}

// runWithOurPuppet runs a task in the host's Ruby, with our own API for Puppet's and Facter's.
func (j *job) runWithOurPuppet(ctx context.Context, command host.Command) (host.Result, error) {
	s, err := settings.Load(settings.Options{Lenient: true})
	if err != nil {
		return host.Result{}, err
	}
	if command.Args[0] == puppetsRuby {
		command.Args[0] = s.String(setting.Ruby)
	}
	_, found := host.FindProgram(command.Args[0])
	if !found {
		return host.Result{}, fmt.Errorf("the task needs Ruby, and there is no program '%s': install Ruby, which need not have Puppet", command.Args[0])
	}
	bin, err := j.linkPrograms()
	if err != nil {
		return host.Result{}, err
	}
	// Ours come last, so that a real puppet or facter is preferred.
	command.Env = slices.Insert(command.Env, 0, "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin:"+bin)

	// As under Puppet, a task has nowhere to log.
	log := diag.LoggerFunc(func(diag.Entry) {})
	// The task brings its own code, so a fault in the host's environments must not stop it.
	site := compile.SiteAt(s, &settings.Environment{Name: "production", ModulePath: []string{j.files}})
	node, err := site.LocalNode(ctx, facts.Options{}, log)
	if err != nil {
		return host.Result{}, err
	}
	defer node.Close()
	ruby := site.NewHost(ctx, log)
	defer ruby.Close()
	ruby.SetFacts(node.Facts)
	return ruby.RunScript(command, j.scratch)
}

// linkPrograms returns a folder in which this program is also puppet and facter, which tasks call.
func (j *job) linkPrograms() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(j.scratch, "bin")
	// Our own --version would give bunraku's.
	wrapper := "#!/bin/sh\ncase $1 in --version|-v) set -- facterversion; esac\nexec " + host.ShellQuote(program) + " " + FacterCommand + ` "$@"` + "\n"
	return bin, errors.Join(
		os.Mkdir(bin, 0o700),
		os.Symlink(program, filepath.Join(bin, "puppet")),
		os.WriteFile(filepath.Join(bin, "facter"), []byte(wrapper), 0o700))
}

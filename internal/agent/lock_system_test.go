//go:build system

package agent

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
)

func TestSystemTheTwoAgentsNeverHoldPuppetsLockAtOnce(t *testing.T) {
	testenv.Disposable(t)
	testenv.Program(t, "puppet")
	dir := t.TempDir()
	s, err := settings.Isolated(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	lock := func() (func(), error) {
		return lockBeside(t.Context(), s, dir+"/ours", []string{dir + "/theirs", dir + "/no/puppet"}, diag.LoggerFunc(func(diag.Entry) {}))
	}
	// This is Puppet's own lock, in a process that says whether it got it, and holds it until its input ends.
	puppet := func() (got string, end func()) {
		cmd := exec.Command("ruby", "-rpuppet", "-e", `$0 = 'puppet agent: applying configuration'
			require 'puppet/util/pidlock'
			Puppet.runtime[:facter] = Class.new { def value(_) = 'Linux' }.new
			$stdout.syswrite(Puppet::Util::Pidlock.new(ARGV[0]).lock ? 'y' : 'n'); $stdin.read`, dir+"/theirs")
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		cmd.Stderr = t.Output()
		answer := make([]byte, 1)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = output.Read(answer)
		return string(answer), func() {
			_ = input.Close()
			_ = cmd.Wait()
		}
	}
	unlock, err := lock()
	if err != nil {
		t.Fatal(err)
	}
	got, end := puppet()
	end()
	unlock()
	if got != "n" {
		t.Errorf("during our run, Puppet says %q", got)
	}
	got, end = puppet()
	defer end()
	_, err = lock()
	if _, held := errors.AsType[*apply.LockedError](err); got != "y" || !held {
		t.Errorf("Puppet says %q, and during its run we get: %v", got, err)
	}
	for _, name := range []string{"ours", "no"} {
		if _, err := os.Stat(dir + "/" + name); err == nil {
			t.Errorf("%s was left", name)
		}
	}
}

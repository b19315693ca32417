package settings

import (
	"os"
	"slices"
	"testing"

	"bunraku/internal/settings/setting"
)

func TestAnInstalledPuppetHasItsOwnStateUnlessTheConfigurationMovesIt(t *testing.T) {
	dir := t.TempDir()
	theirs := layoutBeneath(dir)
	theirs["vardir"] = "/theirs"
	for conf, want := range map[string][]string{
		"":                         {"/theirs/state/agent_disabled.lock", "/var/lib/puppet/state/agent_disabled.lock"},
		"[main]\nvardir = /shared": {"/shared/state/agent_disabled.lock"},
	} {
		if err := os.WriteFile(dir+"/puppet.conf", []byte(conf), 0o644); err != nil {
			t.Fatal(err)
		}
		s, err := Isolated(dir, map[string]string{"config": dir + "/puppet.conf"})
		if err != nil {
			t.Fatal(err)
		}
		if got := s.pathsUnder(theirs, true, setting.AgentDisabledLockfile); !slices.Equal(got, want) {
			t.Errorf("%q: %q", conf, got)
		}
		if got := s.InstalledPuppetPaths(setting.AgentDisabledLockfile); got != nil {
			t.Errorf("a configuration of one's own reaches %q", got)
		}
	}
}

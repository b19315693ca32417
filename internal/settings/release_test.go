package settings

import (
	"os"
	"path/filepath"
	"testing"

	"bunraku/internal/settings/setting"
)

func TestTheReleaseFollowsTheUserThenTheAgentThenWhatIsInstalled(t *testing.T) {
	dir := t.TempDir()
	versionFile := filepath.Join(dir, "version.rb")
	source := "module Puppet\n  # PUPPETVERSION = '1'\n  PUPPETVERSION = '8.23.1'\n  IMPLEMENTATION = 'openvox'\nend\n"
	if err := os.WriteFile(versionFile, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags         map[string]string
		openVox       bool
		agent         string
		major, strict string
	}{
		{major: "7", strict: "warning"},
		{openVox: true, major: "8", strict: "error"},
		{openVox: true, agent: "7.34.0", major: "7", strict: "warning"},
		{agent: "9.0.0-beta2", major: "8", strict: "error"},
		{flags: map[string]string{"puppet_version": "7"}, openVox: true, agent: "8.10.0", major: "7", strict: "warning"},
		{flags: map[string]string{"puppet_version": "8", "strict": "off"}, major: "8", strict: "off"},
	} {
		s, err := Isolated(dir, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		if c.openVox {
			s.installed = func() installation { return findInstallation([]string{dir + "/none.rb", versionFile}) }
		}
		if c.agent != "" {
			s = s.As(ReleaseOf(c.agent))
		}
		if s.Release().Major != c.major || s.String(setting.Strict) != c.strict || (s.Implementation() == "openvox") != c.openVox {
			t.Errorf("%+v gave release %s, strict = %s and implementation %q", c, s.Release().Major, s.String(setting.Strict), s.Implementation())
		}
	}
}

func TestEachDefaultOfAReleaseIsAValueOfItsSetting(t *testing.T) {
	for name, text := range puppet8.Defaults {
		d, known := setting.Lookup(name)
		if !known {
			t.Fatalf("there is no setting %s", name)
		}
		if err := d.Check(text); err != nil {
			t.Error(err)
		}
	}
}

package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func TestFlagsBeatTheSectionWhichBeatsMain(t *testing.T) {
	dir := tree(t, map[string]string{"conf/puppet.conf": "\ufeffcertname = a.example\r\nserver = main\r\n\tnoop = True\r\n" +
		"runtimeout = 2h\r\ntags = \"a, b\"\r\ntags = again\r\nstatedir = $vardir/${certname} {owner = service}\r\n" +
		"[agent]\r\n# note\r\nserver = agent\r\n[master]\r\nserver = master"})
	for section, want := range map[string]string{User: "main", Agent: "agent", Server: "master"} {
		if got := must(load(Options{Section: section}, layoutBeneath(dir)))(t).String(setting.Server); got != want {
			t.Errorf("%s: got %q", section, got)
		}
	}
	s := must(load(Options{Section: Agent, Flags: map[string]string{"server": "flag"}}, layoutBeneath(dir)))(t)
	if s.String(setting.CAServer) != "flag" || !s.Bool(setting.Noop) || s.Duration(setting.RunTimeout) != 2*time.Hour ||
		!slices.Equal(s.List(setting.Tags), []string{"a", "b"}) || s.String(setting.StateFile) != dir+"/var/a.example/state.yaml" {
		t.Errorf("got %q %v %v %q %q", s.String(setting.CAServer), s.Bool(setting.Noop), s.Duration(setting.RunTimeout), s.List(setting.Tags), s.String(setting.StateFile))
	}
}

func TestBadSettingsAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"noop = maybe":           "expected true or false",
		"runtimeout = 5 minutes": "a duration",
		"strict = very":          "one of off, warning, error",
		"certname = Web":         "lower case",
		"vardir = $nowhere":      "Could not find value for $nowhere",
		"vardir = $statedir":     "refers to itself",
		"node_terminus = exec":   "node_terminus = exec is not supported",
		"[production]":           "Illegal section 'production'",
		"just some words":        "Could not match line",
	} {
		_, err := Isolated(tree(t, map[string]string{"conf/puppet.conf": "[main]\n" + text}), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		} else if !strings.Contains(err.Error(), "line: 2") {
			t.Errorf("%q: no line in %v", text, err)
		}
	}
}

func TestIgnoredLinesAreReported(t *testing.T) {
	s := must(Isolated(tree(t, map[string]string{"conf/puppet.conf": "modulepath = /x\nnop = true"}), nil))(t)
	if w := s.Warnings(); len(w) != 2 || !strings.Contains(w[0].Error(), "environment.conf") || !strings.Contains(diag.Render(w[1]), "Did you mean 'noop'") {
		t.Errorf("got %v", w)
	}
}

func TestEveryDefaultIsAValueOfItsSetting(t *testing.T) {
	s := must(Isolated(t.TempDir(), nil))(t)
	if names := setting.Names(); len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Error("a setting is defined twice")
	}
	for _, d := range setting.Definitions() {
		if err := d.Check(s.String(d)); err != nil {
			t.Error(err)
		}
	}
}

func TestDefaultFoldersDependOnWhoRunsWhere(t *testing.T) {
	xdg := func(name string) string {
		return map[string]string{"XDG_CONFIG_HOME": "/c", "XDG_STATE_HOME": "relative"}[name]
	}
	for _, c := range []struct {
		machine         machine
		asPuppet        bool
		confdir, vardir string
	}{
		{machine{root: true}, false, "/etc/puppet", "/var/lib/bunraku"},
		{machine{root: true, puppetlabs: true}, false, "/etc/puppetlabs/puppet", "/var/lib/bunraku"},
		{machine{root: true, puppetlabs: true}, true, "/etc/puppetlabs/puppet", "/opt/puppetlabs/puppet/cache"},
		{machine{root: true}, true, "/etc/puppet", "/var/cache/puppet"},
		{machine{getenv: xdg}, false, "/c/bunraku", "~/.local/state/bunraku"},
		{machine{}, true, "~/.puppet/etc", "~/.puppet/cache"},
	} {
		if got := defaultLayout(c.machine, c.asPuppet); got["confdir"] != c.confdir || got["vardir"] != c.vardir {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestEnvironmentsFindTheirModules(t *testing.T) {
	const env = "code/environments/test/"
	dir := tree(t, map[string]string{
		env + "environment.conf": "modulepath = site/*:$basemodulepath\nmanifest = $environment.pp\nconfig_version = bin/v x\ncolour = red",
		env + "site/one/a/x":     "", env + "site/two/a/x": "", env + "site/two/Not-A-Module/x": "", env + "site/two/file": "", "code/modules/b/x": "",
	})
	s := must(Isolated(dir, nil))(t)
	e := must(s.EnvironmentNamed("test"))(t)
	var dirs []string
	for _, m := range e.Modules() {
		dirs = append(dirs, strings.TrimPrefix(m.Dir, dir+"/"))
	}
	if !slices.Equal(dirs, []string{env + "site/one/a", "code/modules/b"}) || e.Manifest != e.Dir+"/test.pp" ||
		e.ConfigVersion != e.Dir+"/bin/v x" || len(e.Warnings) != 1 {
		t.Errorf("got %q and %+v", dirs, e)
	}
	flagged := must(must(s.With(map[string]string{"modulepath": dir + "/code/modules"}))(t).EnvironmentNamed("test"))(t)
	if _, ok := flagged.Module("a"); ok {
		t.Error("--modulepath did not replace the environment's")
	}
	if _, ok := must(s.Environment())(t).Module("b"); !ok {
		t.Error("a production without a folder lacks basemodulepath")
	}
	for _, name := range []string{"absent", "../test", ""} {
		if _, err := s.EnvironmentNamed(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestTheDomainComesFromTheFirstPlaceThatHasOne(t *testing.T) {
	const resolver = "search s.example other\n"
	for want, files := range map[string][3]string{
		"web.k.example": {"web.k.example", "10.0.0.1 web.h.example web", resolver},
		"web.h.example": {"web", "127.0.0.1 localhost\n10.0.0.1 web.h.example web # here", resolver},
		"web.s.example": {"web", "127.0.0.1 localhost.localdomain web", resolver},
		"web":           {"web\n", "", "search .\n"},
	} {
		root := tree(t, map[string]string{"proc/sys/kernel/hostname": files[0], "etc/hosts": files[1], "etc/resolv.conf": files[2]})
		if got := Hostname(root).FQDN(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSettingAValueKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range [][3]string{
		{"", Main, "[main]\nnoop = true\n"},
		{"# c\r\n[main]\r\n  noop=false\r\n[agent]\r\nnoop = false", Main, "# c\r\n[main]\r\n  noop = true\r\n[agent]\r\nnoop = false\r\n"},
		{"[agent]\nsplay = true\n\n[main]\n", Agent, "[agent]\nsplay = true\nnoop = true\n\n[main]\n"},
		{"splay = true", User, "splay = true\n[user]\nnoop = true\n"},
	} {
		if got, err := SetInConf(&diag.Source{Text: c[0]}, c[1], "noop", "true"); got != c[2] || err != nil {
			t.Errorf("%q: got %q, %v", c[0], got, err)
		}
	}
	for _, bad := range [][3]string{{Main, "noop", "perhaps"}, {Main, "nop", "true"}, {Main, "server", "a\nnoop = true"}, {"other", "noop", "true"}} {
		if _, err := SetInConf(&diag.Source{}, bad[0], bad[1], bad[2]); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzAValueThatIsSetIsReadBack(f *testing.F) {
	f.Add("a = 1\n[agent]\n server = 'x' {mode = 1}\n# c")
	f.Fuzz(func(t *testing.T, text string) {
		edited, err := SetInConf(&diag.Source{Text: text}, Agent, "server", "new")
		if err != nil {
			return
		}
		if c, err := parseConf(&diag.Source{Text: edited}); err != nil || c.section(Agent)["server"].text != "new" {
			t.Fatalf("got %q, %v", edited, err)
		}
	})
}

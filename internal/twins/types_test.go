package twins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/lang/loader"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/twins/release"
	"bunraku/internal/types"
)

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func typeTwinIn(dir string, table release.Table, name string) *types.Native {
	c := New(loader.New(&settings.Environment{Name: "production", ModulePath: []string{dir}}))
	c.files.Table = table
	return c.Type(c.code.ResourceType(name))
}

func TestATypeHasATwinOnlyWithTheCodeOfOneRelease(t *testing.T) {
	const typeFile, provider = "puppet/type/file_line.rb", "puppet/provider/file_line/ruby.rb"
	var table release.Table
	for _, known := range [][3]string{{typeFile, "type 8", "8.5.0"}, {provider, "provider 8", "8.5.0"}, {provider, "provider 9", "9.0.0"}} {
		code, err := release.CodeDigest(known[1])
		if err != nil {
			t.Fatal(err)
		}
		table += release.Table(release.File{Name: known[0], Code: code, Text: release.TextDigest(known[1]), Versions: []release.Version{release.Version(known[2])}}.String())
	}
	for _, c := range []struct {
		path, text string
		twin       bool
	}{
		{"stdlib/README.md", "changed", true},
		{"stdlib/lib/" + typeFile, "# A licence.\r\ndesc 'More.'\r\ntype(8)\r\n", true},
		{"stdlib/lib/" + typeFile, "type 7", false},
		{"stdlib/lib/" + typeFile, "type 8 (", false},
		{"stdlib/lib/" + provider, "provider 9", false},
		{"earlier/lib/" + provider, "provider 7", false},
		{"zlater/lib/" + provider, "provider 7", true},
		{"zlater/lib/puppet/provider/file_line/own.rb", "provider 8", false},
	} {
		dir := t.TempDir()
		putFile(t, dir+"/stdlib/lib/"+typeFile, "type 8")
		putFile(t, dir+"/stdlib/lib/"+provider, "provider 8")
		putFile(t, dir+"/"+c.path, c.text)
		if twin := typeTwinIn(dir, table, "file_line"); (twin != nil) != c.twin {
			t.Errorf("with %q in %s, the twin is %v", c.text, c.path, twin)
		}
	}
}

func TestEveryKnownTypeHasATwinWhoseHelpersAreKnown(t *testing.T) {
	for _, file := range release.Known.Files("") {
		name, isType := strings.CutPrefix(strings.TrimSuffix(file.Name, ".rb"), "puppet/type/")
		if !isType {
			continue
		}
		helpers, hasTwin := helpersOf(name)
		if twin := typeTwin(name, file.Versions[0]); !hasTwin || twin.Schema().Name != name {
			t.Errorf("%s %s has no twin", name, file.Versions[0])
		}
		for _, helper := range helpers {
			if release.Known.Files(helper) == nil {
				t.Errorf("%s needs %s, which is not known", name, helper)
			}
		}
	}
}

// This also shows when a change to the parser has outdated the table.
func TestRealModulesKeepTheirTwinsWithCommentsAdded(t *testing.T) {
	modules, dir := testenv.Modulepath(t), t.TempDir()
	var names []string
	for _, module := range []string{"stdlib", "concat", "inifile", "cron_core", "host_core", "mailalias_core", "mount_core", "sshkeys_core"} {
		for _, file := range release.Known.Files("") {
			content, err := os.ReadFile(filepath.Join(modules, module, "lib", file.Name))
			if err != nil || release.TextDigest(string(content)) != file.Text {
				continue
			}
			putFile(t, filepath.Join(dir, module, "lib", file.Name), "# Ours.\n"+strings.ReplaceAll(string(content), "\nend\n", "\n\nend # here\n"))
			if name, isType := strings.CutPrefix(strings.TrimSuffix(file.Name, ".rb"), "puppet/type/"); isType {
				names = append(names, name)
			}
		}
	}
	if len(names) != 12 {
		t.Errorf("only these types were found: %v", names)
	}
	for _, name := range names {
		if typeTwinIn(dir, release.Known, name) == nil {
			t.Errorf("%s has no twin", name)
		}
	}
}

func TestYumrepoObeysATargetOnlyFromItsSecondRelease(t *testing.T) {
	for version, ignores := range map[release.Version]bool{"1.2.0": true, "2.0.0": false} {
		h := resourcetest.New(t, typeTwin("yumrepo", version).New)
		_, wrapped := h.Current().(withoutTarget)
		if _, err := h.Declare("r", "target", "elsewhere"); wrapped != ignores || err != nil {
			t.Errorf("%s: ignoring is %v, with the error %v", version, wrapped, err)
		}
		switch h.Current().(type) {
		case resource.Prefetcher, resource.Finisher:
			t.Error("yumrepo can do something that withoutTarget hides")
		}
	}
}

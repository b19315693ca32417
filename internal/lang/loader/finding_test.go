package loader

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/settings"
)

// environment lays out files, and returns their Loader and folder.
func environment(t *testing.T, files map[string]string) (*Loader, string) {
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
	return New(&settings.Environment{Dir: dir, ModulePath: []string{dir + "/modules", dir + "/later"}, Manifest: dir + "/manifests"}), dir + "/"
}

func names(files []*File, dir string) string {
	var paths []string
	for _, file := range files {
		paths = append(paths, strings.TrimPrefix(file.Source.Name, dir))
	}
	return strings.Join(paths, " ")
}

func TestMainManifestIsReadInTheOrderOfPaths(t *testing.T) {
	l, dir := environment(t, map[string]string{
		"manifests/b.pp": "", "manifests/a/z.pp": "", "manifests/a.pp": "", "manifests/.hidden.pp": "(", "manifests/b.pp~": "(",
	})
	if files, err := l.Main(); names(files, dir+"manifests/") != "a.pp a/z.pp b.pp" {
		t.Errorf("got %s, %v", names(files, dir), err)
	}
	l, _ = environment(t, nil)
	if files, err := l.Main(); files != nil || err != nil {
		t.Errorf("without a manifest: %v, %v", files, err)
	}
}

func TestClassesAreSoughtFromTheLongestName(t *testing.T) {
	l, dir := environment(t, map[string]string{
		"modules/a/manifests/init.pp": "class a {}", "modules/a/manifests/b.pp": "class a::b {}",
		"modules/a/manifests/b/c.pp": "class a::b::c {}", "later/a/manifests/d.pp": "class a::d {}",
		"modules/a/manifests/e.pp": "class other {}", "modules/secret.pp": "(",
	})
	for name, want := range map[string]string{
		"::A::B::C": "init.pp b/c.pp|b.pp", "a": "init.pp", "a::d": "init.pp", "none": "", "a::..::..::secret": "",
		"a::e": "Unacceptable location",
	} {
		var groups []string
		for files, err := range l.Autoload(name) {
			if groups = append(groups, names(files, dir+"modules/a/manifests/")); err != nil {
				groups[0], _, _ = strings.Cut(err.Error(), ".")
			}
		}
		if got := strings.Join(groups, "|"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got := l.ClassNames("a::x"); !slices.Equal(got, []string{"a::b::c", "a::b", "a::e", "a"}) {
		t.Errorf("names: %v", got)
	}
}

func TestFunctionsAreFoundInPuppetsOrder(t *testing.T) {
	l, dir := environment(t, map[string]string{
		"functions/top.pp": "function top() {}", "modules/a/lib/puppet/functions/top.rb": "",
		"modules/a/functions/f.pp": "function a::f() {}", "modules/a/functions/g.pp": "(", "modules/a/lib/puppet/functions/a/g.rb": "",
		"modules/a/functions/wrong.pp": "function a::wrongly() {}", "modules/a/functions/empty.pp": "",
		"modules/a/lib/puppet/parser/functions/both.rb": "", "modules/b/lib/puppet/parser/functions/both.rb": "",
		"modules/b/lib/puppet/functions/both.rb": "", "modules/c/metadata.json": `{"dependencies": [{"name": "me/b"}]}`,
		"later/a/lib/puppet/parser/functions/dropped.rb": "", "later/a/lib/puppet/parser/functions/both.rb": "",
		"later/a/lib/puppet/functions/newer.rb": "", "modules/old-copy/lib/puppet/parser/functions/odd.rb": "",
	})
	for call, want := range map[[2]string]string{
		{"top", "a"}: "functions/top.pp", {"a::f", ""}: "modules/a/functions/f.pp", {"a::g", ""}: "modules/a/lib/puppet/functions/a/g.rb",
		{"both", ""}: "modules/a/lib/puppet/parser/functions/both.rb", {"both", "b"}: "modules/b/lib/puppet/functions/both.rb",
		{"both", "c"}: "modules/b/lib/puppet/functions/both.rb", {"f", "a"}: "none",
		{"a::wrong", ""}: "wrong name", {"a::empty", ""}: "it is empty",
		{"dropped", ""}: "later/a/lib/puppet/parser/functions/dropped.rb", {"newer", ""}: "none",
		{"odd", ""}: "modules/old-copy/lib/puppet/parser/functions/odd.rb",
	} {
		got := "none"
		if f, err := l.Function(call[0], call[1]); err != nil {
			got = err.Error()
		} else if f != nil && f.Ruby != nil {
			got = f.Ruby.Path
		} else if f != nil {
			got = f.File.Source.Name
		}
		if got != dir+want && (strings.Contains(want, "/") || !strings.Contains(got, want)) {
			t.Errorf("%v: got %s, want %s", call, got, want)
		}
	}
}

func TestAliasesTemplatesAndPlugins(t *testing.T) {
	l, dir := environment(t, map[string]string{
		"modules/a/types/ip/v4.pp": "type A::IP::V4 = String", "modules/a/types/two.pp": "type A::Two = String type A::Three = String",
		"modules/a/templates/t.epp": "<% |$x| %>", "modules/a/lib/puppet/type/t.rb": "", "modules/a/lib/facter/f.rb": "",
		"modules/a/lib/puppet/provider/t/z.rb": "", "later/b/lib/puppet/provider/t/z.rb": "", "later/b/lib/puppet/provider/t/y.rb": "",
	})
	if alias, err := l.Alias("A::Ip::V4"); err != nil || alias.Def.Name != "A::IP::V4" || alias.File.Module != "a" {
		t.Errorf("alias: %v, %v", alias, err)
	}
	if _, err := l.Alias("A::Two"); err == nil || !strings.Contains(err.Error(), "additional definitions") {
		t.Errorf("two aliases in a file: %v", err)
	}
	if template, err := l.Template("a/t"); err != nil || len(template.Params) != 1 {
		t.Errorf("template: %v, %v", template, err)
	}
	providers := l.Providers("t")
	if len(providers) != 2 || providers[0].Name != "y" || providers[1].Module != "a" {
		t.Errorf("providers: %v", providers)
	}
	if l.ResourceType("T").Path != dir+"modules/a/lib/puppet/type/t.rb" || len(l.Facts()) != 1 || len(l.LibDirs()) != 2 {
		t.Errorf("type %v, facts %v, libs %v", l.ResourceType("T"), l.Facts(), l.LibDirs())
	}
}

func TestConcurrentCompilesShareOneTree(t *testing.T) {
	l, _ := environment(t, map[string]string{"modules/a/manifests/init.pp": "class a {}"})
	seen := make([]*File, 8)
	var group sync.WaitGroup
	for i := range seen {
		group.Go(func() {
			for files := range l.Autoload("a") {
				seen[i] = files[0]
			}
		})
	}
	group.Wait()
	if seen = slices.Compact(seen); len(seen) != 1 || seen[0] == nil {
		t.Errorf("got %v", seen)
	}
}

package concat

import (
	"errors"
	"os"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/transaction"
	"bunraku/internal/types/configtemplate"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

// outcome is what a whole run did.
type outcome struct {
	log    string
	failed bool
	// resolved counts the Deferred values that were resolved.
	resolved int
}

// runAll applies declarations with late Deferred values, each of which stands for its first argument.
func runAll(t *testing.T, release Release, decls ...*catalog.Resource) outcome {
	t.Helper()
	h := resourcetest.New(t, nil)
	var err error
	if h.Run.Settings, err = settings.Isolated(t.TempDir(), nil); err != nil {
		t.Fatal(err)
	}
	var out outcome
	constructors := map[string]func(*resource.Run) resource.Type{
		"file": file.New, "concat_file": release.NewFile, "concat_fragment": release.NewFragment, "config_template": configtemplate.New,
	}
	tx, err := transaction.New(&catalog.Catalog{Resources: decls}, transaction.Options{
		Run: h.Run, State: report.NewState(), LateDeferred: true, ShowDiff: true,
		NewType: func(name string) (resource.Type, error) { return constructors[name](h.Run), nil },
		Resolve: func(v value.Value) (value.Value, error) {
			out.resolved++
			if deferred := v.(*value.Deferred); len(deferred.Arguments) > 0 {
				return deferred.Arguments[0], nil
			}
			return nil, errors.New("the vault is sealed")
		},
	})
	result := &report.Report{}
	if err == nil {
		err = tx.Apply(result)
	}
	out.log, out.failed = strings.Join(h.Logged(), "\n"), err != nil
	for _, status := range result.Statuses {
		out.failed = out.failed || status.Failed
	}
	return out
}

func later(v value.Value) *value.Deferred {
	return &value.Deferred{Name: "echo", Arguments: value.Array{v}}
}

func piece(title string, target any, attributes ...any) *catalog.Resource {
	return resourcetest.Decl("concat_fragment", title, append(attributes, "target", target)...)
}

func content(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return "(missing)"
	}
	return string(text)
}

func TestAFileThatCannotBeBuiltIsLeftAlone(t *testing.T) {
	path := t.TempDir() + "/f"
	decl := resourcetest.Decl
	for cause, other := range map[string]*catalog.Resource{
		"Could not retrieve source(s) /no/such": piece("b", path, "source", "/no/such"),
		"the vault is sealed":                   piece("b", path, "content", &value.Deferred{Name: "fail"}),
		"only one is a number":                  piece("b", path, "content", "b", "order", "last"),
		"has a content of its own":              decl("file", path, "content", "wanted"),
		"has a source of its own":               decl("file", "other title", "path", path, "source", "/etc/passwd"),
		"has ensure => directory":               decl("file", path, "ensure", "directory"),
		"had to come first":                     decl("file", path, "before", value.Ref{Type: "Concat_file", Title: path}),
		"manages it too":                        decl("config_template", path, "config_type", "ini", "ensure", "absent"),
	} {
		out := runAll(t, newest, decl("concat_file", path), piece("a", path, "content", "a"), other)
		if !out.failed || !strings.Contains(out.log, cause) || content(path) != "(missing)" {
			t.Errorf("want a failure for %q, and no file; got %q after %+v", cause, content(path), out)
		}
	}
}

func TestARemovedFileNeedsNoSource(t *testing.T) {
	path := t.TempDir() + "/f"
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	out := runAll(t, newest, resourcetest.Decl("concat_file", path, "ensure", "absent"), piece("a", path, "source", "/no/such"))
	if out.failed || content(path) != "(missing)" {
		t.Errorf("got %q after %+v", content(path), out)
	}
}

func TestDeferredValuesAreResolvedOnceForTheFile(t *testing.T) {
	path := t.TempDir() + "/f"
	out := runAll(t, Release{},
		resourcetest.Decl("concat_file", path, "mode", later(value.String("0600"))),
		piece("a", path, "content", "a", "order", later(value.String("20"))),
		piece("b", path, "content", later(value.NewSensitive(value.String("hunter2")))),
		piece("c", later(value.String(path)), "content", "c"))
	info, err := os.Stat(path)
	if out.failed || err != nil || info.Mode() != 0o600 || content(path) != "hunter2ca" || out.resolved != 4 || strings.Contains(out.log, "hunter2") {
		t.Errorf("got %q, %v after %+v", content(path), info, out)
	}
}

func TestAManifestsOwnFileGetsTheContentAndAModeThatWasAskedFor(t *testing.T) {
	for mode, want := range map[string]os.FileMode{"0600": 0o600, defaultMode: 0o640} {
		path := t.TempDir() + "/f"
		if err := os.WriteFile(path, nil, 0o640); err != nil {
			t.Fatal(err)
		}
		out := runAll(t, newest, resourcetest.Decl("file", path, "ensure", "file"),
			resourcetest.Decl("concat_file", path, "mode", mode), piece("a", path, "content", "a"))
		if info, _ := os.Stat(path); out.failed || info.Mode() != want || content(path) != "a" {
			t.Errorf("got %q, %v after %+v", content(path), info.Mode(), out)
		}
	}
}

func TestTagsCollectFragments(t *testing.T) {
	for release, want := range map[Release]string{{}: "", {TagLists: true}: "a"} {
		path := t.TempDir() + "/f"
		runAll(t, release, resourcetest.Decl("concat_file", path, "tag", value.Strings([]string{"x", "y"})),
			piece("a", "elsewhere", "content", "a", "tag", "y"))
		if content(path) != want {
			t.Errorf("%+v gave %q", release, content(path))
		}
	}
}

func TestFilesWhoseNamesGiveOneTagStayApart(t *testing.T) {
	dir := t.TempDir()
	runAll(t, newest,
		resourcetest.Decl("concat_file", "a/b", "path", dir+"/1", "tag", "a_b"), piece("one", "a/b", "content", "1", "tag", "a_b"),
		resourcetest.Decl("concat_file", "a_b", "path", dir+"/2", "tag", "a_b"), piece("two", "a_b", "content", "2", "tag", "a_b"))
	if content(dir+"/1") != "1" || content(dir+"/2") != "2" {
		t.Errorf("got %q and %q", content(dir+"/1"), content(dir+"/2"))
	}
}

package glob

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type workingFolder struct{}

func (workingFolder) Branch() bool { return true }

func (workingFolder) List(folder string) []os.DirEntry {
	entries, _ := os.ReadDir(folder + ".")
	return entries
}

func (workingFolder) Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// The answers are those of Dir.glob in Ruby 3.1.
func TestPathsComeInRubysOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range strings.Fields("x.a x.b y.a y.b a/1.a a/1.b b/1.a a/c/2.a .h/3.a a.z") {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"*.{b,a}":         "x.b y.b x.a y.a",
		"{y,x}.*":         "y.a y.b x.a x.b",
		"*/*.{b,a}":       "a/1.b a/1.a b/1.a",
		"*/{c/2,1}.a":     "a/c/2.a a/1.a b/1.a",
		"{x,{y,a}}.{a,z}": "x.a y.a a.z",
		"*.{a,a}":         "x.a y.a x.a y.a",
		"{,a/}*.a":        "x.a y.a a/1.a",
		"**/*.{b,a}":      "a/1.a a/1.b a/c/2.a b/1.a x.a x.b y.a y.b",
		"**/{2,1}.a":      "a/1.a a/c/2.a b/1.a",
		"**/{b,a}/*":      "a/1.a a/1.b a/c b/1.a",
		"**/*":            "a a/1.a a/1.b a/c a/c/2.a a.z b b/1.a x.a x.b y.a y.b",
		"**/**/*.a":       "a/1.a a/c/2.a b/1.a x.a y.a",
		"**/.h/*":         ".h/3.a",
		"a/**":            "a/1.a a/1.b a/c",
		"*/":              "a/ b/",
		"*/..":            "a/.. b/..",
		"a//*.a":          "a//1.a",
		"./*.a":           "./x.a ./y.a",
		`\x.a`:            "x.a",
		"[!x].a":          "y.a",
		"[x.a":            "",
		"x.{a":            "",
	} {
		got := strings.Join(Find(workingFolder{}, pattern), " ")
		if got != want {
			t.Errorf("%s found %q, not %q", pattern, got, want)
		}
	}
}

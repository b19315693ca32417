package erb

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/core"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/testenv"
)

// variables are those that the templates read.
const variables = `@s = "Hello"; @n = 3; @list = [1, 2, 3]; @hash = {"b" => [1, "x"], "a" => 1, "c" => nil}; `

func templates(t testing.TB) []string {
	text, err := os.ReadFile("testdata/templates.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "====\n")
}

func TestTemplatesGiveWhatERBGives(t *testing.T) {
	var all []string
	for _, template := range templates(t) {
		windows, unfinished := strings.ReplaceAll(template, "\n", "\r\n"), strings.TrimSuffix(template, "\n")
		all = append(all, template, windows, unfinished, "\ufeff"+template, "\xe9\x00"+template, template+"<%= __LINE__ %>")
	}
	script := "require 'erb'; " + variables + `
		def fresh = binding
		def answer(template) = (` + variables + `ERB.new(template, trim_mode: '-').result(fresh).inspect)`
	world := interp.NewWorld(core.Library())
	for i, theirs := range testenv.AskRuby(t, script, all) {
		ours, err := interptest.Eval(world, variables+Compile(all[i]))
		if ours != theirs && (err == nil || theirs != "error: SyntaxError") {
			t.Errorf("%s\n  ours: %s %v\n  Ruby: %s", all[i], ours, err, theirs)
		}
	}
}

func TestEveryTemplateOfTheModulesParses(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(testenv.Modulepath(t), "*", "templates"))
	parsed := 0
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".erb") {
				return err
			}
			text, err := os.ReadFile(path)
			if err == nil {
				_, err = syntax.Parse(&diag.Source{Name: path, Text: Compile(string(text))})
				parsed++
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
	if parsed < 300 {
		t.Errorf("only %d templates were found", parsed)
	}
}

// Text without a tag comes out as it went in, whatever Ruby would make of it.
func FuzzCompile(f *testing.F) {
	for _, template := range templates(f) {
		f.Add(template)
	}
	f.Add("#{a} #@b \\n \"\r\n\xff\n__END__\n=begin")
	world := interp.NewWorld(core.Library())
	f.Fuzz(func(t *testing.T, template string) {
		code := Compile(template)
		if strings.Contains(template, "<%") {
			return
		}
		got, err := interptest.Eval(world, code)
		if err != nil || got != interptest.NewVM(world).Inspect(interp.NewString(template)) {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}

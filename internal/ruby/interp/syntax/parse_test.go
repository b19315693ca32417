package syntax

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

func parse(code string) (*Program, error) { return Parse(&diag.Source{Name: "code.rb", Text: code}) }

// invalid is code that Ruby refuses. A check of syntax trusts the parser's yes, so it must say no.
var invalid = []string{
	"if", "if a", "end", "a b c d e)", "[1 2]", "{1}", "{a: 1 b: 2}", "def f(a, a); end", "def f(A); end", "1 == 2 == 3",
	"a, *b, *c = 1", "'open", "\"#{1\"", "%w[a", "<<A\nb", "/(/", "f(&a) { }", "f(a: 1, 2)", "case 1 end", "when 1", "else",
	"if a 1 end", "while a 1 end", "begin; else; end", "class a; end", "1 = 2", "f(1) = 2", "a.", "a +", "@1", "089", "1 ? 2",
	"f do |a", "-> (a, ) { }", "=begin\na", `"\u{110000}"`, `"\xZ"`, "yield { }",
}

func TestInvalidCodeIsNeverAccepted(t *testing.T) {
	const script = `def answer(code) = RubyVM::InstructionSequence.compile(code) && 'valid'`
	for i, verdict := range testenv.AskRuby(t, script, invalid) {
		program, err := parse(invalid[i])
		if verdict == "valid" || err == nil && !program.Doubtful {
			t.Errorf("%q: Ruby says %s, and we say %v", invalid[i], verdict, err)
		}
	}
}

func TestAnErrorHasItsLine(t *testing.T) {
	_, err := parse("a = <<A\none\nA\nb = [1,\n2 3]")
	located, ok := errors.AsType[*diag.Error](err)
	if !ok || located.Pos.Line != 5 || located.Pos.File() != "code.rb" {
		t.Errorf("got %v", err)
	}
}

func TestAFileAsWindowsSavesItReadsTheSame(t *testing.T) {
	program, err := parse("\uFEFF# frozen_string_literal: true\r\n<<~A\r\n  one\r\nA\r\n")
	if err != nil {
		t.Fatal(err)
	}
	text, isText := program.Main.Body.(*String)
	if !isText || text.Text != "one\n" || !program.FrozenStrings {
		t.Errorf("got %#v", program.Main.Body)
	}
}

func TestDeepCodeIsRefused(t *testing.T) {
	for _, piece := range []string{
		"(", "[", "!", "not ", "1 + ", "2 ** ", "a.b.", "if 1; ", "1 ? ", `"#{`, "[].each { |(", "1 if ", "1 or ", "a = ", "f ",
		"-", "A::", "{a: ", "-> { ", "defined? ", "*", "class A; ", "<<A\n#{",
	} {
		if _, err := parse(strings.Repeat(piece, 100_000) + "1"); err == nil {
			t.Errorf("%q repeated was accepted", piece)
		}
	}
}

func TestEveryPluginOfTheModulesParses(t *testing.T) {
	libs, _ := filepath.Glob(filepath.Join(testenv.Modulepath(t), "*", "lib"))
	parsed := 0
	for _, lib := range libs {
		err := filepath.WalkDir(lib, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".rb") {
				return err
			}
			text, err := os.ReadFile(path)
			if err == nil {
				_, err = Parse(&diag.Source{Name: path, Text: string(text)})
				parsed++
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
	if parsed < 500 {
		t.Errorf("only %d files were found", parsed)
	}
}

func FuzzParse(f *testing.F) {
	programs, err := os.ReadFile("../testdata/programs.txt")
	if err != nil {
		f.Fatal(err)
	}
	for _, code := range append(strings.Split(string(programs), "====\n"), invalid...) {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		program, err := parse(code)
		if (program == nil) == (err == nil) {
			t.Fatalf("got %v and %v", program, err)
		}
	})
}

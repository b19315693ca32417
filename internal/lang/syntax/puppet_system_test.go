//go:build system

package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

type sample struct {
	Name, Text string
	Template   bool
}

func TestSystemModulesParseAsInPuppet(t *testing.T) {
	var samples []sample
	modules, _ := filepath.Glob(testenv.Modulepath(t) + "/*")
	for _, module := range modules {
		err := filepath.WalkDir(module+"/", func(path string, entry fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err == nil && !entry.IsDir() && (ext == ".pp" || ext == ".epp") {
				var text []byte
				text, err = os.ReadFile(path)
				samples = append(samples, sample{path, string(text), ext == ".epp"})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	compareWithPuppet(t, samples)
}

// Each example is also tried with a few of its characters dropped, or with a
// token put in, which reaches the corners of the grammar.
func TestSystemDamagedCodeParsesAsInPuppet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tokens := strings.Fields(`( ) [ ] { } , ; : => = -> . | ? ! - * / @ $a a A 1 1.5 'x' "x" type if class in and default >> <| |> \ $ # <% %>`)
	tokens = append(tokens, " ", "\n")
	var samples []sample
	for _, e := range examples(t) {
		samples = append(samples, sample{e.text, e.text, e.template})
		for range 25 {
			chars := []rune(e.text)
			at := random.IntN(len(chars) + 1)
			text := string(chars[:at]) + tokens[random.IntN(len(tokens))] + string(chars[at:])
			if random.IntN(3) == 0 {
				text = string(chars[:at]) + string(chars[min(at+1+random.IntN(3), len(chars)):])
			}
			samples = append(samples, sample{text, text, e.template})
		}
	}
	compareWithPuppet(t, samples)
}

func compareWithPuppet(t *testing.T, samples []sample) {
	testenv.Disposable(t)
	input, _ := json.Marshal(samples)
	ruby := exec.Command(testenv.Program(t, "ruby"), "-W0", "-Ku", "testdata/outline.rb")
	ruby.Stdin, ruby.Stderr = bytes.NewReader(input), os.Stderr
	output, err := ruby.Output()
	var results []struct {
		Outline, Error string
		Line           int32
	}
	if err := errors.Join(err, json.Unmarshal(output, &results)); err != nil || len(samples) == 0 {
		t.Fatalf("%d samples: %v", len(samples), err)
	}
	accepted := 0
	for i, want := range results {
		s := samples[i]
		got, err := outlineOf(s.Text, s.Template)
		located, _ := errors.AsType[*diag.Error](err)
		switch {
		case want.Error == "" && err != nil && strings.Contains(err.Error(), "ends this interpolation"):
			// Puppet lets the end of a heredoc close a ${.
		case (err != nil) != (want.Error != ""):
			t.Errorf("%q:\n  ours   %v\n  Puppet %s", s.Name, err, want.Error)
		case strings.HasPrefix(want.Error, "Invalid produced text"):
			// Of several faults, Puppet names this one, and we the first.
		case err != nil:
			if want.Line > 0 && located.Pos.Line != want.Line && !strings.Contains(err.Error(), "Un") {
				t.Errorf("%q:\n  ours   %v\n  Puppet %s", s.Name, err, want.Error)
			}
		case got != want.Outline:
			at := 0
			for at < min(len(got), len(want.Outline)) && got[at] == want.Outline[at] {
				at++
			}
			t.Errorf("%q:\n  ours   %.120q\n  Puppet %.120q", s.Name, got[max(at-50, 0):], want.Outline[max(at-50, 0):])
		default:
			accepted++
		}
	}
	t.Logf("%d samples, %d with the same tree", len(samples), accepted)
}

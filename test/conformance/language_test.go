package conformance

import (
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/test/catalogtext"
)

var (
	fileMark    = regexp.MustCompile(`(?m)^--- ([\w/.-]+(?: .*)?)$`)
	optionForm  = regexp.MustCompile(`([^\s=]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?`)
	probeLine   = regexp.MustCompile(`^( *)\? (.*)`)
	byteEscape  = regexp.MustCompile(`<[0-9A-F]{2}>`)
	belowErrors = regexp.MustCompile(`(?m)^(Warning|Notice|Info|Debug): .*\n?(?:[ \t].*\n?)*`)
)

type recording struct {
	Catalog json.RawMessage
	Error   *struct {
		Lines   map[string]int
		Message string
	}
}

func TestCompilesAsPuppetDoes(t *testing.T) {
	facts := readFile(t, "testdata/language/facts.json")
	for _, path := range glob(t, "testdata/language*/cases/*.txt") {
		recorded := readRecordings(t, filepath.Join(filepath.Dir(path), "..", "expected", stem(path)+".json.gz"))
		_, cases := splitParts(readFile(t, path), caseMark)
		for _, c := range cases {
			name, options := parseHeader(c.header)
			t.Run(stem(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				want, ok := recorded[name]
				if !ok {
					t.Fatal("the case is not recorded")
				}
				checkCompile(t, compileCase(t, c, facts, "7"), options, want)
			})
		}
	}
}

// Puppet 8's results are in one file, which leaves out the cases that need stdlib.
func TestCompilesAsPuppet8Does(t *testing.T) {
	facts := readFile(t, "testdata/language/facts.json")
	recorded := readRecordings(t, "testdata/language/puppet-8.json.gz")
	for _, path := range glob(t, "testdata/language*/cases/*.txt") {
		_, cases := splitParts(readFile(t, path), caseMark)
		for _, c := range cases {
			name, _ := parseHeader(c.header)
			if want, ok := recorded[stem(path)+"/"+name]; ok {
				t.Run(stem(path)+"/"+name, func(t *testing.T) {
					t.Parallel()
					checkCompile(t, compileCase(t, c, facts, "8"), nil, want)
				})
			}
		}
	}
}

func readRecordings(t *testing.T, path string) (recorded map[string]recording) {
	unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(unzipped)
	if err == nil {
		err = json.Unmarshal(content, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

func parseHeader(header string) (name string, options map[string]string) {
	name, rest, _ := strings.Cut(header, " ")
	options = map[string]string{}
	for _, m := range optionForm.FindAllStringSubmatch(rest, -1) {
		options[m[1]] = m[2] + m[3] + m[4]
	}
	return name, options
}

func has(options map[string]string, name string) bool {
	_, ok := options[name]
	return ok
}

// fileContent turns "? A, B" into a notify of those values, and saves the text as the options say.
func fileContent(path, body string, options map[string]string) string {
	lines := strings.Split(strings.TrimRight(body, "\n"), "\n")
	for i, line := range lines {
		if m := probeLine.FindStringSubmatch(line); m != nil && strings.HasSuffix(path, ".pp") {
			title := path
			if path == "site.pp" {
				title = "line"
			}
			lines[i] = fmt.Sprintf("%snotify { '%s %d': message => String([%s], '%%p') }", m[1], title, i+1, m[2])
		}
	}
	text := strings.Join(lines, "\n")
	if text != "" && !has(options, "no-eol") {
		text += "\n"
	}
	if has(options, "crlf") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if has(options, "bytes") {
		text = byteEscape.ReplaceAllStringFunc(text, func(escape string) string {
			raw, _ := hex.DecodeString(escape[1:3])
			return string(raw)
		})
	}
	if has(options, "bom") {
		text = "\ufeff" + text
	}
	return text
}

func compileCase(t *testing.T, c part, facts, release string) outcome {
	root := tempDir(t)
	_, options := parseHeader(c.header)
	manifest, files := splitParts(c.body, fileMark)
	writeFile(t, root+"/facts.json", facts)
	writeFile(t, root+"/site.pp", fileContent("site.pp", manifest, options))
	modulepath, certname := root+"/modules", "web01.example.com"
	if has(options, "stdlib") {
		modulepath += ":" + testenv.Modulepath(t)
	}
	if has(options, "certname") {
		certname = options["certname"]
	}
	args := []string{
		"bunraku", "compile", root + "/site.pp", "--modulepath", modulepath, "--facts", root + "/facts.json", "--certname", certname,
		"--confdir", root + "/.conf", "--codedir", root + "/.code", "--vardir", root + "/.var", "--puppet_version", release,
	}
	for _, file := range files {
		path, saving := parseHeader(file.header)
		writeFile(t, filepath.Join(root, path), fileContent(path, file.body, saving))
		if path == "hiera.yaml" {
			args = append(args, "--hiera_config", root+"/hiera.yaml")
		} else if strings.HasPrefix(path, "environments/") {
			args = append(args, "--environmentpath", root+"/environments")
		}
	}
	got := execute(t, root, "", args...)
	if _, err := exec.LookPath("ruby"); err != nil && strings.Contains(got.stderr, "Ruby") {
		testenv.Missing(t, "Ruby")
	}
	got.stdout, got.stderr = strings.ReplaceAll(got.stdout, root, "<case>"), strings.ReplaceAll(got.stderr, root, "<case>")
	return got
}

func checkCompile(t *testing.T, got outcome, options map[string]string, want recording) {
	if !mentions(got.stderr, options["log"]) {
		t.Errorf("the log should mention %q:\n%s", options["log"], got.stderr)
	}
	if want.Error == nil {
		if got.status != 0 {
			t.Fatalf("exit status %d:\n%s", got.status, got.stderr)
		}
		if diff := catalogtext.Diff(t, string(want.Catalog), got.stdout); diff != "" {
			t.Error(diff)
		}
		return
	}
	text, located := belowErrors.ReplaceAllString(got.stderr, ""), len(want.Error.Lines) == 0
	for file, line := range want.Error.Lines {
		place := fmt.Sprintf("(file: %s, line: %d", file, line)
		located = located || strings.Contains(text, place+")") || strings.Contains(text, place+",")
	}
	if got.status != 1 || !located || !mentions(text, options["error"]) {
		t.Errorf("exit status %d:\n%s\nwant an error with %q at %v, as in:\n%s", got.status, got.stderr, options["error"], want.Error.Lines, want.Error.Message)
	}
}

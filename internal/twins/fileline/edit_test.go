package fileline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// applied returns what one resource makes of a file. A second run must change nothing.
func applied(t *testing.T, path, before string, attributes ...any) (string, error) {
	t.Helper()
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	h, attributes := resourcetest.New(t, Release{}.New), append(slices.Clip(attributes), "path", path)
	_, err := h.Apply("l", attributes...)
	after, _ := os.ReadFile(path)
	if err != nil {
		if string(after) != before {
			t.Errorf("%q failed with %v, and changed %q to %q", attributes, err, before, after)
		}
		return before, err
	}
	if again, err := h.Apply("l", attributes...); len(again) > 0 || err != nil {
		t.Errorf("%q changed %q to %q, and is still not satisfied (%v)", attributes, before, after, err)
	}
	return string(after), nil
}

func TestLineIsEditedAndOthersAreKept(t *testing.T) {
	const before = "a=1\r\n\xff\na=2\nb=1"
	for want, attributes := range map[string][]any{
		before:                          {"line", "a=1"},
		before + "\nc\n":                {"line", "c", "match", "^c"},
		before + "\nd\n":                {"line", "d\n", "replace", false},
		before + "\nc\n d\n":            {"line", "c\n d"},
		"a=1\r\n\xff\na=2\nb=2\nb=3\n":  {"line", "b=2\nb=3", "match", "^b", "replace_all_matches_not_matching_line", true},
		"a=1\r\n\xff\n":                 {"ensure", "absent", "line", "a=2\nb=1"},
		"a=1\r\nc\n\xff\na=2\nb=1\n":    {"line", "c", "match", "^c", "after", "^a"},
		"a=1\r\nc\n\xff\na=2\nc\nb=1\n": {"line", "c", "after", "^a", "multiple", true},
		"a=2\r\n\xff\na=2\nb=1\n":       {"line", "a=2", "match", "^a", "replace_all_matches_not_matching_line", true},
		"\xff\nb=1":                     {"ensure", "absent", "match", "^a", "match_for_absence", true, "multiple", true},
		"a=1\r\n\xff\na=2\n":            {"ensure", "absent", "line", "a=2", "match", "^b", "match_for_absence", true},
		"More than one line":            {"line", "a=3", "match", "^a"},
		"2 lines match pattern '^a'":    {"line", "c", "after", "^a"},
		"line is a required attribute":  {"ensure", "absent", "match", "^a"},
		"line is an array of 2 values":  {"line", value.Strings([]string{"c", "d"})},
		"UTF-16LE is not supported":     {"line", "c", "encoding", "UTF-16LE"},
		"cannot be converted":           {"line", "é", "encoding", "Shift_JIS"},
		"the encoding CP1252 lacks":     {"line", "日", "encoding", "CP1252"},
	} {
		got, err := applied(t, t.TempDir()+"/f", before, attributes...)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v", attributes, got, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replace := []any{"line", "a=2", "match", "^a=1$"}
	for _, c := range []struct {
		before, want string
		attributes   []any
	}{
		{"\ufeffa=1\n", "\ufeffa=2\n", replace},
		{"\ufeffa=1\nb\n", "\ufeffb\n", []any{"ensure", "absent", "line", "a=1"}},
		{"a=1\r\nb\r\n", "a=2\r\nb\r\n", replace},
		{"b\r\nc", "b\r\nc\r\na=2\r\n", replace},
		{"b\n", "b\nc\r\n", []any{"line", "c\r"}},
		{"\xe9=1\n", "\xe9=2\n", []any{"line", "é=2", "match", "^é=", "encoding", "iso-8859-1"}},
		{"\xff\xfea\x00\n\x00", "UTF-16", replace},
		{"\x00a\x00\n", "UTF-16", replace},
		{"a=1\rb\r", "carriage return", replace},
	} {
		got, err := applied(t, t.TempDir()+"/f", c.before, c.attributes...)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v", c.before, got, err)
		}
	}
}

func TestAnEditIsSeenThroughLinks(t *testing.T) {
	dir := t.TempDir()
	if os.WriteFile(dir+"/real", nil, 0o600) != nil || os.Link(dir+"/real", dir+"/hard") != nil || os.Symlink("real", dir+"/soft") != nil {
		t.Fatal("cannot make the file and its links")
	}
	resourcetest.New(t, Release{}.New).MustApply("l", "line", "x", "path", dir+"/soft")
	if got, _ := os.ReadFile(dir + "/hard"); string(got) != "x\n" {
		t.Errorf("got %q", got)
	}
}

func TestMissingFileIsAnError(t *testing.T) {
	_, err := resourcetest.New(t, Release{}.New).Apply("l", "line", "x", "path", t.TempDir()+"/none")
	if !strings.Contains(fmt.Sprint(err), "no such file") {
		t.Errorf("got %v", err)
	}
}

func TestARunChangesOnlyItsLinesAndASecondNothing(t *testing.T) {
	r, path, changed := rand.New(rand.NewPCG(1, 1)), t.TempDir()+"/f", 0
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	others := func(text string) []string {
		lines := slices.Collect(strings.Lines(strings.TrimPrefix(text, "\ufeff")))
		return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "own") })
	}
	for range 400 {
		before, ending := pick("", "", "\ufeff"), pick("\n", "\n", "\r\n")
		for range r.IntN(8) {
			before += pick("own=1", "own=2", "own=1 ", "# own=1", " own=1", "", "\t", "x = \xff", "[s]", "[s]") + ending
		}
		attributes := []any{"line", pick("own=1", "own=3", "own=1\n", "own=1\nown=2"), "ensure", pick("present", "present", "absent")}
		for _, choices := range [][]string{
			{"match", "^own", "^own=1$", "^own=9"}, {"after", `^\[s\]`, "^#", "."}, {"multiple", "true"}, {"match_for_absence", "true"},
			{"append_on_no_match", "false"}, {"replace_all_matches_not_matching_line", "true"},
		} {
			if r.IntN(2) == 0 {
				attributes = append(attributes, choices[0], pick(choices[1:]...))
			}
		}
		after, _ := applied(t, path, before, attributes...)
		if !slices.Equal(others(before), others(after)) || strings.HasPrefix(before, "\ufeff") != strings.HasPrefix(after, "\ufeff") {
			t.Fatalf("%q changed %q to %q", attributes, before, after)
		}
		if after != before {
			changed++
		}
	}
	if changed < 100 {
		t.Errorf("only %d files were changed", changed)
	}
}

func FuzzRequiredTextIsInEveryMatch(f *testing.F) {
	for _, pattern := range []string{`^\s*#?\s*Port\b`, `ports?`, `(ab)?c[de]f{0}`, `\x41b`, `[[:alpha:]x]y`, `a|b`, `(?i)PORT`, `Po+?rt`} {
		f.Add(pattern, "Port port cd Ab zy")
	}
	f.Fuzz(func(t *testing.T, pattern, line string) {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return
		}
		if matches, _ := re.Matches(line); matches && !strings.Contains(line, requiredText(pattern)) {
			t.Errorf("%q matches %q, which lacks %q", pattern, line, requiredText(pattern))
		}
	})
}

func TestAPurgeIsToldOfTheFileUnlessTheResourceIsAbsent(t *testing.T) {
	for ensure, want := range map[string]string{"present": "/f", "absent": ""} {
		instance, err := resourcetest.New(t, Release{}.New).Declare("x", "path", "/f", "line", "a", "ensure", ensure)
		if editor, ok := instance.(resource.FileEditor); err != nil || !ok || editor.EditedFile() != want {
			t.Errorf("with ensure => %s, got %v, %v", ensure, instance, err)
		}
	}
}

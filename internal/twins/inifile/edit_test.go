package inifile

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/twins/textfile"
	"bunraku/internal/value"
)

func harness(t *testing.T, newType func(*resource.Run) resource.Type, content string) (*resourcetest.Harness, string) {
	h, dir := resourcetest.New(t, newType), t.TempDir()
	var err error
	if h.Run.Settings, err = settings.Isolated(dir, nil); err == nil {
		err = os.WriteFile(dir+"/f.ini", []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h, dir + "/f.ini"
}

// applied returns what one resource makes of a file. A second run must change nothing.
func applied(t *testing.T, h *resourcetest.Harness, path, before string, attributes ...any) (string, error) {
	t.Helper()
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	attributes = append([]any{"path", path}, attributes...)
	_, err := h.Apply("x", attributes...)
	after, _ := os.ReadFile(path)
	if err != nil {
		if string(after) != before {
			t.Errorf("%q failed with %v, and changed %q to %q", attributes, err, before, after)
		}
		return before, err
	}
	if again, err := h.Apply("x", attributes...); len(again) > 0 || err != nil {
		t.Errorf("%q changed %q to %q, and is still not satisfied (%v)", attributes, before, after, err)
	}
	return string(after), nil
}

// example is an edit of the setting k in the section s, unless it names others.
// Want is the file afterwards, or "!" and part of the error.
type example struct {
	before, want string
	attributes   []any
}

func check(t *testing.T, newType func(*resource.Run) resource.Type, examples []example) {
	t.Helper()
	h, path := harness(t, newType, "")
	for _, c := range examples {
		got, err := applied(t, h, path, c.before, append([]any{"section", "s", "setting", "k"}, c.attributes...)...)
		cause, fails := strings.CutPrefix(c.want, "!")
		if fails && !strings.Contains(fmt.Sprint(err), cause) || !fails && (got != c.want || err != nil) {
			t.Errorf("%q with %q became %q (%v), want %q", c.before, c.attributes, got, err, c.want)
		}
	}
}

func set(v any, more ...any) []any { return append([]any{"value", v}, more...) }
func drop(more ...any) []any       { return append([]any{"ensure", "absent"}, more...) }

func TestSettingsAreEditedAndTheRestIsKept(t *testing.T) {
	check(t, Release{}.NewSetting, []example{
		{"[s]\n\tk=\xff\n#\xff", "[s]\n\tk=v\n#\xff\n", set("v")},
		{"[s]\n  a = 1\n\n[t]\n", "[s]\n  a = 1\n  k = v\n\n[t]\n", set("v")},
		{"[s]\n#k = 1\na = 1\n", "[s]\n#k = 1\nk = v\na = 1\n", set("v")},
		{"top = 1\n", "top = 1\n\n[s]\nk = v\n", set("v")},
		{"[s]\n", "k = v\n\n[s]\n", set("v", "section", "")},
		{"[t]\n", "[t]\n", set("v", "force_new_section_creation", false)},
		{"[s]\nk = 1\nk = 2\n[t]\n", "[t]\n", drop()},
		{"[s]\nk = 1\n", "!is an array of 2 values", set(value.Strings([]string{"a", "b"}))},
		{"[s]\nk = 1\n", "[s]\nk = a\n", set(value.Strings([]string{"a"}))},
	})
}

func TestReleasesDifferOnAnEmptiedSection(t *testing.T) {
	for emptied, want := range map[Emptied][2]string{
		DropsBareSection: {"", "[s]\n\n"}, DropsBlankSection: {"", ""}, KeepsSection: {"[s]\n", "[s]\n\n"},
	} {
		check(t, Release{Emptied: emptied}.NewSetting, []example{{"[s]\nk = 1\n", want[0], drop()}, {"[s]\nk = 1\n\n", want[1], drop()}})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	check(t, Release{}.NewSetting, []example{
		{"\ufeff[s]\nk = 1\n", "\ufeff[s]\nk = v\n", set("v")},
		{"\ufeff[s]\n", "\ufeffk = v\n\n[s]\n", set("v", "section", "")},
		{"[s]\r\nk = v\r\n", "[s]\r\nk = v\r\n", set("v")},
		{"[s]\r\nk = 1\r\n", "[s]\r\nk = v\r\n", set("v")},
		{"[t]\r\n", "[t]\r\n\r\n[s]\r\nk = v\r\n", set("v")},
		{"\xff\xfe[\x00s\x00]\x00", "!UTF-16", set("v")},
		{"[s]\rk = 1\r", "!carriage return", set("v")},
	})
}

func TestSectionsAreToldApart(t *testing.T) {
	check(t, Release{}.NewSetting, []example{
		{"[s]\nk = 1\n[t] ; x\nk = 2\n", "[s]\nk = v\n[t] ; x\nk = 2\n", set("v")},
		{"[s]\n[t] live\nk = 2\n", "[s]\nk = v\n[t] live\nk = 2\n", set("v")},
		{"[s]# a=b, see [t]\nk = 1\n", "[s]# a=b, see [t]\nk = v\n", set("v")},
		{"[s] ; mine\nk = 1\n", "[s] ; mine\n", drop()},
		{"[s]\n[0-9]* = x\nk = 1\n", "[s]\n[0-9]* = x\nk = v\n", set("v")},
		{"[s]\nk = 1\n[s]\na = 1\n", "[s]\nk = v\n[s]\na = 1\n", set("v")},
		{"[s]\nk = 1\n[s]\nk = 2\n", "[s]\nk = 1\n[s]\nk = v\n", set("v")},
		{"[s]\nk = 1\na = 1\n[s]\nk = 2\n", "[s]\na = 1\n", drop()},
		{"", "[s]\n", []any{"setting", value.Undef}},
		{"[s]\n\n[t]\n", "[t]\n", drop("setting", value.Undef)},
		{"[s]\na = 1\n", "!the section is not empty", drop("setting", value.Undef)},
		{"[s]\n", "!the title does not", set("v", "setting", value.Undef)},
		{"", "!would not be read back", set("v", "section", "a\nb")},
	})
}

func TestOddNamesAndSeparatorsAreWrittenOnce(t *testing.T) {
	check(t, Release{}.NewSetting, []example{
		{"[s]\n", "[s]\n; p = v\n", set("v", "setting", "; p")},
		{"[s]\n; p = 1\n", "[s]\n; p = v\n", set("v", "setting", "; p")},
		{"[s]\n", "[s]\na=b = v\n", set("v", "setting", "a=b")},
		{"[s]\na b 1\n", "[s]\na b v\n", set("v", "setting", "a b", "key_val_separator", " ")},
		{"[s]\nk\t1\n", "[s]\nk\tv\n", set("v", "key_val_separator", "\t")},
		{"[s]\nk += 1\n", "[s]\nk += v\n", set("v", "key_val_separator", " += ")},
		{"[s]\nkey\n", "[s]\nkey\nk\n", set("", "key_val_separator", "")},
		{"[s]\n", "!would not be read back", set("v]", "setting", "[k")},
	})
}

func TestContinuationLinesArePartOfTheirSetting(t *testing.T) {
	check(t, Release{}.NewSetting, []example{
		{"[s]\nk = http://a\n  # note\n  http://b?c=d\nz = 1\n", "[s]\n  # note\nz = 1\n", drop()},
		{"[s]\nk = v\n  /more\n", "[s]\nk = v\n", set("v")},
		{"[s]\nk = \n  one\n  two >= 2\n", "[s]\nk = v\n", set("v")},
		{"[s]\nk = run \\\nA=1 \\\n--b\nz = 1\n", "[s]\nk = v\nz = 1\n", set("v")},
		{"[s]\na = run \\\nk=1\n", "[s]\na = run \\\nk=1\n", drop()},
		{"[s]\nk = \"a\nb=c\"\nz = 1\n", "[s]\nk = v\nz = 1\n", set("v")},
		{"[s]\nk = C:\\a\\\nz = 1\n", "[s]\nk = v\nz = 1\n", set("v")},
		{"[s]\nk = 1\n  z = 1\n  flag\n", "[s]\nk = v\n  z = 1\n  flag\n", set("v")},
		{"[s]\nk = 1\n  flag\n", "!cannot tell whether line 3", drop()},
		{"[s]\nk =\n  A = 1\n", "!cannot tell whether line 3", set("v")},
		{"[s]\nk = v\n  flag\n", "[s]\nk = v\n  flag\n", set("v")},
		{"[s]\na = /1\n#k = 0\n  /2\n", "[s]\na = /1\n#k = 0\n  /2\nk = v\n", set("v")},
		{"[s]\n  a = 1\n", "[s]\n  a = 1\n  k = x\n   y\n", set("x\n y")},
		{"[s]\nk = x\n y\n y\n", "[s]\nk = x\n y\n", set("x\n y")},
		{"[s]\n", "!has a line break", set("x\n[admin]")},
		{"[s]\n", "!has a line break", set("x\nk = y")},
		{"[s]\nk = 1\nz = 1\n", "!which setting line 3", set("run \\")},
	})
}

func TestSubsettingsAreEditedAndOtherItemsAreKept(t *testing.T) {
	line := func(before, want string, attributes []any) example {
		if !strings.HasPrefix(want, "!") {
			want = "[s]\nk = " + want + "\n"
		}
		return example{"[s]\nk = " + before + "\n", want, attributes}
	}
	log := []any{"subsetting", "--log", "subsetting_key_val_separator", " "}
	check(t, Release{}.NewSubsetting, []example{
		line(`"-a1 -b2"`, `"-av -b2"`, set("v", "subsetting", "-a")),
		line("a b", "a c b", []any{"subsetting", "c", "insert_type", "after", "insert_value", "a"}),
		line(`"-b -a1" # "heap"`, `"-b -av" # "heap"`, set("v", "subsetting", "-a")),
		line(`'-b'; x`, `'-b -av'; x`, set("v", "subsetting", "-a")),
		line("-b # -a1", "-b -av # -a1", set("v", "subsetting", "-a")),
		line(`"a" "b"`, `"a" "b" c`, []any{"subsetting", "c"}),
		line(`-D="a b" -c`, `-D=v -c`, set("v", "subsetting", "-D=")),
		line("-q", "-q --log /a", set("/a", log...)),
		line("--log /b -q", "--log /a -q", set("/a", log...)),
		line("--log -q", "--log /a -q", set("/a", log...)),
		line("--log /b --logs -q", "--logs -q", drop(log...)),
		line("-a1 -q", "-ax y -q", set("x y", "subsetting", "-a")),
		line("a=1 2", "!where the old value ends", set("x y", "subsetting", "a=")),
		line("a::b:", "a::b:c:", []any{"subsetting", "c", "subsetting_separator", ":"}),
		line("a b, c", "a b, c, d", []any{"subsetting", "d", "subsetting_separator", ", "}),
		line("-ab", "-ab -a1", set("1", "subsetting", "-a", "use_exact_match", true)),
		line("a\nk = b", "a\nk = b c", []any{"subsetting", "c"}),
		line("a \\\n  b", "a \\\n  b", []any{"subsetting", "b"}),
		line("a \\\n  b", "!goes on below", []any{"subsetting", "c"}),
		line(`"a"`, "!would end the quotes", set(`"`, "subsetting", "b")),
		line("a", "", drop("subsetting", "a")),
		{"[s]\nk = \"a\"\nz = 1\n", "[s]\nz = 1\n", drop("subsetting", "a", "delete_if_empty", true)},
	})
}

func TestAnEditIsSeenThroughAHardLink(t *testing.T) {
	h, path := harness(t, Release{}.NewSetting, "")
	if err := os.Link(path, path+".link"); err != nil {
		t.Fatal(err)
	}
	h.MustApply("x", "path", path, "setting", "k", "value", "v")
	if got, _ := os.ReadFile(path + ".link"); string(got) != "k = v\n" {
		t.Errorf("got %q", got)
	}
}

func TestHiddenValuesAreNotInTheChange(t *testing.T) {
	h, path := harness(t, Release{}.NewSetting, "pw = hunter1\n")
	changes := h.MustApply("x", "path", path, "setting", "pw", "value", "hunter2", "show_diff", false)
	if said := fmt.Sprint(*changes[0]); strings.Contains(said, "hunter") {
		t.Error(said)
	}
}

func TestUnreadableFileIsNotEmpty(t *testing.T) {
	h, path := harness(t, Release{}.NewSetting, "")
	if _, err := h.Apply("x", "path", path+"/..", "setting", "k", "ensure", "absent"); !strings.Contains(fmt.Sprint(err), "cannot read") {
		t.Errorf("got %v", err)
	}
}

func TestRefreshOnlyWaitsForARefresh(t *testing.T) {
	h, path := harness(t, Release{}.NewSetting, "k = old\n")
	s, err := h.Declare("x", "path", path, "setting", "k", "value", "new", "refreshonly", true)
	if err != nil || !s.(resource.Prober).Probe() {
		t.Fatalf("out of sync before a refresh (%v)", err)
	}
	err = s.(resource.Refresher).Refresh()
	if got, _ := os.ReadFile(path); string(got) != "k = new\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzAnEditIsReadBackOrRefused(f *testing.F) {
	f.Add("top = 1\n[s]\n ; k=1\r\n\n[t] \nk = \"2 \\\n 3\"", "k", "v", " = ")
	f.Fuzz(func(t *testing.T, content, name, wanted, separator string) {
		file, err := textfile.Parse("", content)
		if err != nil || name == "" {
			return
		}
		x := syntax{mark: markOf(separator), prefix: "[", suffix: "]"}
		doc := parse(file, x)
		edited, err := doc.withValue(layout{separator: separator, indent: " "}, "s", name, wanted, inLastSection(doc.find("s", name)))
		// Later searches go through the index.
		for i := 0; i <= scansBeforeIndex && err == nil; i++ {
			if o := edited.last("s", name); o == nil || !edited.holds(o, wanted) {
				t.Fatalf("%q became %q", content, edited.Lines)
			}
		}
		if items := newListSyntax(separator, name); separator != "" {
			items.parse(wanted)
		}
	})
}

func TestAPurgeIsToldOfTheFileUnlessTheResourceIsAbsent(t *testing.T) {
	for ensure, want := range map[string]string{"present": "/f", "absent": ""} {
		h, _ := harness(t, Release{}.NewSetting, "")
		instance, err := h.Declare("x", "path", "/f", "setting", "k", "ensure", ensure)
		if editor, ok := instance.(resource.FileEditor); err != nil || !ok || editor.EditedFile() != want {
			t.Errorf("with ensure => %s, got %v, %v", ensure, instance, err)
		}
	}
}

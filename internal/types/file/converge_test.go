package file

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bunraku/internal/host"
	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings/setting"
	"bunraku/internal/testenv"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/filebucket"
	"bunraku/internal/value"
)

func TestEveryKindBecomesEveryOther(t *testing.T) {
	wanted := map[string][]any{
		"f=new": {"content", "new"}, "f=": {"content", ""}, "f/": {"ensure", "directory"}, "f->there": {"ensure", "there"},
	}
	for _, before := range []string{"f=old", "f/", "f->nowhere"} {
		for after, attributes := range wanted {
			b := newBench(t, before)
			b.MustApply(b.at("f"), append(attributes, "force", true)...)
			b.wantTree(".", after)
			b.MustApply(b.at("f"), "ensure", "absent", "force", true)
			b.wantTree(".")
		}
	}
}

func TestChangesReadAsPuppets(t *testing.T) {
	b := newBench(t, "f=old")
	got := resourcetest.Messages(b.MustApply(b.at("f"), "content", value.Binary("\xff\x00"), "checksum", "md5", "mode", "go="))
	want := []string{
		"content: content changed '{md5}149603e6c03516362a8da23f624db945' to '" + checksum.MD5.Of("\xff\x00").String() + "'",
		"mode: mode changed '0644' to '0600' (go=)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	b.wantTree(".", "f=\xff\x00")
}

func TestBadDeclarationsNameTheirFault(t *testing.T) {
	b := newBench(t)
	for want, attributes := range map[string][]any{
		"must be a string, not 'Integer'":     {"mode", 420},
		`is invalid: "0888"`:                  {"mode", "0888"},
		"more than one of content, source":    {"ensure", "/x", "content", ""},
		"Cannot use relative URLs 'a/b'":      {"source", "a/b"},
		"Cannot use URLs of type 'ftp'":       {"source", "ftp://a/b"},
		"remote recursion without a source":   {"recurse", "remote"},
		"content when using checksum 'mtime'": {"content", "", "checksum", "mtime"},
		"not a valid checksum type sha256":    {"checksum_value", "abc"},
		"fully qualified, not 'here'":         {"path", "here"},
		"mtime is read-only":                  {"mtime", "now"},
		"expected a String or Binary":         {"content", 1},
	} {
		b.wantError(want, "f", attributes...)
	}
}

func TestWhatWasThereOutlivesAFailedReplacement(t *testing.T) {
	for _, before := range [][]string{{"f=old"}, {"f->there"}, {"f/", "f/in=x"}} {
		b := newBench(t, before...)
		b.wantError("returned 1", "f", "content", "bad", "force", true, "validate_cmd", "grep -q good %")
		b.wantError("Could not retrieve information", "f", "source", b.at("missing"), "force", true)
		b.wantTree(".", before...)
	}
}

func TestFileNameIsNeverPartOfTheValidateCommand(t *testing.T) {
	b := newBench(t)
	for i, command := range []string{"grep -q ok %", "grep -q ok '%'", `grep -q "ok" "%"`, `echo \' && grep -q ok %`} {
		b.MustApply(b.at(fmt.Sprint(i, `a b'"; $(exit 1)`)), "content", "ok", "validate_cmd", command)
	}
}

func TestUnreadableIsNotAbsent(t *testing.T) {
	b := newBench(t, "loop->loop")
	b.wantError("Could not stat", "loop/f", "ensure", "absent")
}

func TestSecretsStayOutOfChangesErrorsAndLogs(t *testing.T) {
	b := newBench(t, "f=old")
	secret := func(text string) value.Value { return value.NewSensitive(value.String(text)) }
	var said []string
	for _, attributes := range [][]any{
		{"content", secret("hunter2"), "validate_cmd", "cat %; false"},
		{"content", "x", "validate_cmd", secret("echo hunter2; false")},
		{"source", secret("/no/hunter2")},
		{"source", secret("puppet://hunter2/x")},
		{"owner", secret("hunter2")},
	} {
		_, err := b.Apply(b.at("f"), attributes...)
		if err == nil {
			t.Errorf("%v succeeded", attributes)
		}
		said = append(said, fmt.Sprint(err))
	}
	for _, name := range []string{"f", "new"} {
		if changes := b.MustApply(b.at(name), "content", secret("hunter2"), "validate_cmd", "cat %"); !changes[0].Sensitive {
			t.Errorf("the change to %s is not marked", name)
		}
	}
	if all := strings.Join(append(said, b.Logged()...), "\n"); strings.Contains(all, "hunter2") {
		t.Error(all)
	}
}

func TestBackupsCanBeRestored(t *testing.T) {
	b := newBench(t, "beside=1", "stored=2", "d/in=3")
	b.MustApply(b.at("beside"), "content", "new", "backup", ".bak")
	b.MustApply(b.at("stored"), "ensure", "absent", "backup", "puppet")
	b.MustApply(b.at("d"), "ensure", "absent", "force", true, "backup", "puppet")
	b.MustApply(b.at("again"), "content", checksum.SHA256.Of("2").String(), "backup", "puppet")
	bucket := filebucket.Bucket{Dir: b.Run.Settings.String(setting.ClientBucketDir)}
	b.must(filebucket.Restore(bucket, b.at("in"), checksum.SHA256.Of("3").Value))
	b.wantTree(".", "again=2", "beside=new", "beside.bak=1", "in=3")
}

func TestTextThatOnlyResemblesAChecksumIsContent(t *testing.T) {
	b := newBench(t)
	b.MustApply(b.at("f"), "content", "{SSHA}abcdef")
	b.wantTree(".", "f={SSHA}abcdef")
}

func TestDiffShowsTextOnly(t *testing.T) {
	b := newBench(t, "f=same\nold\n")
	for content, want := range map[string]string{"same\nnew\n": "@@ -1,2 +1,2 @@\n same\n-old\n+new\n", "\xff": "differ\n"} {
		f, err := b.Declare(b.at("f"), "content", content)
		b.must(err)
		s, err := f.Read()
		b.must(err)
		change, err := s.Compare("content")
		b.must(err)
		if got, err := s.(*state).Diff(*change); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestProbeAgreesWithReadAndSaysNothing(t *testing.T) {
	b := newBench(t, "f=x", "d/")
	for _, c := range []struct {
		want       bool
		attributes []any
	}{
		{true, []any{"content", "x", "mode", "0644"}},
		{true, []any{"source", b.at("f")}},
		{false, []any{"content", "y"}},
		{false, []any{"mode", "0600"}},
		{false, []any{"path", b.at("d"), "ensure", "present", "content", "warns"}},
	} {
		f, err := b.Declare(b.at("f"), c.attributes...)
		b.must(err)
		if got := f.(resource.Prober).Probe(); got != c.want || len(b.Logged()) > 0 {
			t.Errorf("%v: got %v, and logged %q", c.attributes, got, b.Logged())
		}
	}
}

func TestComputedContentGoesThroughALink(t *testing.T) {
	b := newBench(t, "link->real", "real=old")
	plain, err := b.Declare(b.at("other"))
	b.must(err)
	f, err := NewComputed(b.Run, plain.(*File).ctx, resourcetest.Decl("template", "t"), Computed{
		Path: b.at("link"), ThroughLink: true, Attributes: resourcetest.Decl("file", "f", "mode", "0600").Params,
		Content: func() (string, bool, error) { return "made", false, nil },
	})
	b.must(err)
	_, err = b.Converge(f)
	b.must(err)
	if b.wantTree(".", "link->real", "real=made"); b.mode("real") != "0600" {
		t.Errorf("mode %s", b.mode("real"))
	}
}

func TestLabelsCountOnlyWhereSELinuxIsOn(t *testing.T) {
	testenv.Root(t)
	if selinux.IsOn() {
		t.Skip("a real policy would refuse these labels")
	}
	b := newBench(t, "f=x")
	if changes := b.MustApply(b.at("f"), "seltype", "new_t"); len(changes) > 0 {
		t.Errorf("changed %q", resourcetest.Messages(changes))
	}
	if unix.Lsetxattr(b.at("f"), "security.selinux", []byte("u:r:old_t:s0:c1\x00"), 0) != nil {
		t.Skip("the temporary folder takes no security attributes")
	}
	b.NextRun()
	b.Current().(*fileType).selinux = func() bool { return true }
	f, err := b.Declare(b.at("f"), "seltype", "new_t", "content", "rewritten")
	b.must(err)
	_, err = b.Converge(f)
	b.must(err)
	if got, _ := host.Attribute(b.at("f"), "security.selinux"); string(got) != "u:r:new_t:s0:c1\x00" {
		t.Errorf("the label is %q", got)
	}
}

func TestOwnerAndModeAreSetBeforeContentIsInPlace(t *testing.T) {
	testenv.Root(t)
	b := newBench(t, "f=old")
	b.MustApply(b.at("f"), "content", "secret", "owner", 12, "group", "34", "mode", "0600", "validate_cmd", "ls -ln % >"+b.at("seen"))
	seen, err := os.ReadFile(b.at("seen"))
	b.must(err)
	if fields := strings.Fields(string(seen)); fields[0][:10] != "-rw-------" || fields[2] != "12" || fields[3] != "34" {
		t.Errorf("the staged file was %s", seen)
	}
}

func TestModes(t *testing.T) {
	for _, c := range []struct {
		text     string
		from, to uint32
		isDir    bool
	}{
		{"640", 0, 0o750, true}, {"04755", 0, 0o4755, false}, {"u+x,g+w", 0o644, 0o764, false},
		{"u=rwx,g=rs,o=", 0o644, 0o2740, false}, {"g=u", 0o640, 0o660, false}, {"a+rX", 0o600, 0o644, false},
		{"a+rX", 0o600, 0o755, true}, {"+t", 0o777, 0o1777, true}, {"u=r", 0o4700, 0o4400, false}, {"ug=o-r", 0o006, 0o226, false},
	} {
		m, err := parseMode(c.text)
		if got, _ := m.apply(c.from, c.isDir); err != nil || got != c.to {
			t.Errorf("%s on %04o gave %04o, %v", c.text, c.from, got, err)
		}
	}
}

func FuzzModeStaysWithinPermissionBits(f *testing.F) {
	f.Add("u=rwxs,go-wX+u", uint32(0o644))
	f.Fuzz(func(t *testing.T, text string, from uint32) {
		if m, err := parseMode(text); err == nil {
			if got, _ := m.apply(from&0o7777, from&1 == 0); got > 0o7777 {
				t.Errorf("%q gave %o", text, got)
			}
		}
	})
}

package record

import (
	"os"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/filebucket"
)

type newType = func(*resource.Run) resource.Type

// rig applies records to one file, which stands in for the type's default one too.
type rig struct {
	*resourcetest.Harness
	t         *testing.T
	dir, path string
}

func newRig(t *testing.T, newType newType, text string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.path = r.dir + "/file"
	r.Harness = resourcetest.New(t, func(run *resource.Run) resource.Type {
		typ := newType(run)
		k, _ := typ.(*kind)
		if mounts, ok := typ.(mountType); ok {
			k = mounts.kind
		}
		if k.defaultFile != "" {
			k.defaultFile = r.path
		}
		return typ
	})
	r.Run.Settings = must(settings.Isolated(t.TempDir(), nil))
	r.write(r.path, text)
	return r
}

func (r *rig) write(path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) expect(path, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		r.t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func (r *rig) expectFailure(want, title string, attributes ...any) {
	r.t.Helper()
	if _, err := r.Apply(title, attributes...); err == nil || !strings.Contains(err.Error(), want) {
		r.t.Errorf("%s %v: got error %v, want %q", title, attributes, err, want)
	}
}

func TestOtherLinesKeepTheirBytes(t *testing.T) {
	for name, c := range map[string]struct {
		newType          newType
		others, old, new string
		title            string
		attributes       []any
	}{
		"host": {NewHost, "# caf\xe9\n127.0.0.1   localhost  # me \n\nbroken\n", " 192.0.2.1 web a # kept\n", "192.0.2.2\tweb\ta\t# kept\n",
			"web", []any{"ip", "192.0.2.2"}},
		"mailalias": {NewMailalias, "staff:  a,\n\tb\nno colon\n", "web: a,\n  \"|x, y\"\n", "web: :include: /list\n",
			"web", []any{"file", "/list"}},
		"sshkey": {NewSSHKey, "@revoked web ssh-rsa R\nweb  ssh-ed25519  E\n", "web,w ssh-rsa A\n", "web,w ssh-rsa B\n",
			"web@rsa", []any{"key", "B\n"}},
		"mount": {NewMount, "UUID=1  /x  ext4 defaults\n", "/dev/a /bk/a\\040b/ xfs ro # why\n", "/dev/a\t/bk/a\\040b\txfs\trw\t0\t0\t# why\n",
			"/bk/a b", []any{"options", "rw"}},
	} {
		for style, saved := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"windows": func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(name+"/"+style, func(t *testing.T) {
				unended := func(text string) string { return strings.TrimRight(saved(text+c.others), "\r\n") }
				r := newRig(t, c.newType, unended(c.old))
				r.MustApply(c.title, c.attributes...)
				r.expect(r.path, unended(c.new))
				r.MustApply(c.title, "ensure", "absent")
				r.expect(r.path, unended(""))
			})
		}
	}
}

func TestARecordIsAddedAfterAnUnendedLine(t *testing.T) {
	r := newRig(t, NewHost, "127.0.0.1 localhost")
	r.MustApply("web", "ip", "::2", "host_aliases", []string{"w", "x"}, "comment", "new")
	r.expect(r.path, "127.0.0.1 localhost\n::2\tweb\tw x\t# new\n")
	bucket := filebucket.Bucket{Dir: r.Run.Settings.String(setting.ClientBucketDir)}
	if items, err := bucket.List(); err != nil || len(items) != 1 || items[0].Path != r.path {
		t.Errorf("the bucket has %v, %v", items, err)
	}
}

func TestWhatIsWrittenMeanwhileStays(t *testing.T) {
	r := newRig(t, NewHost, "")
	instance, _ := r.Declare("web", "ip", "::2")
	state, _ := instance.Read()
	change, _ := state.Compare("ensure")
	r.write(r.path, "::3 late\n")
	if state.Apply(*change) != nil || instance.(resource.Flusher).Flush() != nil {
		t.Fatal("the host was not written")
	}
	r.expect(r.path, "::3 late\n::2\tweb\n")
}

func TestARecordLeavesOtherTargetsAlone(t *testing.T) {
	r := newRig(t, NewHost, "::2 web w\n")
	r.MustApply("web", "ip", "::3", "target", r.dir+"/new")
	r.expect(r.dir+"/new", "::3\tweb\n")
	r.MustApply("web", "ensure", "absent", "target", r.dir+"/new")
	r.expect(r.path, "::2 web w\n")
}

func TestAHardLinkSeesTheEdit(t *testing.T) {
	r := newRig(t, NewHost, "::2 web\n")
	if err := os.Link(r.path, r.dir+"/other"); err != nil {
		t.Fatal(err)
	}
	r.MustApply("web", "ip", "::4")
	r.expect(r.dir+"/other", "::4\tweb\n")
}

func TestAFileThatHasNoReadableLinesIsRefused(t *testing.T) {
	for text, cause := range map[string]string{"\xFF\xFE:\x00": "UTF-16", ":\x00:\x002\x00": "NUL", "# a\r::2 web\r": "carriage return"} {
		r := newRig(t, NewHost, text)
		r.expectFailure(cause, "web", "ip", "::2")
		r.expect(r.path, text)
	}
}

func TestALinkedFileStaysALink(t *testing.T) {
	r := newRig(t, NewHost, "::2 web\n")
	if err := os.Symlink(r.path, r.dir+"/link"); err != nil {
		t.Fatal(err)
	}
	r.MustApply("web", "ip", "::4", "target", r.dir+"/link")
	r.expect(r.path, "::4\tweb\n")
}

func TestUnreadableIsNotAbsent(t *testing.T) {
	r := newRig(t, NewHost, "")
	r.expectFailure("not a regular file", "web", "ensure", "absent", "target", r.dir)
	if err := os.Truncate(r.path, largestFile+1); err != nil {
		t.Fatal(err)
	}
	r.expectFailure("larger than 64 MiB", "web", "ip", "::2")
}

func TestAValueCannotSpillOutOfItsRecord(t *testing.T) {
	aliases, keys := newRig(t, NewMailalias, "a: b\n"), newRig(t, NewSSHKey, "")
	aliases.expectFailure("does not fit", "web", "recipient", "x\nroot: thief")
	aliases.expectFailure("does not fit", "root: thief #", "recipient", "x")
	aliases.expect(aliases.path, "a: b\n")
	keys.expectFailure("does not fit", "web@rsa", "key", "A\nbank ssh-rsa B")
	keys.expectFailure("Field 'type' is required", "web", "key", "A")
	keys.expect(keys.path, "")
}

func TestRemovalTakesEveryDuplicate(t *testing.T) {
	r := newRig(t, NewHost, "127.0.0.1 web\n::3 other\n::1 web\n")
	r.MustApply("web", "ensure", "absent")
	r.expect(r.path, "::3 other\n")
}

func TestAuthorizedKeysAreReadAsSshdDoes(t *testing.T) {
	r := newRig(t, NewAuthorizedKey, "# ssh-rsa A no\n"+`command="echo \" ssh-rsa B decoy",no-pty ssh-ed25519 C my ssh-rsa key`+"\nssh-rsa D\n")
	names, err := AuthorizedKeyNames(r.Run, r.path)
	if got, want := strings.Join(names, "|"), "my ssh-rsa key|"+r.path+":unnamed-1"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	options := []string{`command="echo \" ssh-rsa B decoy"`, "no-pty"}
	if changes := r.MustApply("my ssh-rsa key", "target", r.path, "key", "C", "options", options); len(changes) > 0 {
		t.Errorf("got %q", resourcetest.Messages(changes))
	}
}

func TestRepositoriesAreEditedInPlace(t *testing.T) {
	var r *rig
	r = newRig(t, func(run *resource.Run) resource.Type { return newYumrepo(run, r.dir) }, "")
	r.write(r.dir+"/yum.conf", "[main]\nreposdir=/nowhere, "+r.dir+"\n")
	const next = "\n# about next\n[next]\nname = Next\n"
	vendor := r.dir + "/vendor.repo"
	r.write(vendor, "[base]\nname = Base\nbaseurl=http://a\n  http://b\nmine = 1\n# why\ngpgcheck=0\n"+next)

	r.MustApply("base", "descr", "Base", "baseurl", "http://c\nhttp://d", "gpgcheck", "absent")
	r.expect(vendor, "[base]\nname = Base\nbaseurl=http://c\n http://d\nmine = 1\n# why\n"+next)
	r.MustApply("base", "enabled", true, "target", "own")
	r.expect(r.dir+"/own.repo", "[base]\nname = Base\nbaseurl=http://c\n http://d\nmine = 1\nenabled=True\n")
	r.expect(vendor, "# why\n"+next)
	r.MustApply("base", "ensure", "absent")
	if _, err := os.Stat(r.dir + "/own.repo"); err == nil {
		t.Error("an empty file stayed")
	}
	r.MustApply("new", "descr", "x\n[evil]", "priority", 1)
	r.expect(r.dir+"/new.repo", "[new]\nname=x\n [evil]\npriority=1\n")
	r.expectFailure("Must be a valid URL", "new", "gpgkey", "/etc/key")
}

func FuzzEntriesAddUpToTheFile(f *testing.F) {
	f.Add("# Puppet Name: a\nA=1\n@daily x\n[s]\nk=v\n w\r\n::1 h # c\na: \"b\\\", c\nno-pty ssh-rsa K n")
	parsers := []func(string) []*entry{
		byLine(parseHost), parseAliases, byLine(parseKnownHost), byLine(parseAuthorizedKey), byLine(parseFstab), declaredJobs{}.parse, parseRepos,
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i, parse := range parsers {
			whole := ""
			for _, e := range parse(text) {
				whole += e.text
			}
			if whole != text {
				t.Errorf("parser %d made %q of %q", i, whole, text)
			}
		}
	})
}

func TestManyRecordsAreAddedInOneRunAroundOthersEdits(t *testing.T) {
	r := newRig(t, NewSSHKey, "# mine")
	want := "# mine\n"
	for _, name := range []string{"a", "b", "c", "d"} {
		instance, _ := r.Declare(name+"@rsa", "key", "K")
		must(r.Converge(instance))
		want += name + " ssh-rsa K\n"
		if name == "b" {
			want = strings.Replace(want, "mine", "your", 1)
			r.write(r.path, want)
			r.Run.Touched()
		}
	}
	r.expect(r.path, want)
}

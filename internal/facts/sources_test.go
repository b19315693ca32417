package facts

import (
	"errors"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// gatherFrom gathers a fixture's facts, with its folder "modules" as the modulepath.
func gatherFrom(t *testing.T, m *machine, opts Options, flags map[string]string) (*Set, *[]string) {
	t.Helper()
	var err error
	if opts.Settings, err = settings.Isolated(m.root, flags); err != nil {
		t.Fatal(err)
	}
	var warnings []string
	opts.Environment = &settings.Environment{ModulePath: []string{m.path("modules")}}
	opts.Log = diag.LoggerFunc(func(e diag.Entry) { warnings = append(warnings, e.Message) })
	set, err := gather(t.Context(), opts, m)
	if err != nil {
		t.Fatal(err)
	}
	return set, &warnings
}

func TestExternalFactsReplaceCoreOnes(t *testing.T) {
	const dir = "etc/facter/facts.d/"
	m := fixture(t, map[string]string{
		dir + "a.txt": "\ufeffRole=web\r\nlater=a\r\nvariable=file\r\nempty=\r\nkernel=Mine", dir + "b.txt": "later=b\nclientcert=forged",
		dir + "c.yaml": "day: 2020-01-02\nlist: [1, ~]", dir + "d.json": `{"off": false}`, dir + ".hidden.txt": "hidden=1",
		dir + "pairs": "#!/bin/sh\necho sum=a=b; echo careful >&2", dir + "structured": "#!/bin/sh\necho '{\"deep\": {\"n\": 1}}'", dir + "notes": "ignored=1",
		"modules/m/facts.d/x.txt": "role=module\nown=1",
	})
	m.environ = []string{"FACTER_Variable=env"}
	set, warnings := gatherFrom(t, m, Options{}, map[string]string{"certname": "n1"})
	expect(t, set, `role = 'web'; own = '1'; later = 'b'; variable = 'env'; empty = undef; kernel = 'Mine'; hidden = undef; ignored = undef
		day = '2020-01-02'; list = [1, '']; off = false; sum = 'a=b'; deep.n = 1; clientcert = 'n1'; clientnoop = false; puppetversion = '7.23.0'`)
	if w := *warnings; len(w) != 1 || !strings.Contains(w[0], "careful") {
		t.Errorf("got %q", w)
	}
}

func TestAnExternalFactThatCannotBeReadIsAnError(t *testing.T) {
	m := fixture(t, map[string]string{"facts.d/bad.json": "{\n oops"})
	p := places{external: []string{m.path("facts.d")}}
	if _, err := readExternal(t.Context(), p, nil); err == nil || !strings.Contains(err.Error(), "bad.json, line: 2") {
		t.Errorf("got %v", err)
	}
	p.blocked = []string{"bad.json"}
	if _, err := readExternal(t.Context(), p, nil); err != nil {
		t.Errorf("once it is blocked: %v", err)
	}
}

func TestExtraFactsReplaceAllOthers(t *testing.T) {
	m := fixture(t, map[string]string{"etc/facter/facts.d/a.txt": "a=file\nb=file", "extra.json": `{"A": "", "c": "extra"}`})
	m.environ = []string{"FACTER_c=env"}
	set, _ := gatherFrom(t, m, Options{}, map[string]string{"extra_facts": m.path("extra.json")})
	expect(t, set, `a = ''; b = 'file'; c = 'extra'`)
	if _, err := withExtra(t.Context(), nil, m.path("gone.json"), nil); err == nil {
		t.Error("a missing file is no error")
	}
}

// fakeRuby gives each fact the number of resolutions so far.
type fakeRuby struct {
	names              []string
	loadErr            error
	loads, resolutions int
}

func (r *fakeRuby) Load(*Files, *Set) error {
	r.loads++
	return r.loadErr
}

func (r *fakeRuby) Names() ([]string, error) { return r.names, nil }

func (*fakeRuby) Prepare([]string) {}

func (r *fakeRuby) Resolve(name string) (value.Value, error) {
	if name == "broken" {
		return nil, errors.New("it crashed")
	}
	r.resolutions++
	return value.Int(r.resolutions), nil
}

func TestRubyLoadsOnlyForAFactThatItMayHave(t *testing.T) {
	m := fixture(t, map[string]string{"modules/m/lib/facter/own.rb": "Facter.add('kernelrelease') {}"})
	ruby := &fakeRuby{names: []string{"kernelrelease"}}
	set, _ := gatherFrom(t, m, Options{Ruby: ruby}, nil)
	if set.Query("kernel") != value.String("Linux") || set.Query("unknown") != value.Undef || ruby.loads != 0 {
		t.Fatalf("Ruby loaded %d times for facts that it cannot define", ruby.loads)
	}
	now, _ := set.Now("kernelrelease")
	expect(t, set, "kernelrelease = 2")
	if now != value.Int(1) || ruby.loads != 1 || ruby.resolutions != 2 {
		t.Errorf("got %v after %+v", now, ruby)
	}
}

func TestAFactThatCannotBeKnownFailsWhoeverReadsIt(t *testing.T) {
	m := fixture(t, map[string]string{"modules/a/lib/facter/x.rb": "Facter.add(:broken) {}"})
	for message, ruby := range map[string]*fakeRuby{"no Ruby": {loadErr: errors.New("no Ruby")}, "it crashed": {names: []string{"broken"}}} {
		for _, read := range []func(*Set){func(s *Set) { s.Fact("broken") }, func(s *Set) { s.With(nil).All() }} {
			set, _ := gatherFrom(t, m, Options{Ruby: ruby}, nil)
			set.Settle()
			set.Fact("kernel")
			if err := set.Err(); err != nil {
				t.Fatalf("before it was read: %v", err)
			}
			read(set)
			if err := set.Err(); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("got %v, want %s", err, message)
			}
		}
	}
}

func TestTheBlocklistSparesARubyFactOrItsFile(t *testing.T) {
	for _, entry := range []string{"broken", "x.rb"} {
		m := fixture(t, map[string]string{
			"modules/a/lib/facter/x.rb": "Facter.add(:broken) {}", "etc/facter/facter.conf": `facts : { blocklist : ["` + entry + `"] }`,
		})
		set, _ := gatherFrom(t, m, Options{Ruby: &fakeRuby{names: []string{"broken"}}}, nil)
		expect(t, set, "broken = undef")
		if err := set.Err(); err != nil {
			t.Errorf("with %s blocked: %v", entry, err)
		}
	}
}

func TestDockersMarkerFileNamesTheContainer(t *testing.T) {
	set, _ := gatherFrom(t, fixture(t, map[string]string{".dockerenv": ""}), Options{}, nil)
	expect(t, set, "virtual = 'docker'; is_virtual = true")
}

func TestBlockedFactsAreNotResolved(t *testing.T) {
	m := fixture(t, map[string]string{
		"etc/facter/facter.conf": `facts : { blocklist : ["file system", "a.txt"] }`, "etc/facter/facts.d/a.txt": "a=1", "proc/self/mounts": "x /nfs nfs rw",
	})
	m.space = func(path string) (total, free, available int64) {
		t.Errorf("%s was measured", path)
		return 0, 0, 0
	}
	set, _ := gatherFrom(t, m, Options{}, map[string]string{"include_legacy_facts": "false"})
	expect(t, set, "mountpoints = undef; a = undef; architecture = undef; os.architecture = 'x86_64'")
}

func BenchmarkTheFactsThatMostCodeReads(b *testing.B) {
	for b.Loop() {
		set := newSet(newCore(thisMachine(b.Context()), nil))
		for _, name := range []string{"os", "kernel", "networking", "memory", "processors"} {
			set.Fact(name)
		}
	}
}

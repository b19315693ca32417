package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// standIn leaves unit files to the real systemctl, under --root, and plays
// the part that needs a running systemd: a unit runs while NAME.up exists.
const standIn = `#!/bin/sh
cd "$UNITS"; echo "$*" >>calls
for name; do :; done
case $1 in
  start|restart) [ "$name" != broken ] && touch "$name.up" ;;
  stop) rm -f "$name.up" ;;
  is-active) [ -e "$name.up" ] || exit 3 ;;
  daemon-reload) rm stale ;;
  show)
    if [ "$2" = --property=NeedDaemonReload ]; then [ -e stale ] && echo NeedDaemonReload=yes; exit 0; fi
    shift 3
    for name; do
      [ -e "$name.up" ] && active=active || active=inactive
      file=$(cat "$name.remembered" 2>/dev/null || "$REAL" --root . is-enabled "$name" 2>/dev/null)
      printf 'Id=%s.service\nActiveState=%s\nUnitFileState=%s\n\n' "$name" $active "$file"
    done ;;
  *) exec "$REAL" --root "$UNITS" "$@" ;;
esac
`

type units struct {
	*resourcetest.Harness
	t   *testing.T
	dir string
}

func newUnits(t *testing.T) *units {
	u := &units{t: t, dir: t.TempDir()}
	u.Harness = resourcetest.New(t, func(run *resource.Run) resource.Type { return newType(run, true) })
	t.Setenv("REAL", testenv.Program(t, "systemctl"))
	t.Setenv("UNITS", u.dir)
	t.Setenv("PATH", u.dir+"/bin:"+os.Getenv("PATH"))
	u.write("bin/systemctl", standIn)
	u.write("bin/journalctl", "#!/bin/sh\necho the journal\n")
	const service = "[Service]\nExecStart=/bin/true\n"
	u.write("lib/systemd/system/app.service", service+"[Install]\nWantedBy=multi-user.target\n")
	u.write("lib/systemd/system/static.service", service)
	u.write("lib/systemd/system/indirect.service", service+"[Install]\nAlso=app.service\n")
	u.write("etc/systemd/system/.keep", "")
	return u
}

func (u *units) write(name, text string) {
	path := filepath.Join(u.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o755) != nil {
		u.t.Fatal("cannot write " + path)
	}
}

// calls returns the verbs that systemctl was given since it was last asked.
func (u *units) calls() string {
	text, _ := os.ReadFile(u.dir + "/calls")
	u.write("calls", "")
	var verbs []string
	for line := range strings.Lines(string(text)) {
		verbs = append(verbs, strings.Fields(line)[0])
	}
	return strings.Join(verbs, " ")
}

func (u *units) expect(want, name string, attributes ...any) {
	u.t.Helper()
	if got := strings.Join(resourcetest.Messages(u.MustApply(name, attributes...)), "; "); got != want {
		u.t.Errorf("%s %v: got %q, want %q", name, attributes, got, want)
	}
}

func TestStartingAlsoEnables(t *testing.T) {
	u := newUnits(t)
	u.write("stale", "")
	changes, err := u.Apply("app", "ensure", true, "enable", true)
	if err != nil || len(changes) != 1 || !changes[0].SwallowsRefresh {
		t.Fatalf("got %q, %v", resourcetest.Messages(changes), err)
	}
	if got, want := u.calls(), "is-active is-enabled show daemon-reload unmask is-enabled start"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	u.expect("", "app", "ensure", "running", "enable", true)
	u.expect("ensure: ensure changed 'running' to 'stopped'", "app", "ensure", "stopped", "enable", false)
}

func TestMasking(t *testing.T) {
	u := newUnits(t)
	u.expect("enable: enable changed 'false' to 'mask'", "app", "enable", "mask")
	u.expect("", "app", "enable", false)
	u.expect("enable: enable changed 'false' to 'true'", "app", "enable", true)
	u.expect("enable: enable changed 'false' to 'mask'", "unknown", "enable", "mask")
}

func TestStaticAndIndirectUnitsAreLeftAlone(t *testing.T) {
	u := newUnits(t)
	u.expect("", "static", "enable", false)
	u.expect("", "indirect", "enable", true)
	u.expect("enable: enable changed 'true' to 'mask'", "static", "enable", "mask")
}

func TestOnlyARunningUnitIsRestarted(t *testing.T) {
	u := newUnits(t)
	instance, _ := u.Declare("app")
	for _, want := range []string{"is-active", "is-active show restart"} {
		if err := instance.(resource.Refresher).Refresh(); err != nil || u.calls() != want {
			t.Errorf("error %v, or the calls were not %q", err, want)
		}
		u.write("app.up", "")
	}
}

func TestAFailureShowsTheJournalAndNoSecret(t *testing.T) {
	u := newUnits(t)
	if _, err := u.Apply("broken", "ensure", "running"); err == nil ||
		!strings.HasPrefix(err.Error(), "Systemd start for broken failed!\njournalctl log for broken:\nthe journal\n") {
		t.Errorf("got %v", err)
	}
	_, err := u.Apply("app", "ensure", "running", "start", value.NewSensitive(value.String("echo sesame; false")))
	if err == nil || strings.Contains(err.Error()+strings.Join(u.Logged(), ""), "sesame") {
		t.Errorf("got %v, and the log %q", err, u.Logged())
	}
}

func TestReadingAheadAsksOnce(t *testing.T) {
	u := newUnits(t)
	u.MustApply("app", "ensure", "running", "enable", true)
	u.write("indirect.remembered", "enabled")
	u.NextRun()
	var instances []resource.Instance
	for _, decl := range [][]any{
		{"app", "ensure", "running", "enable", true}, {"static", "ensure", "stopped", "enable", false},
		{"unknown", "ensure", "running"}, {"indirect", "enable", true}, {"own", "ensure", "stopped", "status", "false"},
	} {
		instance, _ := u.Declare(decl[0].(string), decl[1:]...)
		instances = append(instances, instance)
	}
	probe := func() (answers []bool) {
		u.Current().(resource.Batcher).Expect(resource.WhetherInSync, instances)
		for _, instance := range instances {
			answers = append(answers, instance.(resource.Prober).Probe())
		}
		return answers
	}
	u.calls()
	if got, calls := probe(), u.calls(); !slices.Equal(got, []bool{true, true, false, false, false}) || calls != "show is-enabled" {
		t.Errorf("got %v from %q", got, calls)
	}
	os.Remove(u.dir + "/app.up")
	u.Run.Touched()
	if probe()[0] {
		t.Error("an answer outlived a change")
	}

	instances = instances[1:2]
	u.calls()
	got := probe()
	asked, _ := os.ReadFile(u.dir + "/calls")
	if !got[0] || strings.Count(string(asked), " -- static\n") != 2 {
		t.Errorf("got %v for one unit from %q", got, asked)
	}
}

func TestUnitsAreListed(t *testing.T) {
	found, err := newUnits(t).Current().(resource.Lister).List()
	if err != nil || len(found) == 0 || found[0].Title != "app.service" {
		t.Errorf("got %v, %v", found, err)
	}
}

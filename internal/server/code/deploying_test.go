package code

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// releases is a script that makes two releases, each with an environment and data that is kept apart from it.
const releases = `
for n in 1 2; do
	mkdir -p r$n/env/manifests r$n/env/modules/app/manifests r$n/env/data r$n/secrets
	echo "notify { 'site $n': } include app" >r$n/env/manifests/site.pp
	echo 'class app ($own = default, $secret = default) { notify { "app '$n' $own $secret": } }' >r$n/env/modules/app/manifests/init.pp
	echo "{version: 5, hierarchy: [{name: own, path: own.yaml}, {name: secret, datadir: $PWD/secrets, path: s.yaml}]}" >r$n/env/hiera.yaml
	echo "app::own: $n" >r$n/env/data/own.yaml
	echo "app::secret: real" >r$n/secrets/s.yaml
done
mkdir -p code/environments
cp -r r1/env $ENV
cp -r r1/secrets secrets
`

const oldCatalog, newCatalog = "site 1, app 1 1 real", "site 2, app 2 2 real"

// bed is a server's code in a temporary folder.
type bed struct {
	*testing.T
	*Environments
	dir, name string
}

func newBed(t *testing.T, name string, w waits) *bed {
	b := &bed{T: t, dir: t.TempDir(), name: name}
	s, err := settings.Isolated(b.dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	b.Environments = New(s, diag.LoggerFunc(func(diag.Entry) {}))
	b.waits, b.patience = w, 0
	t.Cleanup(b.Close)
	b.shell(releases)
	return b
}

func (b *bed) shell(script string) {
	b.Helper()
	cmd := exec.Command("sh", "-ec", "ENV=code/environments/"+b.name+"\n"+script)
	cmd.Dir = b.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v: %s", script, err, output)
	}
}

// catalog returns the titles of a catalog's notices, or the error.
func (b *bed) catalog() (string, error) {
	var titles []string
	err := b.With(b.Context(), b.name, func(d *Deployment) error {
		compiled, _, err := d.Pool.Compile(b.Context(), compile.Node{Name: "n", Facts: facts.FromHash(value.NewHash(0))}, b.log)
		if err != nil {
			return err
		}
		titles = nil
		for _, r := range compiled.Resources {
			if r.Type == "Notify" {
				titles = append(titles, r.Title)
			}
		}
		return nil
	})
	return strings.Join(titles, ", "), err
}

func (b *bed) expect(want string) {
	b.Helper()
	got, err := b.catalog()
	if err != nil {
		got = err.Error()
	}
	if !strings.Contains(got, want) {
		b.Fatalf("got %q, want %q", got, want)
	}
}

// Each deployment stops between its steps until requests have come, with no wait for plain
// changes at all. So what is tested is that each state in between is recognised as one.
func TestUnderLoadEachWayOfDeployingGivesTheOldCatalogOrTheNew(t *testing.T) {
	ways := map[string][]string{
		"in place, by git": {
			"mkdir $ENV/.git && touch $ENV/.git/index.lock && cp r2/env/manifests/site.pp $ENV/manifests", "cp -r r2/env/. $ENV", "rm $ENV/.git/index.lock"},
		"in place, by r10k": {
			"touch $ENV/.r10k-deploy.json && until [ $ENV/Puppetfile -nt $ENV/.r10k-deploy.json ]; do touch $ENV/Puppetfile; done && cp r2/env/manifests/site.pp $ENV/manifests",
			"cp -r r2/env/. $ENV", "touch $ENV/.r10k-deploy.json"},
		"in place, file by file": {": >$ENV/data/own.yaml", "cp -r r2/env/manifests r2/env/modules $ENV", "cp r2/env/data/own.yaml $ENV/data"},
		"by mv":                  {"mv $ENV old", "mv r2/env $ENV"},
		"by mv of codedir":       {"mkdir -p new/environments && mv r2/env new/${ENV#code/} && mv code old", "mv new code"},
		"by remove and copy": {
			"rm -r $ENV", "mkdir $ENV", "cp -r r2/env/manifests r2/env/modules $ENV", "cp r2/env/hiera.yaml $ENV", "mkdir $ENV/data", "cp -r r2/env/data $ENV"},
		"by link":                 {"mv $ENV old && ln -s ../../old $ENV", "ln -s ../../r2/env next && mv -T next $ENV"},
		"by a link made anew":     {"mv $ENV old && ln -s ../../old $ENV", "rm $ENV", "ln -s ../../r2/env $ENV"},
		"the data by mv":          {"mv secrets old", "cp -r r2/env/. $ENV", "mv r2/secrets secrets"},
		"the data by remove":      {"rm -r secrets", "mkdir secrets", "cp -r r2/env/. $ENV", "cp r2/secrets/s.yaml secrets"},
		"the data by a dead link": {"rm -r secrets && ln -s later secrets", "cp -r r2/env/. $ENV", "mv r2/secrets later"},
	}
	for way, steps := range ways {
		for _, name := range []string{"production", "branch"} {
			t.Run(way+" in "+name, func(t *testing.T) {
				b := newBed(t, name, waits{lostFiles: time.Hour, unfinished: time.Hour})
				b.expect(oldCatalog)
				var requests atomic.Int64
				var done atomic.Bool
				var nodes sync.WaitGroup
				defer nodes.Wait()
				defer done.Store(true)
				for range 3 {
					nodes.Go(func() {
						for !done.Load() {
							got, err := b.catalog()
							if !errors.Is(err, ErrDeploying) && (err != nil || got != oldCatalog && got != newCatalog) {
								t.Errorf("a node got %q: %v", got, err)
							}
							requests.Add(1)
							time.Sleep(time.Millisecond)
						}
					})
				}
				for _, step := range steps {
					b.shell(step)
					for enough := requests.Load() + 6; requests.Load() < enough; {
						time.Sleep(time.Millisecond)
					}
				}
				b.patience = time.Minute
				b.expect(newCatalog)
			})
		}
	}
}

func TestChangedCodeIsHeldUntilItSettles(t *testing.T) {
	b := newBed(t, "production", waits{})
	b.expect(oldCatalog)
	b.waits.changed = time.Hour
	b.expect(oldCatalog)
	b.shell("cp r2/env/manifests/site.pp $ENV/manifests")
	b.expect("being deployed")
	b.shell("cp -r r2/env/. $ENV")
	b.waits.changed = 0
	b.expect(newCatalog)
}

func TestWhatIsRemovedForGoodIsAcceptedInTheEnd(t *testing.T) {
	for script, want := range map[string]string{
		"rm $ENV/data/own.yaml": "app 1 default real", "rm $ENV/hiera.yaml": "app 1 default default", "rm -r $ENV": ErrUnknown.Error(),
	} {
		b := newBed(t, "branch", waits{lostFiles: time.Hour, unfinished: time.Hour})
		b.expect(oldCatalog)
		b.shell(script)
		b.expect("about to")
		b.waits = waits{}
		b.expect(want)
	}
}

func TestProductionAndDataKeptElsewhereAreAwaitedUntilAReload(t *testing.T) {
	for i, test := range [][2]string{{"rm -r secrets", "app 1 1 default"}, {"rm secrets/*", "app 1 1 default"}, {"rm -r $ENV", ""}} {
		for _, used := range []bool{true, false} {
			t.Run(fmt.Sprint(i, used), func(t *testing.T) {
				b := newBed(t, "production", waits{})
				b.Sweep()
				if used {
					b.expect(oldCatalog)
					b.Close() // So does a sweep, after ten idle minutes.
				}
				b.shell(test[0])
				b.expect("SIGHUP")
				b.Reload()
				if got, err := b.catalog(); err != nil || !strings.HasSuffix(got, test[1]) {
					t.Errorf("after a reload: %q, %v", got, err)
				}
			})
		}
	}
}

func TestDataThatAPathOrAModuleReachesIsWatched(t *testing.T) {
	for _, script := range []string{
		`echo "{version: 5, hierarchy: [{name: s, path: $PWD/secrets/s.yaml}]}" >$ENV/hiera.yaml`,
		`echo "{version: 5, hierarchy: [{name: s, glob: '../../../../secrets/*.yaml'}]}" >$ENV/hiera.yaml`,
		`mv $ENV/hiera.yaml $ENV/modules/app`,
	} {
		b := newBed(t, "production", waits{})
		b.shell(script)
		b.expect("real")
		b.shell("mv secrets away")
		b.expect("is gone or empty")
	}
}

func TestTheEnvironmentUsedLongestAgoIsDropped(t *testing.T) {
	b := newBed(t, "a", waits{})
	b.shell("cp -r r1/env code/environments/b; cp -r r1/env code/environments/c")
	two, err := b.settings.With(map[string]string{"max_environments": "2"})
	if err != nil {
		t.Fatal(err)
	}
	b.settings = two
	uses := map[*Deployment]int{}
	for step := range strings.FieldsSeq("a1 b1 a2 c1 a3 b1") {
		err := b.With(t.Context(), step[:1], func(d *Deployment) error {
			uses[d]++
			if fmt.Sprint(uses[d]) != step[1:] {
				return fmt.Errorf("it is use %d", uses[d])
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", step, err)
		}
	}
}

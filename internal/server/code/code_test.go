package code

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// It links no database, so it is quick to build for the race detector.
func TestConcurrentCompilesNeverSeeHalfADeployment(t *testing.T) {
	dir, quiet := t.TempDir(), diag.LoggerFunc(func(diag.Entry) {})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := settings.Isolated(dir, map[string]string{"code_settle_time": "0"})
	must(err)
	write := func(name, text string) {
		path := filepath.Join(dir, "code", name)
		must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	}
	deploy := func(release int) {
		write(Marker, "")
		write("environments/production/manifests/site.pp", fmt.Sprintf("notify { 'site release%d': } include a, b", release))
		for _, module := range []string{"a", "b"} {
			write("modules/"+module+"/manifests/init.pp", fmt.Sprintf("class %s { notify { '%[1]s release%d': } }", module, release))
		}
		must(os.Remove(filepath.Join(dir, "code", Marker)))
	}
	environments := New(s, quiet)
	defer environments.Close()

	var latest atomic.Value
	var done atomic.Bool
	var compilers sync.WaitGroup
	defer compilers.Wait()
	defer done.Store(true)
	releases := regexp.MustCompile(`release\d+`)
	deploy(0)
	for range 3 {
		compilers.Go(func() {
			for !done.Load() {
				var encoded []byte
				err := environments.With(t.Context(), "production", func(d *Deployment) error {
					compiled, _, err := d.Pool.Compile(t.Context(), compile.Node{Name: "n", Facts: facts.FromHash(value.NewHash(0))}, quiet)
					if err == nil {
						encoded, err = compiled.Encode()
					}
					return err
				})
				if errors.Is(err, ErrDeploying) {
					continue
				}
				seen := releases.FindAllString(string(encoded), -1)
				if err != nil || len(seen) < 3 || len(slices.Compact(slices.Clone(seen))) != 1 {
					t.Errorf("a compile saw %q: %v", seen, err)
					return
				}
				latest.Store(seen[0])
			}
		})
	}
	for release := 1; release <= 20 && !t.Failed(); release++ {
		deploy(release)
		if release%5 == 0 {
			environments.Reload() // as SIGHUP does
		}
		for began := time.Now(); latest.Load() != fmt.Sprint("release", release) && !t.Failed(); time.Sleep(time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatalf("release %d was never used", release)
			}
		}
	}
}

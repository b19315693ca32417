package forge

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestInstallTakesTheNewestReleasesThatFit(t *testing.T) {
	s := newSite(t, "me-app 1.0.0", "me-app 3.0.0-rc1", "me-app 2.0.0; me/lib >= 1.0.0; me/db 1.x", "me-app bad",
		"me-lib 1.0.0", "me-lib 2.0.0", "me-lib 1.10.0", "me-db 1.0.0; me-lib < 2.0.0; me-app 2.x")
	same(t, s.install(Request{Source: "me/app"}), "└─┬ me-app (v2.0.0)\n  ├── me-db (v1.0.0)\n  └── me-lib (v1.10.0)\n")
	same(t, Scan(s.ModulePath).List(false), s.dir+"\n├── me-app (v2.0.0)\n├── me-db (v1.0.0)\n└── me-lib (v1.10.0)\n")
	if left, _ := os.ReadDir(s.dir); len(left) != 3 || !strings.Contains(strings.Join(s.logs, "\n"), "Cannot consider a release of me-app") {
		t.Errorf("left %v, logged %q", left, s.logs)
	}
	s.requests.Store(0)
	if s.install(Request{Source: "me-app"}) != "" || s.requests.Load() != 0 {
		t.Error("an installed module was looked up again")
	}
	s.refuse(Request{Source: "me-app", Version: "1.0.0"}, "'me-app' (v2.0.0) is already installed")
	same(t, s.install(Request{Source: "me-app", Version: "3.0.0-rc1", Force: true}), "└── me-app (v3.0.0-rc1)\n")
}

func TestDependenciesAreUpgradedInPlaceWithinTheirMajorVersion(t *testing.T) {
	s := newSite(t, "me-lib 1.0.0", "me-lib 1.5.0", "me-lib 2.0.0", "me-a 1.0.0; me/lib >= 1.2.0", "me-b 1.0.0; me/lib 2.x")
	s.install(Request{Source: "me-lib", Version: "1.0.0"})
	s.refuse(Request{Source: "me-b"}, "'me-b' (v1.0.0) requires 'me-lib' (v2.x)", "'me-lib' (v1.0.0) is installed")
	manifest := filepath.Join(s.dir, "lib/manifests/init.pp")
	check(t, os.WriteFile(manifest, []byte("mine"), 0o644))
	s.refuse(Request{Source: "me-a"}, "local changes", "manifests/init.pp")
	check(t, os.WriteFile(manifest, []byte("me-lib 1.0.0"), 0o644))
	added, sums := filepath.Join(s.dir, "lib/added"), filepath.Join(s.dir, "lib", checksumsName)
	check(t, os.Rename(sums, added))
	s.refuse(Request{Source: "me-a"}, "may have local changes", "nothing records")
	check(t, os.Link(added, sums))
	s.refuse(Request{Source: "me-a"}, "local changes", "added")
	check(t, os.Remove(added))
	s.ModulePath = []string{t.TempDir(), s.dir}
	same(t, s.install(Request{Source: "me-a"}), "└─┬ me-a (v1.0.0)\n  └── me-lib (v1.0.0 -> v1.5.0) ["+s.dir+"]\n")
	same(t, s.install(Request{Source: "me-b", IgnoreDependencies: true}), "└── me-b (v1.0.0)\n")
	same(t, strings.Join(Scan(s.ModulePath).Warnings(), "|"),
		"Module 'me-lib' (v1.5.0) fails to meet some dependencies:\n  'me-b' (v1.0.0) requires 'me-lib' (v2.x)")
}

func TestAFailedInstallChangesNothing(t *testing.T) {
	const last = "me-z 1.0.0"
	s := newSite(t, "me-lib 1.0.0", "me-lib 1.5.0", "me-a 1.0.0; me/lib 1.5.0; me/z 1.x", last,
		"you-lib 1.0.0", "me-b 1.0.0; me/gone 1.x", "me-c 1.0.0; me/z 1.x; you/z 1.x", "you-z 1.0.0")
	s.install(Request{Source: "me-lib", Version: "1.0.0"})
	s.refuse(Request{Source: "you-lib"}, "would overwrite", "me-lib (v1.0.0)")
	s.refuse(Request{Source: "me-b"}, "No releases are available of 'me-gone'")
	s.refuse(Request{Source: "me-c"}, "would both be")
	s.refuse(Request{Source: "me-z", Version: "7.x"}, "the request is for 'me-z' (v7.x)")
	s.refuse(Request{Source: "me-../x"}, "not a module's full name")
	s.served[last] = []byte("other")
	s.refuse(Request{Source: "me-a"}, "did not match expected checksum")
	s.announced[last] = s.served[last]
	s.refuse(Request{Source: "me-a"}, "not a .tar.gz")
	s.served[last], s.announced[last] = nil, moduleArchive(t, "me-lib 9.0.0")
	s.refuse(Request{Source: "me-a"}, "holds 'me-lib' (v9.0.0)")

	var other stage
	check(t, other.lock(s.dir))
	s.refuse(Request{Source: "me-a"}, "another command")
	check(t, other.close())
}

func TestAFailedRenameTakesBackTheEarlierOnes(t *testing.T) {
	s := newSite(t, "me-a 1.0.0")
	s.install(Request{Source: "me-a"})
	before := snapshot(t, s.dir)
	var st stage
	staged, err := st.scratch(s.dir)
	check(t, err)
	check(t, st.replace(filepath.Join(s.dir, "a"), staged))
	st.moves = append(st.moves, move{filepath.Join(s.dir, "missing"), filepath.Join(s.dir, "b")})
	wantError(t, st.commit(), "missing")
	check(t, st.close())
	same(t, snapshot(t, s.dir), before)
}

func TestATarballNeedsTheForgeOnlyForMissingDependencies(t *testing.T) {
	s := newSite(t, "me-lib 1.0.0")
	same(t, s.install(Request{Source: s.save(moduleArchive(t, "me-a 1.0.0-rc1; me/lib 1.x"))}), "└─┬ me-a (v1.0.0-rc1)\n  └── me-lib (v1.0.0)\n")
	s.requests.Store(0)
	s.install(Request{Source: s.save(moduleArchive(t, "me-b 1.0.0; me/lib 1.x"))})
	if s.requests.Load() != 0 {
		t.Error("the Forge was asked")
	}
	same(t, s.install(Request{Source: s.save(moduleArchive(t, "ownerless 1.0.0; me/lib 1.x"))}), "└─┬ ownerless (v1.0.0)\n  └── me-lib (v1.0.0)\n")
	s.refuse(Request{Source: s.save(moduleArchive(t, "me-b 2.0.0"))}, "already installed")
}

func TestTheKeyGoesOnlyToTheForge(t *testing.T) {
	s := newSite(t)
	var keys []string
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys = append(keys, r.Header.Get("Authorization"))
		fmt.Fprint(w, `{"pagination":{"next":"@`+r.Host+`/"},"results":[]}`)
	}))
	defer mirror.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys = append(keys, r.Header.Get("Authorization"))
		http.Redirect(w, r, mirror.URL, http.StatusFound)
	}))
	defer front.Close()
	s.connect(map[string]string{"module_repository": front.URL, "forge_authorization": "Bearer k"})
	s.refuse(Request{Source: "me-a"}, "not a path")
	if !slices.Equal(keys, []string{"Bearer k", ""}) {
		t.Errorf("the keys sent were %q", keys)
	}
}

func TestUninstallKeepsWhatIsNeededOrChanged(t *testing.T) {
	s := newSite(t, "me-a 1.0.0; me/lib 1.x", "me-lib 1.0.0")
	s.install(Request{Source: "me-a"})
	check(t, os.Mkdir(filepath.Join(s.dir, "bare"), 0o755))
	check(t, os.WriteFile(filepath.Join(s.dir, "a/manifests/init.pp"), nil, 0o644))
	same(t, Scan(s.ModulePath).List(true), s.dir+"\n├── bare (???)\n└─┬ me-a (v1.0.0)\n  └── me-lib (v1.0.0)\n")
	before := snapshot(t, s.dir)
	for want, r := range map[string]Removal{
		"required by 'me-a'": {Name: "me/lib", IgnoreChanges: true}, "local changes": {Name: "me-a"},
		"not installed": {Name: "lib"}, "no installed version": {Name: "me-a", Version: "2.x", Force: true},
	} {
		_, err := Uninstall(s.ModulePath, r)
		wantError(t, err, want)
	}
	same(t, snapshot(t, s.dir), before)
	for _, r := range []Removal{{Name: "me-lib", Force: true}, {Name: "me-a", IgnoreChanges: true}, {Name: "bare"}} {
		_, err := Uninstall(s.ModulePath, r)
		check(t, err)
	}
	same(t, snapshot(t, s.dir), s.dir+" \"\"\n")
}

// The resolver skips choices that cannot help. It must still find a solution
// whenever trying every combination does.
func TestResolutionAgreesWithExhaustiveSearch(t *testing.T) {
	const modules, versions = 4, 3
	random, solved := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		all := map[Name][]*release{}
		for i := range modules * versions {
			spec := fmt.Sprintf("me-m%d %d.0.0", i/versions, i%versions)
			for range 1 + random.IntN(3) {
				spec += fmt.Sprintf("; me-m%d %s%d.0.0", random.IntN(modules), []string{"", ">=", "<"}[random.IntN(3)], random.IntN(versions))
			}
			name := Name{"me", fmt.Sprint("m", i/versions)}
			r, err := parseRelease([]byte(`{"metadata":`+metadataOf(spec)+`}`), name)
			check(t, err)
			all[name] = append(all[name], r)
		}
		sound := func(chosen map[string]*release) bool {
			for _, r := range chosen {
				for _, d := range r.Dependencies {
					if other := chosen[d.Name.key()]; other == nil || !d.Range.Includes(other.Version) {
						return false
					}
				}
			}
			return chosen["me-m0"] != nil
		}
		possible := false
		for combination := range 1 << (2 * modules) {
			chosen := map[string]*release{}
			for name, releases := range all {
				if pick := combination >> (2 * (name.Module[1] - '0')) & 3; pick < versions {
					chosen[name.key()] = releases[pick]
				}
			}
			possible = possible || sound(chosen)
		}
		request, err := parseRelease([]byte(`{"metadata":`+metadataOf("me-top 1.0.0; me-m0")+`}`), Name{"me", "top"})
		check(t, err)
		r := resolver{installed: Scan(nil), fetch: func(n Name) ([]*release, error) { return all[n], nil }}
		chosen, err := r.resolve(request.Dependencies[0])
		if possible != (err == nil) || possible && !sound(chosen) {
			t.Fatalf("possible is %v, but got %v, %v", possible, chosen, err)
		}
		if possible {
			solved++
		}
	}
	if solved < 20 || solved > 280 {
		t.Errorf("%d of 300 have a solution, which tests only one outcome", solved)
	}
}

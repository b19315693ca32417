package environments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
)

func TestEnvironmentsFollowTheirBranches(t *testing.T) {
	s := newSite(t)
	s.configure("", `postrun: [sh, -c, 'echo "$0" >TOP/ran', '$modifiedenvs']`)
	s.sh(`git -C control branch feature/x`)
	s.deploy(Options{Noop: true}, "created feature_x, created production")
	s.sh(`test ! -e envs; test ! -e ran`)
	s.deploy(Options{}, "created feature_x, created production")
	same(t, s.sh(`cat ran`), "feature_x production")
	same(t, s.sh(`git -C envs/production log -1 --format='%H %s'`), s.sh(`git -C control log -1 --format='%H %s'`))
	same(t, s.sh(`cat envs/production/`+settings.CommitFile), s.sh(`git -C control rev-parse HEAD`))
	s.deploy(Options{}, "")
	s.deploy(Options{Noop: true}, "")

	s.sh(`cd ntp; git checkout -qb feature/x; put manifests/init.pp 'class ntp { }'; commit`)
	s.deploy(Options{Only: []string{"production"}}, "")
	s.deploy(Options{Only: []string{"feature/x"}}, "updated feature_x")
	same(t, s.sh(`cat envs/*/modules/ntp/manifests/init.pp ran`), "class ntp { }\nclass ntp {}\nfeature_x")

	s.sh(`git -C control branch -D feature/x`)
	s.deploy(Options{Only: []string{"feature/x"}}, "removed feature_x")
	contains(t, s.deploy(Options{Only: []string{"feature/x"}}, "failed feature_x"), "no source has a branch")
	same(t, s.sh(`ls envs; ls envs/.bunraku; ls -d envs/.bunraku/modules/*/ | wc -l`), "production\nlock\nmodules\n1")
}

func TestAFailureLeavesTheOldEnvironment(t *testing.T) {
	s := newSite(t)
	s.deploy(Options{}, "created production")
	before := s.tree("envs/production")
	s.sh(`cd control; git branch good; put Puppetfile "mod 'ntp', git: '$TOP/ntp', tag: 'v9'"; commit`)
	contains(t, s.deploy(Options{}, "created good, failed production"), "ntp, on line 1", `"v9"`)
	s.sh(`cd control; put Puppetfile "mod 'a', git: 'x'; end"; commit`)
	contains(t, s.deploy(Options{}, "failed production"), s.dir+"/envs/production/Puppetfile")
	s.sh(`cd control; put Puppetfile "moduledir '$TOP/out'; mod 'ntp', git: '$TOP/ntp'"; commit`)
	contains(t, s.deploy(Options{}, "failed production"), "outside the environment")
	s.sh(`mkdir out; cd control; ln -s $TOP/out modules; put Puppetfile "mod 'ntp', git: '$TOP/ntp'"; commit`)
	contains(t, s.deploy(Options{}, "failed production"), "a link or a file at modules")
	s.sh(`rmdir out; cd control; rm modules; commit`)
	refuse := func(_ context.Context, name, dir string) error {
		text, err := os.ReadFile(dir + "/modules/ntp/manifests/init.pp")
		return errors.Join(err, fmt.Errorf("%s has %s", name, text))
	}
	contains(t, s.deploy(Options{Check: refuse}, "failed production"), "production has class ntp {}")
	same(t, s.tree("envs/production"), before)
}

func TestNothingIsPurgedWhenTheBranchesAreNotKnown(t *testing.T) {
	s := newSite(t)
	s.deploy(Options{}, "created production")
	before := s.tree("envs")
	fails := func(want string) {
		t.Helper()
		_, err := s.try(Options{})
		contains(t, fmt.Sprint(err), want)
		same(t, s.tree("envs"), before)
	}
	s.configure("filter_command: /no/such/filter", "")
	fails("filter_command could not run")
	s.configure("", "deploy: {write_lock: moving day}")
	fails("moving day")
	s.configure("", "")
	s.sh(`rm -rf control`)
	fails("nothing was changed")
	s.sh(`git init -q control`)
	fails("no branches")
}

func TestBranchesOfOneNameAreNotDeployed(t *testing.T) {
	s := newSite(t)
	s.sh(`git -C control branch a-b`)
	s.deploy(Options{}, "created a_b, created production")
	s.sh(`git -C control branch a/b`)
	contains(t, s.deploy(Options{}, "failed a_b"), "a-b of main and a/b of main")
	s.sh(`test -d envs/a_b`)
}

func TestWhatGitCannotBringBackIsSetAside(t *testing.T) {
	s := newSite(t)
	s.sh(`put envs/production/mine one; put envs/sandbox/mine two`)
	s.deploy(Options{}, "updated production, removed sandbox")
	same(t, s.sh(`cat envs/.bunraku/set-aside/*/*/mine | sort; ls envs/production`), "one\ntwo\nPuppetfile\nmanifests\nmodules")
}

func TestAnEditInOneEnvironmentReachesNoOther(t *testing.T) {
	for _, copies := range []bool{false, true} {
		t.Run(fmt.Sprint("copy=", copies), func(t *testing.T) {
			s := newSite(t)
			s.sh(`git -C control branch other`)
			s.deploy(Options{Copy: copies}, "created other, created production")
			before := s.tree("envs")
			s.sh(`cd envs/other; put manifests/site.pp edited; cd modules/ntp
				echo edit >>manifests/init.pp || :; sed -i s/ntp/x/ manifests/init.pp || :; rm spec/a_spec.rb || :; touch new || :`)
			same(t, s.sh(`cd envs/production/modules/ntp; cat manifests/init.pp spec/*; ls`), "class ntp {}\nspec\nmanifests\nspec")
			s.deploy(Options{Copy: copies}, "updated other")
			contains(t, s.log, "Undid local changes", "manifests/site.pp")
			same(t, s.tree("envs"), before)
		})
	}
}

func TestRootsEnvironmentsShareTheirModules(t *testing.T) {
	testenv.Root(t)
	s := newSite(t)
	if host.SetImmutable(s.dir, true) != nil || host.SetImmutable(s.dir, false) != nil {
		testenv.Missing(t, "a file system with immutable files")
	}
	s.sh(`git -C control branch other`)
	s.deploy(Options{}, "created other, created production")
	same(t, s.sh(`realpath envs/other/modules/ntp`), s.sh(`realpath envs/production/modules/ntp`))
	before := s.tree("envs")
	s.sh(`cp -a envs elsewhere`)
	same(t, s.tree("elsewhere"), before)

	check(t, unprotect(s.dir))
	s.sh(`put envs/other/modules/ntp/manifests/init.pp forced`)
	s.deploy(Options{}, "")
	contains(t, s.log, "Restoring ntp")
	same(t, s.tree("envs"), before)
	s.sh(`! touch envs/other/modules/ntp/new`)

	s.deploy(Options{Copy: true}, "updated other, updated production")
	s.sh(`touch envs/other/modules/ntp/new; test ! -e envs/production/modules/ntp/new`)
}

func TestAReaderSeesOneWholeVersion(t *testing.T) {
	s := newSite(t)
	s.sh(`cd control; put a 0; put z 0; commit`)
	s.deploy(Options{}, "created production")
	dir := s.dir + "/envs/production"
	done, fault := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for err == nil {
			select {
			case <-done:
				fault <- nil
				return
			default:
				err = readWhole(dir)
			}
		}
		fault <- err
	}()
	for i := 1; i <= 4; i++ {
		s.sh(fmt.Sprintf(`cd control; put a %d; put z %[1]d; commit`, i))
		s.deploy(Options{}, "updated production")
	}
	close(done)
	check(t, <-fault)
}

// readWhole reads as a server does: what it read counts if the folder is still the same one afterwards.
func readWhole(dir string) error {
	before, err := os.Stat(dir)
	if err != nil {
		return err
	}
	first, firstErr := os.ReadFile(dir + "/a")
	_, moduleErr := os.Stat(dir + "/modules/ntp/manifests/init.pp")
	last, lastErr := os.ReadFile(dir + "/z")
	after, err := os.Stat(dir)
	if err != nil || !os.SameFile(before, after) {
		return err
	}
	if string(first) != string(last) {
		return fmt.Errorf("one folder had the versions %s and %s", first, last)
	}
	return errors.Join(firstErr, moduleErr, lastErr)
}

func TestTheForgeIsAskedOnlyForWhatMayHaveChanged(t *testing.T) {
	s := newSite(t)
	s.sh(`cd control; put Puppetfile "mod 'me/exact', '0.1.0'; mod 'me/any'; mod 'me/latest', :latest"; commit; git branch other`)
	s.deploy(Options{}, "created other, created production")
	s.requests.Store(0)
	s.deploy(Options{}, "")
	same(t, fmt.Sprint(s.requests.Load()), "1")
	s.newest.Store("2.0.0")
	s.deploy(Options{}, "updated other, updated production")
	same(t, s.sh(`cat envs/other/modules/*/manifests/init.pp`), "# me-any-1.0.0# me-exact-0.1.0# me-latest-2.0.0")
}

func TestALockFileHoldsTheVersions(t *testing.T) {
	s := newSite(t)
	s.sh(`cd control; put .gitignore modules; put Puppetfile "mod 'ntp', git: '../ntp', branch: 'master'"`)
	file, err := forge.ReadPuppetfile(t.Context(), s.dir+"/control")
	check(t, err)
	conf, err := settings.Isolated(s.dir, nil)
	check(t, err)
	_, err = forge.Sync(t.Context(), file, forge.SyncOptions{Settings: conf, Log: s})
	check(t, err)
	s.sh(`cd control; commit; cd ../ntp; put manifests/init.pp later; commit`)
	s.deploy(Options{}, "created production")
	same(t, s.sh(`cat envs/production/modules/ntp/manifests/init.pp`), "class ntp {}")
	s.sh(`cd control; sed -i -E 's/(tree_sha256": ")..../\1abcd/' Puppetfile.lock.json; commit`)
	contains(t, s.deploy(Options{}, "failed production"), "but the lock file has abcd")
}

func TestAPuppetfileSeesTheNameOfItsEnvironment(t *testing.T) {
	s := newSite(t)
	s.sh(`cd control; put Puppetfile "mod File.basename(__dir__), git: '$TOP/ntp'"; commit`)
	s.deploy(Options{}, "created production")
	same(t, s.sh(`ls envs/production/modules`), "production")
}

func TestTypesAreGeneratedBeforeTheSwap(t *testing.T) {
	s := newSite(t)
	s.sh(`put puppet '#!/bin/sh
		mkdir "$6/$4/.resource_types"; echo "$1 $2" >"$6/$4/.resource_types/a.pp"'; chmod +x puppet`)
	s.configure("", "deploy: {generate_types: true, puppet_path: TOP/puppet, purge_levels: [environment]}")
	s.deploy(Options{}, "created production")
	s.deploy(Options{}, "")
	same(t, s.sh(`cat envs/production/.resource_types/a.pp`), "generate types")
}

func TestRecordsOfEachVersionAreRead(t *testing.T) {
	made, err := readRecord("testdata/version-1")
	check(t, err)
	same(t, fmt.Sprint(made.Branch, made.releases(), len(made.Files), made.Modules["modules/stdlib"].Shared), "productionmap[puppetlabs-stdlib:9.6.0] 2 true")

	s := newSite(t)
	s.sh(`put envs/production/` + recordName + ` '{"version": 2}'; cp -r envs/production envs/gone`)
	failures := s.deploy(Options{}, "failed production, failed gone")
	same(t, fmt.Sprint(strings.Count(failures, "a later release")), "2")
	s.sh(`test -e ` + filepath.Join("envs/gone", recordName))
}

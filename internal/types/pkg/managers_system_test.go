//go:build system

package pkg

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// machine drives one provider, on packages that the test has built in dir.
type machine struct {
	*resourcetest.Harness
	t    *testing.T
	dir  string
	base []any
}

func newMachine(t *testing.T, provider string, programs ...string) *machine {
	testenv.Disposable(t)
	testenv.Root(t)
	for _, program := range programs {
		testenv.Program(t, program)
	}
	return &machine{Harness: resourcetest.New(t, New), t: t, dir: t.TempDir(), base: []any{"provider", provider}}
}

func (m *machine) shell(script string) string {
	m.t.Helper()
	command := exec.Command("bash", "-euc", script)
	command.Dir = m.dir
	output, err := command.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// expect applies a package twice, and checks the messages of the first run.
func (m *machine) expect(want, name string, attributes ...any) {
	m.t.Helper()
	changes := m.MustApply(name, append(m.base, attributes...)...)
	if got := strings.Join(resourcetest.Messages(changes), "; "); got != want {
		m.t.Errorf("%s %v: got %q, want %q", name, attributes, got, want)
	}
}

func (m *machine) expectFailure(want, name string, attributes ...any) {
	m.t.Helper()
	if _, err := m.Apply(name, append(m.base, attributes...)...); err == nil || !strings.Contains(err.Error(), want) {
		m.t.Errorf("%s %v: got error %v, want %q", name, attributes, err, want)
	}
}

func (m *machine) expectOutput(want, script string) {
	m.t.Helper()
	if got := m.shell(script); got != want {
		m.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

// newAptMachine publishes bktest 1.0, 1.5 and 2.0, which provide bkvirtual.
func newAptMachine(t *testing.T) *machine {
	m := newMachine(t, "apt", "apt-get")
	m.shell(`mkdir -p repo lists/partial cache/archives/partial none tree/DEBIAN
		for v in 1.0 1.5 2.0; do
			printf 'Package: bktest\nVersion: %s\nArchitecture: all\nProvides: bkvirtual\nMaintainer: t\nDescription: t\n' $v >tree/DEBIAN/control
			dpkg-deb -Znone --build tree repo/$v.deb
			{ cat tree/DEBIAN/control; printf 'Filename: ./%s.deb\nSize: %s\nSHA256: %s\n\n' $v $(stat -c %s repo/$v.deb) $(sha256sum repo/$v.deb | cut -c-64); } >>repo/Packages
		done
		echo "deb [trusted=yes] file:$PWD/repo ./" >sources.list
		echo "Dir::Etc::sourcelist \"$PWD/sources.list\"; Dir::Etc::sourceparts \"$PWD/none\"; Dir::Etc::parts \"$PWD/none\";
			Dir::State::lists \"$PWD/lists\"; Dir::Cache \"$PWD/cache\"; APT::Sandbox::User root;" >apt.conf
		echo 'bktest bktest/answer string forty-two' >answers
		APT_CONFIG=$PWD/apt.conf apt-get -qq update`)
	t.Setenv("APT_CONFIG", m.dir+"/apt.conf")
	return m
}

func TestSystemApt(t *testing.T) {
	m := newAptMachine(t)
	m.expect("ensure: created", "bktest", "ensure", "<2.0", "mark", "hold", "responsefile", m.dir+"/answers")
	m.expectOutput("1.5 hold ok installed", `dpkg-query -Wf '${Version} ${Status}' bktest`)
	m.expectOutput("0 forty-two", "echo get bktest/answer | debconf-communicate")
	m.expect("", "bkvirtual", "allow_virtual", true)

	m.expectFailure("Version '9' for 'bktest' was not found", "bktest", "ensure", "9")
	m.expectOutput("bktest", "apt-mark showhold bktest")
	m.expectFailure("No available version of bktest is within '>2.0'", "bktest", "ensure", ">2.0")
	m.expectFailure("returned 100: [redacted]", "bktest", "ensure", "9", "install_options", value.NewSensitive(value.String("--sesame")))
	if logged := strings.Join(m.Logged(), "\n"); strings.Contains(logged, "sesame") {
		t.Errorf("a secret was logged:\n%s", logged)
	}

	m.expect("ensure: ensure changed '1.5' to '2.0'", "bktest", "ensure", "latest")
	listed, err := m.Current().(resource.Lister).List()
	if !containsTitle(listed, "bktest") {
		t.Errorf("bktest is not listed: %v", err)
	}

	// One run sees what dpkg does behind its back.
	instance, _ := m.Declare("bktest", "provider", "apt")
	before := instance.(resource.Prober).Probe()
	m.shell("dpkg --purge bktest")
	if after := instance.(resource.Prober).Probe(); !before || after {
		t.Errorf("in sync before the purge: %v, after it: %v", before, after)
	}
}

func TestSystemAptsCandidatesAreAskedForAgainAfterAChange(t *testing.T) {
	m := newAptMachine(t)
	m.expect("ensure: created", "bktest", "ensure", "1.5")
	t.Cleanup(func() { m.shell("dpkg --purge bktest") })
	pin := func(version string) {
		m.shell(`printf 'Package: bktest\nPin: version ` + version + `\nPin-Priority: 1001\n' >pins
			echo "Dir::Etc::preferences \"$PWD/pins\";" >>apt.conf`)
		m.Run.Touched()
	}
	m.NextRun()
	var instances []resource.Instance
	for _, name := range []string{"dpkg", "apt", "bktest"} {
		instance, _ := m.Declare(name, "provider", "apt", "ensure", "latest")
		instances = append(instances, instance)
	}
	if err := m.Current().(resource.Prefetcher).Prefetch("apt", instances); err != nil {
		t.Fatal(err)
	}
	isLatest := func(i int) bool { return instances[i].(resource.Prober).Probe() }
	pin("1.5")
	if !isLatest(0) || m.Current().(*packageType).shared.candidates["bktest"] != "1.5" {
		t.Error("the first package did not ask for the others")
	}
	pin("2.0")
	if !isLatest(1) || isLatest(2) {
		t.Error("a candidate outlived a change")
	}
}

func containsTitle(decls []*catalog.Resource, title string) bool {
	for _, decl := range decls {
		if decl.Title == title {
			return true
		}
	}
	return false
}

// newRPMMachine publishes the same packages as RPMs, with the epoch 3.
func newRPMMachine(t *testing.T, provider string, programs ...string) *machine {
	m := newMachine(t, provider, append(programs, "rpmbuild", "createrepo_c")...)
	// Debian's rpm keeps its database in HOME, which providers do not pass on.
	m.shell(`mkdir -p /etc/rpm /etc/dnf repos; echo "%_dbpath $PWD/db" >/etc/rpm/macros
		for v in 1.0 1.5 2.0; do
			printf 'Name: bktest\nEpoch: 3\nVersion: %s\nRelease: 1\nProvides: bkvirtual\nSummary: t\nLicense: t\nBuildArch: noarch\n%%description\n%%files\n' $v >spec
			rpmbuild --quiet -bb --define "_topdir $PWD" spec
		done
		createrepo_c -q RPMS; rpm --initdb
		printf '[main]\ngpgcheck=0\nreposdir=%s/repos\ncachedir=%s/cache\n' $PWD $PWD >/etc/dnf/dnf.conf
		printf '[local]\nname=local\nbaseurl=file://%s/RPMS\n' $PWD >repos/local.repo`)
	return m
}

func TestSystemDnfAndRPM(t *testing.T) {
	m := newRPMMachine(t, "dnf", "dnf")
	m.expect("ensure: created", "bktest", "ensure", ">=3:1.0 <3:2.0")
	m.expectOutput("bktest-1.5-1.noarch", "rpm -qa")
	m.expect("", "bkvirtual")
	m.expect("ensure: ensure changed '3:1.5-1' to '1.0'", "bktest.noarch", "ensure", "1.0")
	m.expect("ensure: ensure changed '3:1.0-1' to '3:2.0-1'", "bktest", "ensure", "latest")
	m.expect("ensure: purged", "bktest", "ensure", "purged")
	m.expectFailure("returned 1", "bkvirtual", "allow_virtual", false)

	m.base = []any{"provider", "rpm"}
	m.expect("ensure: created", "bktest", "source", m.dir+"/RPMS/noarch/bktest-1.5-1.noarch.rpm")
	m.expect("ensure: ensure changed '3:1.5-1' to '3:1.0-1'", "bktest", "ensure", "latest", "source", m.dir+"/RPMS/noarch/bktest-1.0-1.noarch.rpm")
	m.expect("ensure: removed", "bktest", "ensure", "absent")
	m.expectOutput("", "rpm -qa")
}

func TestSystemPip(t *testing.T) {
	m := newMachine(t, "pip3", "python3")
	m.base = append(m.base, "command", m.dir+"/env/bin/pip")
	m.expectFailure("does not exist on this host", "bk-test")
	m.shell(`python3 -m venv env; mkdir wheels
		for v in 1.0 1.5 2.0 3.0rc1; do
			info=bk_test-$v.dist-info; mkdir $info; touch $info/RECORD
			printf 'Metadata-Version: 2.1\nName: bk_test\nVersion: %s\n' $v >$info/METADATA
			printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
			python3 -m zipfile -c wheels/bk_test-$v-py3-none-any.whl $info
		done`)
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", m.dir+"/wheels")

	m.expect("ensure: created", "BK.test", "ensure", ">1.0 <2.0")
	m.expect("ensure: ensure changed '1.5' to '2.0'", "bk-test", "ensure", "latest")
	m.expect("ensure: removed", "bk-test", "ensure", "absent")
	m.expect("ensure: created", "bk-test", "source", "file://"+m.dir+"/wheels/bk_test-1.0-py3-none-any.whl")
	m.expectOutput("bk_test-1.0.dist-info", "ls env/lib/*/site-packages | grep bk_")
}

func TestSystemGem(t *testing.T) {
	m := newMachine(t, "gem", "gem")
	m.shell(`mkdir -p repo/gems; cd repo/gems
		ruby -rrubygems/package -e '%w[1.0 1.5 2.0].each { |v|
			Gem::Package.build(Gem::Specification.new { |s| s.name = "bktest"; s.version = v; s.summary = "t"; s.authors = ["t"] }, true) }'
		cd ../..; gem generate_index -d repo; printf ':sources:\n- file://%s/repo\n' $PWD >.gemrc`)
	t.Setenv("HOME", m.dir)
	t.Setenv("GEMRC", m.dir+"/.gemrc")
	t.Setenv("GEM_HOME", m.dir+"/installed")

	m.expect("ensure: created", "bktest", "ensure", "~> 1.0")
	m.expect("ensure: ensure changed ['1.5'] to '2.0'", "bktest", "ensure", "latest")
	m.expect("", "bktest", "ensure", ">1.0 <2.0")
	m.expect("ensure: removed", "bktest", "ensure", "absent")
	m.expect("ensure: created", "bktest", "source", m.dir+"/repo/gems/bktest-1.0.gem")
	m.expectOutput("bktest-1.0.gemspec", "ls installed/specifications")
	m.expectFailure("Could not find a valid gem", "bkunknown")
}

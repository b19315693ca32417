package pkg

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/value"
)

func TestBadDeclarationsAreRefused(t *testing.T) {
	for want, attributes := range map[string][]any{
		"must have features 'versionable' to set 'ensure' to '1.0'": {"provider", "dpkg", "ensure", "1.0"},
		"must have features 'purgeable'":                            {"provider", "gem", "ensure", "purged"},
		`You cannot use "mark" property`:                            {"provider", "apt", "ensure", "absent", "mark", "hold"},
		"Name must be a String not Integer":                         {"name", 7},
		"would be read as an option":                                {"name", "--reinstall"},
		"Expected either a string or hash of options":               {"provider", "apt", "install_options", 3},
		"To remove a package, use absent":                           {"ensure", false},
		"Invalid package provider 'atp'":                            {"provider", "atp"},
	} {
		if _, err := resourcetest.New(t, New).Declare("app", attributes...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", attributes, err, want)
		}
	}
}

func TestOptionsBecomeArguments(t *testing.T) {
	options := value.Array{value.String("-q"), resourcetest.Hash("--b", "2 3", "--a", 1)}
	instance, err := resourcetest.New(t, New).Declare("app", "provider", "gem", "install_options", options)
	if want := []string{"-q", "--a=1", `--b="2 3"`}; err != nil || !slices.Equal(instance.(*pack).installOptions, want) {
		t.Errorf("got %q, %v; want %q", instance.(*pack).installOptions, err, want)
	}
}

func TestAnUnsupportedManagerIsNotReplaced(t *testing.T) {
	h := resourcetest.New(t, New)
	h.Run.Facts = resourcetest.Facts{"os": resourcetest.Hash("family", "Gentoo", "name", "Gentoo")}
	instance, _ := h.Declare("app")
	if name, err := instance.(resource.Provided).Provider(); err == nil || !strings.Contains(err.Error(), "Provider portage is not functional") {
		t.Errorf("got the provider %q, and error %v", name, err)
	}
}

func TestAnInstalledArchitectureCounts(t *testing.T) {
	debs := parseDebs("hold ok installed\tlib\t1.0\tv, w (= 1)\ndeinstall ok config-files\tlib\t0.9\t\n" +
		"install ok half-configured\thalf\t2\t\nunknown ok not-installed\tnever\t\t\n")
	var got []string
	for _, d := range debs {
		got = append(got, d.name+" "+d.ensure().String())
	}
	if want := []string{"lib 1.0", "half absent", "never purged"}; !slices.Equal(got, want) || !debs[0].held {
		t.Errorf("got %q, want %q and a hold", got, want)
	}
	if !debs[0].standsFor(&spec{name: "w", want: present}) || debs[0].standsFor(&spec{name: "w", want: absent}) {
		t.Error("a versioned Provides must satisfy present, and never cause a removal")
	}
}

func TestWrappedYumListingsAreRead(t *testing.T) {
	rows := parseListing("Last metadata expiration check: 0:01:02 ago on Mon 01 Jan.\n\na.very.long-name.noarch\n" +
		"      2:1.0-1.el9   base\nb.aarch64 3-1 updates\nObsoleting Packages\nc.noarch 1-1 base\n")
	if want := []listedRPM{{"a.very.long-name.noarch", "2:1.0-1.el9"}, {"b.aarch64", "3-1"}}; !slices.Equal(rows, want) {
		t.Errorf("got %v, want %v", rows, want)
	}
}

func TestRPMsAreErasedAsDeclared(t *testing.T) {
	have := parseRPMs("kernel 0 6.1 1 x86_64\nkernel 1 6.2 1 x86_64\n")[0]
	for _, c := range []struct {
		spec spec
		want []string
	}{
		{spec{name: "kernel"}, []string{"kernel"}},
		{spec{name: "kernel.x86_64"}, []string{"kernel.x86_64"}},
		{spec{name: "kernel-6.2-1"}, []string{"kernel-6.2-1"}},
		{spec{name: "kernel", sideBySide: true}, []string{"kernel-6.1-1", "kernel-6.2-1"}},
	} {
		if got := rpmsToErase(request{spec: &c.spec}, have); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.spec.name, got, c.want)
		}
	}
}

func TestGemListingsAreRead(t *testing.T) {
	got := parseGems("Ignoring x-1 because its extensions are not built (really)\n\njson (2.7.0 ruby java, default: 2.6.1)\n")
	if want := []status{{name: "json", versions: []string{"2.7.0", "2.6.1"}, listed: true}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzListingsGiveNamedPackages(f *testing.F) {
	f.Add("install ok installed\ta\t1\t\nb.noarch 1-1 r\nc (1.0)\nd 0 1 1 noarch\n")
	f.Fuzz(func(t *testing.T, text string) {
		parseDebs(text)
		parseListing(text)
		for _, found := range slices.Concat(parseRPMs(text), parseGems(text), parseAPKs(text)) {
			if found.name == "" || !found.installed() {
				t.Errorf("%q gave %v", text, found)
			}
		}
	})
}

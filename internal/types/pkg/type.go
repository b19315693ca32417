// Package pkg is the package type.
//
//	schema.go   attributes and providers
//	type.go     choosing a provider, prefetching and listing
//	package.go  one declared package
//	state.go    comparing it with the machine
//	reversal.go setting it back
//	change.go   changing it: waiting for locks, and checking the outcome
//	shared.go   one command's answer for many packages
//	dpkg.go     dpkg, and its database
//	apt.go      apt, on top of dpkg
//	rpm.go      rpm
//	yum.go      yum and dnf, on top of rpm
//	dnfmodule.go  dnf's modules, which have a state of their own
//	zypper.go   zypper, on top of rpm
//	pacman.go   pacman
//	apk.go      apk
//	pip.go      pip, pip2 and pip3
//	gem.go      gem and puppet_gem
//
// Package version, beneath it, orders versions.
package pkg

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// manager is what a provider does. Its methods that only read are safe for concurrent use.
type manager interface {
	// list returns what is installed. Command is the declared one, or "".
	list(tools provider.Tools, command string) ([]status, error)
	query(r request) (status, error)
	// satisfies reports whether an installed package is at a wanted version, or within a range.
	satisfies(r request, have status, want string) bool
	// latest returns the version that "latest" asks for, given an installed package.
	latest(r request, have status) (string, error)
	install(r request, have status) error
	remove(r request, have status) error
}

// errNoCommand is wrapped by the error of a provider whose pip or gem is not there.
var errNoCommand = errors.New("on this host")

type packageType struct {
	// prefetched lists the packages that Prefetch has given a status.
	prefetched []*pack
	shared     *sharedAnswers

	schema *resource.Schema
	tools  provider.Tools
	run    *resource.Run
	// system has the providers that may be the default. Puppet would fall back
	// on gem or pip, and install something else of the same name.
	system, all *resource.Providers
	managers    map[string]manager
}

// New returns the package type for one run.
func New(run *resource.Run) resource.Type {
	schema, system := Schema(), systemCandidates(run.Facts)
	all := slices.Clone(system)
	// As in Puppet these are always suitable, since each package may name its own command.
	for _, name := range []string{"gem", "pip", "pip2", "pip3", "puppet_gem"} {
		all = append(all, resource.Candidate{Name: name})
	}
	all = append(all, resource.Candidate{Name: dnfModule, Suitable: provider.Needs("dnf")})
	deb := &dpkg{}
	return &packageType{
		schema: schema, tools: provider.NewTools(run), run: run, shared: &sharedAnswers{run: run},
		system: resource.NewProviders(schema, system...), all: resource.NewProviders(schema, all...),
		managers: map[string]manager{
			"dpkg": deb, "apt": apt{deb}, "rpm": rpm{}, "zypper": &zypper{}, "pacman": pacman{}, "apk": apk{},
			"yum":  &yum{program: "yum", quiet: []string{"-d", "0", "-e", "0"}, upgrade: "update"},
			"dnf":  &yum{program: "dnf", upgrade: "upgrade"},
			"pip":  pip{target{"pip", []string{"pip", "pip-python", "pip2", "pip-2"}}},
			"pip2": pip{target{"pip2", []string{"pip2"}}}, "pip3": pip{target{"pip3", []string{"pip3"}}},
			"gem": gem{target{"gem", []string{"gem"}}}, "puppet_gem": gem{target{"puppet_gem", []string{pluginGem(run)}}},
		},
	}
}

// pluginGem returns the gem command beside the Ruby that runs plugins.
func pluginGem(run *resource.Run) string {
	dir, _ := filepath.Split(run.Settings.String(setting.Ruby))
	return dir + "gem"
}

func systemCandidates(facts resource.Facts) []resource.Candidate {
	redhat := provider.DefaultFor(facts, 1, "os.family", "RedHat")
	beforeDnf := func() bool {
		return redhat() > 0 && resource.FactIs(facts, "os.release.major", "4", "5", "6", "7")
	}
	dnf, yum := redhat, provider.DefaultFor(facts, 1, "os.name", "Amazon")
	if beforeDnf() {
		dnf, yum = nil, redhat
	}
	return []resource.Candidate{
		{Name: "dnf", Suitable: provider.Needs("dnf", "rpm"), Default: dnf},
		{Name: "apt", Default: provider.DefaultFor(facts, 1, "os.family", "Debian"),
			Suitable: provider.Needs(aptGet, aptCache, aptMark, debconfSet, dpkgTool, dpkgQuery)},
		{Name: "yum", Suitable: provider.Needs("yum", "rpm"), Default: yum},
		{Name: "zypper", Suitable: provider.Needs("zypper", "rpm"), Default: provider.DefaultFor(facts, 1, "os.family", "Suse")},
		{Name: "pacman", Suitable: provider.Needs("pacman"), Default: provider.DefaultFor(facts, 1, "os.family", "Archlinux")},
		{Name: "apk", Suitable: provider.Needs("apk"), Default: provider.DefaultFor(facts, 1, "os.name", "Alpine")},
		{Name: "dpkg", Suitable: provider.Needs(dpkgTool, dpkgDeb, dpkgQuery)},
		{Name: "rpm", Suitable: provider.Needs("rpm")},
		provider.Only("portage", facts, "os.family", "Gentoo"),
		provider.Only("tdnf", facts, "os.name", "PhotonOS"),
		provider.Only("urpmi", facts, "os.name", "Mandriva", "Mandrake"),
		provider.Only("opkg", facts, "os.name", "OpenWrt"),
		provider.Only("pkgdmg", facts, "os.name", "Darwin"),
	}
}

func (t *packageType) Schema() *resource.Schema { return t.schema }

// Prefetch hands each package that is installed now its status. As in Puppet,
// that is not read again, while a missing package is looked up at its turn.
func (t *packageType) Prefetch(name string, instances []resource.Instance) error {
	if name == dnfModule {
		return nil
	}
	byCommand := map[string]map[string]status{}
	for _, instance := range instances {
		p, ok := instance.(*pack)
		// An environment may lead pip or gem to other packages, so each such resource asks for itself.
		if !ok || p.decl.Has("environment") {
			continue
		}
		known, listed := byCommand[p.command]
		if !listed {
			all, err := t.shared.list(name, t.managers[name], t.tools, p.command)
			if err != nil && !errors.Is(err, errNoCommand) {
				return err
			}
			known = make(map[string]status, len(all))
			for _, have := range all {
				known[have.name] = have
			}
			byCommand[p.command] = known
		}
		if have, found := known[p.name]; found {
			p.prefetched = &have
			t.prefetched = append(t.prefetched, p)
			if name == "apt" && slices.Contains(p.accepted, latest) {
				t.shared.awaited = append(t.shared.awaited, p.name)
			}
		}
	}
	return nil
}

// ClearCache implements resource.CachingType.
func (t *packageType) ClearCache() {
	for _, p := range t.prefetched {
		p.prefetched = nil
	}
	t.prefetched = nil
}

// List returns the packages of every suitable provider, and no modules of dnf. The first to have a name keeps it.
func (t *packageType) List() ([]*catalog.Resource, error) {
	var found []*catalog.Resource
	seen := map[string]bool{}
	databases := map[string]string{"apt": "dpkg", "dnf": "rpm", "yum": "rpm", "zypper": "rpm", "puppet_gem": "gem"}
	listed := map[string]bool{}
	for _, name := range t.all.Suitable() {
		database, shared := databases[name]
		if !shared {
			database = name
		}
		if listed[database] || name == dnfModule {
			continue
		}
		listed[database] = true
		all, err := t.managers[name].list(t.tools, "")
		switch {
		case err == nil || errors.Is(err, errNoCommand):
		case database == "dpkg" || database == "rpm":
			return nil, err
		default:
			// A broken pip or gem does not hide the system's packages.
			t.run.Log.Log(diag.Entry{Level: diag.Warning, Message: fmt.Sprintf("Could not list the packages of %s: %v", name, err)})
		}
		for _, have := range all {
			if !seen[have.name] {
				seen[have.name] = true
				decl := provider.Found("Package", have.name)
				decl.Set("provider", value.String(name))
				found = append(found, decl)
			}
		}
	}
	return found, nil
}

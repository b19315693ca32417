package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/types/provider"
)

const (
	dpkgTool  = "/usr/bin/dpkg"
	dpkgDeb   = "/usr/bin/dpkg-deb"
	dpkgQuery = "/usr/bin/dpkg-query"
)

// deb is one line of dpkg-query.
type deb struct {
	status
	// flag is "ok", or says what is wrong with the package.
	flag     string
	provides string
}

type dpkg struct {
	mu sync.Mutex
	// all is the whole database as it was when its files were as in stamp.
	all   []deb
	stamp []os.FileInfo
}

func queryDebs(tools provider.Tools, pattern string) ([]deb, error) {
	const noMatch = 1
	args := []string{dpkgQuery, "-W", "--showformat", `${Status}\t${Package}\t${Version}\t${Provides}\n`, pattern}
	result, err := tools.Ask(args...)
	if err == nil && result.Status > noMatch {
		err = tools.Failure(result, args...)
	}
	return parseDebs(result.Stdout), err
}

func parseDebs(text string) []deb {
	var debs []deb
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		state := strings.Fields(fields[0])
		if len(fields) != 4 || len(state) != 3 {
			continue
		}
		d := deb{status: status{name: fields[1], held: state[0] == "hold"}, flag: state[1], provides: fields[3]}
		switch state[2] {
		case "not-installed":
			d.gone = purged
		case "config-files", "half-installed", "unpacked", "half-configured":
			d.gone = absent
		default:
			d.versions = []string{fields[2]}
		}
		// Of a package's architectures, which are neighbours, the most installed one counts.
		if last := len(debs) - 1; last < 0 || debs[last].name != d.name {
			debs = append(debs, d)
		} else if !debs[last].installed() && d.gone != purged {
			debs[last] = d
		}
	}
	return debs
}

func dpkgDir() string {
	return cmp.Or(os.Getenv("DPKG_ADMINDIR"), os.Getenv("DPKG_ROOT")+"/var/lib/dpkg")
}

// database asks dpkg-query again only if dpkg has written since. It replaces
// its status file by renaming, and until then keeps a journal in updates.
func (d *dpkg) database(tools provider.Tools) ([]deb, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dir := dpkgDir()
	var stamp []os.FileInfo
	if journal, err := os.ReadDir(dir + "/updates"); err == nil && len(journal) == 0 {
		if info, err := os.Stat(dir + "/status"); err == nil {
			stamp = append(stamp, info)
		}
	}
	same := func(a, b os.FileInfo) bool {
		return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
	}
	if stamp != nil && slices.EqualFunc(stamp, d.stamp, same) {
		return d.all, nil
	}
	all, err := queryDebs(tools, "*")
	if err == nil {
		d.all, d.stamp = all, stamp
	}
	return all, err
}

func (d *dpkg) list(tools provider.Tools, _ string) ([]status, error) {
	all, err := d.database(tools)
	var known []status
	for _, entry := range all {
		if entry.gone != purged {
			known = append(known, entry.status)
		}
	}
	return known, err
}

func (d *dpkg) query(r request) (status, error) {
	entry, err := d.find(r)
	if err == nil && entry.flag != "ok" {
		err = fmt.Errorf("Package %s, version %s is in error state: %s", entry.name, entry.ensure(), entry.flag)
	}
	return entry.status, err
}

func (d *dpkg) find(r request) (deb, error) {
	missing := deb{status: status{name: r.name, gone: purged}, flag: "ok"}
	if strings.ContainsAny(r.name, ":*?[\\") || r.name != strings.ToLower(r.name) {
		// Only dpkg-query knows what an architecture or a pattern selects.
		matches, err := queryDebs(r.tools, r.name)
		name, arch, _ := strings.Cut(r.name, ":")
		if len(matches) == 0 && err == nil && arch != "" {
			// apt-get takes these for the machine's own, and a package for all architectures for any.
			if arch != "any" && arch != "native" {
				name += ":all"
			}
			matches, err = queryDebs(r.tools, name)
		}
		if len(matches) == 0 {
			return missing, err
		}
		found := matches[max(0, slices.IndexFunc(matches, func(entry deb) bool { return entry.installed() }))]
		found.name = r.name
		return found, err
	}
	all, err := d.database(r.tools)
	found := missing
	if i := slices.IndexFunc(all, func(entry deb) bool { return entry.name == r.name }); i >= 0 {
		found = all[i]
	}
	if r.allowVirtual && !found.installed() {
		if i := slices.IndexFunc(all, func(entry deb) bool { return entry.standsFor(r.spec) }); i >= 0 {
			found = all[i]
			r.log(diag.Info, fmt.Sprintf("Package %s is virtual, defaulting to %s", r.name, found.name))
		}
	}
	return found, err
}

// standsFor reports whether an installed package provides a name. Puppet
// overlooks "Provides: name (= 1.0)", so that is never a reason to remove one.
func (d deb) standsFor(s *spec) bool {
	for item := range strings.SplitSeq(d.provides, ", ") {
		if name, _, versioned := strings.Cut(item, " "); name == s.name && (!versioned || !s.unwanted()) {
			return d.installed()
		}
	}
	return false
}

func (*dpkg) satisfies(request, status, string) bool { return false }

func (*dpkg) latest(r request, _ status) (string, error) {
	if r.source == "" {
		return "", fmt.Errorf("Could not update: %w", errNoSource)
	}
	output, err := r.tools.Output(dpkgDeb, "--show", r.source)
	name, newest, _ := strings.Cut(strings.TrimSpace(output), "\t")
	if err == nil && !strings.Contains(name, r.name) {
		r.log(diag.Warning, "source doesn't contain named package, but "+name)
	}
	return newest, err
}

func (*dpkg) install(r request, have status) error {
	if r.source == "" {
		return errNoSource
	}
	if err := checkSource(r); err != nil {
		return err
	}
	return released(r, have, dpkgTool, configOption(r), "-i", r.source)
}

// checkSource fails for a file that holds another package, which would be
// installed again on every run. The installer reports one that cannot be read.
func checkSource(r request) error {
	result, err := r.tools.Ask(dpkgDeb, "--show", "--showformat", `install ok installed\t${Package}\t${Version}\t${Provides}\n`, r.source)
	name, _, _ := strings.Cut(strings.ToLower(r.name), ":")
	for _, held := range parseDebs(result.Stdout) {
		isProvided := (r.allowVirtual || r.virtualIfUnreal) && held.standsFor(r.spec)
		if held.name != name && !isProvided {
			return fmt.Errorf("the source holds the package %s, and not %s", held.name, r.name)
		}
	}
	return err
}

func (*dpkg) remove(r request, have status) error {
	return unattended(r).do(dpkgTool, "-r", have.name)
}

func (*dpkg) purge(r request, have status) error {
	return unattended(r).do(dpkgTool, "--purge", have.name)
}

func configOption(r request) string {
	if r.keepConfig {
		return "--force-confold"
	}
	return "--force-confnew"
}

// unattended puts its settings first, so that the declared environment can overrule them.
func unattended(r request) request {
	quiet := []string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none"}
	r.tools.Base.Env = append(quiet, r.tools.Base.Env...)
	return r
}

// released runs an installer with the package's hold lifted. The package is
// held afterwards if it is marked so, or if it was held and nothing was installed.
func released(r request, have status, args ...string) error {
	if have.held {
		if err := hold(r, have.name, false); err != nil {
			return err
		}
	}
	err := unattended(r).do(args...)
	if r.mark == "hold" || err != nil && have.held {
		err = errors.Join(err, hold(r, have.name, true))
	}
	return err
}

func hold(r request, name string, held bool) error {
	selection := " install\n"
	if held {
		selection = " hold\n"
	}
	return r.whenUnlocked(func() error { return r.tools.Feeding(name+selection).Do(dpkgTool, "--set-selections") })
}

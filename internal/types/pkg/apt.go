package pkg

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/types/pkg/version"
)

const (
	aptGet     = "/usr/bin/apt-get"
	aptCache   = "/usr/bin/apt-cache"
	aptMark    = "/usr/bin/apt-mark"
	debconfSet = "/usr/bin/debconf-set-selections"
	aptSources = "/etc/apt/sources.list"
)

type apt struct{ *dpkg }

func (apt) satisfies(_ request, have status, want string) bool {
	// apt-get takes a version such as 1.2* for any that matches.
	matches, _ := path.Match(want, have.versions[0])
	wanted, _ := version.ParseRange(version.Debian{}, want)
	return matches || wanted.Includes(have.versions[0])
}

func (a apt) query(r request) (status, error) {
	have, err := a.dpkg.query(r)
	if err != nil || have.installed() || !r.virtualIfUnreal {
		return have, err
	}
	all, err := a.database(r.tools)
	i := slices.IndexFunc(all, func(entry deb) bool { return entry.standsFor(r.spec) })
	if i < 0 {
		return have, err
	}
	// Asked for a name that is only provided, apt-get would install nothing.
	candidate, _, err := candidateOf(r, r.name)
	if err != nil || candidate != "" {
		return have, err
	}
	return all[i].status, nil
}

// candidateOf returns the version that apt would install, if any, and whether
// it knows the very name. One that it does not know, it takes for a pattern.
func candidateOf(r request, name string) (candidate string, known bool, err error) {
	output, err := r.tools.Output(aptCache, "policy", name)
	plain, _, _ := strings.Cut(strings.ToLower(name), ":")
	candidate, known = parseCandidates(output)[plain]
	return candidate, known, err
}

// checkName fails where apt-get would install or remove something else than the declared name.
func checkName(r request, name string) error {
	isPlain := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789:-") == "" && !strings.HasSuffix(name, "-")
	mayBeVirtual := r.allowVirtual || r.virtualIfUnreal
	if isPlain && mayBeVirtual {
		return nil
	}
	candidate, known, err := candidateOf(r, name)
	switch {
	case err != nil:
		return err
	case !known:
		return fmt.Errorf("Unable to locate package %s", name)
	case candidate == "" && !mayBeVirtual && !r.exact():
		return fmt.Errorf("Package %s has no installation candidate, and allow_virtual is false", name)
	}
	return nil
}

func (a apt) latest(r request, have status) (string, error) {
	if r.source != "" {
		return a.dpkg.latest(r, have)
	}
	candidate := r.shared.candidate(r.tools, have.name)
	if candidate != "" {
		return candidate, nil
	}
	candidate, _, err := candidateOf(r, have.name)
	if err == nil && candidate == "" {
		err = errors.New("Could not find latest version")
	}
	return candidate, err
}

func (apt) install(r request, have status) error {
	if err := preseed(r); err != nil {
		return err
	}
	if sources, _ := os.ReadFile(aptSources); namesCDROM(string(sources)) && !r.allowCDROM {
		return errors.New(aptSources + " contains a cdrom source; not installing.  Use 'allowcdrom' to override this failure.")
	}
	args := []string{aptGet, "-q", "-y", "-o", "DPkg::Options::=" + configOption(r)}
	if r.exact() {
		args = append(args, "--force-yes")
	}
	wanted, err := aptTarget(r, have.name)
	if err != nil {
		return err
	}
	return released(r, have, slices.Concat(args, r.installOptions, []string{"install", wanted})...)
}

// aptTarget returns the argument of "apt-get install".
func aptTarget(r request, name string) (string, error) {
	if r.source != "" {
		return r.source, checkSource(r)
	}
	if err := checkName(r, name); err != nil {
		return "", err
	}
	switch {
	case r.exact():
		best, err := bestDeb(r, name)
		return name + "=" + best, err
	case r.release != "":
		return name + "/" + r.release, nil
	}
	return name, nil
}

// bestDeb returns the version to ask apt for: the declared one, or the highest within a range.
func bestDeb(r request, name string) (string, error) {
	wanted, ok := version.ParseRange(version.Debian{}, r.want)
	if !ok || wanted.Exact() {
		return r.want, nil
	}
	available, err := aptVersions(r, name)
	return bestOf(r, wanted, available, err)
}

// aptVersions lists the versions of a package that the repositories have.
func aptVersions(r request, name string) ([]string, error) {
	output, err := r.tools.Output(aptCache, "madison", name)
	var available []string
	for line := range strings.Lines(output) {
		if columns := strings.Split(line, "|"); len(columns) == 3 && !strings.HasSuffix(strings.TrimSpace(line), "Sources") {
			available = append(available, strings.TrimSpace(columns[1]))
		}
	}
	return available, err
}

func (apt) offers(r request, version string) (bool, error) {
	available, err := aptVersions(r, r.name)
	return slices.Contains(available, version), err
}

func bestOf(r request, wanted version.Range, available []string, err error) (string, error) {
	best, found := wanted.Best(available)
	if err == nil && !found {
		err = fmt.Errorf("No available version of %s is within '%s'; there are %v", r.name, r.want, available)
	}
	return best, err
}

func namesCDROM(sources string) bool {
	for line := range strings.Lines(sources) {
		if line, _, _ = strings.Cut(line, "#"); strings.Contains(line, "cdrom:") {
			return true
		}
	}
	return false
}

func preseed(r request) error {
	if r.responseFile == "" {
		return nil
	}
	if _, err := os.Stat(r.responseFile); errors.Is(err, os.ErrNotExist) {
		r.log(diag.Info, "No responsefile specified or non existent, not preseeding anything")
		return nil
	}
	r.log(diag.Info, "Preseeding "+r.responseFile+" to debconf-set-selections")
	return unattended(r).do(debconfSet, r.responseFile)
}

func (apt) remove(r request, have status) error { return aptRemove(r, have, "remove", have.name) }

// purge ends with dpkg, since apt leaves the files of a package that was removed before.
func (a apt) purge(r request, have status) error {
	if err := aptRemove(r, have, "remove", "--purge", have.name); err != nil {
		return err
	}
	return a.dpkg.purge(r, have)
}

func aptRemove(r request, have status, action ...string) error {
	if err := preseed(r); err != nil {
		return err
	}
	args := []string{aptGet, "-y", "-q"}
	if have.held {
		args = append(args, "--allow-change-held-packages")
	}
	return unattended(r).do(append(args, action...)...)
}

package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/types/pkg/version"
	"bunraku/internal/types/provider"
)

const rpmFormat = `%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH}\n`

var errNoRPM = errors.New("RPMs must specify a package source")

type rpm struct{}

// parseRPMs gathers the versions of each name, as a kernel has several.
func parseRPMs(text string) []status {
	var all []status
	for _, line := range slices.Sorted(strings.Lines(text)) {
		fields := strings.Fields(line)
		if len(fields) != 5 {
			continue
		}
		v := strings.TrimPrefix(fields[1]+":", "0:") + fields[2] + "-" + fields[3]
		if last := len(all) - 1; last < 0 || all[last].name != fields[0] {
			all = append(all, status{name: fields[0], versions: []string{v}, arch: fields[4]})
		} else if !slices.Contains(all[last].versions, v) {
			all[last].versions = append(all[last].versions, v)
		}
	}
	return all
}

func (rpm) list(tools provider.Tools, _ string) ([]status, error) {
	output, err := tools.Output("rpm", "-qa", "--nosignature", "--nodigest", "--qf", rpmFormat)
	if err != nil {
		return nil, fmt.Errorf("Failed to list packages: %w", err)
	}
	return parseRPMs(output), nil
}

func (rpm) query(r request) (status, error) {
	byName := []string{"rpm", "-q", r.name, "--nosignature", "--nodigest", "--qf", rpmFormat}
	questions := [][]string{byName}
	if r.allowVirtual {
		questions = append(questions, append(slices.Clone(byName), "--whatprovides"))
	}
	for _, args := range questions {
		result, err := r.tools.Ask(args...)
		if err != nil {
			return status{}, err
		}
		if found := parseRPMs(result.Stdout); result.Status == 0 && len(found) > 0 {
			return found[0], nil
		}
		// rpm exits with 1 for a missing package, and for a database that it cannot read.
		if strings.Contains(result.Stderr, "error: cannot open Packages") {
			return status{}, r.tools.Failure(result, args...)
		}
	}
	return status{name: r.name, gone: absent}, nil
}

func (rpm) satisfies(r request, have status, want string) bool {
	return anyRPM(r, have, func(v string) bool { return version.RPM{}.CompareDeclared(want, v) == 0 })
}

// satisfiesRPMRange is satisfies for the managers that can look for a version within a range.
func satisfiesRPMRange(r request, have status, want string) bool {
	wanted, ok := version.ParseRange(version.RPM{}, want)
	if ok && !wanted.Exact() {
		return anyRPM(r, have, wanted.Includes)
	}
	return rpm{}.satisfies(r, have, want)
}

// anyRPM accepts a package of several versions only if it is declared install_only.
func anyRPM(r request, have status, accept func(string) bool) bool {
	return (len(have.versions) == 1 || r.sideBySide) && slices.ContainsFunc(have.versions, accept)
}

func (rpm) latest(r request, _ status) (string, error) {
	if r.source == "" {
		return "", errNoRPM
	}
	output, err := r.tools.Output("rpm", "-q", "--qf", rpmFormat, "-p", r.source)
	for _, found := range parseRPMs(output) {
		return found.versions[0], err
	}
	return "", errors.Join(err, errors.New("the source holds no package"))
}

func (rpm) install(r request, have status) error {
	if r.source == "" {
		return errNoRPM
	}
	args := []string{"rpm", "-i"}
	if have.installed() {
		args = []string{"rpm", "-U", "--oldpackage"}
	}
	return r.do(slices.Concat(args, r.installOptions, []string{r.source})...)
}

func (rpm) remove(r request, have status) error {
	return r.do(slices.Concat([]string{"rpm", "-e"}, r.uninstallOptions, rpmsToErase(r, have))...)
}

// rpmsToErase keeps the version and architecture that a declared name spells out.
func rpmsToErase(r request, have status) []string {
	name, arch := r.name, ""
	if short, ok := strings.CutSuffix(name, "."+have.arch); ok {
		name, arch = short, "."+have.arch
	}
	var each []string
	for _, v := range have.versions {
		if _, withoutEpoch, ok := strings.Cut(v, ":"); ok {
			v = withoutEpoch
		}
		if upstream, _, _ := strings.Cut(v, "-"); strings.HasPrefix(name, have.name+"-"+upstream) {
			return []string{r.name}
		}
		each = append(each, have.name+"-"+v+arch)
	}
	if r.sideBySide {
		return each
	}
	return []string{have.name + arch}
}

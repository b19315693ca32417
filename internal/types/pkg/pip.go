package pkg

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/types/pkg/version"
	"bunraku/internal/types/provider"
)

type pip struct{ target }

func (p pip) list(tools provider.Tools, command string) ([]status, error) {
	program, err := p.find(command)
	if err != nil {
		return nil, err
	}
	// Unlike freeze, list gives the version of a package that came from a source.
	output, err := tools.Output(program, "list", "--format=freeze", "--disable-pip-version-check")
	var all []status
	for line := range strings.Lines(output) {
		if name, v, ok := strings.Cut(strings.TrimSpace(line), "=="); ok {
			all = append(all, status{name: name, versions: []string{strings.TrimPrefix(v, "=")}})
		}
	}
	return all, err
}

// projectName is the spelling under which PEP 503 compares names, without any [extras].
func projectName(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "[")
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

func (p pip) query(r request) (status, error) {
	all, err := r.shared.list(p.provider, p, r.tools, r.command)
	for _, have := range all {
		if projectName(have.name) == projectName(r.name) {
			return have, err
		}
	}
	return status{name: r.name, gone: absent}, err
}

func (pip) satisfies(_ request, have status, want string) bool {
	wanted, _ := version.ParseRange(version.Python{}, want)
	return wanted.Includes(have.versions[0])
}

// available asks pip for a version that cannot exist, which makes it name those that do.
func (p pip) available(r request) ([]string, error) {
	program, err := p.find(r.command)
	if err != nil {
		return nil, err
	}
	about, err := r.tools.Output(program, "--version")
	if err != nil {
		return nil, err
	}
	args := []string{program, "install", r.name + "==9!0dev0+x"}
	reticent, _ := version.ParseRange(version.Python{}, ">20.2.4 <21.1")
	if words := strings.Fields(about); len(words) > 1 && reticent.Includes(words[1]) {
		args = append(args, "--use-deprecated=legacy-resolver")
	}
	args = append(args, r.installOptions...)
	result, err := r.tools.Ask(args...)
	_, rest, _ := strings.Cut(result.Stdout+result.Stderr, "from versions: ")
	listed, _, _ := strings.Cut(rest, ")")
	versions := slices.DeleteFunc(strings.Split(listed, ", "), func(v string) bool { return !(version.Python{}).Valid(v) })
	if err == nil && len(versions) == 0 {
		err = fmt.Errorf("pip finds no version of %s: %w", r.name, r.tools.Failure(result, args...))
	}
	return versions, err
}

// latest is what --upgrade leads to: it skips prereleases, and never goes back.
func (p pip) latest(r request, have status) (string, error) {
	versions, err := p.available(r)
	if python := (version.Python{}); !slices.Contains(r.installOptions, "--pre") && slices.ContainsFunc(versions, python.Final) {
		versions = slices.DeleteFunc(versions, func(v string) bool { return !python.Final(v) })
	}
	newest, _ := version.Highest(version.Python{}, slices.Concat(have.versions, versions))
	return newest, err
}

func (p pip) install(r request, _ status) error {
	program, err := p.find(r.command)
	if err != nil {
		return err
	}
	wanted, err := p.requirement(r)
	if err != nil {
		return err
	}
	return r.tools.Do(slices.Concat([]string{program, "install", "-q"}, r.installOptions, wanted)...)
}

func (p pip) requirement(r request) ([]string, error) {
	switch {
	case r.source != "" && r.exact():
		return []string{r.source + "@" + r.want + "#egg=" + r.name}, nil
	case r.source != "":
		return []string{r.source + "#egg=" + r.name}, nil
	case r.want == latest:
		return []string{"--upgrade", r.name}, nil
	case r.want == present:
		return []string{r.name}, nil
	}
	best := r.want
	var err error
	if wanted, ok := version.ParseRange(version.Python{}, r.want); ok && !wanted.Exact() {
		var available []string
		available, err = p.available(r)
		best, err = bestOf(r, wanted, available, err)
	}
	return []string{r.name + "==" + best}, err
}

func (p pip) remove(r request, _ status) error {
	program, err := p.find(r.command)
	if err != nil {
		return err
	}
	return r.tools.Do(program, "uninstall", "-y", "-q", r.name)
}

package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/types/provider"
)

type pacman struct{}

func (pacman) list(tools provider.Tools, _ string) ([]status, error) {
	return askPacman(tools, "--query")
}

// askPacman reads lines of "NAME VERSION". Finding nothing is no error.
func askPacman(tools provider.Tools, args ...string) ([]status, error) {
	args = append([]string{"pacman"}, args...)
	result, err := tools.Ask(args...)
	if err == nil && result.Status != 0 && strings.Contains(result.Stderr, "error:") && !strings.Contains(result.Stderr, "was not found") {
		err = tools.Failure(result, args...)
	}
	var found []status
	for line := range strings.Lines(result.Stdout) {
		words := strings.Fields(line)
		if len(words) == 2 {
			found = append(found, status{name: words[0], versions: words[1:]})
		}
	}
	return found, err
}

// membersOf returns the packages of a group, and none for any other name.
func membersOf(r request) ([]string, error) {
	result, err := r.tools.Ask("pacman", "--sync", "--groups", "--quiet", r.name)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(result.Stdout))), err
}

// asGroup returns a group's version, which lists its packages with theirs.
func asGroup(packages []status) string {
	var each []string
	for _, p := range packages {
		each = append(each, p.name+" "+p.versions[0])
	}
	slices.Sort(each)
	return strings.Join(each, ", ")
}

func (pacman) query(r request) (status, error) {
	missing := status{name: r.name, gone: purged}
	// pacman answers with a package that provides the name, if none has it.
	found, err := askPacman(r.tools, "--query", r.name)
	if len(found) > 0 && (found[0].name == r.name || r.allowVirtual && !r.unwanted()) {
		return found[0], err
	}
	if err != nil || !r.allowVirtual {
		return missing, err
	}
	members, err := membersOf(r)
	if len(members) == 0 {
		return missing, err
	}
	found, err = askPacman(r.tools, append([]string{"--query"}, members...)...)
	// A group is there once all of it is, and gone once none is.
	if len(found) == len(members) || len(found) > 0 && r.unwanted() {
		return status{name: r.name, versions: []string{asGroup(found)}}, err
	}
	return missing, err
}

func (pacman) satisfies(request, status, string) bool { return false }

func (pacman) latest(r request, have status) (string, error) {
	action, target := "--sync", have.name
	if r.source != "" {
		action, target = "--upgrade", strings.TrimPrefix(r.source, "file://")
	}
	offered, err := askPacman(r.tools, action, "--nodeps", "--nodeps", "--print", "--print-format", "%n %v", target)
	switch {
	case len(offered) == 0:
		return "", errors.Join(err, fmt.Errorf("pacman finds no version of %s", have.name))
	case len(offered) == 1 && offered[0].name == have.name:
		return offered[0].versions[0], err
	}
	return asGroup(offered), err
}

func (pacman) install(r request, have status) error {
	target := []string{"--sync", have.name}
	if r.source != "" {
		target = []string{"--upgrade", strings.TrimPrefix(r.source, "file://")}
	} else if !r.allowVirtual {
		// Unlike an installation, this fails for a group, and for a name that is only provided.
		if err := r.tools.Do("pacman", "--sync", "--info", r.name); err != nil {
			return err
		}
	}
	return r.do(slices.Concat([]string{"pacman", "--noconfirm", "--noprogressbar", "--needed"}, r.installOptions, target)...)
}

func (pacman) remove(r request, have status) error { return pacmanRemove(r, have) }
func (pacman) purge(r request, have status) error  { return pacmanRemove(r, have, "--nosave") }

func pacmanRemove(r request, have status, options ...string) error {
	return r.do(slices.Concat([]string{"pacman", "--noconfirm", "--noprogressbar", "--remove"}, options, r.uninstallOptions, []string{have.name})...)
}

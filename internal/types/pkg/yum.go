package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"bunraku/internal/types/pkg/version"
	"bunraku/internal/types/provider"
)

// yum drives yum or dnf. It is never read ahead, since it locks and uses the network.
type yum struct {
	rpm
	program, upgrade string
	// quiet has the options that lessen the output. Those of dnf 4 are gone from dnf 5.
	quiet []string
	// updates holds what check-update said, for each choice of repositories.
	updates map[string]map[string]string
}

func (y *yum) list(tools provider.Tools, command string) ([]status, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("The yum provider can only be used as root")
	}
	return y.rpm.list(tools, command)
}

func (y *yum) query(r request) (status, error) {
	group, isGroup := strings.CutPrefix(r.name, "@")
	if isGroup {
		return y.groupStatus(r, strings.TrimPrefix(group, "^"))
	}
	have, err := y.rpm.query(r)
	if !have.installed() {
		have.gone = purged
	}
	return have, err
}

// groupStatus serves a name such as "@Development Tools", of which rpm knows nothing.
func (y *yum) groupStatus(r request, group string) (status, error) {
	hidden := "--hidden"
	if y.program == "yum" {
		hidden = "hidden"
	}
	args := slices.Concat([]string{y.program, "-y"}, repositoryOptions(r), []string{"group", "list", hidden, group})
	result, err := r.tools.Ask(args...)
	for line := range strings.Lines(result.Stdout) {
		// dnf 5 prints a table, whose last column says whether the group is installed.
		if strings.HasPrefix(line, "Installed ") || strings.HasSuffix(strings.TrimSpace(line), " yes") {
			return status{name: r.name, versions: []string{present}}, err
		}
	}
	return status{name: r.name, gone: purged}, err
}

func (*yum) satisfies(r request, have status, want string) bool {
	return satisfiesRPMRange(r, have, want)
}

// repositoryOptions returns the install_options that also bear on what is available.
func repositoryOptions(r request) []string {
	var args []string
	for _, prefix := range []string{"--disablerepo=", "--enablerepo=", "--disableexcludes="} {
		for _, option := range r.installOptions {
			if strings.HasPrefix(option, prefix) {
				args = append(args, option)
			}
		}
	}
	return args
}

// listedRPM is one row of a listing: name.arch, version and repository.
type listedRPM struct{ name, version string }

// parseListing reads rows, which yum wraps when they are long, up to any of the closing headings.
func parseListing(text string) []listedRPM {
	var words []string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "Obsoleting") || strings.HasPrefix(line, "Security:") || strings.HasPrefix(line, "Update") {
			break
		}
		words = append(words, strings.Fields(line)...)
	}
	var rows []listedRPM
	for i := 0; i+1 < len(words); i++ {
		_, arch := version.CutArch(words[i])
		if v := words[i+1]; arch != "" && strings.Contains(v, "-") {
			rows = append(rows, listedRPM{words[i], v})
			i += 2
		}
	}
	return rows
}

func (y *yum) latest(r request, have status) (string, error) {
	// Without -y, a repository whose key is yet to be accepted fails, or is skipped.
	args := append([]string{y.program, "-y", "check-update"}, repositoryOptions(r)...)
	key := strings.Join(args, " ")
	if y.updates[key] == nil {
		const haveUpdates = 100
		result, err := r.tools.Ask(args...)
		if err == nil && result.Status != 0 && result.Status != haveUpdates {
			err = r.tools.Failure(result, args...)
		}
		if err != nil {
			return "", err
		}
		updates := map[string]string{}
		for _, row := range slices.Backward(parseListing(result.Stdout)) {
			if !strings.Contains(row.version, ":") {
				row.version = "0:" + row.version
			}
			short, _ := version.CutArch(row.name)
			updates[short], updates[row.name] = row.version, row.version
		}
		if y.updates == nil {
			y.updates = map[string]map[string]string{}
		}
		y.updates[key] = updates
	}
	// The declared name may have an architecture, or be one that is only provided.
	return cmp.Or(y.updates[key][r.name], y.updates[key][have.name+"."+have.arch], have.versions[0]), nil
}

func (y *yum) command(r request, action, wanted string) []string {
	return slices.Concat([]string{y.program}, y.quiet, []string{"-y"}, r.installOptions, []string{action, wanted})
}

func (y *yum) install(r request, _ status) error {
	if err := refusePattern(r.name); err != nil {
		return err
	}
	if !r.allowVirtual && !strings.HasPrefix(r.name, "@") {
		// Unlike install, list fails for a name that is only provided.
		if err := r.tools.Do(y.command(r, "list", r.name)...); err != nil {
			return err
		}
	}
	action, wanted, err := y.plan(r)
	if err != nil {
		return err
	}
	output, err := r.tools.Transcript(y.command(r, action, wanted)...)
	if err == nil && strings.Contains(output, "No package "+wanted+" available.") {
		return fmt.Errorf("Could not find package %s", r.name)
	}
	return err
}

// plan returns the action that leads to the declared state, and its argument.
func (y *yum) plan(r request) (action, wanted string, err error) {
	action, wanted = "install", r.name
	if r.source != "" && r.want != latest {
		wanted = r.source
	}
	if r.want == present {
		return action, wanted, nil
	}
	have, err := y.query(r)
	goal := r.want
	if err == nil && r.exact() && r.source == "" {
		goal, err = y.best(r)
		name, arch := version.CutArch(r.name)
		if wanted = name + "-" + goal; arch != "" && !strings.Contains(goal, "-") {
			wanted += "-*" // An architecture can only follow a release.
		}
		wanted += arch
	}
	if !have.installed() {
		return action, wanted, err
	}
	if r.want == latest || r.sideBySide {
		return y.upgrade, wanted, err
	}
	switch order := (version.RPM{}).CompareDeclared(goal, have.versions[0]); {
	case order < 0:
		action = "downgrade"
	case order > 0:
		action = y.upgrade
	}
	return action, wanted, err
}

func (y *yum) best(r request) (string, error) {
	wanted, ok := version.ParseRange(version.RPM{}, r.want)
	if !ok || wanted.Exact() {
		return r.want, nil
	}
	output, err := r.tools.Output(append([]string{y.program, "-y", "list", r.name, "--showduplicates"}, repositoryOptions(r)...)...)
	// dnf 5 spells the heading with a small p.
	_, output, _ = strings.Cut(strings.Replace(output, "Available packages", "Available Packages", 1), "Available Packages")
	var available []string
	for _, row := range parseListing(output) {
		available = append(available, row.version)
	}
	return bestOf(r, wanted, available, err)
}

func (y *yum) remove(r request, have status) error {
	if strings.HasPrefix(r.name, "@") {
		return y.purge(r, have)
	}
	return y.rpm.remove(r, have)
}

func (y *yum) purge(r request, _ status) error { return r.do(y.program, "-y", "remove", r.name) }

package pkg

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/types/pkg/version"
)

// zypper is never read ahead, since it locks and uses the network.
type zypper struct {
	rpm
	// updates holds what list-updates said, once it has been asked.
	updates map[string]string
}

func (*zypper) satisfies(r request, have status, want string) bool {
	return satisfiesRPMRange(r, have, want)
}

// table runs a command that prints a table, and returns each row by its columns' headings.
func (*zypper) table(r request, args ...string) ([]map[string]string, error) {
	const nothingFound = 104
	var output string
	err := r.whenUnlocked(func() (err error) {
		output, err = r.tools.Output(append([]string{"zypper", "--non-interactive", "--quiet"}, args...)...)
		return err
	})
	exit, exited := errors.AsType[*host.ExitError](err)
	if exited && exit.Result.Status == nothingFound {
		return nil, nil
	}
	var headings []string
	var rows []map[string]string
	for line := range strings.Lines(output) {
		cells := strings.Split(line, "|")
		if headings == nil && len(cells) > 1 {
			headings = cells
		} else if len(cells) == len(headings) {
			row := map[string]string{}
			for i, heading := range headings {
				row[strings.TrimSpace(heading)] = strings.TrimSpace(cells[i])
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}

func (z *zypper) latest(r request, have status) (string, error) {
	if z.updates == nil {
		rows, err := z.table(r, "list-updates")
		if err != nil {
			return "", err
		}
		z.updates = map[string]string{}
		for _, row := range rows {
			z.updates[row["Name"]] = row["Available Version"]
		}
	}
	newest, isOutdated := z.updates[have.name]
	if isOutdated {
		return newest, nil
	}
	return have.versions[0], nil
}

func (z *zypper) install(r request, have status) error {
	if err := refusePattern(r.name); err != nil {
		return err
	}
	// These two belong before the command, and the others after it.
	isGlobal := func(option string) bool { return option == "--no-gpg-checks" || option == "--gpg-auto-import-keys" }
	args := []string{"zypper", "--non-interactive", "--quiet"}
	args = append(args, slices.DeleteFunc(slices.Clone(r.installOptions), func(option string) bool { return !isGlobal(option) })...)
	args = append(args, "install", "--auto-agree-with-licenses")
	args = append(args, slices.DeleteFunc(slices.Clone(r.installOptions), isGlobal)...)
	switch {
	case r.source != "":
		args = append(args, r.source)
	case r.exact():
		best, err := z.best(r)
		if err != nil {
			return err
		}
		args = append(args, "--oldpackage", r.name+"="+best)
	case r.allowVirtual:
		args = append(args, have.name)
	default:
		args = append(args, "--name", r.name)
	}
	return unlessAdvice(r.do(args...))
}

func (z *zypper) best(r request) (string, error) {
	wanted, ok := version.ParseRange(version.RPM{}, r.want)
	if !ok || wanted.Exact() {
		return r.want, nil
	}
	rows, err := z.table(r, "search", "--match-exact", "--type", "package", "--details", r.name)
	var available []string
	for _, row := range rows {
		available = append(available, row["Version"])
	}
	return bestOf(r, wanted, available, err)
}

func (*zypper) remove(r request, have status) error {
	return unlessAdvice(r.do(slices.Concat([]string{"zypper", "--non-interactive", "--quiet", "remove"}, r.uninstallOptions, []string{have.name})...))
}

// unlessAdvice drops the statuses with which zypper tells of a success that calls for a reboot or a restart.
func unlessAdvice(err error) error {
	const rebootNeeded, restartNeeded = 102, 103
	exit, exited := errors.AsType[*host.ExitError](err)
	if exited && (exit.Result.Status == rebootNeeded || exit.Result.Status == restartNeeded) {
		return nil
	}
	return err
}

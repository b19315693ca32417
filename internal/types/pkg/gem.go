package pkg

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/types/pkg/version"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

type gem struct{ target }

// run keeps HOME, where gem finds its configuration.
func (g gem) run(tools provider.Tools, command string, args ...string) (string, error) {
	program, err := g.find(command)
	if err != nil {
		return "", err
	}
	tools.Base.KeepUserEnv = true
	return tools.Transcript(append([]string{program}, args...)...)
}

func (g gem) search(tools provider.Tools, command string, args ...string) ([]status, error) {
	output, err := g.run(tools, command, append([]string{"list"}, args...)...)
	if _, failed := errors.AsType[*host.ExitError](err); failed {
		err = fmt.Errorf("Could not list gems: %w", err)
	}
	return parseGems(output), err
}

// parseGems reads lines such as "json (2.7.0 ruby java, default: 2.6.1)".
func parseGems(text string) []status {
	var all []status
	for line := range strings.Lines(text) {
		name, rest, opened := strings.Cut(strings.TrimSpace(line), " (")
		rest, closed := strings.CutSuffix(rest, ")")
		if !opened || !closed || strings.Contains(name, " ") {
			continue
		}
		have := status{name: name, listed: true}
		for item := range strings.SplitSeq(rest, ", ") {
			v, _, _ := strings.Cut(strings.TrimPrefix(item, "default: "), " ")
			have.versions = append(have.versions, v)
		}
		all = append(all, have)
	}
	return all
}

func exactly(name string) string { return `\A` + regexp.QuoteMeta(name) + `\z` }

func (g gem) list(tools provider.Tools, command string) ([]status, error) {
	return g.search(tools, command, "--local")
}

func (g gem) query(r request) (status, error) {
	all, err := r.shared.list(g.provider, g, r.tools, r.command)
	for _, have := range all {
		if strings.EqualFold(have.name, r.name) {
			return have, err
		}
	}
	return status{name: r.name, gone: absent}, err
}

func (gem) satisfies(_ request, have status, want string) bool {
	wanted, ok := version.ParseRequirement(want)
	if !ok {
		wanted, _ = version.ParseRange(version.Gem{}, want)
	}
	return slices.ContainsFunc(have.versions, wanted.Includes)
}

func (g gem) latest(r request, _ status) (string, error) {
	args := []string{"--remote"}
	if r.source != "" {
		args = append(args, "--source", r.source)
	}
	found, err := g.search(r.tools, r.command, append(args, exactly(r.name))...)
	if len(found) == 0 {
		return "", errors.Join(err, fmt.Errorf("gem finds no version of %s", r.name))
	}
	return found[0].versions[0], err
}

func (g gem) install(r request, _ status) error {
	args := append([]string{"install"}, r.installOptions...)
	if r.exact() {
		requirement := r.want
		if wanted, ok := version.ParseRange(version.Gem{}, r.want); ok {
			requirement = wanted.Join(", ")
		}
		args = append(args, "-v", requirement)
	}
	wanted, err := gemSource(r)
	if err != nil {
		return err
	}
	return g.change(r, slices.Concat(args, []string{"--no-document"}, wanted))
}

func gemSource(r request) ([]string, error) {
	source, err := url.Parse(r.source)
	switch {
	case r.source == "":
		return []string{r.name}, nil
	case err != nil || source.Scheme == "":
		return []string{r.source}, nil
	case source.Scheme == "file":
		return []string{source.Path}, nil
	case source.Scheme == "puppet":
		return nil, errors.New("puppet:// URLs are not supported as gem sources")
	}
	return []string{"--source", r.source, r.name}, nil
}

func (g gem) remove(r request, _ status) error {
	return g.change(r, append([]string{"uninstall", "--executables", "--all", r.name}, r.uninstallOptions...))
}

// change reads the output too, since gem exits with 0 after some failures.
func (g gem) change(r request, args []string) error {
	output, err := g.run(r.tools, r.command, args...)
	if err != nil || !strings.Contains(output, "ERROR") {
		return err
	}
	if r.tools.Base.Sensitive {
		output = value.Redacted
	}
	return fmt.Errorf("Could not %s: %s", args[0], strings.TrimSpace(output))
}

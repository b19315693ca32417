package environments

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/value/regexp"
)

// branch is an environment that should exist.
type branch struct {
	source *source
	repo   *forge.Repository
	// ref is the branch's own name, stripped is that without strip_component, and name is the environment's.
	ref, stripped, name string
	commit              string
}

// branches fetches a source, and names an environment for each branch that its filters let through.
func (s *source) branches(ctx context.Context, fetcher *forge.Fetcher, log diag.Logger) ([]*branch, error) {
	repo, err := fetcher.Repository(ctx, s.name, s.Remote)
	if err != nil {
		return nil, err
	}
	// To go on would remove all of its environments.
	if len(repo.Branches) == 0 {
		return nil, errors.New("it has no branches")
	}
	var wanted []*branch
	for _, ref := range slices.Sorted(maps.Keys(repo.Branches)) {
		passes, err := s.passesFilters(ctx, repo, ref)
		if err != nil {
			return nil, err
		}
		if !passes {
			log.Log(diag.Entry{Level: diag.Info, Message: fmt.Sprintf("Leaving out the branch %s of %s, as its filters ask", ref, s.name)})
			continue
		}
		b := &branch{source: s, repo: repo, ref: ref, commit: repo.Branches[ref]}
		if b.stripped, err = s.strip(ref); err != nil {
			return nil, err
		}
		corrected := asName(b.stripped)
		b.name = s.prefix() + corrected
		switch {
		case corrected == "" || corrected != b.stripped && s.InvalidBranches == "error":
			warn(log, "Leaving out the branch %s of %s, since %q is not a name for an environment", ref, s.name, b.stripped)
			continue
		case strings.Contains(b.name, "/") || b.name[0] == '.':
			return nil, fmt.Errorf("its prefix makes %q, which is not a name for an environment", b.name)
		case corrected != b.stripped && s.InvalidBranches != "correct":
			warn(log, "The branch %s of %s is the environment %s", ref, s.name, b.name)
		}
		wanted = append(wanted, b)
	}
	return wanted, nil
}

func (s *source) passesFilters(ctx context.Context, repo *forge.Repository, ref string) (bool, error) {
	if slices.ContainsFunc(s.IgnoreBranchPrefixes, func(prefix string) bool { return strings.HasPrefix(ref, prefix) }) {
		return false, nil
	}
	if s.FilterCommand == "" {
		return true, nil
	}
	result, err := host.Run(ctx, host.Command{
		Args: host.Shell(s.FilterCommand), Combine: true, KeepUserEnv: true, KeepLocale: true,
		Env: []string{"GIT_DIR=" + repo.GitDir, "R10K_BRANCH=" + ref, "R10K_NAME=" + s.name},
	})
	// A filter that never ran has not said no. Taking it so would remove every environment.
	const cannotRun, notFound = 126, 127
	if err == nil && (result.Status == cannotRun || result.Status == notFound || result.Signal != 0) {
		err = fmt.Errorf("its filter_command could not run: %s", strings.TrimSpace(result.Stdout))
	}
	return result.Status == 0, err
}

// strip applies strip_component, which is a branch's beginning or a /pattern/.
func (s *source) strip(ref string) (string, error) {
	component, _ := textOrSwitch(s.StripComponent)
	if len(component) < 2 || component[0] != '/' || component[len(component)-1] != '/' {
		return strings.TrimPrefix(ref, component), nil
	}
	pattern, err := regexp.Compile(component[1 : len(component)-1])
	if err != nil {
		return "", fmt.Errorf("its strip_component is malformed: %w", err)
	}
	return pattern.Replace(ref, "", true)
}

func (s *source) prefix() string {
	text, on := textOrSwitch(s.Prefix)
	switch {
	case text != "":
		return text + "_"
	case on:
		return s.name + "_"
	}
	return ""
}

// asName replaces each character that an environment's name cannot have.
func asName(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, text)
}

func warn(log diag.Logger, format string, args ...any) {
	log.Log(diag.Entry{Level: diag.Warning, Message: fmt.Sprintf(format, args...)})
}

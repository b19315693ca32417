package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/host"
)

// remoteHead is where a mirror keeps the remote's HEAD.
const remoteHead = "refs/bunraku/HEAD"

// mirror is a bare copy of a repository in the cache. It stores no URL, and so no password.
type mirror struct {
	*sources
	entry *Entry
	dir   string
	state *mirrorState
}

// mirrorState spares git the questions that one run has asked already. Twenty
// branches of a control repository may each name the same repository.
type mirrorState struct {
	mutex sync.Mutex
	// fetched holds the outcome of each fetch, by its refspecs.
	fetched map[string]error
	// refs gives the commit of each ref. It is nil until they are listed, and after a fetch.
	refs map[string]string
}

func isCommit(text string) bool { return isHex(text, 40) }

// currentBranch returns "" outside a repository, and for a detached head.
func currentBranch(ctx context.Context, dir string) string {
	branch, _ := tool(ctx, host.Command{Args: []string{"git", "symbolic-ref", "--quiet", "--short", "HEAD"}, Dir: dir, Env: gitEnv(), ExactEnv: true})
	return branch
}

// gitEnv leaves out what a git hook is told of its own repository.
func gitEnv() []string {
	ours := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"}
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(ours, name)
	})
	return append(env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

// withMirror calls use while no other goroutine or process has the entry's mirror.
func (s *sources) withMirror(ctx context.Context, e *Entry, use func(mirror) error) error {
	dir, err := s.path("git", s.key(e))
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "info"), 0o700)
	}
	if err != nil {
		return err
	}
	state, _ := s.mirrors.Get(dir, func() (*mirrorState, error) { return &mirrorState{fetched: map[string]error{}}, nil })
	state.mutex.Lock()
	defer state.mutex.Unlock()
	lock, err := host.Lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	m, attributes := mirror{s, e, dir, state}, filepath.Join(dir, "info", "attributes")
	if _, err := os.Stat(attributes); err != nil {
		if _, err := m.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
		// An archive then has what a checkout has, whatever filters this machine knows.
		if err := host.WriteFile(attributes, []byte("* -export-ignore -export-subst -filter\n"), host.WriteOptions{}); err != nil {
			return err
		}
	}
	return use(m)
}

func (m mirror) git(ctx context.Context, args ...string) (string, error) {
	return tool(ctx, m.command(args...))
}

func (m mirror) command(args ...string) host.Command {
	// A pack is one file to write, where loose objects are one each.
	common := []string{"git", "--git-dir=" + m.dir, "-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "gc.autoDetach=false", "-c", "fetch.unpackLimit=1"}
	env := gitEnv()
	if m.gitEnvFor != nil {
		env = append(env, m.gitEnvFor(m.entry.source)...)
	}
	return host.Command{Args: append(common, args...), Env: env, ExactEnv: true}
}

func (m mirror) fetch(ctx context.Context, refspecs ...string) error {
	key := strings.Join(refspecs, " ")
	err, done := m.state.fetched[key]
	if done {
		return err
	}
	if err := m.reach(m.entry); err != nil {
		return err
	}
	_, err = m.git(ctx, append([]string{"fetch", "--quiet", "--prune", "--no-tags", "--", m.address(m.entry)}, refspecs...)...)
	m.state.fetched[key], m.state.refs = err, nil
	return err
}

// refs returns the commit of each ref, by the ref's full name.
func (m mirror) refs(ctx context.Context) (map[string]string, error) {
	if m.state.refs != nil {
		return m.state.refs, nil
	}
	result, err := host.Run(ctx, m.command("show-ref", "--dereference"))
	if err != nil {
		return nil, err
	}
	const noRefs = 1
	if result.Status != 0 && result.Status != noRefs {
		return nil, fmt.Errorf("git failed: %s", strings.TrimSpace(result.Stderr))
	}
	m.state.refs = map[string]string{}
	for line := range strings.Lines(result.Stdout) {
		// An annotated tag has a second line, with the commit that it leads to.
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		m.state.refs[strings.TrimSuffix(name, "^{}")] = id
	}
	return m.state.refs, nil
}

func (m mirror) fetchAll(ctx context.Context, more ...string) error {
	return m.fetch(ctx, append(more, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")...)
}

// commit returns the commit of the first name that stands for one, or "".
func (m mirror) commit(ctx context.Context, names ...string) string {
	refs, err := m.refs(ctx)
	for _, name := range names {
		// This is the order in which git tries a name.
		if id := cmp.Or(refs[name], refs["refs/tags/"+name], refs["refs/heads/"+name]); id != "" {
			return id
		}
		if err == nil && strings.HasPrefix(name, "refs/") {
			continue
		}
		if id, err := m.git(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}"); err == nil {
			return id
		}
	}
	return ""
}

// obtain makes sure of a commit, which may be on no branch.
func (m mirror) obtain(ctx context.Context, id string) error {
	refs, _ := m.refs(ctx)
	if slices.Contains(slices.Collect(maps.Values(refs)), id) || m.commit(ctx, id) != "" {
		return nil
	}
	if err := m.fetchAll(ctx); err != nil || m.commit(ctx, id) != "" {
		return err
	}
	if err := m.fetch(ctx, id); err != nil {
		return fmt.Errorf("%s has no commit %s: %w", m.entry.source, id, err)
	}
	return nil
}

func (s *sources) resolveGit(ctx context.Context, e *Entry, afresh bool) (id string, err error) {
	err = s.withMirror(ctx, e, func(m mirror) error {
		id, err = m.resolve(ctx, afresh)
		return err
	})
	return id, err
}

func (m mirror) resolve(ctx context.Context, afresh bool) (string, error) {
	e := m.entry
	ref := e.version
	if e.controlBranch {
		ref = m.Branch
	}
	if isCommit(ref) && e.defaultBranch == "" {
		return strings.ToLower(ref), m.obtain(ctx, ref)
	}
	if e.versionKey != "branch" && !e.controlBranch && !afresh {
		if id := m.commit(ctx, "refs/tags/"+ref); id != "" {
			return id, nil
		}
	}
	var names, more []string
	switch {
	case ref == "HEAD", ref == "" && !e.controlBranch && e.defaultBranch == "":
		names, more = []string{remoteHead}, []string{"+HEAD:" + remoteHead}
	case strings.HasPrefix(ref, "refs/") && !strings.HasPrefix(ref, "refs/heads/") && !strings.HasPrefix(ref, "refs/tags/"):
		names, more = []string{ref}, []string{"+" + ref + ":" + ref}
	case e.controlBranch:
		names = []string{"refs/heads/" + ref}
	case e.versionKey == "branch":
		names = []string{"refs/heads/" + ref, ref}
	case ref != "":
		names = []string{ref, "refs/heads/" + strings.TrimPrefix(ref, "origin/")}
	}
	if e.defaultBranch != "" {
		names = append(names, "refs/heads/"+e.defaultBranch, e.defaultBranch)
	}
	if err := m.fetchAll(ctx, more...); err != nil {
		return "", err
	}
	if id := m.commit(ctx, names...); id != "" {
		return id, nil
	}
	if ref == "" && e.defaultBranch == "" {
		return "", fmt.Errorf("%s is on no branch: give --branch, or a default_branch", m.Origin)
	}
	return "", fmt.Errorf("%s has no branch, tag or commit %q", e.source, cmp.Or(ref, e.defaultBranch))
}

func (s *sources) exportGit(ctx context.Context, e *Entry, id, archive string) error {
	return s.withMirror(ctx, e, func(m mirror) error {
		if err := m.obtain(ctx, id); err != nil {
			return err
		}
		return m.archive(ctx, id, archive)
	})
}

// archive writes the files of a commit to a .tar.gz.
func (m mirror) archive(ctx context.Context, id, path string) error {
	_, err := m.git(ctx, "archive", "--format=tar.gz", "-1", "--output="+path, id)
	return err
}

package diff

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/review"
	"bunraku/internal/settings"
)

// side is the working tree, or a revision that is checked out.
type side struct {
	revision, commit string
	repo             *review.Repo
	// home is the working tree's folder, which stands for the side's own in all that is compared.
	home string
	// temp is "" for the working tree. A checkout is at the real one's whole path beneath it.
	temp string
	// top is the root of git's working tree, and dir is home's place in the checkout.
	top, dir string
	// served holds a func() (map[string]content, error) for each source that was read.
	served sync.Map
	// located holds, for each path that code or a hiera.yaml named, the one that was read.
	located sync.Map
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	result, err := host.Run(ctx, host.Command{Args: append([]string{"git"}, args...), Dir: dir, Env: env, KeepUserEnv: true})
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("git failed in %s: %s", dir, strings.TrimSpace(result.Stderr))
	}
	return strings.TrimSuffix(result.Stdout, "\n"), err
}

// openSides checks each revision out, and leaves the repository's index and working
// tree alone. The revision "" is the working tree. The caller closes the sides, on failure too.
func openSides(ctx context.Context, working *review.Repo, revisions []string, log diag.Logger) (sides []*side, err error) {
	for _, revision := range revisions {
		s := &side{revision: revision, home: working.Dir}
		if sides = append(sides, s); revision == "" {
			s.repo = working
			working.Site.Environment.Relocate = s.locate
		} else if err := s.fill(ctx); err != nil {
			return sides, err
		}
	}
	if err := provideModules(ctx, working, sides, log); err != nil {
		return sides, err
	}
	for _, s := range sides {
		if s.repo == nil && err == nil {
			err = s.failure(s.open(ctx, working.Site.Settings))
		}
	}
	return sides, err
}

func (s *side) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot check out %s: %s", s.revision, strings.ReplaceAll(diag.Render(err), s.temp, ""))
}

func (s *side) fill(ctx context.Context) (err error) {
	if s.top, err = git(ctx, s.home, nil, "rev-parse", "--show-toplevel"); err != nil {
		return err
	}
	s.commit, err = git(ctx, s.top, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", s.revision+"^{commit}")
	if err != nil {
		return &diag.Error{
			Message: fmt.Sprintf("'%s' is not a revision of %s", s.revision, s.top),
			Hint:    "Give one or two git revisions, or two catalog files.",
		}
	}
	temp, err := os.MkdirTemp("", "bunraku-diff-")
	if err != nil {
		return err
	}
	s.temp = resolved(temp)
	s.dir = s.temp + resolved(s.home)
	if err = s.checkOut(ctx, s.top, s.commit); err == nil && !exists(s.dir) {
		err = fmt.Errorf("it has no folder %s", s.outside(s.dir))
	}
	s.linkSurroundings()
	return s.failure(err)
}

func (s *side) open(ctx context.Context, given *settings.Settings) error {
	// What git ignores, such as keys and private data, belongs to no revision.
	ignored, err := git(ctx, s.top, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	for path := range strings.FieldsFuncSeq(ignored, func(r rune) bool { return r == 0 }) {
		s.borrow(filepath.Join(s.top, path))
	}
	moved, err := s.settings(given)
	if err != nil {
		return err
	}
	if s.repo, err = review.Open(ctx, moved, s.dir); err == nil {
		s.followAbsolutePaths()
	}
	return err
}

// checkOut writes a commit of the repository at top, and its submodules. Unlike
// git archive, an index of its own keeps files that are marked export-ignore.
func (s *side) checkOut(ctx context.Context, top, commit string) error {
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(s.temp, ".index")}
	var listing string
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + s.temp + top + "/"}, {"ls-files", "-z", "--stage"}} {
		var err error
		plain := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"}
		if listing, err = git(ctx, top, index, append(plain, args...)...); err != nil {
			return err
		}
	}
	for entry := range strings.SplitSeq(listing, "\x00") {
		if strings.HasPrefix(entry, "120000 ") {
			_, path, _ := strings.Cut(entry, "\t")
			if err := s.keepLinkInside(s.temp + filepath.Join(top, path)); err != nil {
				return err
			}
		}
		if rest, isSubmodule := strings.CutPrefix(entry, "160000 "); isSubmodule {
			about, path, _ := strings.Cut(rest, "\t")
			// One that was never fetched is empty in the working tree too.
			if _, err := os.Stat(filepath.Join(top, path, ".git")); err != nil {
				continue
			}
			if err := s.checkOut(ctx, filepath.Join(top, path), strings.Fields(about)[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkSurroundings lets a relative path that leaves the repository lead where it does from the working tree.
func (s *side) linkSurroundings() {
	for inner := s.top; inner != "/"; inner = filepath.Dir(inner) {
		entries, _ := os.ReadDir(filepath.Dir(inner)) // what cannot be listed is seldom meant
		for _, entry := range entries {
			if path := filepath.Join(filepath.Dir(inner), entry.Name()); path != inner {
				_ = os.Symlink(path, s.temp+path)
			}
		}
	}
}

// borrow links a path of the working tree into the checkout, unless the revision has its own.
func (s *side) borrow(path string) {
	root, err := os.OpenRoot(s.temp + s.top)
	if err != nil {
		return
	}
	defer root.Close()
	if relative, err := filepath.Rel(s.top, path); err == nil && root.MkdirAll(filepath.Dir(relative), 0o755) == nil {
		_ = root.Symlink(path, relative)
	}
}

func (s *side) close() {
	if s.temp == "" {
		return
	}
	if s.repo != nil {
		s.repo.Close()
	}
	_ = os.RemoveAll(s.temp) // which follows no link
}

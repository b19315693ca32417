package forge

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// Repository is a control repository, as it was when it was fetched. It is safe for concurrent use.
type Repository struct {
	// Branches gives the commit of each branch.
	Branches map[string]string
	// GitDir is its mirror in the cache.
	GitDir string

	fetcher *Fetcher
	entry   *Entry
}

// Repository fetches a control repository. The name is for messages.
func (f *Fetcher) Repository(ctx context.Context, name, remote string) (*Repository, error) {
	r := &Repository{Branches: map[string]string{}, fetcher: f, entry: &Entry{Name: Name{Module: name}, Kind: FromGit, source: remote}}
	return r, r.withMirror(ctx, func(m mirror) error {
		if err := m.fetchAll(ctx); err != nil {
			return err
		}
		refs, err := m.refs(ctx)
		for ref, commit := range refs {
			branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
			if isBranch {
				r.Branches[branch] = commit
			}
		}
		r.GitDir = m.dir
		return err
	})
}

// withMirror keeps the remote's credentials out of the error.
func (r *Repository) withMirror(ctx context.Context, use func(mirror) error) error {
	if err := r.fetcher.common.withMirror(ctx, r.entry, use); err != nil {
		return errors.New(r.entry.conceal(diag.Render(err)))
	}
	return nil
}

// origin is the folder that a Puppetfile's relative sources start from.
func (r *Repository) origin() string {
	if path := strings.TrimPrefix(r.entry.source, "file://"); filepath.IsAbs(path) {
		return path
	}
	return "."
}

// Paths lists the files and folders of a commit.
func (r *Repository) Paths(ctx context.Context, commit string) (paths []string, err error) {
	if !isCommit(commit) {
		return nil, fmt.Errorf("%q is not a commit", commit)
	}
	err = r.withMirror(ctx, func(m mirror) error {
		listing, err := host.Output(ctx, m.command("ls-tree", "-r", "-t", "-z", "--name-only", commit))
		paths = strings.Split(strings.TrimSuffix(listing, "\x00"), "\x00")
		return err
	})
	return paths, err
}

// Checkout makes the folder dir, with the files of a commit. Scratch is an empty folder for its own use.
func (r *Repository) Checkout(ctx context.Context, commit, dir, scratch string) error {
	archive := filepath.Join(scratch, "commit.tar.gz")
	var object string
	err := r.withMirror(ctx, func(m mirror) (err error) {
		if object, err = host.Output(ctx, m.command("cat-file", "commit", commit)); err != nil {
			return err
		}
		return m.archive(ctx, commit, archive)
	})
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if _, _, err := unpack(ctx, archive, dir, checkout); err != nil {
		return err
	}
	if err := r.fetcher.common.fillPointers(ctx, r.entry, dir); err != nil {
		return errors.New(r.entry.conceal(err.Error()))
	}
	return writeHead(filepath.Join(dir, ".git"), commit, object)
}

// writeHead makes a git folder that holds one commit and none of its files. That is
// enough for a config_version that runs "git rev-parse HEAD" or "git log -1".
func writeHead(gitDir, commit, object string) error {
	var loose bytes.Buffer
	compressor, _ := zlib.NewWriterLevel(&loose, zlib.NoCompression) // The level is valid.
	fmt.Fprintf(compressor, "commit %d\x00%s", len(object), object)
	objects := filepath.Join(gitDir, "objects", commit[:2])
	// Mkdir refuses a ".git" that the commit itself has, which could be a link.
	if err := os.Mkdir(gitDir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		compressor.Close(),
		os.Mkdir(filepath.Join(gitDir, "refs"), 0o755),
		os.MkdirAll(objects, 0o755),
		os.WriteFile(filepath.Join(objects, commit[2:]), loose.Bytes(), 0o644),
		os.WriteFile(filepath.Join(gitDir, "shallow"), []byte(commit+"\n"), 0o644),
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(commit+"\n"), 0o644),
	)
}

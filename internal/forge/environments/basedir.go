package environments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// ownFolder is ours within a basedir. No environment can have its name.
const ownFolder = ".bunraku"

// basedir is a folder of environments, which one deployment has to itself.
//
//	.bunraku/lock       held for the whole deployment
//	.bunraku/modules    the store
//	.bunraku/new/NAME   an environment being built, and after the swap the old one
//	.bunraku/set-aside  what was in the way, and could not be made again
type basedir struct {
	path string
	// staging holds new environments under their own names, which a Puppetfile may read.
	staging string
	store   *store
	lock    *os.File
	log     diag.Logger
}

// openBasedir waits for any other deployment. With Noop it writes nothing in the folder.
func openBasedir(ctx context.Context, path string, options Options) (b *basedir, err error) {
	own := filepath.Join(path, ownFolder)
	b = &basedir{path: path, staging: filepath.Join(own, "new"), log: options.Log}
	b.store = &store{dir: filepath.Join(own, "modules"), base: b}
	if options.Noop {
		b.store.shares = !options.Copy && b.store.hasProtected()
		b.staging, err = os.MkdirTemp("", "bunraku-deploy")
		return b, err
	}
	if err := os.MkdirAll(b.store.dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", path, host.Cause(err))
	}
	if b.lock, err = host.Lock(ctx, filepath.Join(own, "lock")); err != nil {
		return nil, fmt.Errorf("cannot deploy to %s: %w", path, err)
	}
	// The link lets a staged environment's links to the store work before it is in place.
	err = errors.Join(b.clearStaging(), os.Mkdir(b.staging, 0o700), os.Symlink("..", filepath.Join(b.staging, ownFolder)))
	if err != nil {
		return nil, errors.Join(err, b.lock.Close())
	}
	b.store.shares = !options.Copy && b.canProtect()
	return b, nil
}

// canProtect reports whether this user can make files immutable on this file system.
func (b *basedir) canProtect() bool {
	probe := filepath.Join(b.staging, ".probe")
	if os.Mkdir(probe, 0o700) != nil || host.SetImmutable(probe, true) != nil {
		return false
	}
	// Some file systems keep the flag and do not obey it.
	obeyed := os.Mkdir(filepath.Join(probe, "inner"), 0o700) != nil
	return host.SetImmutable(probe, false) == nil && obeyed
}

func (b *basedir) clearStaging() error {
	return errors.Join(unprotect(filepath.Join(b.staging, ".probe")), host.RemoveTree(b.staging))
}

// scratch returns an empty folder that goes when the deployment ends.
func (b *basedir) scratch() (string, error) { return os.MkdirTemp(b.staging, ".scratch") }

// sync makes all that is staged durable, so that no power cut leaves an environment of empty files.
func (b *basedir) sync() error {
	if err := host.SyncFileSystem(b.lock); err != nil {
		return fmt.Errorf("cannot write in %s: %w", b.path, err)
	}
	return b.store.vouch()
}

// remove takes an entry away in one step. It is deleted only if a deployment made it.
func (b *basedir) remove(name string) error {
	path := filepath.Join(b.path, name)
	if err := host.CheckRemovable(path); err != nil {
		return err
	}
	made, err := readRecord(path)
	if err != nil {
		return err
	}
	if made == nil && foreignDeployment(path).Signature == "" {
		return b.setAside(path, name)
	}
	scratch, err := b.scratch()
	if err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(scratch, name))
}

// setAside keeps what git could not bring back.
func (b *basedir) setAside(path, name string) error {
	parent := filepath.Join(b.path, ownFolder, "set-aside")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, time.Now().Format("2006-01-02-"))
	if err != nil {
		return err
	}
	warn(b.log, "What %s held did not come from a known commit, so it is kept in %s", filepath.Join(b.path, name), dir)
	return os.Rename(path, filepath.Join(dir, name))
}

// close deletes the old environments, and the modules that none uses now.
func (b *basedir) close() error {
	if b.lock == nil {
		return b.clearStaging()
	}
	// The swaps must be on the disk before what they replaced is deleted.
	if err := host.SyncDir(b.path); err != nil {
		return errors.Join(err, b.lock.Close())
	}
	return errors.Join(b.clearStaging(), b.store.prune(), b.lock.Close())
}

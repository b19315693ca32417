package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/value"
)

// notLink is the target of a file that is no link.
const notLink = "notlink"

func (s *state) compareEnsure() *resource.Change {
	wanted := s.ensure()
	if s.info != nil && (!s.replace || wanted == present) || slices.Contains(s.ensures, s.kind) {
		return nil
	}
	if wanted == absent && s.kind == directory && s.stays() {
		return nil
	}
	change := &resource.Change{From: value.String(s.kind), To: value.String(wanted), Sensitive: s.secret}
	switch wanted {
	case absent:
		change.Event, change.Message = "file_removed", "removed"
	case present:
		change.Event = "file_created"
	default:
		change.Event = wanted + "_created"
	}
	if s.info == nil {
		change.Message = "created"
	}
	return change
}

// applyEnsure words the failures that Puppet's type does not foresee as Puppet does.
func (s *state) applyEnsure() error {
	err := s.become()
	_, fromSystem := errors.AsType[syscall.Errno](err)
	if _, missing := errors.AsType[missingAccount](err); missing || fromSystem {
		return diag.Errorf(s.file.d.Resource.Pos.LineOnly(), "Could not set '%s' on ensure: %w", s.ensure(), err)
	}
	return err
}

func (s *state) become() error {
	switch s.ensure() {
	case absent:
		return s.remove()
	case directory:
		return s.makeDirectory()
	case link:
		return s.makeLink()
	}
	return s.write()
}

// DescribeOutcome implements resource.OutcomeDescriber. A source's checksum may be known only once it is copied.
func (s *state) DescribeOutcome(change resource.Change) string {
	if change.Property != "ensure" || !s.writesContent() {
		return ""
	}
	return "defined content as '" + s.wantedSum().String() + "'"
}

// mayDisplace backs up what is at the path, and reports whether it may go.
func (s *state) mayDisplace() (bool, error) {
	switch s.kind {
	case absent:
		return true, nil
	case directory:
		if !s.force {
			if s.backup != "" {
				s.log(diag.Warning, "Could not back up file of type directory")
			}
			s.log(diag.Notice, "Not removing directory; use 'force' to override")
			return false, nil
		}
		if err := host.CheckRemovable(s.path); err != nil {
			return false, err
		}
	case regular, link:
	case "fifo", "socket":
		if s.backup != "" {
			s.log(diag.Warning, "Could not back up file of type %s", s.kind)
		}
		return true, nil
	default:
		return false, fmt.Errorf("Could not remove files of type %s", s.kind)
	}
	err := s.backUp()
	return err == nil, err
}

func (s *state) remove() error {
	if ok, err := s.mayDisplace(); !ok || s.info == nil {
		return err
	}
	if s.kind == directory {
		return s.removeFolder()
	}
	if err := syscall.Unlink(s.path); err != nil {
		return fmt.Errorf("cannot remove %s: %w", s.path, err)
	}
	return nil
}

func (s *state) makeDirectory() error {
	if err := s.remove(); err != nil {
		return err
	}
	if err := s.requireParent(); err != nil {
		return err
	}
	// With a mode, the folder is at no moment more open than declared.
	initial, bits := fs.FileMode(0o777), uint32(0)
	if len(s.modes) > 0 {
		var err error
		if bits, err = s.modes[0].apply(0o755, true); err != nil {
			return err
		}
		initial = fs.FileMode(bits) & fs.ModePerm
	}
	if err := os.Mkdir(s.path, initial); err != nil {
		return fmt.Errorf("Cannot create %s: %w", s.path, host.Cause(err))
	}
	if len(s.modes) > 0 {
		if err := s.liftUmask(bits); err != nil {
			return err
		}
	}
	if err := s.settle(); err != nil {
		return err
	}
	return host.SyncDir(path.Dir(s.path))
}

// liftUmask gives a new folder the bits that the umask took. It keeps the
// set-group-id bit that a folder inherits, which a symbolic mode may not mention.
func (s *state) liftUmask(bits uint32) error {
	info, err := os.Lstat(s.path)
	if err != nil {
		return err
	}
	_, _, made := host.Ownership(info)
	return s.chmod(bits | made&syscall.S_ISGID)
}

func (s *state) requireParent() error {
	parent := path.Dir(s.path)
	if info, err := fileset.Stat(parent, true); info == nil && err == nil {
		return fmt.Errorf("Cannot create %s; parent directory %s does not exist", s.path, parent)
	}
	return nil
}

func (s *state) currentTarget() (string, error) {
	if s.kind != link {
		return notLink, nil
	}
	return os.Readlink(s.path)
}

func (s *state) compareTarget() (*resource.Change, error) {
	if s.targets[0] == notLink || s.recurse != "" {
		return nil, nil
	}
	if !s.replace {
		// Puppet corrects a dangling link all the same.
		if info, err := fileset.Stat(s.path, true); info != nil || err != nil {
			return nil, err
		}
	}
	current, err := s.currentTarget()
	if err != nil || slices.Contains(s.targets, current) {
		return nil, err
	}
	return &resource.Change{From: value.String(current), To: value.String(s.targets[0])}, nil
}

func (s *state) makeLink() error {
	if len(s.targets) == 0 {
		return errors.New("Cannot create a symlink without a target")
	}
	ok, err := s.mayDisplace()
	switch {
	case err != nil:
	case !ok:
		err = errors.New("Could not remove existing file")
	case s.kind == directory:
		err = host.RemoveTree(s.path)
	default:
		err = s.requireParent()
	}
	if err != nil {
		return err
	}
	if err := host.Symlink(s.targets[0], s.path); err != nil {
		return err
	}
	if err := s.groupAsIfMadeByOwner(); err != nil {
		return err
	}
	return s.settle()
}

// groupAsIfMadeByOwner matches Puppet, which makes a link as its owner where
// that user may write, so that it gets the user's own group.
func (s *state) groupAsIfMadeByOwner() error {
	if len(s.owners) == 0 || len(s.groups) > 0 || !isRoot() {
		return nil
	}
	owner, unknown := host.LookupUser(s.owners[0])
	parent, err := os.Stat(path.Dir(s.path))
	if unknown != nil || err != nil {
		return err
	}
	uid, gid, bits := host.Ownership(parent)
	write := uint32(0o002)
	if uid == owner.UID {
		write = 0o200
	} else if gid == owner.GID {
		write = 0o020
	}
	if bits&write == 0 || bits&syscall.S_ISGID != 0 {
		return nil
	}
	return os.Lchown(s.path, -1, owner.GID)
}

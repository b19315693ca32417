package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/host"
	"bunraku/internal/host/selinux"
)

// keyFile is a user's authorized keys, in a place that the user may control.
type keyFile struct {
	plainFile
	userName string
	// user is nil if none is declared, or it does not exist.
	user           *account
	dropPrivileges bool
}

func newKeyFile(r *record) (keyFile, error) {
	f := keyFile{userName: r.decl.String("user"), dropPrivileges: r.decl.Bool("drop_privileges")}
	path := r.decl.String("target")
	if f.userName != "" {
		var err error
		if f.user, err = r.of.account(f.userName); err != nil {
			return f, err
		}
	}
	if f.user != nil && (path == "" || path == "absent") {
		path = filepath.Join(f.user.Home, ".ssh/authorized_keys")
	}
	f.plainFile = r.of.file(path)
	return f, nil
}

// carefully calls do with the user's rights, unless only root can change the path.
func (f keyFile) carefully(do func() error) error {
	if f.user == nil || trusted(f.path) {
		return do()
	}
	return asUser(*f.user, do)
}

func (f keyFile) read() (text string, err error) {
	err = f.carefully(func() (err error) {
		text, err = readFile(f.path)
		return err
	})
	return text, err
}

func (f keyFile) restore() error {
	// Taking the user's rights starts a program, which is seldom worth it here.
	if !host.WasInterrupted(f.path) {
		return nil
	}
	return f.carefully(f.plainFile.restore)
}

func (f keyFile) write(old, text string) error {
	switch {
	case f.userName == "":
		return errors.New("Cannot write SSH authorized keys without user")
	case f.user == nil:
		return fmt.Errorf("User '%s' does not exist", f.userName)
	case !f.dropPrivileges && !trusted(f.path):
		return errors.New("drop_privileges is false but the target path is not trusted")
	}
	if err := f.backUp(old); err != nil {
		return err
	}
	options := host.WriteOptions{FollowLink: true, Mode: new(uint32(0o600)), UID: &f.user.UID, GID: &f.user.GID}
	isOwn := ownedBy(f.path, f.user.UID)
	write := func() error {
		if isOwn {
			return host.Extend(f.path, old, text, options)
		}
		// Only its owner can set a file's mode, so another's is replaced.
		return host.WriteFile(f.path, []byte(text), options)
	}
	// Beside a file of the user's in a folder of root's, only root can keep a copy.
	if !f.dropPrivileges || trusted(f.path) && isOwn {
		return write()
	}
	return asUser(*f.user, func() error {
		if err := makeKeyDir(filepath.Dir(f.path)); err != nil {
			return fmt.Errorf("cannot create %s: %w", filepath.Dir(f.path), host.Cause(err))
		}
		return write()
	})
}

// makeKeyDir gives a new folder the SELinux label that lets sshd read it.
func makeKeyDir(path string) error {
	if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return selinux.LabelNew(dir, path, fs.ModeDir)
}

func ownedBy(path string, uid int) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	owner, _, _ := host.Ownership(info)
	return owner == uid
}

// trusted reports whether nobody else can change where a path leads: its folder
// and all above it are this user's or root's, and closed to others. Each link
// on the way must lead through such folders too.
func trusted(path string) bool {
	const mostLinks = 40
	return filepath.IsAbs(path) && trustedWithin(path, mostLinks)
}

func trustedWithin(path string, links int) bool {
	dir := filepath.Dir(path)
	if path == dir {
		return true
	}
	info, err := os.Stat(dir)
	if err != nil || filepath.Clean(path) != path || info.Mode()&0o022 != 0 || !ownedBy(dir, 0) && !ownedBy(dir, os.Geteuid()) {
		return false
	}
	if target, err := os.Readlink(path); err == nil {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(resolved, target)
		}
		if links == 0 || !filepath.IsAbs(target) || !trustedWithin(target, links-1) {
			return false
		}
	}
	return trustedWithin(dir, links)
}

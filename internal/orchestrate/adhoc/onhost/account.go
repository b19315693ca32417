package onhost

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/remote"
)

// findOtherUser returns the account to become, or nil if the present one is wanted.
func findOtherUser(name string) (*host.User, error) {
	if name == "" {
		return nil, nil
	}
	user, err := host.LookupUser(name)
	switch {
	case errors.Is(err, host.ErrNoAccount):
		return nil, fmt.Errorf("cannot run as %s: there is no such user", name)
	case err != nil:
		return nil, err
	case user.UID == os.Getuid():
		return nil, nil
	case os.Getuid() != 0:
		return nil, fmt.Errorf("cannot run as %s: on this machine itself, bunraku must be started as root for that", name)
	}
	return &user, nil
}

// become makes this whole process another user's, if other is not nil, so that an upload
// and a task's calls on Puppet's API have that user's rights too. It then enters the working folder.
func (j *job) become(other *host.User) error {
	for _, name := range []string{remote.TaskDirVariable, remote.StateDirVariable, remote.LoginHomeVariable} {
		_ = os.Unsetenv(name)
	}
	if other != nil {
		if err := j.handOver(*other); err != nil {
			return fmt.Errorf("cannot run as %s: %w", other.Name, err)
		}
	}
	if j.RunAs != "" {
		// Whether sudo has set these depends on its configuration.
		user, err := host.LookupUser(j.RunAs)
		if err := errors.Join(err, os.Setenv("HOME", user.Home), os.Setenv("USER", user.Name), os.Setenv("LOGNAME", user.Name)); err != nil {
			return err
		}
	}
	err := os.Chdir(cmp.Or(j.Dir, os.Getenv("HOME")))
	if j.Dir == "" {
		return nil // A user without a home stays in the root folder, as after a login.
	}
	return err
}

func (j *job) handOver(user host.User) error {
	groups, err := host.GroupIDs(user)
	if err != nil {
		return err
	}
	if j.scratch != "" {
		if err := giveTree(j.scratch, user); err != nil {
			return err
		}
	}
	if err := syscall.Setgroups(groups); err != nil {
		return err
	}
	if err := syscall.Setgid(user.GID); err != nil {
		return err
	}
	return syscall.Setuid(user.UID)
}

// giveTree gives the folder itself last, so that the user can change nothing while root is at work in it.
func giveTree(dir string, user host.User) error {
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	for _, path := range slices.Backward(paths) {
		err = errors.Join(err, os.Lchown(path, user.UID, user.GID))
	}
	return err
}

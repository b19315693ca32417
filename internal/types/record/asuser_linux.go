package record

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// asUser calls do with a user's rights to files, so that no link of theirs can
// lead it anywhere that they could not go. Only one thread takes those rights,
// and it ends with the goroutine, since it is never unlocked.
func asUser(user account, do func() error) error {
	if os.Geteuid() != 0 || user.UID == 0 {
		return do()
	}
	groups, err := user.groups()
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Setgroups(groups)
		// These two report no failure, so the outcome is read back.
		_, _ = unix.SetfsgidRetGid(user.GID)
		_, _ = unix.SetfsuidRetUid(user.UID)
		gid, _ := unix.SetfsgidRetGid(-1)
		uid, _ := unix.SetfsuidRetUid(-1)
		if err != nil || uid != user.UID || gid != user.GID {
			done <- fmt.Errorf("cannot take the rights of %s", user.Name)
			return
		}
		done <- do()
	}()
	return <-done
}

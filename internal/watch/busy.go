package watch

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// Busy returns the lock that shows a package manager or an account tool to be at work, or "".
func Busy() string {
	dpkg := cmp.Or(os.Getenv("DPKG_ADMINDIR"), "/var/lib/dpkg")
	for _, path := range []string{
		dpkg + "/lock-frontend", dpkg + "/lock", "/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock", "/etc/.pwd.lock",
	} {
		if isLocked(path) {
			return path
		}
	}
	// Apk takes a lock that cannot be asked about, but it can be shared for a moment.
	const apk, pacman = "/lib/apk/db/lock", "/var/lib/pacman/db.lck"
	if file, err := os.Open(apk); err == nil {
		defer file.Close()
		if unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
			return apk
		}
	}
	if _, err := os.Stat(pacman); err == nil {
		return pacman
	}
	return ""
}

// isLocked asks about a lock of fcntl's without taking it.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

package code

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// notifier is an inotify instance. The kernel queues an event as part of the
// change itself, so an empty queue proves that no change has been completed.
// A truncation shows long before it is complete, so host.ReadText waits for it.
type notifier struct {
	// fd is negative once a limit of the kernel has been reached.
	fd int
	// steps holds each watched step on the way of some link: its own text if it is a link, else "".
	steps map[string]string
}

const (
	// replaced is what happens to a file or folder whose name comes to mean another.
	replaced = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	changes  = replaced | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	// maxHops is the kernel's own limit on the links in one path.
	maxHops = 40
)

func newNotifier() *notifier {
	fd, _ := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK) // -1 on failure
	return &notifier{fd, map[string]string{}}
}

// add watches a folder's entries. Its parent's watch tells of one that has gone, or that becomes readable.
func (n *notifier) add(dir string) { n.watch(dir, changes) }

func (n *notifier) watch(path string, events uint32) bool {
	if !n.complete() {
		return false
	}
	_, err := unix.InotifyAddWatch(n.fd, path, events|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) {
		n.close()
	}
	return err == nil
}

// follow watches what a link leads to and each step on the way, and reports whether it could.
func (n *notifier) follow(link string) bool {
	at, rest := "/", strings.Split(link, "/")
	for hops := 0; len(rest) > 0 && hops <= maxHops; {
		next := filepath.Join(at, rest[0])
		text, watched := n.step(next)
		switch rest = rest[1:]; {
		case !watched:
			return false
		case text == "":
			at = next
			continue
		case filepath.IsAbs(text):
			at = "/"
		}
		rest, hops = append(strings.Split(text, "/"), rest...), hops+1
	}
	return filepath.IsAbs(link) && len(rest) == 0 && n.watch(at, changes)
}

// step watches one name, and returns its text if it is a link.
func (n *notifier) step(path string) (text string, watched bool) {
	if text, watched = n.steps[path]; watched {
		return text, true
	}
	if !n.watch(path, replaced|unix.IN_DONT_FOLLOW) {
		return "", false
	}
	// A link that something still holds open loses only its count of names.
	if text, _ = os.Readlink(path); text != "" && !n.watch(path, unix.IN_ATTRIB|unix.IN_DONT_FOLLOW) {
		return "", false
	}
	n.steps[path] = text
	return text, true
}

// complete reports whether every folder is watched.
func (n *notifier) complete() bool { return n.fd >= 0 }

func (n *notifier) fired() bool {
	if !n.complete() {
		return false
	}
	queued, err := unix.IoctlGetInt(n.fd, unix.TIOCINQ) // FIONREAD
	return queued > 0 || err != nil
}

func (n *notifier) close() {
	if n.complete() {
		_ = unix.Close(n.fd)
		n.fd = -1
	}
}

// isRemote reports whether a path is on a file system whose changes by others the kernel does not hear of.
func isRemote(path string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return false
	}
	const gfs2, lustre = 0x01161970, 0x0bd00bd0
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
		unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.OCFS2_SUPER_MAGIC, gfs2, lustre:
		return true
	}
	return false
}

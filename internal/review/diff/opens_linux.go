package diff

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// opens knows which of some files any process has opened. It is not safe for concurrent use.
type opens struct {
	fd     int
	ids    map[string]int
	opened map[int]bool
}

// watchOpens leaves out a file that is missing, and any that pass the kernel's limit.
func watchOpens(paths []string) *opens {
	o := &opens{ids: map[string]int{}, opened: map[int]bool{}}
	o.fd, _ = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK) // After a failure, each watch fails.
	for _, path := range paths {
		// One event for each file keeps the kernel's queue from overflowing.
		if id, err := unix.InotifyAddWatch(o.fd, path, unix.IN_OPEN|unix.IN_ONESHOT); err == nil {
			o.ids[path] = id
		}
	}
	return o
}

func (o *opens) watches(path string) bool {
	_, found := o.ids[path]
	return found
}

func (o *opens) has(path string) bool {
	var queue [4096]byte
	for {
		size, err := unix.Read(o.fd, queue[:])
		if err != nil {
			return o.watches(path) && o.opened[o.ids[path]]
		}
		for rest := queue[:size]; len(rest) > 0; {
			var event unix.InotifyEvent
			_, _ = binary.Decode(rest, binary.NativeEndian, &event) // The kernel gives only whole events.
			if event.Mask&unix.IN_OPEN != 0 {
				o.opened[int(event.Wd)] = true
			}
			rest = rest[unix.SizeofInotifyEvent+event.Len:]
		}
	}
}

func (o *opens) close() { _ = unix.Close(o.fd) }

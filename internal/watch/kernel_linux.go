package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	fileEvents = unix.IN_MODIFY | unix.IN_ATTRIB
)

// kernel is one instance of inotify.
type kernel struct {
	fd     int
	file   *os.File
	events chan []Event
	closed chan struct{}
}

func openKernel() (*kernel, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot start inotify: %w", err)
	}
	k := &kernel{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), events: make(chan []Event), closed: make(chan struct{})}
	go k.read()
	return k, nil
}

func (k *kernel) close() {
	close(k.closed)
	k.file.Close()
}

// add watches the names in a folder and, if it holds a watched path, the files too.
func (k *kernel) add(dir string, holds bool) (int, error) {
	mask := uint32(nameEvents | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK | unix.IN_MASK_ADD)
	if holds {
		mask |= fileEvents
	}
	id, err := unix.InotifyAddWatch(k.fd, dir, mask)
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("the kernel's fs.inotify.max_user_watches is used up")
	}
	return id, err
}

// remove fails only for a watch that the kernel has dropped already.
func (k *kernel) remove(id int) { _, _ = unix.InotifyRmWatch(k.fd, uint32(id)) }

func (k *kernel) read() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := k.file.Read(buffer)
		events := decode(buffer[:n])
		if err != nil {
			events = []Event{{kind: lost}}
		}
		select {
		case k.events <- events:
		case <-k.closed:
			return
		}
	}
}

// decode reads a series of struct inotify_event, each with its name.
func decode(data []byte) (events []Event) {
	for len(data) >= unix.SizeofInotifyEvent {
		mask, end := binary.NativeEndian.Uint32(data[4:]), unix.SizeofInotifyEvent+int(binary.NativeEndian.Uint32(data[12:]))
		e := Event{folder: int(int32(binary.NativeEndian.Uint32(data))), name: string(bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00"))}
		switch {
		case mask&unix.IN_Q_OVERFLOW != 0:
			e.kind = lost
		case mask&(unix.IN_IGNORED|unix.IN_UNMOUNT) != 0:
			e.kind = dropped
		case mask&nameEvents != 0:
			e.kind = renamed
		case mask&unix.IN_ATTRIB != 0:
			e.kind = altered
		}
		events, data = append(events, e), data[end:]
	}
	return events
}

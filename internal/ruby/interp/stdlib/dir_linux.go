package stdlib

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readDirNames reads the kernel's records itself, because Go's libraries leave out "." and "..".
func readDirNames(path string) ([]string, error) {
	const lengthAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var names []string
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Getdents(fd, buffer)
		if err != nil || n == 0 {
			return names, err
		}
		for records := buffer[:n]; len(records) > 0; {
			length := binary.NativeEndian.Uint16(records[lengthAt:])
			names = append(names, unix.ByteSliceToString(records[nameAt:length]))
			records = records[length:]
		}
	}
}

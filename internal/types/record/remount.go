package record

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"bunraku/internal/diag"
)

const (
	// withoutDevice are the file systems whose device is only a word.
	withoutDevice = "tmpfs ramfs devtmpfs devpts proc sysfs cgroup cgroup2 hugetlbfs mqueue debugfs overlay"
	// onOneDevice are those whose files have their device's number, as those of Btrfs do not.
	onOneDevice = "ext2 ext3 ext4 xfs vfat exfat f2fs jfs iso9660"
	// fixedOptions choose what is mounted, and a remount accepts them without effect.
	fixedOptions = "bind rbind subvol subvolid lowerdir upperdir workdir offset sizelimit"
)

func optionsOf(line fields) []string { return strings.Split(line.text("options", ","), ",") }

func isBind(line fields) bool {
	return slices.Contains(optionsOf(line), "bind") || slices.Contains(optionsOf(line), "rbind")
}

// devicePath returns the path that a device's tag, such as UUID=..., stands for.
func devicePath(device string) string {
	tag, text, _ := strings.Cut(device, "=")
	if slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(text, `"`)
	}
	return device
}

// sameDevice reports whether two spellings name one device, file or folder.
func sameDevice(a, b string) bool {
	return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") || sameFile(devicePath(a), devicePath(b))
}

// isOnDevice reports whether a mount point shows a line's device, and whether that can be told.
func isOnDevice(point string, line fields) (is, known bool) {
	source := devicePath(line.text("device", ""))
	device, err := os.Stat(source)
	root, rootErr := os.Stat(point)
	switch {
	case err != nil || rootErr != nil || !strings.HasPrefix(source, "/"):
		return false, false
	case isBind(line):
		return os.SameFile(device, root), true
	}
	known = device.Mode()&fs.ModeDevice != 0 && slices.Contains(strings.Fields(onOneDevice), line.text("fstype", ""))
	return device.Sys().(*syscall.Stat_t).Rdev == root.Sys().(*syscall.Stat_t).Dev, known
}

// mustReplace reports whether what is about to be written describes another
// mount than the one in place, so that no remount could make the change.
func (m *mount) mustReplace() bool {
	if !m.active || m.changed == nil || m.decl.String("ensure") != string(mounted) {
		return false
	}
	next := fields{}
	if m.entry != nil {
		maps.Copy(next, m.entry.fields)
	}
	maps.Copy(next, m.changed)
	isInPlace, known := isOnDevice(m.name, next)
	if m.entry == nil || m.repeats > 0 {
		// No line says what was mounted.
		return known && !isInPlace
	}
	old, fstype := m.entry.fields, next.text("fstype", "")
	hasDevice := isBind(next) || !slices.Contains(strings.Fields(withoutDevice), fstype)
	if hasDevice && !isInPlace && !sameDevice(old.text("device", ""), next.text("device", "")) {
		return true
	}
	// Where the same device or folder stays, another type is only another spelling.
	isOtherType := strings.TrimSuffix(old.text("fstype", ""), "4") != strings.TrimSuffix(fstype, "4") && fstype != "auto"
	return isOtherType && !isInPlace || !slices.Equal(fixedOptionsOf(old), fixedOptionsOf(next))
}

// checkInPlace fails if the line is as declared, but something else is plainly
// mounted. Nothing in this run asks for that to be unmounted, so it is left.
func (m *mount) checkInPlace() error {
	if m.decl.String("ensure") != string(mounted) || len(m.differing(m.entry)) > 0 {
		return nil
	}
	isInPlace, known := isOnDevice(m.name, m.entry.fields)
	if isInPlace || !known {
		return nil
	}
	points, err := m.shared.points()
	// Of several mounts on one point, only the topmost can be seen.
	if len(slices.DeleteFunc(points, func(point string) bool { return point != m.name })) > 1 {
		return err
	}
	return fmt.Errorf("%s is mounted from another device than its line names; unmount it, and the next run mounts that one", m.name)
}

func fixedOptionsOf(line fields) []string {
	options := slices.DeleteFunc(optionsOf(line), func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return !slices.Contains(strings.Fields(fixedOptions), name)
	})
	slices.Sort(options)
	return options
}

// replace unmounts, writes the line, and mounts. If a step fails, the old line
// and its mount are put back, so that the next run finds the same to do.
func (m *mount) replace() error {
	t, err := m.of.load(m.stores[0], true)
	if err != nil {
		return err
	}
	before := t.entries
	m.ctx.Log(diag.Info, "", "Mounting anew, as no remount can make this change")
	if err := m.tools().Do("umount", m.name); err != nil {
		return fmt.Errorf("this change needs %s to be unmounted: %w", m.name, err)
	}
	unwritten := m.record.Flush()
	err = unwritten
	if err == nil {
		err = m.mount()
	}
	m.replaced = err == nil
	if m.replaced || m.entry == nil {
		return err
	}
	if unwritten == nil {
		unwritten = m.of.save(t, before)
		err = errors.Join(err, unwritten)
	}
	return errors.Join(err, m.mount())
}

package facts

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/value"
)

const sectorSize = 512

type mount struct{ device, path, filesystem, options string }

func (m *machine) mounts() []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var mounts []mount
	for _, row := range m.table("/proc/self/mounts", 4) {
		device := unescape(row[0])
		if device == "/dev/root" {
			device = cmp.Or(m.rootDevice(), device)
		}
		mounts = append(mounts, mount{device, unescape(row[1]), row[2], row[3]})
	}
	return mounts
}

// rootDevice returns the device that the kernel was told to mount.
func (m *machine) rootDevice() string {
	device := wordAfter(" "+m.read("/proc/cmdline"), " root=")
	if kind, id, ok := strings.Cut(device, "="); ok {
		if target, err := os.Readlink(m.path("/dev/disk/by-" + strings.ToLower(kind) + "/" + id)); err == nil {
			return "/dev/" + filepath.Base(target)
		}
	}
	return device
}

func mountGroup() group {
	return group{names: "mountpoints", resolve: func(m *machine, facts, _ fields) {
		points := newFields()
		for _, each := range m.mounts() {
			virtual := strings.HasPrefix(each.path, "/proc") || strings.HasPrefix(each.path, "/sys")
			if virtual && each.filesystem != "tmpfs" || each.filesystem == "autofs" {
				continue
			}
			total, free, available := m.space(each.path)
			used, capacity := total-free, "0%"
			if available == 0 {
				capacity = "100%"
			} else if used > 0 {
				capacity = percent(used, used+available)
			}
			points.nested(each.path, newFields().size("available", available).text("capacity", capacity).text("device", each.device).
				text("filesystem", each.filesystem).set("options", value.Strings(strings.Split(each.options, ","))).size("size", total).size("used", used))
		}
		facts.nested("mountpoints", points)
	}}
}

func filesystemGroup() group {
	return group{names: "filesystems", resolve: func(m *machine, facts, _ fields) {
		var names []string
		for _, row := range m.table("/proc/filesystems", 1) {
			if len(row) == 1 && row[0] != "fuseblk" {
				names = append(names, row[0])
			}
		}
		slices.Sort(names)
		facts.text("filesystems", strings.Join(names, ","))
	}}
}

// udev returns what udev recorded of the block device with a folder in /sys,
// which is what blkid and lsblk would say.
func (m *machine) udev(dir string) map[string]string {
	return m.pairs("/run/udev/data/b"+m.read(dir+"/dev"), "=")
}

func withSpaces(escaped string) string { return strings.ReplaceAll(escaped, `\x20`, " ") }

// blkid stands in for udev where that does not run.
func (m *machine) blkid(device string) map[string]string {
	names := map[string]string{"ID_FS_PARTUUID": "ID_PART_ENTRY_UUID", "ID_FS_PARTLABEL": "ID_PART_ENTRY_NAME"}
	found := map[string]string{}
	for line := range strings.Lines(m.run("blkid", "-o", "udev", device)) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		found["E:"+cmp.Or(names[name], name)] = text
	}
	return found
}

func diskGroup() group {
	return group{names: "disks", computed: "blockdevices blockdevice_*", resolve: func(m *machine, facts, legacy fields) {
		disks := newFields()
		var names []string
		for _, name := range m.list("/sys/block") {
			dir := "/sys/block/" + name
			if !m.exists(dir + "/device") {
				continue
			}
			udev := m.udev(dir)
			disk := newFields().text("model", m.read(dir+"/device/model")).
				text("serial", cmp.Or(udev["E:ID_SCSI_SERIAL"], udev["E:ID_SERIAL_SHORT"], udev["E:ID_SERIAL"], m.read(dir+"/device/serial"), m.read(dir+"/serial"))).
				size("size", leadingNumber(m.read(dir+"/size"))*sectorSize).
				text("type", map[string]string{"0": "ssd", "1": "hdd"}[m.read(dir+"/queue/rotational")]).
				text("vendor", m.read(dir+"/device/vendor")).text("wwn", cmp.Or(udev["E:ID_WWN_WITH_EXTENSION"], udev["E:ID_WWN"]))
			disks.nested(name, disk)
			names = append(names, name)
			prefix := "blockdevice_" + name
			legacy.set(prefix+"_size", dig(disk.Hash, "size_bytes")).set(prefix+"_model", dig(disk.Hash, "model")).set(prefix+"_vendor", dig(disk.Hash, "vendor"))
		}
		facts.nested("disks", disks)
		legacy.text("blockdevices", strings.Join(names, ","))
	}}
}

func partitionGroup() group {
	return group{names: "partitions", resolve: func(m *machine, facts, _ fields) {
		partitions, mounts := newFields(), m.mounts()
		add := func(device, dir string) {
			udev := m.udev(dir)
			if len(udev) == 0 && m.exists(device) {
				udev = m.blkid(device)
			}
			partition := newFields().text("backing_file", m.read(dir+"/loop/backing_file")).
				text("filesystem", udev["E:ID_FS_TYPE"]).text("label", cmp.Or(withSpaces(udev["E:ID_FS_LABEL_ENC"]), udev["E:ID_FS_LABEL"]))
			if i := slices.IndexFunc(mounts, func(each mount) bool { return each.device == device }); i >= 0 {
				partition.text("mount", mounts[i].path)
			}
			partitions.nested(device, partition.text("partlabel", withSpaces(udev["E:ID_PART_ENTRY_NAME"])).
				text("partuuid", udev["E:ID_PART_ENTRY_UUID"]).size("size", leadingNumber(m.read(dir+"/size"))*sectorSize).text("uuid", udev["E:ID_FS_UUID"]))
		}
		for _, name := range m.list("/sys/block") {
			dir := "/sys/block/" + name
			switch mapped := m.read(dir + "/dm/name"); {
			case m.exists(dir + "/device"):
				for _, part := range m.list(dir) {
					if strings.HasPrefix(part, name) {
						add("/dev/"+part, dir+"/"+part)
					}
				}
			case mapped != "":
				add("/dev/mapper/"+mapped, dir)
			case m.exists(dir + "/loop"):
				add("/dev/"+name, dir)
			}
		}
		facts.nested("partitions", partitions)
	}}
}

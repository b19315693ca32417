package facts

import (
	"cmp"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/value"
)

// fixture returns a machine that has only the given files. One that starts with #! is executable.
func fixture(t *testing.T, files map[string]string) *machine {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path, mode := filepath.Join(root, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	return &machine{
		root:          root,
		uname:         func() uname { return uname{"Linux", "6.1.0-18-amd64", "x86_64"} },
		links:         func() []link { return nil },
		space:         func(string) (total, free, available int64) { return 10 << 30, 5 << 30, 3 << 30 },
		sysctl:        func(string) string { return "" },
		canonicalName: func(string) string { return "" },
		run:           func(...string) string { return "" },
	}
}

// expect checks lines of "query = value", and that every fact can also be read alone.
func expect(t *testing.T, set *Set, lines string) {
	t.Helper()
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimSpace(lines), "; ", "\n")) {
		query, want, _ := strings.Cut(strings.TrimSpace(line), " = ")
		if got := value.Inspect(set.Query(query)); got != want {
			t.Errorf("%s is %s, not %s", query, got, want)
		}
	}
	for name, v := range set.All().All() {
		if alone, ok := set.Fact(name.String()); !ok || !value.Equal(alone, v) {
			t.Errorf("%s is %v alone, and %v among all", name, alone, v)
		}
	}
}

func TestTellsDistributionsApart(t *testing.T) {
	for name, c := range map[string]struct{ osRelease, file, text, want string }{
		"Debian": {"ID=debian\nNAME=\"Debian GNU/Linux\"\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm", "debian_version", "12.5\n",
			"osfamily = 'Debian'; os.release = {'full' => '12.5', 'major' => '12', 'minor' => '5'}; architecture = 'amd64'; lsbdistcodename = 'bookworm'"},
		"Ubuntu": {"ID=ubuntu\nID_LIKE=debian\nNAME=\"Ubuntu\"\nVERSION_ID=\"24.04\"", "debian_version", "trixie/sid",
			"osfamily = 'Debian'; os.release = {'full' => '24.04', 'major' => '24.04'}; os.distro.id = 'Ubuntu'; lsbmajdistrelease = '24.04'"},
		"RedHat": {"ID=\"rhel\"\nID_LIKE=fedora\nNAME=\"Red Hat Enterprise Linux\"\nVERSION_ID=\"9.3\"", "redhat-release", "Red Hat Enterprise Linux release 9.3 (Plow)",
			"osfamily = 'RedHat'; os.release.major = '9'; architecture = 'x86_64'; os.distro.id = 'RedHatEnterprise'; os.distro.codename = 'Plow'"},
		"Rocky": {"ID=rocky\nID_LIKE=\"rhel centos fedora\"\nNAME=\"Rocky Linux\"", "redhat-release", "Rocky Linux release 8.9 (Green Obsidian)",
			"osfamily = 'RedHat'; os.release.full = '8.9'"},
		"OracleLinux": {"ID=ol\nNAME=\"Oracle Linux Server\"\nPRETTY_NAME=\"Oracle Linux Server 9.5\"", "redhat-release", "Red Hat Enterprise Linux release 9.5 (Plow)",
			"os.distro.id = 'Ol'; os.distro.description = 'Oracle Linux Server 9.5'; os.distro.codename = 'Plow'"},
		"AzureLinux": {"ID=azurelinux\nNAME=\"Microsoft Azure Linux\"\nVERSION_ID=3.0", "azurelinux-release", "Azure Linux 3.0\nAZURELINUX_BUILD_NUMBER=3.0.20240401",
			"osfamily = 'RedHat'; os.release = {'full' => '3.0.20240401', 'major' => '3', 'minor' => '0'}"},
		"CentOS": {"", "redhat-release", "CentOS release 6.10 (Final)", "osfamily = 'RedHat'; os.release.minor = '10'"},
		"Amazon": {"ID=amzn\nID_LIKE=\"centos rhel fedora\"\nNAME=\"Amazon Linux\"\nVERSION_ID=2", "system-release", "Amazon Linux release 2 (Karoo)",
			"osfamily = 'RedHat'; os.release = {'full' => '2', 'major' => '2'}; os.distro.id = 'Amazon'"},
		"SLES":      {"ID=sles\nNAME=SLES\nVERSION_ID=15", "", "", "osfamily = 'Suse'; os.release.full = '15.0'; os.distro.codename = 'n/a'"},
		"openSUSE":  {"ID=opensuse-leap\nNAME='openSUSE Leap'\r\nVERSION_ID=15.5\r\n", "", "", "osfamily = 'Suse'; os.release.minor = '5'"},
		"Archlinux": {"ID=arch\nNAME=\"Arch Linux\"", "", "", "osfamily = 'Archlinux'; os.release = undef"},
		"Alpine":    {"ID=alpine\nNAME=\"Alpine Linux\"", "alpine-release", "3.19.1", "osfamily = 'Alpine'; os.release = {'full' => '3.19.1', 'major' => '3', 'minor' => '19'}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := fixture(t, map[string]string{"etc/os-release": c.osRelease, "etc/" + cmp.Or(c.file, "unused"): c.text})
			expect(t, newSet(newCore(m, nil)), "os.name = '"+name+"'; "+c.want)
		})
	}
}

func TestReadsHardwareFromProcAndSys(t *testing.T) {
	cpu := "processor\t: 0\nmodel name\t: Chip: 9\nphysical id\t: 0\ncpu MHz\t\t: 2399.998\n\n"
	m := fixture(t, map[string]string{
		"proc/meminfo": "MemTotal: 4194304 kB\nMemAvailable: 1048575 kB\nSwapTotal: 0 kB", "proc/cpuinfo": strings.Repeat(cpu, 4),
		"sys/devices/system/cpu/cpu0/topology/thread_siblings_list": "0,2", "proc/uptime": "90061.5 1", "proc/cmdline": "ro root=/dev/sda1",
		"proc/self/mounts":   "/dev/root / ext4 rw,noatime 0 0\nproc /proc proc rw 0 0\nx /my\\040disk vfat rw 0 0\nselinuxfs /sys/fs/selinux selinuxfs rw 0 0",
		"etc/selinux/config": "# SELINUX=x\nSELINUX=enforcing\n", "sys/fs/selinux/enforce": "0", "proc/filesystems": "nodev\tproc\n\txfs\n\text4",
		"sys/block/sda/device/model": "Disk  \n", "sys/block/sda/size": "2097152", "sys/block/sda/queue/rotational": "0",
		"sys/block/sda/sda1/size": "1", "sys/block/sda/sda1/dev": "8:1", "run/udev/data/b8:1": "E:ID_FS_UUID=u-1",
		"sys/class/dmi/id/product_name": "OpenStack Nova", "sys/class/dmi/id/sys_vendor": "OpenStack Foundation", "sys/class/dmi/id/chassis_type": "23",
		"etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 YWJj root@x",
	})
	expect(t, newSet(newCore(m, nil)), `
		memorysize = '4.00 GiB'; memoryfree = '1.00 GiB'; memory.system.capacity = '75.00%'; memorysize_mb = 4096.0; memory.swap = undef
		processorcount = 4; processors.cores = 2; processors.threads = 2; processors.speed = '2.40 GHz'; processor3 = 'Chip: 9'
		uptime = '1 day'; uptime_hours = 25; kernelversion = '6.1.0'; kernelmajversion = '6.1'; filesystems = 'ext4,xfs'
		mountpoints./.device = '/dev/sda1'; mountpoints./.capacity = '62.50%'; mountpoints./my disk.used = '5.00 GiB'; mountpoints./proc = undef
		selinux = true; selinux_config_mode = 'enforcing'; selinux_current_mode = 'permissive'
		disks.sda.type = 'ssd'; blockdevice_sda_size = 1073741824; blockdevice_sda_model = 'Disk'
		partitions./dev/sda1 = {'mount' => '/', 'size' => '512 bytes', 'size_bytes' => 512, 'uuid' => 'u-1'}
		virtual = 'kvm'; is_virtual = true; hypervisors = {'kvm' => {'openstack' => true}}; chassistype = 'Rack Mount Chassis'
		sshed25519key = 'YWJj'; ssh.ed25519.fingerprints.sha1 = 'SSHFP 4 1 a9993e364706816aba3e25717850c26c9cd0d89d'`)
}

func TestThePrimaryInterfaceHasTheDefaultRoute(t *testing.T) {
	m := fixture(t, map[string]string{
		"proc/sys/kernel/hostname": "web.example.com", "run/systemd/netif/leases/3": "SERVER_ADDRESS=10.0.0.1",
		"proc/net/route": "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\neth0.5\t00000000\t0100000A\t3\t0\t0\t0\t00000000",
	})
	prefix := netip.MustParsePrefix
	m.links = func() []link {
		return []link{{name: "docker0", index: 2, addresses: []netip.Prefix{prefix("172.17.0.1/16")}},
			{name: "eth0.5", index: 3, mtu: 1500, mac: "52:54:00:00:00:01",
				addresses: []netip.Prefix{prefix("169.254.1.1/16"), prefix("10.0.0.9/22"), prefix("fe80::1/64"), prefix("2001:db8::9/48")}}}
	}
	expect(t, newSet(newCore(m, nil)), `
		domain = 'example.com'; networking.primary = 'eth0.5'; ipaddress = '10.0.0.9'; netmask = '255.255.252.0'; network6 = '2001:db8::'
		networking.dhcp = '10.0.0.1'; interfaces = 'docker0,eth0.5'; ipaddress_docker0 = '172.17.0.1'; macaddress_eth0.5 = '52:54:00:00:00:01'
		networking.interfaces."eth0.5".bindings6.0.scope6 = 'link'`)
}

func TestDescribesAMac(t *testing.T) {
	m := fixture(t, nil)
	m.uname = func() uname { return uname{"Darwin", "23.4.0", "arm64"} }
	m.sysctl = func(name string) string {
		return map[string]string{"kern.osproductversion": "14.4", "hw.memsize": "17179869184", "hw.logicalcpu": "8"}[name]
	}
	expect(t, newSet(newCore(m, nil)), `kernel = 'Darwin'; osfamily = 'Darwin'; os.release.major = '23'; architecture = 'arm64'
		macosx_productversion_major = '14'; os.macosx.version.patch = '0'; memorysize = '16.00 GiB'; processorcount = 8; is_virtual = false`)
}

func TestProgramsAndDNSAnswerWhatFilesCannot(t *testing.T) {
	m := fixture(t, map[string]string{
		"etc/os-release": "ID=rocky\nID_LIKE=rhel", "proc/cpuinfo": "processor: 0\nmodel name: x",
		"proc/sys/kernel/hostname": "web", "etc/resolv.conf": "search a.example b.example",
		"sys/block/sda/device/model": "", "sys/block/sda/sda1/size": "1", "dev/sda1": "",
	})
	m.canonicalName = func(host string) string { return host + ".b.example" }
	m.run = func(args ...string) string {
		return map[string]string{"uname": "unknown\n", "blkid": "ID_FS_TYPE=ext4\nID_FS_PARTUUID=12-01\n"}[args[0]]
	}
	expect(t, newSet(newCore(m, nil)), `processors.isa = 'unknown'; fqdn = 'web.b.example'
		partitions./dev/sda1.filesystem = 'ext4'; partitions./dev/sda1.partuuid = '12-01'`)
}

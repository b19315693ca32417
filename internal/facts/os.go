package facts

import (
	"cmp"
	"slices"
	"strings"
)

func osGroup() group {
	return group{
		names: "os",
		aliases: `architecture=os.architecture hardwaremodel=os.hardware operatingsystem=os.name osfamily=os.family
			operatingsystemrelease=os.release.full operatingsystemmajrelease=os.release.major
			lsbdistid=os.distro.id lsbdistcodename=os.distro.codename lsbdistdescription=os.distro.description
			lsbdistrelease=os.distro.release.full lsbmajdistrelease=os.distro.release.major lsbminordistrelease=os.distro.release.minor
			selinux=os.selinux.enabled selinux_enforced=os.selinux.enforced selinux_policyversion=os.selinux.policy_version
			selinux_current_mode=os.selinux.current_mode selinux_config_mode=os.selinux.config_mode selinux_config_policy=os.selinux.config_policy`,
		resolve: resolveOS,
	}
}

// distribution is what the os fact says of a Linux.
type distribution struct {
	name, family              string
	release                   fields
	id, codename, description string
	// distroRelease is the release again, where it is told apart.
	distroRelease fields
}

func resolveOS(m *machine, facts, _ fields) {
	d := readDistribution(m)
	hardware := m.uname().hardware
	architecture := hardware
	if len(hardware) == 4 && hardware[0] == 'i' && hardware[2:] == "86" {
		architecture = "i386"
	} else if hardware == "x86_64" && (d.family == "Debian" || d.family == "Gentoo") {
		architecture = "amd64"
	}
	distro := newFields().text("codename", d.codename).text("description", d.description).text("id", d.id).nested("release", d.distroRelease)
	facts.nested("os", newFields().text("architecture", architecture).nested("distro", distro).text("family", d.family).
		text("hardware", hardware).text("name", d.name).nested("release", d.release).nested("selinux", selinux(m)))
}

func readDistribution(m *machine) distribution {
	info := m.pairs("/etc/os-release", "=")
	if len(info) == 0 {
		info = m.pairs("/usr/lib/os-release", "=")
	}
	d := distribution{name: osName(info["NAME"]), family: familyOf(info)}
	if info["ID"] == "" && m.exists("/etc/redhat-release") {
		d.family = "RedHat"
	}
	switch d.family {
	case "Debian":
		d.readDebian(m, info)
	case "RedHat":
		d.readRedHat(m, info)
	case "Suse":
		d.readSuse(info)
	default:
		d.readOther(m, info)
	}
	d.name, d.family = cmp.Or(d.name, "Linux"), cmp.Or(d.family, "Linux")
	return d
}

func capitalize(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
}

// osName shortens os-release's NAME as Facter does.
func osName(full string) string {
	words := append(strings.Fields(full), "", "")
	switch strings.ToLower(words[0]) {
	case "red", "oracle":
		return words[0] + words[1]
	case "arch", "manjaro":
		return capitalize(words[0] + words[1])
	case "virtuozzo":
		return words[0] + "Linux"
	}
	if strings.HasSuffix(full, "Mariner") {
		return "Mariner"
	}
	if strings.HasSuffix(full, "Azure Linux") {
		return "AzureLinux"
	}
	return words[0]
}

func familyOf(info map[string]string) string {
	for id := range strings.FieldsSeq(strings.ToLower(info["ID"] + " " + info["ID_LIKE"])) {
		switch id, _, _ = strings.Cut(id, "-"); id {
		case "debian", "ubuntu", "linuxmint", "devuan", "raspbian", "elementary":
			return "Debian"
		case "rhel", "redhat", "fedora", "centos", "amzn", "ol", "scientific", "cloudlinux", "virtuozzo", "xenenterprise", "photon", "mariner", "azurelinux":
			return "RedHat"
		case "sles", "sled", "suse", "opensuse":
			return "Suse"
		case "arch", "archarm", "manjaro":
			return "Archlinux"
		case "mageia", "mandriva":
			return "Mandrake"
		}
	}
	return capitalize(cmp.Or(info["ID_LIKE"], info["ID"]))
}

// release splits a version into its parts.
func release(full string) fields {
	parts := append(strings.Split(full, "."), "")
	return newFields().text("full", full).text("major", parts[0]).text("minor", parts[1])
}

// wholeRelease is a version whose major is all of it, as Ubuntu's 24.04 is.
func wholeRelease(full string) fields { return newFields().text("full", full).text("major", full) }

// versionID is os-release's VERSION_ID, to which Facter adds a missing minor.
func versionID(info map[string]string) string {
	if id := info["VERSION_ID"]; id != "" && !strings.Contains(id, ".") {
		return id + ".0"
	}
	return info["VERSION_ID"]
}

func inParentheses(text string) string {
	open := strings.LastIndexByte(text, '(')
	inner, _, closed := strings.Cut(text[open+1:], ")")
	if open < 0 || !closed {
		return ""
	}
	return inner
}

func (d *distribution) readDebian(m *machine, info map[string]string) {
	d.id, d.description = capitalize(info["ID"]), info["PRETTY_NAME"]
	d.codename = cmp.Or(info["VERSION_CODENAME"], inParentheses(info["VERSION"]))
	like := strings.Fields(info["ID_LIKE"])
	if info["ID"] == "ubuntu" || slices.Contains(like, "ubuntu") {
		d.release = wholeRelease(versionID(info))
	} else {
		d.release = release(m.read("/etc/debian_version"))
	}
	d.distroRelease = d.release
	if info["ID"] == "linuxmint" {
		major, _, _ := strings.Cut(info["VERSION_ID"], ".")
		d.name, d.release = d.id, release(major)
	} else if version := m.read("/etc/devuan_version"); version != "" {
		d.release = release(version)
	}
}

func (d *distribution) readRedHat(m *machine, info map[string]string) {
	line := m.read("/etc/redhat-release")
	if info["ID"] == "amzn" {
		line, d.codename = m.read("/etc/system-release"), "n/a"
	}
	vendor, _, _ := strings.Cut(line, "release")
	words := slices.DeleteFunc(strings.Fields(vendor), func(word string) bool { return strings.EqualFold(word, "linux") })
	d.name = cmp.Or(d.name, strings.Join(words[:min(2, len(words))], ""))
	d.id, d.description, d.codename = strings.Join(words, ""), line, cmp.Or(inParentheses(line), d.codename)
	d.distroRelease = release(cmp.Or(wordAfter(line, "release "), versionID(info)))
	d.release = d.distroRelease
	if version := wordAfter(m.read("/etc/oracle-release"), "release "); version != "" {
		d.release = release(version)
	}
	if info["ID"] == "ol" {
		d.id, d.description = "Ol", info["PRETTY_NAME"]
	}
	build := cmp.Or(wordAfter(m.read("/etc/azurelinux-release"), "AZURELINUX_BUILD_NUMBER="), wordAfter(m.read("/etc/mariner-release"), "CBL-Mariner "))
	if build != "" && strings.Trim(build, "0123456789.") == "" {
		d.release = release(build)
	}
}

func (d *distribution) readSuse(info map[string]string) {
	d.release = release(versionID(info))
	d.id, d.description, d.codename, d.distroRelease = "SUSE", info["PRETTY_NAME"], cmp.Or(info["VERSION_CODENAME"], "n/a"), d.release
	if strings.HasPrefix(info["VERSION_ID"], "12") {
		d.id = "SUSE LINUX"
	}
}

func (d *distribution) readOther(m *machine, info map[string]string) {
	d.release = wholeRelease(versionID(info))
	if version := cmp.Or(m.read("/etc/alpine-release"), wordAfter(m.read("/etc/gentoo-release"), "release ")); version != "" {
		d.release = release(version)
	}
	lsb := m.pairs("/etc/lsb-release", "=")
	d.id, d.description, d.codename = lsb["DISTRIB_ID"], lsb["DISTRIB_DESCRIPTION"], lsb["DISTRIB_CODENAME"]
	d.distroRelease = release(lsb["DISTRIB_RELEASE"])
}

func selinux(m *machine) fields {
	if !m.exists("/etc/selinux/config") {
		return newFields().flag("enabled", false)
	}
	mounts := m.mounts()
	i := slices.IndexFunc(mounts, func(each mount) bool { return each.filesystem == "selinuxfs" })
	if i < 0 {
		return newFields().flag("enabled", false)
	}
	config, enforced, mode := m.pairs("/etc/selinux/config", "="), m.read(mounts[i].path+"/enforce") == "1", "permissive"
	if enforced {
		mode = "enforcing"
	}
	return newFields().text("config_mode", config["SELINUX"]).text("config_policy", config["SELINUXTYPE"]).text("current_mode", mode).
		flag("enabled", true).flag("enforced", enforced).text("policy_version", m.read(mounts[i].path+"/policyvers"))
}

func kernelGroup() group {
	return group{names: "kernel kernelrelease kernelversion kernelmajversion", resolve: func(m *machine, facts, _ fields) {
		u := m.uname()
		numbers := strings.FieldsFunc(u.release, func(r rune) bool { return r < '0' || r > '9' })
		parts := strings.Split(u.release, ".")
		facts.text("kernel", u.system).text("kernelrelease", u.release).
			text("kernelversion", strings.Join(numbers[:min(3, len(numbers))], ".")).
			text("kernelmajversion", strings.Join(parts[:min(2, len(parts))], "."))
	}}
}

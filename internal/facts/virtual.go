package facts

import (
	"cmp"
	"slices"
	"strings"
)

func virtualGroup() group {
	return group{names: "virtual is_virtual hypervisors", resolve: func(m *machine, facts, _ fields) {
		container, hypervisor, details := containerOf(m), hypervisorOf(m), newFields()
		virtual := cmp.Or(container, hypervisor, "physical")
		if name, detail := hypervisorDetail(m, hypervisor); name != "" {
			details.set(name, detail.Hash)
		}
		switch container {
		case "docker":
			details.set(container, newFields().text("id", wordAfter(m.read("/proc/1/cgroup"), "docker/")).Hash)
		case "systemd_nspawn":
			details.set(container, newFields().text("id", m.read("/etc/machine-id")).Hash)
		case "lxc", "podman":
			details.set(container, newFields().Hash)
		}
		facts.text("virtual", virtual).nested("hypervisors", details).
			flag("is_virtual", !slices.Contains([]string{"physical", "xen0", "openvzhn"}, virtual))
	}}
}

func containerOf(m *machine) string {
	// Only root reads the environment of process 1; systemd copies the name for the rest.
	declared := cmp.Or(wordAfter(" "+strings.ReplaceAll(m.read("/proc/1/environ"), "\x00", " "), " container="), m.read("/run/systemd/container"))
	switch cgroup := m.read("/proc/1/cgroup"); {
	case strings.HasPrefix(declared, "lxc") || strings.Contains(cgroup, ":/lxc/"):
		return "lxc"
	case declared == "systemd-nspawn":
		return "systemd_nspawn"
	case declared == "podman" || m.exists("/run/.containerenv"):
		return "podman"
	case declared == "docker" || strings.Contains(cgroup, "docker/") || m.exists("/.dockerenv"):
		return "docker"
	case m.exists("/proc/vz") && m.exists("/proc/bc"):
		return "openvzhn"
	case m.exists("/proc/vz/veinfo"):
		return "openvzve"
	}
	return ""
}

func hypervisorOf(m *machine) string {
	if strings.Contains(m.read("/proc/xen/capabilities"), "control_d") {
		return "xen0"
	}
	// A cloud's bare metal has its vendor's firmware too.
	product := m.dmi("product_name")
	if strings.HasSuffix(product, ".metal") {
		return ""
	}
	evidence := strings.Join([]string{product, m.dmi("bios_vendor"), m.dmi("sys_vendor"), m.read("/sys/hypervisor/type")}, "\n")
	// Where firmware says nothing, Facter sees a hypervisor only through one of these programs, and
	// manifests must get its answer. The clock that a guest is offered tells what they would.
	if slices.ContainsFunc([]string{"/usr/sbin/virt-what", "/opt/puppetlabs/puppet/bin/virt-what", "/usr/bin/lspci", "/usr/sbin/lspci"}, m.exists) {
		evidence += m.read("/sys/devices/system/clocksource/clocksource0/available_clocksource")
	}
	for _, sign := range [][2]string{
		{"Google Compute Engine", "gce"}, {"VMware", "vmware"}, {"VirtualBox", "virtualbox"}, {"Parallels", "parallels"},
		{"RHEV Hypervisor", "rhev"}, {"oVirt", "ovirt"}, {"HVM domU", "xenhvm"}, {"BHYVE", "bhyve"}, {"OpenBSD", "vmm"},
		{"KVM", "kvm"}, {"kvm-clock", "kvm"}, {"Amazon EC2", "kvm"}, {"OpenStack", "kvm"}, {"QEMU", "kvm"},
		{"Virtual Machine", "hyperv"}, {"hyperv_clocksource", "hyperv"}, {"Bochs", "bochs"}, {"xen", "xenu"},
	} {
		if strings.Contains(evidence, sign[0]) {
			return sign[1]
		}
	}
	return ""
}

func hypervisorDetail(m *machine, hypervisor string) (string, fields) {
	detail := newFields()
	switch hypervisor {
	case "kvm", "gce", "rhev", "ovirt":
		for _, provider := range []string{"google", "openstack", "amazon"} {
			if strings.HasPrefix(strings.ToLower(m.dmi("sys_vendor")), provider) {
				detail.flag(provider, true)
			}
		}
		return "kvm", detail
	case "xenhvm":
		return "xen", detail.text("context", "hvm").flag("privileged", false)
	case "xen0", "xenu":
		return "xen", detail.text("context", "pv").flag("privileged", hypervisor == "xen0")
	case "vmware", "virtualbox", "hyperv":
		return hypervisor, detail
	}
	return "", detail
}

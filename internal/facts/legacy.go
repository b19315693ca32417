package facts

import (
	"slices"
	"strings"
	"sync"
)

// Legacy says what to use for a flat fact that Puppet 8 no longer has.
type Legacy struct {
	// Path leads to the structured fact.
	Path []string
	// Same is false if the value must be worked out from that fact.
	Same bool
}

// computedFrom holds the structured fact behind each legacy one that is not a copy of it.
var computedFrom = map[string]string{
	"memorysize_mb": "memory.system.total_bytes", "memoryfree_mb": "memory.system.available_bytes",
	"swapsize_mb": "memory.swap.total_bytes", "swapfree_mb": "memory.swap.available_bytes",
	"interfaces": "networking.interfaces", "dhcp_servers": "networking.interfaces", "blockdevices": "disks",
	"lsbrelease": "os.distro.specification",
}

// interfaceFields holds the field of networking.interfaces.NAME behind each prefix, as in mtu_NAME.
var interfaceFields = map[string]string{
	"ipaddress": "ip", "ipaddress6": "ip6", "macaddress": "mac", "mtu": "mtu", "netmask": "netmask",
	"netmask6": "netmask6", "network": "network", "network6": "network6", "scope6": "scope6",
}

type coreNames struct {
	structured []string
	legacy     map[string]Legacy
}

var namesOnLinux = sync.OnceValue(func() coreNames {
	names := coreNames{legacy: map[string]Legacy{}}
	for _, g := range append(commonGroups(), linuxGroups()...) {
		names.structured = append(names.structured, strings.Fields(g.names)...)
		for alias := range strings.FieldsSeq(g.aliases) {
			name, path, _ := strings.Cut(alias, "=")
			names.legacy[name] = Legacy{strings.Split(path, "."), true}
		}
	}
	for name, path := range computedFrom {
		names.legacy[name] = Legacy{Path: strings.Split(path, ".")}
	}
	for _, algorithm := range []string{"rsa", "dsa", "ecdsa", "ed25519"} {
		names.legacy["ssh"+algorithm+"key"] = Legacy{[]string{"ssh", algorithm, "key"}, true}
		names.legacy["sshfp_"+algorithm] = Legacy{Path: []string{"ssh", algorithm, "fingerprints"}}
	}
	return names
})

// IsCore reports whether a name is that of a core fact which every release has.
func IsCore(name string) bool { return slices.Contains(namesOnLinux().structured, name) }

// FindLegacy returns false if a name is not that of a legacy fact.
func FindLegacy(name string) (Legacy, bool) {
	if legacy, found := namesOnLinux().legacy[name]; found {
		return legacy, true
	}
	if number, ok := strings.CutPrefix(name, "processor"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		return Legacy{Path: []string{"processors", "models"}}, true
	}
	prefix, rest, _ := strings.Cut(name, "_")
	// An interface's name has a digit, which tells ipaddress_eth0 from a site's own network_zone.
	if field, ok := interfaceFields[prefix]; ok && (rest == "lo" || strings.ContainsAny(rest, "0123456789")) {
		return Legacy{[]string{"networking", "interfaces", rest, field}, true}, true
	}
	if disk, field, ok := strings.Cut(rest, "_"); ok && prefix == "blockdevice" {
		return Legacy{[]string{"disks", disk, strings.Replace(field, "size", "size_bytes", 1)}, true}, true
	}
	return Legacy{}, false
}

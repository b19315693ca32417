package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/value"
)

func memoryGroup() group {
	return group{
		names:    "memory",
		aliases:  "memorysize=memory.system.total memoryfree=memory.system.available swapsize=memory.swap.total swapfree=memory.swap.available",
		computed: "memorysize_mb memoryfree_mb swapsize_mb swapfree_mb",
		resolve:  resolveMemory,
	}
}

func megabytes(bytes int64) value.Value { return value.Float(float64(bytes) / (1 << 20)) }

func resolveMemory(m *machine, facts, legacy fields) {
	info, memory := m.pairs("/proc/meminfo", ":"), newFields()
	bytes := func(name string) int64 { return leadingNumber(info[name]) * 1024 }
	add := func(name, legacyName string, total, available int64) {
		if total > 0 {
			memory.nested(name, newFields().size("available", available).text("capacity", percent(total-available, total)).
				size("total", total).size("used", total-available))
			legacy.set(legacyName+"size_mb", megabytes(total)).set(legacyName+"free_mb", megabytes(available))
		}
	}
	available := bytes("MemAvailable")
	if info["MemAvailable"] == "" {
		available = bytes("MemFree") + bytes("Buffers") + bytes("Cached")
	}
	add("swap", "swap", bytes("SwapTotal"), bytes("SwapFree"))
	add("system", "memory", bytes("MemTotal"), available)
	facts.nested("memory", memory)
}

func processorGroup() group {
	return group{
		names:    "processors",
		aliases:  "processorcount=processors.count physicalprocessorcount=processors.physicalcount hardwareisa=processors.isa",
		computed: "processor*",
		resolve:  resolveProcessors,
	}
}

func resolveProcessors(m *machine, facts, legacy fields) {
	var count, megahertz int64
	models, sockets := value.Array{}, map[string]bool{}
	for line := range strings.Lines(m.read("/proc/cpuinfo")) {
		name, text, _ := strings.Cut(line, ":")
		switch text = strings.TrimSpace(text); strings.TrimSpace(name) {
		case "processor":
			count++
		case "model name", "cpu":
			legacy.text("processor"+strconv.Itoa(len(models)), text)
			models = append(models, value.String(text))
		case "physical id":
			sockets[text] = true
		case "cpu MHz", "clock":
			megahertz = leadingNumber(text)
		}
	}
	if count == 0 {
		return
	}
	const cpus = "/sys/devices/system/cpu/"
	if len(sockets) == 0 { // ARM's cpuinfo does not say
		for _, name := range m.list(cpus) {
			if id := m.read(cpus + name + "/topology/physical_package_id"); id != "" {
				sockets[id] = true
			}
		}
	}
	threads := max(1, listLength(m.read(cpus+"cpu0/topology/thread_siblings_list")))
	facts.nested("processors", newFields().number("cores", count/threads/int64(max(1, len(sockets)))).number("count", count).
		text("isa", instructionSet(m)).set("models", models).number("physicalcount", int64(len(sockets))).
		text("speed", speed(megahertz)).number("threads", threads))
}

// listLength counts the members of a list such as "0-3,8".
func listLength(list string) (count int64) {
	for span := range strings.SplitSeq(list, ",") {
		first, last, _ := strings.Cut(span, "-")
		count += max(0, leadingNumber(last)-leadingNumber(first)) + 1
	}
	return count
}

func speed(megahertz int64) string {
	if megahertz >= 1000 {
		return fmt.Sprintf("%.2f GHz", float64((megahertz+5)/10)/100)
	} else if megahertz > 0 {
		return fmt.Sprintf("%d.00 MHz", megahertz)
	}
	return ""
}

// instructionSet is what "uname -p" prints. GNU's prints "unknown", unless the
// distribution has patched it.
func instructionSet(m *machine) string {
	d := readDistribution(m)
	switch {
	case d.family == "RedHat": // whose newer releases have dropped the patch
		return cmp.Or(strings.TrimSpace(m.run("uname", "-p")), m.uname().hardware)
	case d.name == "Ubuntu" || d.family == "Suse":
		return m.uname().hardware
	}
	return "unknown"
}

func dmiGroup() group {
	return group{
		names: "dmi",
		aliases: `bios_release_date=dmi.bios.release_date bios_vendor=dmi.bios.vendor bios_version=dmi.bios.version
			boardassettag=dmi.board.asset_tag boardmanufacturer=dmi.board.manufacturer boardproductname=dmi.board.product
			boardserialnumber=dmi.board.serial_number chassisassettag=dmi.chassis.asset_tag chassistype=dmi.chassis.type
			manufacturer=dmi.manufacturer productname=dmi.product.name serialnumber=dmi.product.serial_number uuid=dmi.product.uuid`,
		resolve: func(m *machine, facts, _ fields) {
			section := func(namesAndFiles ...string) fields {
				out := newFields()
				for pair := range slices.Chunk(namesAndFiles, 2) {
					out.text(pair[0], m.dmi(pair[1]))
				}
				return out
			}
			facts.nested("dmi", newFields().
				nested("bios", section("release_date", "bios_date", "vendor", "bios_vendor", "version", "bios_version")).
				nested("board", section("asset_tag", "board_asset_tag", "manufacturer", "board_vendor", "product", "board_name", "serial_number", "board_serial")).
				nested("chassis", section("asset_tag", "chassis_asset_tag").text("type", chassisName(leadingNumber(m.dmi("chassis_type"))))).
				text("manufacturer", m.dmi("sys_vendor")).
				nested("product", section("name", "product_name", "serial_number", "product_serial", "uuid", "product_uuid")))
		},
	}
}

func (m *machine) dmi(file string) string {
	return strings.ToValidUTF8(m.read("/sys/class/dmi/id/"+file), "\ufffd")
}

// chassisName names a chassis type of the SMBIOS specification.
func chassisName(code int64) string {
	names := strings.Split(",Other,,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held,"+
		"Docking Station,All in One,Sub Notebook,Space-Saving,Lunch Box,Main System Chassis,Expansion Chassis,SubChassis,"+
		"Bus Expansion Chassis,Peripheral Chassis,Storage Chassis,Rack Mount Chassis,Sealed-Case PC,Multi-system,CompactPCI,"+
		"AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable", ",")
	if code >= int64(len(names)) {
		return ""
	}
	return names[code]
}

func loadGroup() group {
	return group{names: "load_averages fips_enabled", resolve: func(m *machine, facts, _ fields) {
		averages := newFields()
		for _, row := range m.table("/proc/loadavg", 3) {
			for i, name := range []string{"1m", "5m", "15m"} {
				load, _ := strconv.ParseFloat(row[i], 64)
				averages.set(name, value.Float(load))
			}
		}
		facts.nested("load_averages", averages).flag("fips_enabled", m.read("/proc/sys/crypto/fips_enabled") == "1")
	}}
}

func uptimeGroup() group {
	return group{
		names:   "system_uptime",
		aliases: "uptime=system_uptime.uptime uptime_days=system_uptime.days uptime_hours=system_uptime.hours uptime_seconds=system_uptime.seconds",
		resolve: func(m *machine, facts, _ fields) {
			seconds := leadingNumber(m.read("/proc/uptime"))
			if boot := leadingNumber(m.sysctl("kern.boottime")); boot > 0 {
				seconds = time.Now().Unix() - boot
			}
			hours := seconds / 3600
			text := fmt.Sprintf("%d days", hours/24)
			if hours < 24 {
				text = fmt.Sprintf("%d:%02d hours", hours, seconds/60%60)
			} else if hours < 48 {
				text = "1 day"
			}
			facts.nested("system_uptime", newFields().number("days", hours/24).number("hours", hours).number("seconds", seconds).text("uptime", text))
		},
	}
}

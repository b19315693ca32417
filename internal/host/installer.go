package host

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// installerPoll is how often a command that is to be ended is checked for an installer.
const installerPoll = 100 * time.Millisecond

// installers are the programs that leave a machine's packages or accounts half changed if they are cut.
const installers = "apk apt apt-get aptitude dnf dnf-3 dnf5 dpkg emerge microdnf pacman rpm tdnf unattended-upgr yum zypper " +
	"chpasswd gpasswd groupadd groupdel groupmod useradd userdel usermod"

// awaitInstallers returns when no installer runs within a command, as in an
// exec of "apt-get upgrade" or beneath a provider in Ruby. It reports whether there was one.
func awaitInstallers(command int) (waited bool) {
	for runsInstaller(command) {
		waited = true
		time.Sleep(installerPoll)
	}
	return waited
}

// listedProcess is a row of the process table.
type listedProcess struct {
	name            string
	parent, session int
}

// runsInstaller looks at the command's session and at all that descends from it.
func runsInstaller(command int) bool {
	table, names := processTable(), strings.Fields(installers)
	for _, p := range table {
		if !slices.Contains(names, p.name) {
			continue
		}
		// The table is not read at one moment, so the way up is bounded.
		for range len(table) {
			if p.session == command {
				return true
			}
			p = table[p.parent]
		}
	}
	return false
}

// processTable returns the live processes by their ids, and none where there is no /proc.
func processTable() map[int]listedProcess {
	entries, _ := os.ReadDir("/proc")
	table := map[int]listedProcess{}
	for _, entry := range entries {
		pid, isProcess := ParseID(entry.Name())
		if !isProcess {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The line is "PID (NAME) STATE PARENT GROUP SESSION ...", and NAME may hold anything.
		_, line, _ := strings.Cut(string(stat), "(")
		end := strings.LastIndexByte(line, ')')
		fields := strings.Fields(line[end+1:])
		if end < 0 || len(fields) < 4 || fields[0] == "Z" {
			continue
		}
		p := listedProcess{name: line[:end]}
		p.parent, _ = strconv.Atoi(fields[1])
		p.session, _ = strconv.Atoi(fields[3])
		table[pid] = p
	}
	return table
}

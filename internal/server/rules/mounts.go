package rules

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"strings"

	"bunraku/internal/diag"
)

// MountAllows reports whether the allow and deny lines of a fileserver.conf let a node read a mount.
// The most exact line that names the node decides, and deny wins a tie. If none
// does, the node may read the mount unless that has an allow line.
func MountAllows(conf, mount, node string, address netip.Addr) (bool, error) {
	text, err := os.ReadFile(conf)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	allowed, best, section := true, -1, ""
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(strings.ReplaceAll(line, ",", " "))
		if len(words) > 0 && strings.HasPrefix(words[0], "[") {
			section = strings.Trim(words[0], "[]")
		}
		if len(words) == 0 || section != mount || words[0] != "allow" && words[0] != "deny" {
			continue
		}
		allows := words[0] == "allow"
		if allows && best < 0 {
			allowed = false
		}
		for _, pattern := range words[1:] {
			matches, err := matchesName(pattern, node)
			if err != nil {
				return false, diag.Errorf(diag.At(conf, i+1), "%w", err)
			}
			rank := exactness(pattern)
			if (matches || matchesAddress(pattern, address)) && (rank > best || rank == best && !allows) {
				allowed, best = allows, rank
			}
		}
	}
	return allowed, nil
}

func exactness(pattern string) int {
	if strings.ContainsAny(pattern, "*/") {
		return len(pattern)
	}
	return 1 << 16
}

// matchesAddress takes an address, a network, or the like of "192.168.*".
func matchesAddress(pattern string, address netip.Addr) bool {
	address = address.Unmap()
	if network, err := netip.ParsePrefix(pattern); err == nil {
		return network.Contains(address)
	}
	if strings.HasSuffix(pattern, ".*") {
		return strings.HasPrefix(address.String(), strings.TrimSuffix(pattern, "*"))
	}
	return pattern == address.String()
}

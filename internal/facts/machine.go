package facts

import (
	"context"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bunraku/internal/host"
)

// programTimeout bounds the few programs that core facts run.
const programTimeout = 30 * time.Second

const dnsTimeout = 2 * time.Second

// machine is all that core facts read.
type machine struct {
	// root is put before every path.
	root     string
	uid, gid int
	environ  []string
	ruby     string
	metadata metadataConfig
	// canonicalName returns what DNS calls a host, or "".
	canonicalName func(host string) string
	uname         func() uname
	links         func() []link
	// space returns a file system's total, free and available bytes.
	space func(path string) (total, free, available int64)
	// sysctl returns a setting of Darwin's kernel as text.
	sysctl func(name string) string
	// run returns a program's output, or "" if it is absent or fails.
	run func(args ...string) string
}

type uname struct{ system, release, hardware string }

// link is a network interface, or a labelled alias of one.
type link struct {
	name, mac  string
	index, mtu int
	addresses  []netip.Prefix
}

func thisMachine(ctx context.Context) *machine {
	return &machine{
		root: "/", uid: os.Geteuid(), gid: os.Getegid(), environ: os.Environ(),
		uname: sync.OnceValue(systemUname), links: systemLinks, space: systemSpace, sysctl: systemSysctl,
		canonicalName: func(host string) string {
			ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
			defer cancel()
			name, _ := net.DefaultResolver.LookupCNAME(ctx, host)
			return strings.TrimSuffix(name, ".")
		},
		run: func(args ...string) string {
			result, err := host.Run(ctx, host.Command{Args: args, Combine: true, KeepUserEnv: true, Timeout: programTimeout})
			if err != nil || result.Status != 0 {
				return ""
			}
			return result.Stdout
		},
	}
}

func systemUname() uname {
	var u unix.Utsname
	_ = unix.Uname(&u) // it fails only for a bad pointer
	return uname{unix.ByteSliceToString(u.Sysname[:]), unix.ByteSliceToString(u.Release[:]), unix.ByteSliceToString(u.Machine[:])}
}

func systemSpace(path string) (total, free, available int64) {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return 0, 0, 0
	}
	bytes := func(blocks uint64) int64 { return int64(blocks * uint64(stat.Bsize)) }
	return bytes(stat.Blocks), bytes(stat.Bfree), bytes(stat.Bavail)
}

func (m *machine) path(path string) string { return filepath.Join(m.root, path) }

// read returns a file's text without the space around it. A file that cannot
// be read says nothing, and its facts are left out.
func (m *machine) read(path string) string {
	data, _ := os.ReadFile(m.path(path))
	return strings.TrimSpace(string(data))
}

func (m *machine) exists(path string) bool {
	_, err := os.Stat(m.path(path))
	return err == nil
}

func (m *machine) list(dir string) []string {
	entries, _ := os.ReadDir(m.path(dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// table returns the words of each line of a file that has at least some.
func (m *machine) table(path string, least int) [][]string {
	var rows [][]string
	for line := range strings.Lines(m.read(path)) {
		if row := strings.Fields(line); len(row) >= least {
			rows = append(rows, row)
		}
	}
	return rows
}

// pairs reads lines of a name, a separator and a value, which may be quoted.
func (m *machine) pairs(path, separator string) map[string]string {
	out := map[string]string{}
	for line := range strings.Lines(m.read(path)) {
		if name, text, ok := strings.Cut(line, separator); ok {
			out[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return out
}

func (m *machine) getenv(name string) string {
	for _, variable := range m.environ {
		if text, ok := strings.CutPrefix(variable, name+"="); ok {
			return text
		}
	}
	return ""
}

// leadingNumber returns the whole number that text starts with, or 0.
func leadingNumber(text string) int64 {
	n, _ := strconv.ParseInt(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], 10, 64)
	return n
}

// wordAfter returns the word that follows a marker, or "".
func wordAfter(text, marker string) string {
	_, rest, _ := strings.Cut(text, marker)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrNoProgram is wrapped by the error of a command whose program is not on its PATH.
var ErrNoProgram = errors.New("Could not find command")

// systemPath is searched after PATH, since cron and sudo often leave out sbin.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// FindProgram returns the path of a program on this process's PATH or, as
// Puppet adds them, in /usr/sbin and /sbin. A name with a slash stands for itself.
func FindProgram(name string) (string, bool) {
	return FindProgramIn(name, filepath.SplitList(withSbin(os.Getenv("PATH"))))
}

// FindProgramIn is FindProgram for the given folders alone.
func FindProgramIn(name string, dirs []string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, IsExecutable(name)
	}
	for _, dir := range dirs {
		if path, err := filepath.Abs(filepath.Join(dir, name)); dir != "" && err == nil && IsExecutable(path) {
			return path, true
		}
	}
	return "", false
}

// ExpandHome replaces the ~ that a path starts with by $HOME.
func ExpandHome(path string) string {
	home, err := os.UserHomeDir()
	if err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// IsExecutable reports whether path leads to a file that this process may run.
func IsExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

func withSbin(path string) string {
	if path == "" {
		return systemPath
	}
	for _, dir := range []string{"/usr/sbin", "/sbin"} {
		if !slices.Contains(filepath.SplitList(path), dir) {
			path += ":" + dir
		}
	}
	return path
}

func (c Command) program(env []string) (string, error) {
	if len(c.Args) == 0 {
		return "", errors.New("cannot run an empty command")
	}
	name := c.Args[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	search := systemPath
	if i := indexOfVariable(env, "PATH"); i >= 0 {
		search = strings.TrimPrefix(env[i], "PATH=")
	}
	path, found := FindProgramIn(name, filepath.SplitList(search))
	if !found {
		return "", fmt.Errorf("%w '%s'", ErrNoProgram, c.redact(name))
	}
	return path, nil
}

// environment is never nil, which would mean this process's own.
func (c Command) environment() []string {
	env, settings := []string{}, c.Env
	if !c.ExactEnv {
		env = slices.DeleteFunc(os.Environ(), c.withholds)
		base := []string{"PATH=" + withSbin(os.Getenv("PATH"))}
		if !c.KeepLocale {
			base = append(base, "LANG=C", "LC_ALL=C")
		}
		settings = append(base, settings...)
	}
	for _, setting := range settings {
		name, _, _ := strings.Cut(setting, "=")
		if i := indexOfVariable(env, name); i >= 0 {
			env[i] = setting
		} else {
			env = append(env, setting)
		}
	}
	return env
}

func (c Command) withholds(setting string) bool {
	switch name, _, _ := strings.Cut(setting, "="); name {
	case "HOME", "USER", "LOGNAME":
		return !c.KeepUserEnv
	case "LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LC_COLLATE", "LC_CTYPE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME":
		return !c.KeepLocale
	}
	return false
}

func indexOfVariable(env []string, name string) int {
	prefix := name + "="
	return slices.IndexFunc(env, func(setting string) bool { return strings.HasPrefix(setting, prefix) })
}

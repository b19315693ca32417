// Package files is the file server: modules' files, plugins, and the mount
// points of fileserver.conf.
//
//	files.go     finding a path in its mount, and nowhere else
//	metadata.go  describing a file or a tree as agents expect
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
)

// The faults of a request.
var (
	ErrNotFound = errors.New("no such file")
	ErrInvalid  = errors.New("invalid request")
	ErrEscapes  = errors.New("a link leads out of the mount")
)

// Mounts is what one node may fetch in one environment.
type Mounts struct {
	Settings    *settings.Settings
	Environment *settings.Environment
	// Node fills %H, %h and %d in fileserver.conf.
	Node string
}

// place is a path in one folder of a mount. The folder's own path has no links.
type place struct{ root, path string }

// pluginFolder returns the folder of each module that a mount merges, or "".
func pluginFolder(mount string) string {
	return map[string]string{"plugins": "lib", "pluginfacts": "facts.d", "locales": "locales"}[mount]
}

// IsPluginMount reports whether a key is all of a mount that agents sync.
func IsPluginMount(key string) bool { return pluginFolder(strings.TrimSuffix(key, "/")) != "" }

// find returns each place that has a key such as "modules/ntp/ntp.conf". The first wins.
func (m Mounts) find(key string) ([]place, error) {
	if slices.Contains(strings.Split(key, "/"), "..") || strings.ContainsRune(key, 0) {
		return nil, fmt.Errorf("%w: the path %q is not allowed", ErrInvalid, key)
	}
	roots, rest, err := m.roots(key)
	var places []place
	for _, root := range roots {
		root, failure := filepath.EvalSymlinks(root)
		if isAbsent(failure) {
			continue
		} else if failure != nil {
			return nil, failure
		}
		p := place{root, filepath.Join(root, rest)}
		if p.path != root {
			if _, err := p.resolve(filepath.Dir(p.path)); errors.Is(err, ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		if info, err := fileset.Stat(p.path, false); err != nil {
			return nil, err
		} else if info != nil {
			places = append(places, p)
		}
	}
	if err == nil && len(places) == 0 {
		return nil, ErrNotFound
	}
	return places, err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// roots returns the folders of a key's mount, and the path beneath them.
func (m Mounts) roots(key string) (roots []string, rest string, err error) {
	mount, rest, _ := strings.Cut(strings.TrimLeft(key, "/"), "/")
	if folder := pluginFolder(mount); folder != "" {
		for _, module := range m.Environment.Modules() {
			roots = append(roots, module.Path(folder))
		}
		return roots, rest, nil
	}
	if folder := map[string]string{"modules": "files", "scripts": "scripts", "tasks": "tasks"}[mount]; folder != "" {
		name, rest, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
		if module, found := m.Environment.Module(name); found {
			roots = []string{module.Path(folder)}
		}
		return roots, rest, nil
	}
	custom, err := source.ReadMounts(m.Settings.String(setting.FileServerConfig), m.Node)
	if dir := custom[mount]; dir != "" {
		roots = []string{dir}
	}
	return roots, rest, err
}

// resolve returns where a path leads, relative to the root, if that is beneath it.
func (p place) resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if isAbsent(err) {
		return "", ErrNotFound
	} else if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(p.root, target)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%w: %s", ErrEscapes, strings.TrimPrefix(path, p.root+"/"))
	}
	return relative, nil
}

// Open returns the regular file that a key leads to.
func (m Mounts) Open(key string) (*os.File, error) {
	places, err := m.find(key)
	if err != nil {
		return nil, err
	}
	p := places[0]
	relative, err := p.resolve(p.path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: cannot read the content of a %s", ErrInvalid, fileset.TypeOf(info))
	}
	return os.OpenInRoot(p.root, relative) // which holds even if a link is swapped in now
}

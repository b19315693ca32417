package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// Modules returns the Server for puppet:/// sources where there is no server:
// the environment's modules, and the mount points of fileserver.conf.
func Modules(s *settings.Settings, env *settings.Environment) Server {
	m := &mounts{env: env}
	m.custom = sync.OnceValues(func() (map[string]string, error) {
		return ReadMounts(s.String(setting.FileServerConfig), s.String(setting.Certname))
	})
	return disk(m.resolve)
}

type mounts struct {
	env    *settings.Environment
	custom func() (map[string]string, error)
}

func (m *mounts) resolve(uri string) (string, error) {
	server, path := Split(uri)
	if server != "" {
		return "", fmt.Errorf("fetching from the server %s is not supported here; puppet:///%s names the local copy",
			server, path[1:])
	}
	mount, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	if slices.Contains(strings.Split(rest, "/"), "..") {
		return "", fmt.Errorf("Cannot find file: Invalid relative path '%s'", rest)
	}
	switch mount {
	case "modules":
		return m.inModule("files", rest)
	case "scripts", "tasks":
		return m.inModule(mount, rest)
	case "plugins", "pluginfacts", "locales":
		return "", fmt.Errorf("the mount point '%s' is not supported as a source", mount)
	}
	custom, err := m.custom()
	if dir := custom[mount]; dir != "" {
		return filepath.Join(dir, rest), nil
	}
	return "", err
}

func (m *mounts) inModule(folder, path string) (string, error) {
	name, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	if name == "" {
		return "", errors.New("No module specified")
	}
	module, found := m.env.Module(name)
	if !found {
		return "", nil
	}
	return module.Path(folder, rest), nil
}

// ReadMounts returns each mount point's folder, with %H, %h and %d standing
// for the node's name, its first part and its domain.
func ReadMounts(conf, certname string) (map[string]string, error) {
	text, err := os.ReadFile(conf)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := (&diag.Source{Name: conf, Text: string(text)}).CheckLines(); err != nil {
		return nil, err
	}
	short, domain, _ := strings.Cut(certname, ".")
	expand := strings.NewReplacer("%H", certname, "%h", short, "%d", domain, "%%", "%")
	dirs, mount := map[string]string{}, ""
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "allow" || words[0] == "deny":
		case strings.HasPrefix(words[0], "[") && strings.HasSuffix(words[0], "]"):
			mount = strings.Trim(words[0], "[]")
		case words[0] == "path" && len(words) > 1 && mount != "":
			dirs[mount] = expand.Replace(strings.TrimSpace(strings.TrimSpace(line)[len("path"):]))
		default:
			return nil, diag.Errorf(diag.At(conf, i+1), "expected [MOUNT] or, after one, 'path FOLDER'")
		}
	}
	return dirs, nil
}

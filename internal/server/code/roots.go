package code

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// root is a file or folder that compiles read. It need not exist.
type root struct {
	path string
	// vital marks what no commit to the environment can remove: production's own folder, and
	// data that is kept elsewhere. Without it, compiles succeed and give classes their defaults.
	vital bool
}

// rootsOf lists the roots of the settings' environment.
func rootsOf(s *settings.Settings) []root {
	name := s.String(setting.Environment)
	var roots []root
	var own []string
	for _, parent := range s.List(setting.EnvironmentPath) {
		dir := filepath.Join(parent, name)
		own = append(own, dir)
		roots = append(roots, root{path: dir, vital: name == "production"})
	}
	configs := []string{s.String(setting.HieraConfig)}
	var modules []*settings.Module
	// Opening the site reports an environment that cannot be read.
	if env, err := s.Environment(); err == nil {
		if env.Dir != "" {
			configs = append(configs, filepath.Join(env.Dir, "hiera.yaml"))
			roots = append(roots, root{path: filepath.Join(env.Dir, "environment.conf")})
		}
		for _, path := range append([]string{env.Manifest}, env.ModulePath...) {
			roots = append(roots, root{path: path})
		}
		modules = env.Modules()
	}
	for _, config := range configs {
		roots = append(roots, root{path: config})
		for _, place := range dataPlaces(s, config) {
			roots = append(roots, root{path: place, vital: !within(place, own...)})
		}
	}
	for _, module := range modules {
		for _, place := range dataPlaces(s, module.Path("hiera.yaml")) {
			if !within(place, module.Dir) {
				roots = append(roots, root{path: place, vital: !within(place, own...)})
			}
		}
	}
	return slices.DeleteFunc(roots, func(r root) bool { return r.path == "" })
}

func dataPlaces(s *settings.Settings, config string) []string {
	source, err := loader.ReadSource(config)
	if err != nil { // Most modules have none, and a compile reports one that it cannot read.
		return nil
	}
	return hiera.Places(source, s.String(setting.CodeDir), s.String(setting.Environment))
}

func within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") })
}

// filled returns the paths of the roots that hold something. An empty folder counts
// as missing, since a copy begins with one, and a lost mount leaves one.
func filled(roots []root) []string {
	var paths []string
	for _, r := range roots {
		if hasContent(r.path) {
			paths = append(paths, r.path)
		}
	}
	return paths
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return err == nil && info.Size() > 0
	}
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(1) // The error of an empty folder is io.EOF.
	return len(names) > 0
}

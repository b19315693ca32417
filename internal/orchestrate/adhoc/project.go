package adhoc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/value"
)

const (
	projectFile   = "bolt-project.yaml"
	inventoryFile = "inventory.yaml"
	// maxYAML bounds an inventory, and the files of settings.
	maxYAML = 64 << 20
)

// Project is a folder with Bolt's files, and the settings that they make.
type Project struct {
	// Dir is "" if there is no project.
	Dir string
	// Name, if set, makes the project a module too.
	Name string
	// ModulePath lists absolute folders.
	ModulePath  []string
	Concurrency int
	// RerunFile is "" if there is no project. SaveRerun says whether a run writes it.
	RerunFile string
	SaveRerun bool
	// Config is the inventory-config of bolt-defaults.yaml.
	Config *value.Hash
	// Plugins has the settings of each plugin, by its name.
	Plugins *value.Hash
}

// OpenProject reads the project in a folder or, given "", the one that the working folder is in.
func OpenProject(dir string) (p *Project, err error) {
	if dir == "" {
		dir, err = findProject()
	} else if isFolder(dir) {
		dir, err = filepath.Abs(withinBoltdir(dir))
	} else {
		err = fmt.Errorf("the project %s is not a folder", dir)
	}
	if err != nil {
		return nil, err
	}
	p = &Project{Dir: dir, Concurrency: 100, SaveRerun: true}
	home, _ := os.UserHomeDir() // Without a home, the user has no defaults.
	files := []string{"/etc/puppetlabs/bolt/bolt-defaults.yaml", filepath.Join("/", home, ".puppetlabs/etc/bolt/bolt-defaults.yaml")}
	if dir != "" {
		files = append(files, filepath.Join(dir, projectFile))
		p.ModulePath, p.RerunFile = []string{p.path("modules")}, p.path(".rerun.json")
	}
	for _, file := range files {
		if err := p.readSettings(file); err != nil {
			return nil, err
		}
	}
	if dir != "" {
		p.ModulePath = append(p.ModulePath, p.path(".modules"))
	}
	return p, nil
}

// findProject looks upwards for a marked project. Failing that, an inventory marks the
// working folder, and last comes Bolt's default project.
func findProject() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if isFolder(filepath.Join(dir, "Boltdir")) || exists(filepath.Join(dir, projectFile)) {
			return withinBoltdir(dir), checkPrivate(dir)
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if exists(inventoryFile) {
		return start, checkPrivate(start)
	}
	home, err := os.UserHomeDir()
	if err == nil && isFolder(filepath.Join(home, ".puppetlabs/bolt")) {
		return filepath.Join(home, ".puppetlabs/bolt"), nil
	}
	return "", nil
}

// checkPrivate refuses a project that anyone could have planted, since an inventory's plugins run programs.
func checkPrivate(dir string) error {
	info, err := os.Stat(dir)
	if err == nil && info.Mode().Perm()&0o002 != 0 {
		return fmt.Errorf("every user can write to the project %s: if you trust it, name it with --project", dir)
	}
	return err
}

func withinBoltdir(dir string) string {
	if isFolder(filepath.Join(dir, "Boltdir")) {
		return filepath.Join(dir, "Boltdir")
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// path returns the absolute form of a path that the project names.
func (p *Project) path(written string) string {
	written = host.ExpandHome(written)
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(p.Dir, written)
}

func readYAML(path string) (*diag.Source, error) {
	content, err := host.ReadText(path, maxYAML)
	if len(content) > maxYAML {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxYAML>>20)
	}
	return &diag.Source{Name: path, Text: content}, err
}

func (p *Project) readSettings(path string) error {
	source, err := readYAML(path)
	if host.IsAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	settings, err := inventory.ParseMapping(source)
	for key, v := range settings.All() {
		if err := p.set(key.String(), v); err != nil {
			return fmt.Errorf("%s: %s %w", path, key, err)
		}
	}
	return err
}

// set takes one setting. The others are for plans, logs and installing modules.
func (p *Project) set(key string, v value.Value) error {
	mapping, isMapping := v.(*value.Hash)
	switch {
	case v == value.Undef:
	case key == "name":
		p.Name = v.String()
	case key == "rerunfile":
		p.RerunFile = p.path(v.String())
	case key == "save-rerun":
		p.SaveRerun = value.Truthy(v)
	case key == "concurrency":
		number, _ := v.(value.Int)
		if number < 1 {
			return errors.New("must be a whole number above 0")
		}
		p.Concurrency = int(number)
	case key == "modulepath":
		p.ModulePath = nil
		for _, item := range value.Flatten(v) {
			for _, dir := range filepath.SplitList(item.String()) {
				p.ModulePath = append(p.ModulePath, p.path(dir))
			}
		}
	case (key == "inventory-config" || key == "plugins") && !isMapping:
		return errors.New("must be a mapping")
	case key == "inventory-config":
		p.Config = inventory.MergeConfig(p.Config, mapping)
	case key == "plugins":
		p.Plugins = p.Plugins.Merge(mapping)
	}
	return nil
}

// Inventory reads the inventory in a file or, given "", the project's, which need not exist.
// The options' Defaults are laid over the project's Config.
func (p *Project) Inventory(path string, options inventory.Options) (*inventory.Inventory, error) {
	options.Defaults = inventory.MergeConfig(p.Config, options.Defaults)
	options.Dir = cmp.Or(p.Dir, filepath.Dir(path))
	if path == "" && (p.Dir == "" || !exists(p.path(inventoryFile))) {
		return inventory.Parse(&diag.Source{Name: "bolt-defaults.yaml"}, options)
	}
	source, err := readYAML(cmp.Or(path, p.path(inventoryFile)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the inventory: %w", err)
	}
	return inventory.Parse(source, options)
}

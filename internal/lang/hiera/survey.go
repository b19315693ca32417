package hiera

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// DataFile is a file in a folder that a hiera.yaml names.
type DataFile struct {
	Path   string
	format string
}

// DataFiles checks a hiera.yaml, and lists the files that any node could read
// through it: those in its data folders that have the extension of one of its formats.
func (e *Engine) DataFiles(source *diag.Source) ([]DataFile, error) {
	c, err := parseConfig(source, e.settings.String(setting.CodeDir))
	if err != nil {
		return nil, err
	}
	formats := map[[2]string]string{} // by folder and extension
	// custom holds the files that a function is given by name. It may accept what YAML data does not.
	custom := map[string]bool{}
	for _, l := range slices.Concat(c.levels, c.defaultLevels) {
		dir := beneath(c.dir, strings.NewReplacer("%{environment}", e.env.Name, "%{::environment}", e.env.Name).Replace(l.datadir))
		if fixed, _, varies := strings.Cut(dir, "%{"); varies {
			dir = filepath.Dir(fixed + "x")
		}
		// Data is never a whole project, whose other YAML is not ours to judge.
		format, native := nativeFormat(l.function)
		if dir, _ = filepath.Abs(dir); dir == filepath.Dir(source.Name) && l.datadir != "." {
			continue
		}
		for _, template := range l.templates {
			custom[beneath(dir, template)] = !native
			if extension := filepath.Ext(template + l.extension); native && !strings.ContainsAny(extension, "{}*") {
				formats[[2]string{dir, extension}] = format
			}
		}
		if format == "yaml" || !native {
			formats[[2]string{dir, ".yaml"}] = "yaml"
		}
	}
	var files []DataFile
	for place, format := range formats {
		// A folder that is missing or unreadable is reported by the compiles that need it.
		_ = fs.WalkDir(os.DirFS(place[0]), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && path != "." && entry.Name()[0] == '.' {
				return fs.SkipDir
			}
			if path = filepath.Join(place[0], path); err == nil && !entry.IsDir() && filepath.Ext(path) == place[1] && path != source.Name && !custom[path] {
				files = append(files, DataFile{path, format})
			}
			return nil
		})
	}
	slices.SortFunc(files, func(a, b DataFile) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b DataFile) bool { return a.Path == b.Path }), nil
}

// Entry is one key of a data file.
type Entry struct {
	Key   string
	Pos   diag.Pos
	Value value.Value
	// Fault says why a lookup of the key would fail, or is nil.
	Fault error
	// Earlier is where the same file set the key before, to no effect, or is zero.
	Earlier diag.Pos
}

// Entries parses a data file's text, and interpolates and decrypts nothing.
func (f DataFile) Entries(source *diag.Source) ([]Entry, error) {
	data, err := parseData(source, f.format)
	if err != nil {
		return nil, err
	}
	if data.other != nil && value.Truthy(data.other) {
		return nil, diag.Errorf(diag.Pos{Source: source}, "The file does not contain a valid %s hash", f.format)
	}
	first := map[string]diag.Pos{}
	if f.format == "yaml" {
		_, _ = yaml.Reader{Symbols: true, BigInts: true, OnKey: func(key value.Value, pos diag.Pos) {
			if _, seen := first[key.String()]; !seen {
				first[key.String()] = pos
			}
		}}.Parse(source) // it has just been parsed
	}
	var entries []Entry
	for key, v := range data.values.All() {
		name := key.String()
		entry := Entry{Key: name, Pos: data.position(name), Value: v, Fault: checkValue(name, v)}
		if first[name] != entry.Pos {
			// To override what a merge key brought in is its purpose.
			if line, _ := first[name].LineText(); !strings.HasPrefix(line, "<<") {
				entry.Earlier = first[name]
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

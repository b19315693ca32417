// Package task reads the tasks that modules ship.
//
//	task.go             finding a task, and its metadata
//	parameters.go       checking what a task is given, and keeping its secrets
//	implementation.go   the executable for a target, and the files that go with it
package task

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// maxMetadata bounds a task's NAME.json.
const maxMetadata = 4 << 20

// Modules maps the name of each module to its folder.
type Modules map[string]string

// Task is one task of a module.
type Task struct {
	// Name is "module::name", or "module" for the task init.
	Name, Module string
	Metadata
	// Raw is the metadata as it was written, but that sensitive defaults are hidden.
	Raw *value.Hash
	// Parameters is nil if the task takes any.
	Parameters []Parameter
	// Warnings name the keys of the metadata that mean nothing.
	Warnings []string

	modules Modules
	// executables are the files that are named as the task is.
	executables []string
}

// Metadata is a task's NAME.json, without its parameters.
type Metadata struct {
	Description     string           `json:"description"`
	Private         bool             `json:"private"`
	SupportsNoop    bool             `json:"supports_noop"`
	Remote          bool             `json:"remote"`
	InputMethod     string           `json:"input_method"`
	Files           []string         `json:"files"`
	Implementations []Implementation `json:"implementations"`
}

const metadataKeys = "description extensions files implementations input_method parameters private puppet_task_version remote supports_noop"

func isName(word string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return word != "" && strings.Contains(letters, word[:1]) && strings.Trim(word, letters+"0123456789_") == ""
}

// files returns the files in a module's tasks folder, by the name of their task.
func (m Modules) files(module string) (map[string][]string, error) {
	dir := filepath.Join(m[module], "tasks")
	entries, err := os.ReadDir(dir)
	if err != nil && !host.IsAbsent(err) {
		return nil, err
	}
	byTask := map[string][]string{}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		short := strings.TrimSuffix(entry.Name(), extension)
		isBackup := strings.HasSuffix(extension, "~")
		if !isName(short) || entry.IsDir() || extension == ".md" || extension == ".conf" || isBackup {
			continue
		}
		name := strings.TrimSuffix(module+"::"+short, "::init")
		byTask[name] = append(byTask[name], entry.Name())
	}
	return byTask, nil
}

// allFiles is files for every module.
func (m Modules) allFiles() (map[string][]string, error) {
	all := map[string][]string{}
	for module := range m {
		byTask, err := m.files(module)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, byTask)
	}
	return all, nil
}

// Names returns the name of every task, sorted.
func (m Modules) Names() ([]string, error) {
	byTask, err := m.allFiles()
	return slices.Sorted(maps.Keys(byTask)), err
}

// Find reads the task of a name.
func (m Modules) Find(name string) (*Task, error) {
	module, short, _ := strings.Cut(name, "::")
	if short == "init" {
		name = module
	}
	if m[module] == "" {
		return nil, m.unknown(name, "there is no module "+module+" on the modulepath")
	}
	byTask, err := m.files(module)
	if err != nil {
		return nil, err
	}
	if byTask[name] == nil {
		return nil, m.unknown(name, "it is not in "+filepath.Join(m[module], "tasks"))
	}
	return m.read(name, byTask[name])
}

// Listed is a task, or why it cannot be read.
type Listed struct {
	*Task
	Err error
}

// List reads the tasks whose names hold some text, in the order of their names.
func (m Modules) List(part string) ([]Listed, error) {
	byTask, err := m.allFiles()
	var tasks []Listed
	for _, name := range slices.Sorted(maps.Keys(byTask)) {
		if strings.Contains(name, part) {
			t, err := m.read(name, byTask[name])
			tasks = append(tasks, Listed{t, err})
		}
	}
	return tasks, err
}

func (m Modules) read(name string, files []string) (*Task, error) {
	module, _, _ := strings.Cut(name, "::")
	t := &Task{Name: name, Module: module, Raw: value.NewHash(0), modules: m}
	for _, file := range files {
		if filepath.Ext(file) != ".json" {
			t.executables = append(t.executables, file)
		} else if err := t.readMetadata(filepath.Join(t.Dir(), "tasks", file)); err != nil {
			return nil, err
		}
	}
	return t, t.checkImplementations()
}

func (m Modules) unknown(name, why string) error {
	names, _ := m.Names() // They serve only the suggestion.
	return diag.Errorf(diag.Pos{}, "there is no task %s: %s", name, why).Suggest(name, names)
}

// Dir returns the folder of the task's module.
func (t *Task) Dir() string { return t.modules[t.Module] }

func (t *Task) readMetadata(path string) error {
	text, err := host.ReadText(path, maxMetadata)
	if err != nil {
		return err
	}
	if len(text) > maxMetadata {
		return fmt.Errorf("%s is larger than %d MiB", path, maxMetadata>>20)
	}
	return t.parseMetadata(&diag.Source{Name: path, Text: text})
}

func (t *Task) parseMetadata(source *diag.Source) error {
	if strings.TrimSpace(source.Text) == "" {
		return nil
	}
	document, err := json.Parse(source)
	if err != nil {
		return err
	}
	raw, isObject := document.(*value.Hash)
	if !isObject {
		return fmt.Errorf("%s must hold an object, not %s", source.Name, document.Kind())
	}
	t.Raw = raw
	for key := range raw.All() {
		if !slices.Contains(strings.Fields(metadataKeys), key.String()) {
			t.Warnings = append(t.Warnings, fmt.Sprintf("%s has the unknown key '%s'", source.Name, key))
		}
	}
	if err := errors.Join(decode(raw, &t.Metadata), t.readParameters()); err != nil {
		return fmt.Errorf("%s: %w", source.Name, err)
	}
	return nil
}

// decode fills a struct from a value that our own reader has parsed, as Ruby would have.
func decode[T Metadata | Parameter](v value.Value, into *T) error {
	text, err := json.Append(nil, v)
	if err != nil {
		return err
	}
	err = stdjson.NewDecoder(bytes.NewReader(text)).Decode(into)
	mismatch, isMismatch := errors.AsType[*stdjson.UnmarshalTypeError](err)
	if isMismatch {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
	}
	return err
}

func checkFile(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s", path)
	}
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, so its name must end in a slash", path)
	}
	return err
}

// Package overlay renders a Jinja template, merges overrides into the result,
// and writes it as INI, JSON or YAML. The command, the resource type and the
// function config_template all go through Job.
//
//	overlay.go    Job: the steps from a source to the final text
//	variables.go  the variables that describe the source
//	ini.go        INI, read and written with its comments and order
//	iniset.go     overrides applied to INI
//	iniedit.go    gathering the changes to one section
//	merge.go      overrides applied to JSON and YAML
//	diff.go       the keys added, removed and changed between two texts
//	secrets.go    keeping passwords out of that difference
//
// Beneath it, py holds Python's values and jinja the template language.
package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/jinja"
	"bunraku/internal/overlay/py"
	"bunraku/internal/value/yaml"
)

// Format is the format of a configuration file.
type Format string

// The formats.
const (
	INI  Format = "ini"
	JSON Format = "json"
	YAML Format = "yaml"
)

// Options says how overrides are merged.
type Options struct {
	Format Format
	// ListExtend appends a list to a list, where otherwise it would replace it.
	ListExtend bool
	// Multilines keeps a string with a newline whole, where otherwise it would become a list.
	Multilines bool
	// IgnoreNone writes a null as None and drops blank lines, in INI.
	IgnoreNone bool
	// DefaultSection takes the INI overrides that name no section.
	DefaultSection string
	// Whole lists the strings that never become lists, such as passwords.
	Whole []string
}

// DefaultOptions returns the options that a user need not give. Format has no default.
func DefaultOptions() Options {
	return Options{ListExtend: true, IgnoreNone: true, DefaultSection: defaultSection}
}

// Check says if the format is not known.
func (o Options) Check() error {
	if !slices.Contains([]Format{INI, JSON, YAML}, o.Format) {
		return fmt.Errorf("the type must be ini, json or yaml, not %q", o.Format)
	}
	return nil
}

// Override is one set of overrides, whose strings are templates.
type Override struct {
	// Name says where it came from, for errors.
	Name string
	Data py.Value
}

// Job is one file to be made.
type Job struct {
	Options
	// Source is the template, or nil to start from nothing.
	Source *diag.Source
	// Render is false to take the source as it is.
	Render bool
	Syntax jinja.Syntax
	// SearchPath lists where includes are looked for, after the source's folder.
	SearchPath []string
	// Vars may be nil. More, if set, is asked for the names that Vars lacks.
	Vars      *py.Dict
	More      jinja.Variables
	Overrides []Override
}

// ReadSource reads a template or a data file.
func ReadSource(path string) (*diag.Source, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return &diag.Source{Name: path, Text: string(content)}, nil
}

// ReadData returns the value of a file of variables or overrides. JSON is
// tried first, since YAML 1.1 would take its 1e3 for a string.
func ReadData(path string) (py.Value, error) {
	source, err := ReadSource(path)
	if err != nil {
		return nil, err
	}
	if v, err := py.ReadJSON(source); err == nil {
		return v, nil
	}
	return py.ReadYAML(source)
}

func (j *Job) renderer() *jinja.Renderer {
	dir := "."
	if j.Source != nil {
		dir = filepath.Dir(j.Source.Name)
	}
	return &jinja.Renderer{Variables: variables{j}, SearchPath: append([]string{dir}, j.SearchPath...)}
}

// Rendered returns the source after Jinja, before any override.
func (j *Job) Rendered() (*diag.Source, error) {
	if j.Source == nil {
		return &diag.Source{}, nil
	}
	if !j.Render {
		return j.Source, nil
	}
	text, err := j.renderer().Render(j.Source, j.Syntax)
	if err != nil || text == j.Source.Text {
		return j.Source, err
	}
	// Lines of the result are not lines of the file, so the name says which is meant.
	return &diag.Source{Name: cmp.Or(j.Source.Name, "the template") + " as rendered", Text: text}, nil
}

// Run returns the final text.
func (j *Job) Run() (string, error) {
	if err := j.Check(); err != nil {
		return "", err
	}
	rendered, err := j.Rendered()
	if err != nil {
		return "", err
	}
	document, err := j.parse(rendered)
	if err != nil {
		return "", err
	}
	if file, isINI := document.(*iniFile); isINI {
		if err := py.Catch(file.addDefaultSection); err != nil {
			return "", err
		}
	}
	for _, override := range j.Overrides {
		data, err := j.renderer().Expand(override.Data, override.Name)
		if err != nil {
			return "", err
		}
		if err := py.Catch(func() { document.override(data) }); err != nil {
			return "", fmt.Errorf("cannot apply %s: %w", override.Name, err)
		}
	}
	var text string
	err = py.Catch(func() { text = document.text() })
	return text, err
}

// document is a parsed file. Its methods fail by py.Fault.
type document interface {
	override(py.Value)
	text() string
	// data returns what the file means, without its order, spacing and comments.
	data() py.Value
}

func (o Options) parse(source *diag.Source) (document, error) {
	if o.Format == INI {
		return parseINI(source, o)
	}
	root, err := py.None, error(nil)
	if o.Format == YAML {
		if root, err = py.ReadYAML(source); err != nil {
			located, _ := errors.AsType[*diag.Error](err)
			located.Message = "invalid YAML: " + located.Message
		}
	} else if strings.TrimSpace(source.Text) != "" {
		root, err = py.ReadJSON(source)
	}
	if err != nil {
		return nil, err
	}
	t := &tree{Options: o}
	return t, py.Catch(func() { t.root = py.MarkPlain(root) })
}

// Dump returns data as the text of a file.
func (f Format) Dump(data py.Value) (text string, err error) {
	err = py.Catch(func() { text = f.dump(py.MarkPlain(data)) })
	return text, err
}

func (f Format) dump(data py.Value) string {
	switch f {
	case JSON:
		return py.NiceJSON().Dump(withTextKeys(data))
	case INI:
		file := newINI(DefaultOptions())
		file.override(data)
		return file.text()
	}
	layout := yaml.PythonLayout{Indent: 2, Width: 1000, IndentLists: true, ASCII: true}
	return py.YAMLStyle{PythonLayout: layout, SortKeys: true}.Dump(data)
}

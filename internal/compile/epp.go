package compile

import (
	"fmt"
	"os"
	"path/filepath"

	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// Template parses the EPP template that a command line names: "module/name" if
// a module has it, else a path. It returns nil if there is none.
func (site *Site) Template(name string) (*syntax.Template, error) {
	template, err := site.Loader.Template(name)
	if template != nil || err != nil {
		return template, err
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return site.Loader.Template(path)
}

// Render evaluates a template in the top scope. Args may be nil.
func (s *Session) Render(template *syntax.Template, args *value.Hash) (string, error) {
	v, err := s.Scope().Render(template, args)
	if err != nil {
		return "", s.Outcome(eval.Stray(diag.Locate(err, template.At)))
	}
	v, _ = value.Reveal(v)
	return v.String(), s.Outcome(nil)
}

// Values returns a template's arguments from Puppet code, whose variables
// stay in the top scope. Code that ends in undef gives nil.
func (s *Session) Values(code *diag.Source) (*value.Hash, error) {
	program, err := syntax.Parse(code)
	if err == nil {
		err = s.compiler.Import([]*loader.File{{Program: program}})
	}
	if err != nil {
		return nil, err
	}
	v, err := s.Scope().Eval(program.Body)
	if err != nil {
		return nil, eval.Stray(err)
	}
	return templateValues(v)
}

// ValuesFile is Values for a .pp or .yaml file.
func (s *Session) ValuesFile(path string) (*value.Hash, error) {
	extension := filepath.Ext(path)
	if extension != ".pp" && extension != ".yaml" {
		return nil, fmt.Errorf("Only .yaml or .pp can be used as a --values_file, not %s", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("Could not load --values_file: %w", err)
	}
	source := &diag.Source{Name: path, Text: string(text)}
	if extension == ".pp" {
		return s.Values(source)
	}
	v, err := yaml.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("Could not load --values_file: %w", err)
	}
	return templateValues(v)
}

func templateValues(v value.Value) (*value.Hash, error) {
	hash, ok := v.(*value.Hash)
	if !ok && v != value.Undef {
		return nil, fmt.Errorf("A template's values must be a Hash or undef, got %s", eval.Describe(v))
	}
	return hash, nil
}

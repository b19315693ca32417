// Package jinja renders Jinja 3.1 templates as Ansible does.
//
//	jinja.go       Renderer: variables, files, and rendering a source
//	syntax.go      delimiters and white space settings, and the #jinja2: line
//	lexer.go       text and tags, with token.go for what is inside a tag
//	ast.go         statements and expressions
//	parser.go      statements, with parseexpr.go
//	exec.go        statements run, with loop.go, macro.go and modules.go
//	eval.go        expressions evaluated, with member.go for a.b and a[b]
//	expand.go      variables whose values are templates themselves
//	builtin.go     how filters, tests, methods and globals take arguments
//	filters_*.go   the filters, by what they work on
//	address*.go    IP addresses, and the queries of the filter ipaddr
//	tests.go       the tests, with version.go
//	methods_*.go   the methods of strings, lists and mappings
//	globals.go     range, dict, namespace, lookup and the like
//	regex.go       Python's patterns
//
// A failure travels as a py.Fault, and becomes a *diag.Error where it leaves
// the package.
package jinja

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/overlay/py"
)

// Variables gives a template its variables.
type Variables interface {
	// Variable returns a value whose strings may be templates.
	Variable(name string) (v py.Value, found bool, err error)
}

// Renderer renders templates with one set of variables. It is not safe for
// concurrent use.
type Renderer struct {
	Variables Variables
	// SearchPath lists the folders that includes and lookups search.
	SearchPath []string

	// syntax is that of the source being rendered, which its includes share.
	syntax Syntax
	// expanded holds each variable that has been used; nil while it is being expanded.
	expanded map[string]py.Value
	files    map[string]*template
	// at is the place being evaluated, for errors.
	at           diag.Pos
	steps, depth int
}

// Render renders a source, which keeps its trailing newlines.
func (r *Renderer) Render(source *diag.Source, syntax Syntax) (text string, err error) {
	err = r.catch(func() { text = r.renderSource(source, syntax, nil) })
	return text, err
}

func (r *Renderer) catch(f func()) error {
	r.expanded, r.files = map[string]py.Value{}, map[string]*template{}
	r.at, r.depth = diag.Pos{}, 0
	err := py.Catch(f)
	return diag.Locate(err, r.at)
}

func (r *Renderer) renderSource(source *diag.Source, syntax Syntax, variables *scope) string {
	source = normalised(source)
	start := 0
	if strings.HasPrefix(source.Text, headerPrefix) {
		line, _, _ := strings.Cut(source.Text, "\n")
		r.at = source.Pos(0)
		syntax.applyHeader(strings.TrimPrefix(line, headerPrefix))
		start = min(len(line)+1, len(source.Text))
	}
	outer := r.syntax
	r.syntax = syntax
	text := r.renderTemplate(parse(source, start, syntax), variables)
	r.syntax = outer
	return keepNewlines(source.Text[start:], text)
}

// normalised returns a source without a byte order mark, its lines ended by LF.
func normalised(source *diag.Source) *diag.Source {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source.Text, "\ufeff"))
	return &diag.Source{Name: source.Name, Text: text}
}

// keepNewlines gives result at least the trailing newlines that source has.
func keepNewlines(source, result string) string {
	count := func(text string) int { return len(text) - len(strings.TrimRight(text, "\n")) }
	return result + strings.Repeat("\n", max(count(source)-count(result), 0))
}

// readFile returns the first file of a name on the search path, or nil.
func (r *Renderer) readFile(name string, subfolders ...string) *diag.Source {
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = nil
		for _, dir := range r.SearchPath {
			for _, sub := range append(subfolders, ".") {
				candidates = append(candidates, filepath.Join(dir, sub, name))
			}
		}
	}
	for _, path := range candidates {
		content, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			py.Check(err)
			return &diag.Source{Name: path, Text: string(content)}
		}
	}
	return nil
}

// step counts one unit of work at a place.
func (r *Renderer) step(pos diag.Pos) {
	r.at = pos
	if r.steps++; limit.Steps.Passed(r.steps) {
		py.Raise("the template takes too many steps: %w", limit.Steps)
	}
}

// nested runs f one call deeper, and comes back to the caller's place.
func (r *Renderer) nested(f func()) {
	if r.depth++; limit.Recursion.Passed(r.depth) {
		py.Raise("the template is recursive, or its calls and includes nest too deeply: %w", limit.Recursion)
	}
	at := r.at
	f()
	r.at = at
	r.depth--
}

func (r *Renderer) needFile(name, subfolder string) *diag.Source {
	source := r.readFile(name, subfolder)
	if source == nil {
		py.Raise("cannot find the file '%s' in %s", name, strings.Join(r.SearchPath, " or "))
	}
	return source
}

package configtemplate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

type templateType struct {
	run    *resource.Run
	schema *resource.Schema
}

// New returns the type for one run.
func New(run *resource.Run) resource.Type { return &templateType{run, Schema()} }

func (t *templateType) Schema() *resource.Schema { return t.schema }

// facts returns all the node's facts, if the run's can be listed.
func (t *templateType) facts() (value.Value, error) {
	if set, ok := t.run.Facts.(interface{ All() *value.Hash }); ok {
		all := set.All()
		return all, resource.FactsErr(t.run.Facts)
	}
	return value.Undef, nil
}

func (t *templateType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	checkInputs(d)
	if d.Has("src") && !d.Bool("remote_src") {
		d.Fail("src", "the catalog was not compiled by bunraku; use the function config_template, or remote_src")
	}
	attributes := slices.DeleteFunc(slices.Clone(decl.Params), func(p catalog.Param) bool {
		return !slices.Contains(fileAttributes(), p.Name)
	})
	add := func(name, text string) {
		attributes = append(attributes, catalog.Param{Name: name, Value: value.String(text), Pos: decl.Pos})
	}
	if d.String("ensure") == "absent" {
		add("ensure", "absent")
	}
	if command := d.String("validate"); d.Has("validate") {
		if !strings.Contains(command, "%s") {
			d.Fail("validate", "the command needs %%s, which stands for the new file")
		}
		add("validate_cmd", command)
		add("validate_replacement", "%s")
	}
	i := &instance{run: t.run, request: request{Declaration: d, findTemplate: absolute, facts: t.facts}}
	path := destination(d)
	if err := d.Err(); err != nil {
		return nil, err
	}
	var err error
	i.File, err = file.NewComputed(t.run, ctx, decl, file.Computed{Path: path, Attributes: attributes, ThroughLink: true, Content: i.content})
	return i, err
}

type instance struct {
	*file.File
	run     *resource.Run
	request request
	// text is what the last Read wanted the file to hold.
	text string
}

func (i *instance) content() (text string, sensitive bool, err error) {
	if i.text = i.request.String("rendered"); !i.request.Has("rendered") {
		i.text, err = i.request.text()
	}
	return i.text, i.request.sensitive(), err
}

// Probe reads ahead only a finished text: rendering may ask for facts, which may run programs.
func (i *instance) Probe() bool { return i.request.Has("rendered") && i.File.Probe() }

// CheckCatalog refuses a file that would be written back and forth.
func (i *instance) CheckCatalog() error {
	if other, ok := i.run.Catalog.Find(value.Ref{Type: "File", Title: i.Name()}); ok {
		if other.Decl.Param("content") != nil || other.Decl.Param("source") != nil {
			return fmt.Errorf("%s sets the content of the same file %s", other.Decl.Ref().Label(), other.Decl.Pos.LineOnly())
		}
	}
	return i.File.CheckCatalog()
}

func (i *instance) Read() (resource.State, error) {
	s, err := i.File.Read()
	if err != nil {
		return nil, err
	}
	return state{s.(file.State), i}, nil
}

// state is the file's, with messages that name the keys.
type state struct {
	file.State
	instance *instance
}

func (s state) Compare(property string) (*resource.Change, error) {
	change, err := s.State.Compare(property)
	i := s.instance
	writes := property == "content" || property == "ensure" && i.request.String("ensure") != "absent"
	if change == nil || err != nil || !writes || i.request.sensitive() {
		return change, err
	}
	old, err := os.ReadFile(i.Name())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && property == "content" {
		return nil, err
	}
	difference, err := options(i.request.Declaration).Diff(string(old), i.text)
	if err != nil {
		return nil, err
	}
	summary := difference.Summary()
	change.Message = "created the file"
	if property == "content" {
		summary = cmp.Or(summary, "no key differs")
		change.Message = "content changed"
	}
	if summary != "" {
		change.Message += ": " + summary
		change.ToText = cmp.Or(change.ToText, value.Inspect(change.To)) + " (" + summary + ")" // which is all that noop shows
	}
	return change, nil
}

// DescribeOutcome keeps the message of Compare, which the file would replace with a digest.
func (s state) DescribeOutcome(change resource.Change) string {
	if change.Message != "" {
		return change.Message
	}
	return s.State.DescribeOutcome(change)
}

// Package concat stands in for the resource types of the module concat.
//
//	schema.go    the attributes, and how releases differ
//	file.go      concat_file, which generates a file and gives it its content
//	fragment.go  concat_fragment, and the order of fragments
//	address.go   which fragments belong to which files
//	format.go    joining fragments as text, JSON or YAML
package concat

import (
	"errors"
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

// defaultMode is what the define concat passes when it is given no mode.
const defaultMode = "0644"

type fileType struct {
	Release
	run       *resource.Run
	fragments directory
	// adopted holds the paths that a manifest manages as a file too.
	adopted map[string]bool
	// builders holds the title of the concat_file that has given each file its content.
	builders map[resource.Amender]string
}

// NewFile returns concat_file for one run.
func (r Release) NewFile(run *resource.Run) resource.Type {
	return &fileType{
		Release: r, run: run, fragments: directory{typeName: "concat_fragment", addressOf: fragmentAddress},
		adopted: map[string]bool{}, builders: map[resource.Amender]string{},
	}
}

func (t *fileType) Schema() *resource.Schema { return t.FileSchema() }

type concatFile struct {
	resource.Stateless
	t *fileType
	address
	// generated declares the file, without content.
	generated *catalog.Resource
	format    string

	absent, numeric, ensureNewline, force, dropEmpty bool
}

func (t *fileType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.Schema().Read(decl)
	path := d.String("path")
	c := &concatFile{
		Stateless: resource.Stateless(path), t: t, address: t.fileAddress(decl), format: d.String("format"),
		absent: d.String("ensure") == "absent", numeric: d.String("order") == "numeric",
		ensureNewline: d.Bool("ensure_newline"), force: d.Bool("force"),
		dropEmpty: d.Has("create_empty_file") && !d.Bool("create_empty_file"),
	}
	if d.Err() != nil {
		return nil, d.Err()
	}
	c.generated = &catalog.Resource{Type: "File", Title: path, Kind: catalog.KindPrimitive}
	for _, p := range decl.Params {
		if slices.Contains(handedOn(), p.Name) {
			c.generated.Params = append(c.generated.Params, p)
		}
	}
	// What file would refuse must stop the run now, before anything changes.
	if _, err := file.NewComputed(t.run, ctx, decl, file.Computed{Path: path, Attributes: c.generated.Params}); err != nil {
		return nil, err
	}
	c.generated.Set("ensure", value.String("file"))
	if c.absent {
		c.generated.Set("ensure", resource.Absent)
	}
	return c, nil
}

func (c *concatFile) Generate() ([]resource.Generated, error) {
	_, c.t.adopted[c.Name()] = c.t.run.Catalog.Find(c.generated.Ref())
	return []resource.Generated{{Decl: c.generated}}, nil
}

// GenerateLate names the file again, so that what follows the concat_file also
// follows the file, and hears of its changes.
func (c *concatFile) GenerateLate() ([]resource.Generated, error) {
	entry, err := c.claimFile()
	if err != nil {
		return nil, err
	}
	amendments, err := c.amendments(entry.Decl)
	if err != nil {
		return nil, err
	}
	for _, p := range amendments {
		if err := entry.Instance.(resource.Amender).Amend(p.Name, p.Value); err != nil {
			return nil, err
		}
	}
	return []resource.Generated{{Decl: entry.Decl}}, nil
}

// claimFile returns the file to build, unless another resource says what is in it.
func (c *concatFile) claimFile() (resource.Entry, error) {
	ref := c.generated.Ref()
	entry, _ := c.t.run.Catalog.Find(ref)
	entry, err := resolved(c.t.run, entry)
	if err != nil {
		return entry, err
	}
	target, ok := entry.Instance.(resource.Amender)
	if !ok {
		return entry, fmt.Errorf("%s is not in the catalog", ref.Label())
	}
	if entry.Done && !c.absent {
		return entry, fmt.Errorf("cannot build %s from fragments: %s had to come first, and it is what writes them", c.Name(), ref.Label())
	}
	rival := c.rivalIn(entry.Decl)
	if title, taken := c.t.builders[target]; taken {
		rival = "Concat_file[" + title + "] builds it too"
	}
	if template, found := c.t.run.Catalog.Find(value.Ref{Type: "Config_template", Title: c.Name()}); found {
		rival = template.Decl.Ref().Label() + " manages it too"
	}
	if rival != "" {
		return entry, fmt.Errorf("cannot build %s from fragments: %s", c.Name(), rival)
	}
	c.t.builders[target] = c.title
	return entry, nil
}

// rivalIn says how a file's declaration contradicts the concat_file, or is "".
func (c *concatFile) rivalIn(decl *catalog.Resource) string {
	where := decl.Ref().Label()
	if !decl.Pos.IsZero() {
		where += " " + decl.Pos.LineOnly().String()
	}
	for _, name := range []string{"content", "source", "target"} {
		if decl.Param(name) != nil {
			return where + " has a " + name + " of its own"
		}
	}
	ensure, given := decl.Get("ensure")
	agreeing := []string{"file", "present"}
	if c.absent {
		agreeing = []string{"absent", "false"}
	}
	if given && !slices.Contains(agreeing, ensure.String()) {
		return where + " has ensure => " + ensure.String()
	}
	return ""
}

// amendments returns the content, and the attributes that the file's declaration
// lacks: they were Deferred when it was generated, or it is a manifest's own.
func (c *concatFile) amendments(decl *catalog.Resource) ([]catalog.Param, error) {
	var params []catalog.Param
	for _, p := range c.generated.Params {
		// Nobody asked for these, and on a manifest's own file they could widen its mode or fill a bucket.
		unasked := c.t.adopted[c.Name()] && (p.Name == "mode" && p.Value.String() == defaultMode || p.Name == "backup")
		if decl.Param(p.Name) == nil && !unasked {
			params = append(params, p)
		}
	}
	if c.absent {
		return params, nil
	}
	text, secret, err := c.content()
	var content value.Value = value.String(text)
	if secret {
		content = value.NewSensitive(content)
	}
	params = append(params, catalog.Param{Name: "content", Value: content})
	if text == "" && c.dropEmpty {
		params = append(params, catalog.Param{Name: "ensure", Value: resource.Absent})
	}
	return params, err
}

func (c *concatFile) content() (text string, secret bool, err error) {
	fragments, err := c.collect()
	if err != nil {
		return "", false, err
	}
	if err := sortFragments(fragments, c.numeric); err != nil {
		return "", false, err
	}
	parts := make([]part, len(fragments))
	for i, f := range fragments {
		parts[i].name, secret = f.Name(), secret || f.secret
		if parts[i].text, err = f.text(c.ensureNewline); err != nil {
			return "", false, err
		}
	}
	text, err = joiner{force: c.force, secret: secret}.join(c.format, parts)
	return text, secret, err
}

// collect returns the file's fragments, with their Deferred values resolved.
func (c *concatFile) collect() ([]*fragment, error) {
	var fragments []*fragment
	for _, entry := range c.t.fragments.candidates(c.t.run.Catalog, c.address) {
		entry, err := resolved(c.t.run, entry)
		if err != nil {
			return nil, err
		}
		f, ok := entry.Instance.(*fragment)
		if !ok {
			return nil, errMixedCopies
		}
		if f.belongsTo(c.address, c.t.run.Catalog) {
			fragments = append(fragments, f)
		}
	}
	return fragments, nil
}

// resolved returns a resource as it will be in its turn.
func resolved(run *resource.Run, entry resource.Entry) (resource.Entry, error) {
	running, ok := run.Catalog.(resource.RunningCatalog)
	if !entry.Pending || !ok {
		return entry, nil
	}
	ref := entry.Decl.Ref()
	entry, err := running.Resolve(ref)
	if err != nil {
		return entry, fmt.Errorf("cannot resolve the Deferred value of %s: %w", ref.Label(), err)
	}
	return entry, nil
}

var errMixedCopies = errors.New("concat_file and concat_fragment must both run natively, or both in Ruby")

package file

import (
	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Computed describes a file whose content another type makes during the run.
type Computed struct {
	// Path is the file's absolute path.
	Path string
	// Attributes are any of file's but content, source and target, such as
	// ensure, owner, mode, backup and validate_cmd. Ensure defaults to file.
	Attributes []catalog.Param
	// ThroughLink manages what a link at Path leads to, and keeps the link.
	ThroughLink bool
	// Content is called each time that the file is read, unless it is to be absent.
	Content func() (text string, sensitive bool, err error)
}

// State is what a File's Read returns. A type that wraps it embeds this, so that it hides none of its abilities.
type State = *state

// NewComputed returns a File for decl's type to use as its Instance, or to
// embed in that. Errors name decl. Purging and tidy leave the file alone.
func NewComputed(run *resource.Run, ctx resource.Context, decl *catalog.Resource, c Computed) (*File, error) {
	own := &catalog.Resource{Type: decl.Type, Title: decl.Title, Pos: decl.Pos, Params: c.Attributes}
	own = own.Clone()
	own.Set("path", value.String(c.Path))
	own.Set("content", value.String(""))
	f, err := newType(run).declare(ctx, own)
	if err != nil {
		return nil, err
	}
	f.computed = &c
	return f, nil
}

// Attributes returns some of file's attributes, for the schema of a type that
// hands them to NewComputed.
func Attributes(names ...string) []resource.Attribute {
	attributes := make([]resource.Attribute, len(names))
	for i, name := range names {
		attributes[i] = *schema().Attribute(name)
	}
	return attributes
}

func (s *state) compute() (err error) {
	c := s.file.computed
	if s.ensure() == absent {
		return nil
	}
	if c.ThroughLink {
		if s.path, err = host.ResolveLink(s.path); err != nil {
			return err
		}
	}
	text, sensitive, err := c.Content()
	s.contents, s.secret = []string{text}, sensitive
	return err
}

// managedPath is promoted to whatever embeds a File.
func (f *File) managedPath() string { return f.spec.path }

// Managed returns a test of whether a resource now in the run manages a path.
func Managed(c resource.Catalog) func(path string) bool {
	registered, _ := c.Type("file")
	t, isNative := registered.(*fileType)
	var others map[string]bool
	if isNative {
		others = t.managedByOthers
	}
	if others == nil {
		var complete bool
		others, complete = managedByOthers(c)
		if isNative && complete {
			t.managedByOthers = others
		}
	}
	return func(path string) bool {
		entry, _ := c.Find(ref(path))
		f, isFile := entry.Instance.(pathManager)
		return isFile && f.managedPath() == path || others[path]
	}
}

type pathManager interface{ managedPath() string }

// managedByOthers returns the paths of the types that are built on file. They are
// not complete while one of their resources waits for a Deferred value.
func managedByOthers(c resource.Catalog) (paths map[string]bool, complete bool) {
	paths, complete = map[string]bool{}, true
	for _, entry := range c.OfType("") {
		if entry.Decl.Type == "File" {
			continue
		}
		f, manages := entry.Instance.(pathManager)
		if manages {
			paths[f.managedPath()] = true
		}
		if entry.Pending && (manages || entry.Instance == nil) {
			complete = false
		}
	}
	return paths, complete
}

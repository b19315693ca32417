package file

import (
	"maps"
	"path"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// child is a file within a recursive one. The zero child is one that only
// exists on the machine.
type child struct {
	from           *source.Metadata
	ensure, target string
}

// tree holds children by their path beneath the recursive file.
type tree map[string]child

// GenerateLate implements resource.LateGenerator.
func (f *File) GenerateLate() ([]resource.Generated, error) {
	if f.spec.recurse == "" {
		return nil, nil
	}
	s := f.spec
	s.walk.Warn = func(message string) { f.t.warnOnce(diag.Pos{}, message) }
	children, err := f.localChildren(&s)
	switch {
	case err != nil:
	case len(s.targets) > 0:
		err = f.addLinks(children, &s)
	case len(s.sources) > 0:
		err = f.addSources(children, &s)
	}
	if err != nil {
		return nil, s.conceal(err)
	}
	return f.declarations(children), nil
}

func (f *File) localChildren(s *spec) (tree, error) {
	children := tree{}
	if s.recurse == "remote" {
		return children, nil
	}
	opts := s.walk
	if s.purge {
		opts.AtMount = func(dir string) { f.ctx.Log(diag.Notice, "", "Not purging within the mount point "+dir) }
	}
	entries, err := fileset.Walk(s.path, opts)
	for _, entry := range entries {
		children[entry.Relative] = child{}
	}
	return children, err
}

// addLinks mirrors the target's folders, with a link for each of its files.
func (f *File) addLinks(children tree, s *spec) error {
	root := s.targets[0]
	if !path.IsAbs(root) {
		return nil
	}
	entries, err := fileset.Walk(root, s.walk)
	for _, entry := range entries {
		if entry.Relative == "." {
			f.spec.ensures = []string{directory}
		} else if entry.Info.IsDir() {
			children[entry.Relative] = child{ensure: directory}
		} else {
			children[entry.Relative] = child{ensure: link, target: path.Join(root, entry.Relative)}
		}
	}
	return err
}

func (f *File) addSources(children tree, s *spec) error {
	for _, uri := range s.sources {
		list, err := f.t.serverOf(uri).Search(f.t.run.Context, uri, s.query())
		if err != nil {
			return sourceError{err}
		}
		if len(list) == 0 {
			continue
		}
		if list[0].Type != directory {
			return nil
		}
		for _, found := range list {
			if children[found.Relative].from == nil {
				children[found.Relative] = child{from: found}
			}
		}
		if !s.allSources {
			return nil
		}
	}
	return nil
}

// declarations leaves out each file that is declared itself, with all beneath it.
// A purge passes over what other resources need, but not over the rest of a folder's content.
func (f *File) declarations(children tree) []resource.Generated {
	delete(children, ".")
	managed, needed := Managed(f.t.run.Catalog), Needed(f.t.run.Catalog)
	spared := map[string]bool{}
	var generated []resource.Generated
	for _, relative := range slices.Sorted(maps.Keys(children)) {
		full, parent := path.Join(f.spec.path, relative), path.Dir(relative)
		if spared[parent] || managed(full) {
			spared[relative] = true
			continue
		}
		if f.spec.purge && children[relative] == (child{}) && needed(full) {
			continue
		}
		g := resource.Generated{Decl: f.childDeclaration(full, children[relative])}
		if parent != "." {
			g.Parent = ref(path.Dir(full))
		}
		generated = append(generated, g)
	}
	return generated
}

func (f *File) childDeclaration(full string, c child) *catalog.Resource {
	decl := &catalog.Resource{Type: "File", Title: full, Kind: catalog.KindPrimitive}
	for _, p := range f.d.Resource.Params {
		switch p.Name {
		case "name", "path", "ensure", "recurse", "recurselimit", "max_files", "target", "source":
		default:
			if schema().Attribute(p.Name) != nil {
				decl.Params = append(decl.Params, p)
			}
		}
	}
	switch {
	case c.from != nil:
		var uri value.Value = value.String(c.from.URI)
		if f.spec.secretSource {
			uri = value.NewSensitive(uri)
		}
		decl.Set("source", uri)
		f.t.listed[full] = c.from
	case c.ensure != "":
		decl.Set("ensure", value.String(c.ensure))
		if c.target != "" {
			decl.Set("target", value.String(c.target))
		}
	case f.spec.purge:
		decl.Set("ensure", resource.Absent)
	}
	return decl
}

// Watches implements resource.Watched. A recursive file watches each of its folders for strays.
func (f *File) Watches() []resource.Watch {
	s := f.spec
	watches := []resource.Watch{{Path: s.path}}
	if s.follow || f.computed != nil && f.computed.ThroughLink {
		watches = resource.WatchFile(s.path)
	}
	for i := range watches {
		watches[i].NotContent = len(s.contents)+len(s.sources) == 0 || !s.replace
	}
	if s.recurse == "" || s.recurse == "remote" {
		return watches
	}
	opts := s.walk
	opts.Warn, opts.AtMount = func(string) {}, func(string) {}
	entries, _ := fileset.Walk(s.path, opts) // Its turn has reported what cannot be listed.
	watches = append(watches, resource.Watch{Path: s.path, Entries: true})
	for _, entry := range entries {
		if entry.Relative != "." && entry.Info.IsDir() {
			watches = append(watches, resource.Watch{Path: path.Join(s.path, entry.Relative), Entries: true})
		}
	}
	return watches
}

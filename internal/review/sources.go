package review

import (
	"os"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// Source is one value of a resource's source that names a module's file.
type Source struct {
	URI, Module string
	// Path is "" if there is no such module.
	Path   string
	Exists bool
}

// Sources returns those of a resource's sources that are puppet:///modules/,
// and whether it has no other kind, which only the node could look for.
func (r *Repo) Sources(res *catalog.Resource) (sources []Source, all bool) {
	declared, given := res.Get("source")
	if !given || res.Kind == catalog.KindDefined || res.Type == "Class" {
		return nil, false
	}
	declared, _ = value.Reveal(declared)
	all = true
	for _, v := range value.Flatten(declared) {
		uri, err := source.Normalize(v.String())
		server, path := source.Split(uri)
		rest, inModule := strings.CutPrefix(strings.TrimLeft(path, "/"), "modules/")
		if err != nil || source.Scheme(uri) != "puppet" || server != "" || !inModule {
			all = false
			continue
		}
		s := Source{URI: v.String()}
		s.Module, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		if module, ok := r.Site.Environment.Module(s.Module); ok {
			s.Path = r.Site.Environment.Locate(module.Path("files", rest))
			_, err := os.Stat(s.Path)
			s.Exists = err == nil && !slices.Contains(strings.Split(rest, "/"), "..")
		}
		sources = append(sources, s)
	}
	return sources, all && len(sources) > 0
}

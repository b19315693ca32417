package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/query"
	"bunraku/internal/value"
)

// storedResource is one of a node's catalog, with its secrets.
type storedResource struct {
	Type, Title, File string
	Line              int64
	Exported          bool
	Tags              []string
	Parameters        json.RawMessage
}

// resourceKey names a resource in a URL, which its title must not do: that may hold a secret.
func resourceKey(typeName, title string) string {
	sum := sha256.Sum256([]byte(typeName + "[" + title))
	return fmt.Sprintf("%x", sum[:8])
}

func resourceLink(node, typeName, title string) string {
	return nodeLink(node) + "/catalog/" + resourceKey(typeName, title)
}

func (r *request) catalogOf(node string) ([]storedResource, secrets, error) {
	stored, err := ask[storedResource](r, query.From("resources", "type", "title", "file", "line", "exported", "tags", "parameters").Restrict(query.Is("certname", node)))
	slices.SortFunc(stored, func(a, b storedResource) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Title, b.Title))
	})
	resources := make([]*catalog.Resource, len(stored))
	for i, s := range stored {
		resources[i] = newResource(s.Type, s.Title, string(s.Parameters))
	}
	return stored, secretsIn(resources), err
}

type resourceRow struct {
	Type, Title, Link, Place string
	Exported                 bool
}

type typeCount struct {
	Type      string
	Resources int
}

type catalogView struct {
	Node  nodeRow
	Types []typeCount
	Rows  []resourceRow
	Pager pager
}

func nodeCatalog(r *request) (err error) {
	var view catalogView
	if view.Node, err = r.thisNode(); err != nil {
		return err
	}
	stored, hide, err := r.catalogOf(view.Node.Name)
	if err != nil {
		return err
	}
	counts, search, wantedType := map[string]int{}, r.Param("q"), r.Param("type")
	var rows []resourceRow
	for _, s := range stored {
		counts[s.Type]++
		if wantedType != "" && s.Type != wantedType {
			continue
		}
		row := resourceRow{s.Type, clip(hide.text(s.Title), 500), resourceLink(view.Node.Name, s.Type, s.Title), place(s.File, s.Line), s.Exported}
		if matches(row.Type+"["+row.Title+"] "+row.Place, search) {
			rows = append(rows, row)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		view.Types = append(view.Types, typeCount{name, counts[name]})
	}
	view.Rows, view.Pager = pageOf(r, rows, 100)
	return render(r, "catalog", "Catalog of "+view.Node.Name, view)
}

type resourceView struct {
	Node             nodeRow
	Name, File, Tags string
	Line             int64
	Exported         bool
	Parameters       []branch
	Picture          dependencies
}

func nodeResource(r *request) (err error) {
	var view resourceView
	if view.Node, err = r.thisNode(); err != nil {
		return err
	}
	stored, hide, err := r.catalogOf(view.Node.Name)
	if err != nil {
		return err
	}
	key := r.pathValue("entry")
	at := slices.IndexFunc(stored, func(s storedResource) bool { return resourceKey(s.Type, s.Title) == key })
	if at < 0 {
		return notFound("The latest catalog of %s has no such resource. It may have been removed, or made during a run.", view.Node.Name)
	}
	s := stored[at]
	resource, _ := hide.find(s.Type, s.Title)
	view.Name, view.File, view.Line, view.Exported = reference(s.Type, s.Title, hide), s.File, s.Line, s.Exported
	for _, tag := range s.Tags {
		// A title becomes a tag in lower case, in which a secret would not be found.
		if !strings.EqualFold(tag, s.Title) {
			view.Tags = strings.TrimPrefix(view.Tags+", "+hide.text(tag), ", ")
		}
	}
	parameters := value.NewHash(len(resource.Params))
	for _, p := range resource.Params {
		shown, _ := hide.Redact(p.Value, hide.HidesParameter(resource, p.Name))
		parameters.SetField(p.Name, shown)
	}
	view.Parameters = new(treeBuilder).branches(parameters, "")
	for i := range view.Parameters {
		view.Parameters[i].Open = true
	}
	if view.Picture, err = drawDependencies(r, view.Node.Name, value.Ref{Type: s.Type, Title: s.Title}, hide); err != nil {
		return err
	}
	return render(r, "resource", view.Name, view)
}

package record

import (
	"strings"

	"bunraku/internal/server/rawjson"
)

type reference struct{ typeName, title string }

func parseReference(label string) reference {
	typeName, title, _ := strings.Cut(strings.TrimSuffix(label, "]"), "[")
	return reference{typeName, title}
}

// graph is a catalog's resources, by their references.
type graph struct {
	resources []Resource
	index     map[reference]int
}

// add reports whether the resource is new.
func (g *graph) add(r Resource) bool {
	ref := reference{r.Type, r.Title}
	if _, known := g.index[ref]; known {
		return false
	}
	g.index[ref] = len(g.resources)
	g.resources = append(g.resources, r)
	return true
}

// connect adds an edge, and reports whether both of its ends exist.
func (g *graph) connect(source reference, relationship string, target reference) bool {
	from, hasSource := g.index[source]
	to, hasTarget := g.index[target]
	if hasSource && hasTarget {
		edge := Edge{relationship, g.resources[from].Type, g.resources[from].Title}
		g.resources[to].Edges = append(g.resources[to].Edges, edge)
	}
	return hasSource && hasTarget
}

// addAliases lets a relationship name a resource by its alias, name or path.
func (g *graph) addAliases() {
	for i, r := range g.resources {
		for _, p := range r.parameters {
			if p.Key != "alias" && p.Key != "name" && p.Key != "path" {
				continue
			}
			for _, alias := range flatten(nil, p.Value) {
				ref := reference{r.Type, alias}
				if _, taken := g.index[ref]; !taken {
					g.index[ref] = i
				}
			}
		}
	}
}

// relate turns a resource's metaparameters into edges. One that names nothing here is the agent's to report.
func (g *graph) relate(this reference) {
	for _, p := range g.resources[g.index[this]].parameters {
		relationship := relationships[p.Key]
		if relationship == "" {
			continue
		}
		for _, label := range flatten(nil, p.Value) {
			other := parseReference(label)
			if _, known := g.index[other]; !known {
				other.title = strings.TrimRight(other.title, "/")
			}
			if p.Key == "before" || p.Key == "notify" {
				g.connect(this, relationship, other)
			} else {
				g.connect(other, relationship, this)
			}
		}
	}
}

// relationships has PuppetDB's name for the edge that each metaparameter makes.
var relationships = map[string]string{"before": "before", "notify": "notifies", "require": "required-by", "subscribe": "subscription-of"}

// flatten appends a string, or all the strings within arrays.
func flatten(texts []string, text string) []string {
	if rawjson.IsString(text) {
		return append(texts, rawjson.Text(text))
	}
	for _, item := range rawjson.Members(text) {
		texts = flatten(texts, item)
	}
	return texts
}

package child

import (
	"fmt"

	"bunraku/internal/resource"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Schema returns a Ruby type's schema, from the cache if its files are unchanged.
// It stays tied to r, which some types need to read their titles.
func (r *Runtime) Schema(p Plugin) (*resource.Schema, error) {
	if schema := r.schemas[p.Name]; schema != nil {
		return schema, nil
	}
	outline, cached := r.cachedOutline(p)
	if !cached {
		described, err := r.call(p, nil, "types.watched_schema", value.String(p.Name), value.String(p.Path))
		if err != nil {
			return nil, err
		}
		outline = readOutline(described)
		if value.Truthy(field(described, "cacheable")) {
			r.cacheOutline(p, outline, asList(field(described, "files")).texts(), asList(field(described, "facts")).texts())
		}
	}
	r.schemas[p.Name] = r.SchemaOf(p, outline)
	return r.schemas[p.Name], nil
}

// loadedSchema is Schema for a run, which must load the type anyway. To learn whether it could be cached would double that work.
func (r *Runtime) loadedSchema(p Plugin) (*resource.Schema, error) {
	if schema := r.schemas[p.Name]; schema != nil {
		return schema, nil
	}
	described, err := r.call(p, nil, "types.schema", value.String(p.Name))
	if err != nil {
		return nil, err
	}
	r.schemas[p.Name] = r.SchemaOf(p, readOutline(described))
	return r.schemas[p.Name], nil
}

// Outline is a schema as data, which is how the cache keeps it.
type Outline struct {
	Doc         string             `json:"doc"`
	Attributes  []OutlineAttribute `json:"attributes"`
	Providers   []OutlineProvider  `json:"providers"`
	SharedNames bool               `json:"shared_names"`
	SelfRefresh bool               `json:"self_refresh"`
	Capability  bool               `json:"capability"`
	Patterns    []TitlePattern     `json:"title_patterns"`
	// ComputedTitle marks a type whose title patterns run Ruby code.
	ComputedTitle bool `json:"computed_title"`
}

// OutlineAttribute is one attribute. Its Role is "namevar", "parameter" or "property".
type OutlineAttribute struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Doc     string `json:"doc"`
	Feature string `json:"feature"`
}

// OutlineProvider is one provider.
type OutlineProvider struct {
	Name     string   `json:"name"`
	Doc      string   `json:"doc"`
	Features []string `json:"features"`
}

// TitlePattern gives each of its groups to a namevar.
type TitlePattern struct {
	Source   string   `json:"source"`
	Namevars []string `json:"namevars"`
}

func readOutline(described value.Value) *Outline {
	o := &Outline{
		Doc:           field(described, "doc").String(),
		SharedNames:   !value.Truthy(field(described, "isomorphic")),
		SelfRefresh:   value.Truthy(field(described, "self_refresh")),
		Capability:    value.Truthy(field(described, "capability")),
		ComputedTitle: field(described, "patterns") == value.Bool(true),
	}
	for _, item := range asList(field(described, "attributes")) {
		parts := asList(item)
		o.Attributes = append(o.Attributes, OutlineAttribute{parts.text(0), parts.text(1), parts.text(2), parts.text(3)})
	}
	for _, item := range asList(field(described, "providers")) {
		parts := asList(item)
		o.Providers = append(o.Providers, OutlineProvider{parts.text(0), parts.text(1), parts.list(2).texts()})
	}
	for _, item := range asList(field(described, "patterns")) {
		o.Patterns = append(o.Patterns, TitlePattern{asList(item).text(0), asList(item).list(1).texts()})
	}
	return o
}

// SchemaOf returns the schema of an outline. It starts Ruby only to read a title that needs it.
func (r *Runtime) SchemaOf(p Plugin, o *Outline) *resource.Schema {
	schema := &resource.Schema{
		Name: p.Name, Doc: o.Doc, SharedNames: o.SharedNames, SelfRefresh: o.SelfRefresh, ParseTitle: r.titleParser(p, o),
		Capability: o.Capability,
		// Ruby cannot say this of a type. The module concat has the one common generator that reads only the catalog.
		GeneratesAnywhere: p.Name == "concat_file",
	}
	roles := map[string]resource.Role{"property": resource.Property, "namevar": resource.Namevar}
	for _, a := range o.Attributes {
		// RedactedByType, because Ruby itself warns of a secret that it cannot hide.
		schema.Attributes = append(schema.Attributes,
			resource.Attribute{Name: a.Name, Role: roles[a.Role], Doc: a.Doc, Feature: a.Feature, RedactedByType: true})
	}
	for _, provider := range o.Providers {
		schema.Providers = append(schema.Providers,
			resource.ProviderInfo{Name: provider.Name, Doc: provider.Doc, Features: provider.Features})
	}
	return schema
}

func (r *Runtime) titleParser(p Plugin, o *Outline) func(string) (*value.Hash, error) {
	inRuby := func(title string) (*value.Hash, error) {
		parts, err := r.call(p, nil, "types.parse_title", value.String(p.Name), value.String(title))
		return asHash(parts), err
	}
	if o.ComputedTitle {
		return inRuby
	}
	if len(o.Patterns) == 0 {
		return nil
	}
	compiled := make([]*regexp.Regexp, len(o.Patterns))
	for i, pattern := range o.Patterns {
		var err error
		if compiled[i], err = regexp.Compile(pattern.Source); err != nil {
			return inRuby
		}
	}
	return func(title string) (*value.Hash, error) { return parseTitle(title, o.Patterns, compiled) }
}

func parseTitle(title string, patterns []TitlePattern, compiled []*regexp.Regexp) (*value.Hash, error) {
	for i, re := range compiled {
		match, err := re.Match(title)
		if err != nil {
			return nil, err
		}
		if match == nil {
			continue
		}
		parts := value.NewHash(match.Len())
		for j, namevar := range patterns[i].Namevars {
			parts.SetField(namevar, arguments(match.Values()).at(j+1))
		}
		return parts, nil
	}
	return nil, fmt.Errorf("No set of title patterns matched the title \"%s\".", title)
}

package record

import (
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/server/rawjson"
)

// Resource is one resource as queries see it. All but Export is free of secrets.
type Resource struct {
	Type, Title string
	// File is empty, and Line 0, when they are not known.
	File     string
	Line     int64
	Exported bool
	// Tags is a JSON array, and Parameters an object whose keys are sorted.
	Tags, Parameters string
	// parameters are the members of Parameters.
	parameters []rawjson.Member
	// Edges are those that end at this resource.
	Edges []Edge
	// Export is what a collector gets: the resource as a catalog has it, secrets
	// and all. Position is its place among the node's exports.
	Export   string
	Position int64
}

// Edge is the start of a relationship.
type Edge struct{ Relationship, SourceType, SourceTitle string }

// maxKey bounds a key of a hash that JSON cannot hold, such as one whose keys are arrays.
const maxKey = 4096

// redactedText stands for a Sensitive value within a parameter, as it does in Puppet's logs.
const redactedText = `"Sensitive [value redacted]"`

// redacting keeps the order of keys, and sorting does not. Both write rich data as plain.
var (
	redacting = rawjson.Style{Replace: plainData}
	sorting   = rawjson.Style{Replace: plainData, Sorted: true}
)

// plainData returns the plain JSON for an object that stands for a value that JSON lacks, or else "".
func plainData(text string) string {
	switch richType(text) {
	case "":
		return ""
	case "Sensitive":
		return redactedText
	case "Default":
		return `"default"`
	case "Regexp":
		return string(rawjson.AppendString(nil, "/"+rawjson.Text(rawjson.Dig(text, "__pvalue"))+"/"))
	case "Hash":
		return hashFromPairs(rawjson.Dig(text, "__pvalue"))
	}
	// A Deferred has no __pvalue, and so stays an object.
	return rawjson.Dig(text, "__pvalue")
}

func richType(text string) string {
	if !rawjson.IsObject(text) {
		return ""
	}
	return rawjson.Text(rawjson.Dig(text, "__ptype"))
}

// hashFromPairs makes an object of a list of keys and values.
func hashFromPairs(pairs string) string {
	var out writer
	key, isKey := "", true
	for _, item := range rawjson.Members(pairs) {
		if isKey {
			key = rawjson.Text(string(rawjson.Style{Replace: plainData}.Append(nil, item)))
			// Keys within keys would double in length at each level, by their escapes.
			key = key[:min(len(key), maxKey)]
		} else {
			out.raw(key, item)
		}
		isKey = !isKey
	}
	return out.String()
}

// readResource reads a resource of a catalog or of a command, which have the same fields.
func readResource(o *object) Resource {
	r := Resource{
		Type: o.name("type"), Title: textOf(o.typed("title", "string")), File: textOf(o.optional("file", "string")),
		Line: o.integer("line"), Exported: o.flag("exported"), Tags: o.texts("tags"),
	}
	var secrets []string
	for _, name := range rawjson.Members(o.optional("sensitive_parameters", "array")) {
		secrets = append(secrets, rawjson.Text(name))
	}
	parameters := o.optional("parameters", "object")
	public := make([]rawjson.Member, 0, 8)
	for name, text := range rawjson.Members(parameters) {
		if !slices.Contains(secrets, name) && richType(text) != "Sensitive" {
			public = append(public, rawjson.Member{Key: name, Value: text})
		}
	}
	r.setParameters(plainParameters(public))
	return r
}

// plainParameters sorts parameters and writes their rich data as plain, in place.
func plainParameters(parameters []rawjson.Member) []rawjson.Member {
	rawjson.SortMembers(parameters)
	for i := range parameters {
		parameters[i].Value = sorting.Rewrite(parameters[i].Value)
	}
	return parameters
}

func (r *Resource) setParameters(parameters []rawjson.Member) {
	size := len("{}")
	for _, p := range parameters {
		size += len(p.Key) + len(p.Value) + len(`"":,`)
	}
	w := writer{make([]byte, 0, size)}
	for _, p := range parameters {
		w.raw(rawjson.Clean(p.Key), p.Value)
	}
	r.parameters, r.Parameters = parameters, w.String()
}

// withoutUnmarkedSecrets takes out what is a secret without being Sensitive: a user's password, a URL's login, and the
// query of such a URL or of a source. Other URLs keep theirs, since code that queries the fleet may need it.
func withoutUnmarkedSecrets(typeName string, parameters []rawjson.Member) []rawjson.Member {
	public := parameters[:0]
	for _, p := range parameters {
		if typeName == "User" && p.Key == "password" {
			continue
		}
		p.Value = WithoutLogins(p.Value)
		if p.Key == "source" {
			p.Value = withoutQueries(p.Value)
		}
		public = append(public, p)
	}
	return public
}

// ParseExport reads an exported resource as a catalog has it.
func ParseExport(text string) (Resource, error) {
	o := newObject(text)
	r := readResource(o)
	r.Exported, r.Export = true, text
	return r, o.err
}

// publicJSON returns the resource as a command has it.
func (r Resource) publicJSON() string {
	w := new(writer).text("type", r.Type).text("title", r.Title).flag("exported", r.Exported).raw("tags", r.Tags).raw("parameters", r.Parameters)
	if r.File != "" {
		w.text("file", r.File)
	}
	if r.Line != 0 {
		w.raw("line", strconv.FormatInt(r.Line, 10))
	}
	return w.String()
}

// EdgesJSON returns the edges as an array of [relationship, source type, source title].
func (r Resource) EdgesJSON() string {
	rows := make([]string, len(r.Edges))
	for i, e := range r.Edges {
		row := append(rawjson.AppendString([]byte{'['}, e.Relationship), ',')
		row = append(rawjson.AppendString(row, e.SourceType), ',')
		rows[i] = string(append(rawjson.AppendString(row, e.SourceTitle), ']'))
	}
	// Sorted, so that the same resource on two nodes is the same text.
	slices.Sort(rows)
	return "[" + strings.Join(slices.Compact(rows), ",") + "]"
}

package concat

import (
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

// handedOn lists the attributes that go to the generated file as they are.
func handedOn() []string {
	return []string{
		"owner", "group", "mode", "replace", "backup", "validate_cmd", "show_diff",
		"selinux_ignore_defaults", "selrange", "selrole", "seltype", "seluser",
	}
}

// Release is a version of the module, as far as versions differ.
type Release struct {
	// CreateEmptyFile says that concat_file has that attribute, as it does from 7.4.
	CreateEmptyFile bool
	// TagLists, from 10.0, lets a file collect the fragments of each of several tags.
	TagLists bool
}

// FileSchema describes concat_file.
func (r Release) FileSchema() *resource.Schema {
	if r.CreateEmptyFile {
		return newerFileSchema()
	}
	return olderFileSchema()
}

// FragmentSchema describes concat_fragment.
func FragmentSchema() *resource.Schema { return fragmentSchema() }

var (
	olderFileSchema = sync.OnceValue(func() *resource.Schema { return newFileSchema() })
	newerFileSchema = sync.OnceValue(func() *resource.Schema {
		return newFileSchema(resource.Attribute{
			Name: "create_empty_file", Type: "Boolean", Default: value.Bool(true),
			Doc: "False removes the file when its content would be empty.",
		})
	})
)

func newFileSchema(extra ...resource.Attribute) *resource.Schema {
	attributes := []resource.Attribute{
		{Name: "path", Role: resource.Namevar, Type: "String", Doc: "The file's absolute path."},
		{Name: "ensure", Role: resource.Property, Values: []string{"present", "absent"}, Default: value.String("present"),
			Doc: "Whether the file exists."},
		{Name: "order", Values: []string{"alpha", "numeric"}, Default: value.String("numeric"),
			Doc: "How fragments are sorted, by their `order` and then by name."},
		{Name: "ensure_newline", Type: "Boolean", Default: value.Bool(false),
			Doc: "True ends each fragment with a newline."},
		{Name: "format", Values: []string{"plain", "yaml", "json", "json-array", "json-pretty", "json-array-pretty"},
			Default: value.String("plain"), Doc: "Whether fragments are joined as text, merged as data, or listed."},
		{Name: "force", Type: "Boolean", Default: value.Bool(false),
			Doc: "True lets the earlier fragment win where two give one key different values."},
	}
	for _, a := range file.Attributes(handedOn()...) {
		a.Role = resource.Parameter
		attributes = append(attributes, a)
	}
	return &resource.Schema{
		Name:       "concat_file",
		Doc:        "Manages a file made of the concat_fragments that name its path, its title or its tag.",
		Attributes: append(attributes, extra...),

		GeneratesAnywhere: true,
	}
}

var fragmentSchema = sync.OnceValue(func() *resource.Schema {
	return &resource.Schema{
		Name: "concat_fragment",
		Doc:  "One part of a concat_file.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "Any name. It sorts fragments of equal `order`."},
			{Name: "target", Type: "String", Doc: "The path or title of the concat_file."},
			{Name: "content", Type: "String", RedactedByType: true, Doc: "The text. If it is Sensitive, so is the whole file."},
			{Name: "source", Type: "Variant[String, Array[String]]", RedactedByType: true,
				Doc: "Where the text comes from, as for `file`."},
			{Name: "order", Type: "Variant[String, Integer]", Default: value.String("10"), Doc: "The fragment's place."},
		},
	}
})

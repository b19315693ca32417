// Package configtemplate is the resource type and the function config_template.
//
//	schema.go    the attributes
//	request.go   attributes turned into an overlay.Job, with secrets kept out of errors
//	compile.go   rendering when the catalog is compiled
//	resource.go  the file on the node, and the keys that a change touches
//	function.go  config_template(), which returns the text
package configtemplate

import (
	"slices"

	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

// fileAttributes are handed to the type file as they are.
func fileAttributes() []string { return []string{"owner", "group", "mode", "backup", "show_diff"} }

// inputs are the attributes that decide the text. The function takes them too.
func inputs() []resource.Attribute {
	flag := func(name string, fallback bool, doc string) resource.Attribute {
		return resource.Attribute{Name: name, Type: "Boolean", Default: value.Bool(fallback), Doc: doc}
	}
	text := func(name, fallback, doc string) resource.Attribute {
		return resource.Attribute{Name: name, Type: "String[1]", Default: value.String(fallback), Doc: doc}
	}
	return []resource.Attribute{
		{Name: "config_type", Type: "Enum[ini, json, yaml]", Values: []string{"ini", "json", "yaml"}, Doc: "The file's format. It is required."},
		{Name: "src", Type: "String[1]", Doc: "The template: MODULE/FILE in that module's templates folder, or an absolute path."},
		{Name: "content", Role: resource.Property, Type: "Variant[String, Hash, Array]", Doc: "Text or data to start from, in place of src. It is never rendered."},
		{Name: "config_overrides", Type: "Variant[Hash, Array]", RedactedByType: true, Doc: "What to merge in. Its strings are templates, unless they are Sensitive."},
		{Name: "vars", Type: "Hash", RedactedByType: true, Doc: "The template's variables. It also sees `facts`."},
		flag("list_extend", true, "Whether a list is appended to a list, or replaces it."),
		flag("yml_multilines", false, "Whether a string with a newline stays whole, or becomes a list."),
		flag("ignore_none_type", true, "If false, undef writes an INI option without a value, and blank lines are kept."),
		flag("render_template", true, "If false, src is taken as it is."),
		text("default_section", "DEFAULT", "The INI section for overrides that name none."),
		text("block_start_string", "{%", "What opens a statement in src."),
		text("block_end_string", "%}", "What closes a statement in src."),
		text("variable_start_string", "{{", "What opens an expression in src."),
		text("variable_end_string", "}}", "What closes an expression in src."),
	}
}

// Schema describes the type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name:       "config_template",
		ReadsFacts: true,
		Doc:        "An INI, JSON or YAML file, made from a Jinja template with overrides merged in.",
		Attributes: slices.Concat([]resource.Attribute{
			{Name: "dest", Role: resource.Namevar, Type: "String[1]", Doc: "The absolute path to write. A final / appends the name of src. A symbolic link is followed."},
			{Name: "ensure", Role: resource.Property, Type: "Enum[present, absent]", Values: []string{"present", "absent"}, Doc: "Whether the file exists. The default is present."},
		}, inputs(), file.Attributes(fileAttributes()...), []resource.Attribute{
			{Name: "remote_src", Type: "Boolean", Default: value.Bool(false), Doc: "Whether src is a path on the node, read when the catalog is applied."},
			{Name: "validate", Type: "String[1]", Doc: "A command that must accept the new file before it is put in place. %s stands for its path."},
			{Name: "rendered", Type: "String", RedactedByType: true, Doc: "The finished text. The compile sets it, in place of the attributes that it is made from."},
		}),
		Compile: compile,
	}
}

package fileline

import (
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema { return schema() }

var schema = sync.OnceValue(func() *resource.Schema {
	flag := func(name string, byDefault value.Value, doc string) resource.Attribute {
		return resource.Attribute{Name: name, Values: []string{"true", "false"}, Default: byDefault, Doc: doc}
	}
	return &resource.Schema{
		Name:      "file_line",
		Doc:       "Manages one line of a file that exists, and keeps the others. It comes after that file.",
		Providers: []resource.ProviderInfo{{Name: "ruby", Doc: "Edits the file."}},
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "Any name."},
			{Name: "ensure", Role: resource.Property, Values: []string{"present", "absent"}, Default: value.String("present"),
				Doc: "Whether the file has the line."},
			{Name: "line", Role: resource.Property, Type: "String", Doc: "The line, without its ending. Several lines are found and written together."},
			{Name: "path", Type: "String", Doc: "The file's absolute path."},
			{Name: "match", Type: "String", Doc: "A pattern for the line to replace."},
			{Name: "after", Type: "String", Doc: "A pattern for the line after which a new one goes; by default, the last."},
			flag("match_for_absence", value.Bool(false), "Whether `ensure => absent` removes what `match` finds."),
			flag("multiple", nil, "Whether `match` and `after` may find more than one line."),
			flag("replace", value.Bool(true), "False leaves the file alone if `match` finds a line."),
			flag("replace_all_matches_not_matching_line", value.Bool(false),
				"True replaces what `match` finds even if the file already has the line."),
			flag("append_on_no_match", value.Bool(true), "False leaves the file alone if `match` finds nothing."),
			{Name: "encoding", Type: "String", Default: value.String("UTF-8"),
				Doc: "The file's encoding, which must extend ASCII. The line is converted to it, if it has one byte a character."},
			{Name: "provider", Type: "String", Doc: "Always `ruby`."},
		},
	}
})

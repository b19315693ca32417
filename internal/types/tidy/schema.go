package tidy

import (
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema { return schema() }

var schema = sync.OnceValue(func() *resource.Schema {
	return &resource.Schema{
		Name: "tidy",
		Doc: "Removes files that are old enough or large enough; with neither `age` nor `size`, all that match. It " +
			"looks before the run begins, spares files that are managed, and enters no mount point beneath its path.",
		SharedNames: true,
		Attributes: []resource.Attribute{
			{Name: "path", Role: resource.Namevar, Type: "String", Doc: "The file or folder to tidy."},
			{Name: "recurse", Values: []string{"true", "false", "inf"}, Patterns: []string{"^[0-9]+$"},
				Doc: "Whether to look inside a folder, or how many levels down."},
			{Name: "max_files", Patterns: []string{"^[0-9]+$"}, Default: value.Int(0),
				Doc: "The most files that `recurse` may find. With 0, over 1000 draw a warning."},
			{Name: "matches", Type: "Variant[String, Array[String]]",
				Doc: "Shell patterns, one of which a file's name must match. They need `recurse`."},
			{Name: "backup", Doc: "Where each file goes before it is removed, as for `file`. Copies beside the files are not tidied."},
			{Name: "age", Type: "String", Doc: "The least age of a file to remove: a number and s, m, h, d or w. " +
				"A bare number is in days."},
			{Name: "size", Type: "String", Doc: "The least size of a file to remove: a number and b, k, m, g or t. " +
				"A bare number is in kilobytes."},
			{Name: "type", Values: []string{"atime", "mtime", "ctime"}, Default: value.String("atime"),
				Doc: "Which of a file's times gives its age. Unless this is declared, `mtime` must be old enough too."},
			{Name: "rmdirs", Type: "Boolean", Doc: "Whether folders that qualify are removed too, if they end up empty."},
		},
	}
})

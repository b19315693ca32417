package inifile

import (
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// SettingSchema describes ini_setting.
func SettingSchema() *resource.Schema { return settingSchema() }

// SubsettingSchema describes ini_subsetting.
func SubsettingSchema() *resource.Schema { return subsettingSchema() }

func text(name, byDefault, doc string) resource.Attribute {
	return resource.Attribute{Name: name, Type: "String", Default: value.String(byDefault), Doc: doc}
}

func newSchema(name, doc string, own ...resource.Attribute) *resource.Schema {
	return &resource.Schema{
		Name: name, Doc: doc,
		Providers: []resource.ProviderInfo{{Name: "ruby", Doc: "Edits the file."}},
		Attributes: append([]resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "Any name."},
			{Name: "ensure", Role: resource.Property, Values: []string{"present", "absent"}, Default: value.String("present"),
				Doc: "Whether the file has it."},
			{Name: "value", Role: resource.Property, Type: "String", Doc: "Its value."},
			{Name: "path", Type: "String", Doc: "The file's absolute path. A missing file is created."},
			text("section", "", "The section's name. Empty is what comes before any section."),
			{Name: "setting", Type: "String", Doc: "The setting's name."},
			text("key_val_separator", " = ", "What stands between a setting's name and its value."),
			{Name: "show_diff", Values: []string{"true", "md5", "false"}, Default: value.Bool(true),
				Doc: "Whether logs show values, their MD5 or nothing, when the setting `show_diff` is on."},
			{Name: "provider", Type: "String", Doc: "Always `ruby`."},
		}, own...),
	}
}

var settingSchema = sync.OnceValue(func() *resource.Schema {
	return newSchema("ini_setting",
		"Manages one setting of an INI file, and keeps the rest. It comes after the file's folder.",
		text("section_prefix", "[", "What comes before a section's name."),
		text("section_suffix", "]", "What comes after a section's name."),
		text("indent_char", " ", "What a new setting is indented with."),
		resource.Attribute{Name: "indent_width", Type: "Integer",
			Doc: "How far a new setting is indented; by default, as the least indented in its section."},
		resource.Attribute{Name: "force_new_section_creation", Type: "Boolean", Default: value.Bool(true),
			Doc: "False does nothing if the section is missing."},
		resource.Attribute{Name: "refreshonly", Type: "Boolean", Default: value.Bool(false),
			Doc: "True changes the file only when refreshed."},
	)
})

var subsettingSchema = sync.OnceValue(func() *resource.Schema {
	booleans := []string{"true", "false"}
	return newSchema("ini_subsetting",
		"Manages one item of a setting whose value is a list, such as one flag of a command line.",
		resource.Attribute{Name: "subsetting", Type: "String", Doc: "What the item begins with."},
		text("subsetting_separator", " ", "What stands between items."),
		text("subsetting_key_val_separator", "", "What stands between an item's name and its value."),
		text("quote_char", "", "The quote to put around a list that has none."),
		resource.Attribute{Name: "use_exact_match", Values: booleans, Default: value.Bool(false),
			Doc: "True finds only an item that is `subsetting` and no more."},
		resource.Attribute{Name: "insert_type", Values: []string{"start", "end", "before", "after", "index"},
			Default: value.String("end"), Doc: "Where a new item goes."},
		resource.Attribute{Name: "insert_value", Type: "Variant[String, Integer]",
			Doc: "The item, or the index, that `insert_type` refers to."},
		resource.Attribute{Name: "delete_if_empty", Values: booleans, Default: value.Bool(false),
			Doc: "True removes the setting when its last item is removed."},
	)
})

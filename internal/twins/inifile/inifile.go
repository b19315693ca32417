// Package inifile stands in for the resource types of the module inifile.
//
//	schema.go        the attributes
//	inifile.go       what both types share, and how releases differ
//	setting.go       ini_setting
//	subsetting.go    ini_subsetting
//	list.go          a value that is a list of items
//	syntax.go        one line: a heading, a setting or a comment
//	continuation.go  the lines that go on with a setting's value
//	document.go      a file's sections and settings
//	index.go         finding a setting in a long section
//	edit.go          edits, each checked by reading its result back
//	flat.go          adding a setting to a file in which no line continues another
package inifile

import (
	"path"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/twins/textfile"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/value"
)

const hidden = "[redacted sensitive information]"

// Release is a version of the module, as far as versions differ.
type Release struct {
	Emptied Emptied
	// SectionNeedsForce, before 5.4, lets force_new_section_creation stop a resource that names only a section.
	SectionNeedsForce bool
}

// Emptied is what becomes of a section whose last setting is removed.
type Emptied uint8

// The releases' ways with an emptied section.
const (
	// DropsBareSection, up to 6.1.0, removes one that has no line left.
	DropsBareSection Emptied = iota
	// DropsBlankSection, in 6.1.1 and 6.2, removes one that has only blank lines too.
	DropsBlankSection
	// KeepsSection is from 6.3.
	KeepsSection
)

// NewSetting returns ini_setting for one run.
func (r Release) NewSetting(run *resource.Run) resource.Type {
	return r.newType(run, settingSchema(), declareSetting)
}

// NewSubsetting returns ini_subsetting for one run.
func (r Release) NewSubsetting(run *resource.Run) resource.Type {
	return r.newType(run, subsettingSchema(), declareSubsetting)
}

func (r Release) newType(run *resource.Run, schema *resource.Schema, declare func(*resource.Declaration, entry) resource.Instance) *iniType {
	return &iniType{run: run, release: r, schema: schema, declare: declare, caches: map[syntax]*textfile.Cache[*document]{}}
}

type iniType struct {
	run     *resource.Run
	release Release
	schema  *resource.Schema
	declare func(*resource.Declaration, entry) resource.Instance
	caches  map[syntax]*textfile.Cache[*document]
}

func (t *iniType) Schema() *resource.Schema { return t.schema }

// entry is what both types declare.
type entry struct {
	ctx                          resource.Context
	release                      Release
	files                        *textfile.Cache[*document]
	name, path, section, setting string
	present                      bool
	value                        string
	managesValue                 bool
	// showDiff is the attribute; showsValues, the setting.
	showDiff    string
	showsValues bool
	layout      layout
	// refusal fails the resource in its turn, so that the rest of the run goes on.
	refusal error
}

func (t *iniType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	e := entry{
		ctx: ctx, release: t.release, name: d.String("name"), path: d.String("path"), section: d.String("section"), setting: d.String("setting"),
		present: d.String("ensure") == "present", value: d.String("value"), managesValue: d.Has("value"),
		showDiff: d.String("show_diff"), showsValues: t.run.Settings.Bool(setting.ShowDiff),
		layout:  layout{separator: d.String("key_val_separator"), indent: " "},
		refusal: textfile.RefuseLists(d, "path", "section", "setting", "subsetting"),
	}
	if e.refusal == nil && e.present {
		e.refusal = textfile.RefuseLists(d, "value")
	}
	if !d.Has("path") {
		d.Invalid("path is a required attribute")
	} else if !path.IsAbs(e.path) {
		d.Fail("path", "File paths must be fully qualified, not '%s'", e.path)
	}
	x := syntax{mark: markOf(e.layout.separator), prefix: "[", suffix: "]"}
	if t.schema.Attribute("section_prefix") != nil {
		x.prefix, x.suffix = d.String("section_prefix"), d.String("section_suffix")
	}
	if t.caches[x] == nil {
		t.caches[x] = &textfile.Cache[*document]{Run: t.run, Parse: func(f *textfile.File) *document { return parse(f, x) }}
	}
	e.files = t.caches[x]
	return t.declare(d, e), d.Err()
}

func (e *entry) Name() string            { return e.name }
func (*entry) Provider() (string, error) { return "ruby", nil }

// EditedFile keeps a purge of the folder from undoing the setting on every run.
func (e *entry) EditedFile() string {
	if !e.present {
		return ""
	}
	return e.path
}

// Reversal implements resource.Reversible.
func (e *entry) Reversal(resource.Change) (resource.Reversal, error) {
	return resource.Edit(e.path), nil
}

// Watches implements resource.Watched.
func (e *entry) Watches() []resource.Watch { return resource.WatchFile(e.path) }

func (e *entry) load(inSync func(*document) bool) (*document, error) {
	if e.refusal != nil {
		return nil, e.refusal
	}
	return e.files.Read(e.ctx, e.path, inSync)
}

func (e *entry) loadAhead() (*document, bool) {
	doc, err := e.files.ReadAhead(e.path)
	return doc, err == nil && e.refusal == nil
}

// save writes the result of an edit, unless that failed.
func (e *entry) save(edited *document, err error) error {
	if err != nil {
		return err
	}
	return e.files.Save(edited.File, edited)
}

func (e *entry) Managed() []string {
	if !e.managesValue || !e.present {
		return []string{"ensure"}
	}
	return []string{"ensure", "value"}
}

func (e *entry) shown(text string) string {
	switch {
	case !e.showsValues || e.showDiff == "false":
		return hidden
	case e.showDiff == "md5":
		return checksum.MD5.Of(text).String()
	}
	return text
}

func (e *entry) valueChange(current string) *resource.Change {
	from, to := e.shown(current), e.shown(e.value)
	change := &resource.Change{
		Property: "value", From: value.String(current), To: value.String(e.value),
		FromText: from, ToText: to, Message: "value changed " + from + " to " + to,
	}
	if e.showDiff != "true" {
		// The module hides such values from the log, but not from the report.
		change.From, change.To = value.String(from), value.String(to)
	}
	return change
}

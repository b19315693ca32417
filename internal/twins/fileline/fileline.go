// Package fileline stands in for stdlib's resource type file_line.
//
//	schema.go    the attributes
//	fileline.go  the type and its declarations
//	find.go      finding the line, and the lines that a pattern matches
//	lines.go     comparing, and editing the file
//	encoding.go  files in other encodings than UTF-8
package fileline

import (
	"fmt"
	"path"
	"strings"
	"syscall"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/twins/textfile"
	"bunraku/internal/value"
)

// Release is a version of stdlib, as far as versions differ.
type Release struct {
	// NoopNeedsFile, before 8.3, makes a missing file an error in noop too.
	NoopNeedsFile bool
}

type lineType struct {
	Release
	files *textfile.Cache[*indexed]
}

// New returns the type for one run.
func (r Release) New(run *resource.Run) resource.Type {
	return lineType{r, &textfile.Cache[*indexed]{Run: run, Parse: newIndexed}}
}

func (lineType) Schema() *resource.Schema { return schema() }

type fileLine struct {
	Release
	files      *textfile.Cache[*indexed]
	ctx        resource.Context
	name, path string
	encoding   encoding
	present    bool
	// line is as declared, and wanted is its lines in the file's encoding,
	// without their endings. Wanted is nil if no line was declared.
	line   string
	wanted []string
	// match and after are nil if they were not declared.
	match, after *pattern
	// refusal fails the resource in its turn, so that the rest of the run goes on.
	refusal error

	matchForAbsence, multiple, replace, replaceAll, appendOnNoMatch bool
}

func (t lineType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := schema().Read(decl)
	l := &fileLine{
		Release: t.Release, files: t.files, ctx: ctx, name: d.String("name"), path: d.String("path"), line: d.String("line"),
		encoding: encodingNamed(d.String("encoding")), present: d.String("ensure") == "present",
		match: declaredPattern(d, "match"), after: declaredPattern(d, "after"),
		matchForAbsence: d.Bool("match_for_absence"), multiple: d.Bool("multiple"), replace: d.Bool("replace"),
		replaceAll: d.Bool("replace_all_matches_not_matching_line"), appendOnNoMatch: d.Bool("append_on_no_match"),
	}
	switch {
	case d.Has("path") && !path.IsAbs(l.path):
		d.Fail("path", "File paths must be fully qualified, not '%s'", l.path)
	case l.replaceAll && d.Has("multiple") && !l.multiple:
		d.Invalid("multiple must be true when replace_all_matches_not_matching_line is true")
	case l.replaceAll && !l.replace:
		d.Invalid("replace must be true when replace_all_matches_not_matching_line is true")
	case !d.Has("line") && !l.removesMatches():
		d.Invalid("line is a required attribute")
	case !d.Has("path"):
		d.Invalid("path is a required attribute")
	}
	l.refusal = l.readLine(d)
	return l, d.Err()
}

func (l *fileLine) readLine(d *resource.Declaration) error {
	if err := textfile.RefuseLists(d, "line", "path", "match", "after"); err != nil {
		return err
	}
	text, err := l.encoding.encode(l.line)
	if err != nil || !d.Has("line") {
		return err
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		l.wanted = append(l.wanted, textfile.Body(line))
	}
	return nil
}

// removesMatches reports whether it is match, and not line, that says what must be absent.
func (l *fileLine) removesMatches() bool { return !l.present && l.matchForAbsence && l.match != nil }

func (l *fileLine) Name() string            { return l.name }
func (*fileLine) Provider() (string, error) { return "ruby", nil }

// EditedFile keeps a purge of the folder from undoing the line on every run.
func (l *fileLine) EditedFile() string {
	if !l.present {
		return ""
	}
	return l.path
}

// Watches implements resource.Watched.
func (l *fileLine) Watches() []resource.Watch { return resource.WatchFile(l.path) }

func (l *fileLine) AutoRelations() ([]resource.Relation, error) {
	return []resource.Relation{{Kind: resource.Require, Target: value.Ref{Type: "File", Title: l.path}}}, nil
}

func (l *fileLine) Probe() bool {
	file, err := l.files.ReadAhead(l.path)
	return err == nil && l.isInSync(file)
}

func (l *fileLine) isInSync(file *indexed) bool { return resource.InSync(l.state(file)) }

func (l *fileLine) Read() (resource.State, error) {
	file, err := l.files.Read(l.ctx, l.path, l.isInSync)
	if err != nil {
		return nil, err
	}
	return l.state(file)
}

func (l *fileLine) state(file *indexed) (*state, error) {
	if l.refusal != nil {
		return nil, l.refusal
	}
	// In noop the file may be one that an earlier resource would have made.
	if file.Missing && (!l.ctx.Noop() || l.NoopNeedsFile) {
		return nil, fmt.Errorf("cannot read %s: %w", l.path, syscall.ENOENT)
	}
	s := &state{fileLine: l, file: file, own: file.find(l.wanted)}
	var err error
	s.exists, err = s.isSatisfied()
	return s, err
}

// Package classes lists an environment's classes and their parameters, for a classifier such as Foreman. It is one file.
package classes

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// List returns the answer of Puppet Server's environment_classes. It evaluates nothing.
func List(env *settings.Environment) *value.Hash {
	folders := []string{env.Manifest}
	for _, module := range env.Modules() {
		folders = append(folders, module.Path("manifests"))
	}
	var paths []string
	for _, folder := range folders {
		found, _ := loader.ManifestPaths(folder) // A compile reports a folder that cannot be read.
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	files := value.Array{}
	for _, path := range slices.Compact(paths) {
		if !strings.HasSuffix(path, ".pp") { // It is a folder that is missing.
			continue
		}
		file := value.NewHash(2).SetField("path", value.String(path))
		classes, err := classesIn(path)
		if err != nil {
			files = append(files, file.SetField("error", value.String(err.Error())))
		} else {
			files = append(files, file.SetField("classes", classes))
		}
	}
	return value.NewHash(2).SetField("files", files).SetField("name", value.String(env.Name))
}

func classesIn(path string) (value.Array, error) {
	source, err := loader.ReadSource(path)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	classes, text := value.Array{}, newText(source.Text)
	for _, definition := range program.Definitions {
		class, isClass := definition.(*syntax.ClassDef)
		if !isClass {
			continue
		}
		params := make(value.Array, len(class.Params))
		for i, p := range class.Params {
			params[i] = describe(p, text)
		}
		classes = append(classes, value.NewHash(2).SetField("name", value.String(class.Name)).SetField("params", params))
	}
	return classes, nil
}

func describe(p *syntax.Param, text text) *value.Hash {
	described := value.NewHash(4).SetField("name", value.String(p.Name))
	if p.Type != nil {
		described.SetField("type", value.Undef) // It stays so if the type needs evaluating.
		written := text.whole[text.offset(start(p.Type)):text.offset(p.At)]
		if t, err := datatype.Parse(written, nil); err == nil {
			described.SetField("type", value.String(t.String()))
		}
	}
	if p.Default == nil {
		return described
	}
	literal := syntax.Constant(p.Default)
	if literal != nil && literal != value.Undef && isJSON(literal) {
		described.SetField("default_literal", literal)
	}
	return described.SetField("default_source", value.String(defaultSource(text.whole[text.offset(p.At):])))
}

// start returns where a type expression begins, which is at the name of its outermost type.
func start(n syntax.Node) diag.Pos {
	for {
		access, isAccess := n.(*syntax.Access)
		if !isAccess {
			return n.Pos()
		}
		n = access.X
	}
}

var beforeDefault = regexp.MustCompile(`\A\$\w+(?:\s|#.*|/\*(?s:.*?)\*/)*=(?:\s|#.*|/\*(?s:.*?)\*/)*`)

// defaultSource returns the default of the parameter that some code begins with. The tree keeps no
// ends, so that is the shortest text that parses and that a comma, a bracket or a comment follows.
func defaultSource(code string) string {
	code = code[len(beforeDefault.FindString(code)):]
	if !strings.HasPrefix(code, "@(") { // A heredoc's text comes after its line, and is left out.
		for end, c := range code {
			if !strings.ContainsRune(",)#", c) {
				continue
			}
			if _, err := syntax.ParseExpression(&diag.Source{Text: code[:end]}); err == nil {
				return strings.TrimSpace(code[:end])
			}
		}
	}
	return code[:strings.IndexByte(code, ')')+1]
}

func isJSON(v value.Value) bool {
	switch v := v.(type) {
	case value.String, value.Int, value.Float, value.Bool:
		return true
	case value.Array:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !isJSON(item) })
	case *value.Hash:
		return !slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return p.Key.Kind() != value.KindString || !isJSON(p.Value) })
	}
	return v == value.Undef
}

// text is a manifest, with the offset of each line.
type text struct {
	whole string
	lines []int
}

func newText(whole string) text {
	t, offset := text{whole: whole}, 0
	for line := range strings.Lines(whole) {
		t.lines = append(t.lines, offset)
		offset += len(line)
	}
	return t
}

func (t text) offset(pos diag.Pos) int {
	offset := t.lines[pos.Line-1]
	for range pos.Column - 1 {
		_, size := utf8.DecodeRuneInString(t.whole[offset:])
		offset += size
	}
	return offset
}

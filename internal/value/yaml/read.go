package yaml

import (
	"encoding/base64"
	"errors"
	"io"
	"strings"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// Reader parses YAML with options. The zero Reader gives plain data only, and
// refuses the rest as Ruby's safe_load does.
type Reader struct {
	// Symbols reads :name as a Symbol.
	Symbols bool
	// BigInts reads an integer beyond 64 bits as a BigInt.
	BigInts bool
	// Objects reads a timestamp or date as a Time, and a mapping with one of
	// Ruby's tags as an Object.
	Objects bool
	// TimesAsText reads a timestamp or date as a String.
	TimesAsText bool
	// OnKey, if set, is told where each key of the outermost mapping is.
	OnKey func(key value.Value, pos diag.Pos)
}

// Parse returns the first document of a source as plain data, or Undef if
// there is none. An error is a *diag.Error.
func Parse(source *diag.Source) (value.Value, error) { return Reader{}.Parse(source) }

// ParseString is Parse for text that has no file.
func ParseString(text string) (value.Value, error) { return Parse(&diag.Source{Text: text}) }

// Parse returns the first document of a source, or Undef if there is none.
func (r Reader) Parse(source *diag.Source) (value.Value, error) {
	loader, err := lib.NewLoader(strings.NewReader(source.Text))
	if err != nil {
		return nil, err
	}
	var root lib.Node
	if err := loader.Load(&root); errors.Is(err, io.EOF) {
		return value.Undef, nil
	} else if err != nil {
		return nil, syntaxError(source, err)
	}
	top := &root
	if root.Kind == lib.DocumentNode {
		top = root.Content[0]
	}
	b := builder{Reader: r, source: source, anchors: map[*lib.Node]anchored{}}
	return b.build(top, 1)
}

func syntaxError(source *diag.Source, err error) error {
	pos := diag.Pos{Source: source}
	fault, ok := errors.AsType[*lib.LoadError](err)
	if !ok {
		return diag.Errorf(pos, "%w", err)
	}
	pos.Line, pos.Column = int32(fault.Mark.Line), int32(fault.Mark.Column)
	located := diag.Errorf(pos, "%s", strings.TrimSpace(fault.Message+" "+fault.ContextMsg))
	if line, _ := pos.LineText(); strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		located.Hint = "YAML is indented with spaces, and this line has a tab."
	}
	return located
}

// anchored is a finished value with an anchor, and what an alias of it costs.
type anchored struct {
	value        value.Value
	size, height int
}

type builder struct {
	Reader
	source  *diag.Source
	anchors map[*lib.Node]anchored
	// size counts the values so far, aliased those that aliases stood for,
	// and deepest is the greatest depth beneath the innermost open anchor.
	size, aliased, deepest int
}

func (b *builder) pos(n *lib.Node) diag.Pos {
	return diag.Pos{Source: b.source, Line: int32(n.Line), Column: int32(n.Column)}
}

func (b *builder) build(n *lib.Node, depth int) (value.Value, error) {
	if n.Kind == lib.AliasNode {
		return b.alias(n, depth)
	}
	if n.Anchor == "" {
		return b.content(n, depth)
	}
	size, deepest := b.size, b.deepest
	b.deepest = depth
	v, err := b.content(n, depth)
	b.anchors[n] = anchored{v, b.size - size, b.deepest - depth}
	b.deepest = max(b.deepest, deepest)
	return v, err
}

func (b *builder) alias(n *lib.Node, depth int) (value.Value, error) {
	target, ok := b.anchors[n.Alias]
	if !ok {
		return nil, diag.Errorf(b.pos(n), "the alias *%s is inside the value that it names", n.Value)
	}
	b.size += target.size
	if b.aliased += target.size; limit.Expansion.Passed(b.aliased) {
		return nil, diag.Errorf(b.pos(n), "aliases stand for too many values: %w", limit.Expansion)
	}
	return target.value, b.reach(n, depth+target.height)
}

func (b *builder) reach(n *lib.Node, depth int) error {
	if b.deepest = max(b.deepest, depth); limit.Nesting.Passed(depth) {
		return diag.Errorf(b.pos(n), "values are nested too deeply: %w", limit.Nesting)
	}
	return nil
}

func (b *builder) content(n *lib.Node, depth int) (value.Value, error) {
	b.size++
	if err := b.reach(n, depth); err != nil {
		return nil, err
	}
	tag := writtenTag(n)
	if n.Kind == lib.ScalarNode {
		v, err := b.scalar(n, tag)
		return v, diag.Locate(err, b.pos(n))
	}
	class := taggedClass(tag)
	if class != "" && !b.Objects {
		return nil, diag.Locate(refused(class), b.pos(n))
	}
	if n.Kind == lib.SequenceNode {
		return b.sequence(n, depth)
	}
	fields, err := b.mapping(n, depth)
	if class != "" {
		return Object{tag, fields}, err
	}
	return fields, err
}

// writtenTag returns the tag in the text, not the one that the library infers.
func writtenTag(n *lib.Node) string {
	if n.Style&lib.TaggedStyle != 0 || n.Tag == "!" {
		return n.Tag
	}
	return ""
}

// taggedClass returns the Ruby class that a tag asks for, or "".
func taggedClass(tag string) string {
	switch tag {
	case "!!set", "!set":
		return "Psych::Set"
	case "!!omap", "!omap":
		return "Psych::Omap"
	}
	kind, ok := strings.CutPrefix(tag, "!ruby/")
	if !ok {
		return ""
	}
	if _, class, named := strings.Cut(kind, ":"); named {
		return class
	}
	return kind
}

func refused(class string) error {
	err := diag.Errorf(diag.Pos{}, "Tried to load unspecified class: %s", class)
	if class == "Date" || class == "Time" || class == "Symbol" {
		err.Hint = "Put the value in quotes to make it a string."
	}
	return err
}

func (b *builder) sequence(n *lib.Node, depth int) (value.Value, error) {
	items := make(value.Array, len(n.Content))
	for i, child := range n.Content {
		var err error
		if items[i], err = b.build(child, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (b *builder) mapping(n *lib.Node, depth int) (*value.Hash, error) {
	hash := value.NewHash(len(n.Content) / 2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode, valueNode := n.Content[i], n.Content[i+1]
		key, err := b.build(keyNode, depth+1)
		if err != nil {
			return nil, err
		}
		v, err := b.build(valueNode, depth+1)
		if err != nil {
			return nil, err
		}
		pairs := []value.Pair{{Key: key, Value: v}}
		if text, ok := key.(value.String); ok && text == "<<" && writtenTag(keyNode) != "!!str" {
			if merged, ok := mergeSource(valueNode, v); ok {
				pairs = merged.Pairs()
			}
		}
		for _, p := range pairs {
			hash.Set(p.Key, p.Value)
			if depth == 1 && b.OnKey != nil {
				b.OnKey(p.Key, b.pos(keyNode))
			}
		}
	}
	return hash, nil
}

// mergeSource returns the entries that a << key adds. In Ruby, unlike the
// standard, they replace the keys written before it.
func mergeSource(n *lib.Node, v value.Value) (*value.Hash, bool) {
	items, isList := v.(value.Array)
	if !isList || n.Kind != lib.SequenceNode {
		hash, ok := v.(*value.Hash)
		return hash, ok
	}
	merged := value.NewHash(0)
	for i := len(items) - 1; i >= 0; i-- {
		hash, ok := items[i].(*value.Hash)
		if !ok {
			return nil, false
		}
		for key, item := range hash.All() {
			merged.Set(key, item)
		}
	}
	return merged, true
}

func (b *builder) scalar(n *lib.Node, tag string) (value.Value, error) {
	const quoted = lib.SingleQuotedStyle | lib.DoubleQuotedStyle | lib.LiteralStyle | lib.FoldedStyle
	switch {
	case tag == "" && n.Style&quoted != 0, tag == "!!str", tag == "!str", tag == "!ruby/string":
		return value.String(n.Value), nil
	case tag == "!binary", tag == "!!binary":
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(n.Value), ""), "="))
		return value.String(data), err
	case strings.HasPrefix(tag, "!ruby/sym"):
		return b.permit(value.Symbol(n.Value), n.Value)
	case strings.HasPrefix(tag, "!ruby/"):
		return nil, refused(taggedClass(tag))
	case tag == "!!float", tag == "!float":
		return taggedFloat(n.Value)
	}
	return b.permit(Resolve(n.Value), n.Value)
}

func (b *builder) permit(v value.Value, text string) (value.Value, error) {
	switch v.(type) {
	case value.Symbol:
		if !b.Symbols {
			return nil, refused("Symbol")
		}
	case BigInt:
		if !b.BigInts {
			return nil, errors.New("the integer " + text + " does not fit in 64 bits")
		}
	case Time:
		if b.Objects {
			break
		} else if b.TimesAsText {
			return value.String(text), nil
		} else if strings.Contains(text, ":") {
			return nil, refused("Time")
		}
		return nil, refused("Date")
	}
	return v, nil
}

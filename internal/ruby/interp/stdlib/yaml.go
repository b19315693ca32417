package stdlib

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	rubyregexp "bunraku/internal/value/regexp"
	"bunraku/internal/value/yaml"
)

var (
	psychModule      = interp.BuiltinModule("Psych")
	psychException   = interp.BuiltinClass("Psych::Exception", interp.RuntimeError)
	psychSyntaxError = interp.BuiltinClass("Psych::SyntaxError", psychException)
	badAlias         = interp.BuiltinClass("Psych::BadAlias", psychException)
	disallowedClass  = interp.BuiltinClass("Psych::DisallowedClass", psychException)
)

func yamlLibrary() interp.Library {
	return interp.Library{Features: []string{"yaml", "psych"}, Definitions: definitions{
		{Class: psychModule, Constants: constants{"VERSION": textConstant("4.0.3")}, ClassMethods: aliased(methods{
			"load safe_load unsafe_load":                yamlLoad,
			"load_file safe_load_file unsafe_load_file": yamlLoadFile,
			"dump": func(c *call) (object, error) { return dumpYAML(c, c.Arg(0), 1), nil },
		})},
		{Class: interp.ObjectClass, Constants: constants{"YAML": constant(psychModule)}, Methods: methods{
			"to_yaml": func(c *call) (object, error) { return dumpYAML(c, c.Self, 0), nil },
		}},
	}}.WithClasses(psychException, psychSyntaxError, badAlias, disallowedClass)
}

// yamlLoader builds Ruby's objects from nodes, so that an alias gives the very object of its anchor.
type yamlLoader struct {
	*call
	// permitted names the classes that may be made besides plain data.
	permitted          []string
	aliases, symbolize bool
	fallback           object
	anchors            map[*lib.Node]object
}

func newYAMLLoader(c *call) *yamlLoader {
	options := c.Options()
	options.Get("filename") // Only the messages of syntax errors have it, and those are left to Ruby.
	l := &yamlLoader{call: c, symbolize: options.Flag("symbolize_names")}
	fallback, hasFallback := options.Get("fallback")
	l.fallback = fallback
	if strings.HasPrefix(c.Name, "unsafe") {
		l.permitted = []string{"Symbol", "Time", "Date", "Regexp"}
		l.aliases = true
		if !hasFallback {
			l.fallback = interp.Bool(false)
		}
		return l
	}
	l.aliases = options.Flag("aliases")
	classes, given := options.Get("permitted_classes")
	list, isArray := classes.(*interp.Array)
	switch {
	case isArray:
		for _, class := range list.Items() {
			l.permitted = append(l.permitted, c.ToS(class))
		}
	case given:
		c.Unknown()
	case strings.HasPrefix(c.Name, "load"):
		l.permitted = []string{"Symbol"}
	}
	return l
}

func yamlLoad(c *call) (object, error) {
	loader := newYAMLLoader(c)
	source, isString := c.Arg(0).(*interp.String)
	if isString {
		checkedText(source)
	}
	text, err := sourceText(c, 0)
	if err != nil {
		return nil, err
	}
	return loader.load(text)
}

func yamlLoadFile(c *call) (object, error) {
	loader := newYAMLLoader(c)
	text, err := readFile(c, pathArg(c, 0))
	if err != nil {
		return nil, err
	}
	return loader.load(strings.TrimPrefix(text, "\uFEFF"))
}

func (l *yamlLoader) load(text string) (object, error) {
	l.AllowBytes(len(text))
	parsed, isKnown := recentDocument(text)
	if parsed.root == nil {
		return l.fallback, nil
	}
	mayShare := isKnown && !l.symbolize
	if mayShare {
		if data := parsed.imported(l.VM); data != nil {
			return data, nil
		}
	}
	l.anchors = map[*lib.Node]object{}
	built, err := l.build(parsed.root)
	if mayShare && err == nil && len(l.anchors) == 0 {
		parsed.keepData(l.VM, built)
	}
	return built, err
}

const quotedStyles = lib.SingleQuotedStyle | lib.DoubleQuotedStyle | lib.LiteralStyle | lib.FoldedStyle

func (l *yamlLoader) build(n *lib.Node) (object, error) {
	l.Enter()
	defer l.Leave()
	switch {
	case n.Kind == lib.AliasNode && l.aliases:
		return l.anchors[n.Alias], nil
	case n.Kind == lib.AliasNode:
		return nil, l.Raise(badAlias, "Unknown alias: "+n.Value)
	case n.Kind == lib.ScalarNode:
		scalar, err := l.scalar(n)
		l.remember(n, scalar)
		return scalar, err
	case hasTag(n):
		interp.Decline("YAML with a tag")
	case n.Kind == lib.SequenceNode:
		return l.sequence(n)
	}
	return l.mapping(n)
}

func hasTag(n *lib.Node) bool { return n.Style&lib.TaggedStyle != 0 || n.Tag == "!" }

func (l *yamlLoader) remember(n *lib.Node, v object) {
	if n.Anchor != "" {
		l.anchors[n] = v
	}
}

func (l *yamlLoader) sequence(n *lib.Node) (object, error) {
	array := interp.NewArray(make([]object, 0, len(n.Content)))
	l.remember(n, array)
	for _, child := range n.Content {
		item, err := l.build(child)
		if err != nil {
			return nil, err
		}
		array.Push(l.VM, item)
	}
	return array, nil
}

func (l *yamlLoader) mapping(n *lib.Node) (object, error) {
	hash := interp.NewHashWithRoom(len(n.Content) / 2)
	l.remember(n, hash)
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := l.build(pair[0])
		if err != nil {
			return nil, err
		}
		item, err := l.build(pair[1])
		if err != nil {
			return nil, err
		}
		name, isString := key.(*interp.String)
		switch {
		case isString && name.Text() == "<<" && !hasTag(pair[0]):
			l.merge(hash, item, pair[1])
		case isString && l.symbolize:
			hash.Set(l.VM, interp.Symbol(checkedText(name)), item)
		default:
			hash.Set(l.VM, key, item)
		}
	}
	return hash, nil
}

// merge adds what a << key names. In Ruby, unlike the standard, that replaces the keys written before it.
func (l *yamlLoader) merge(into *interp.Hash, source object, n *lib.Node) {
	sources := []object{source}
	if n.Kind == lib.SequenceNode {
		sources = source.(*interp.Array).Items()
	}
	for _, source := range slices.Backward(sources) {
		hash, isHash := source.(*interp.Hash)
		if !isHash {
			interp.Decline("YAML that merges something other than a mapping")
		}
		l.Spend(hash.Len())
		for key, item := range hash.All() {
			into.Set(l.VM, key, item)
		}
	}
}

func (l *yamlLoader) scalar(n *lib.Node) (object, error) {
	switch {
	case !hasTag(n) && n.Style&quotedStyles != 0, hasTag(n) && n.Tag == "!!str":
		return interp.NewString(n.Value), nil
	case hasTag(n) && (n.Tag == "!binary" || n.Tag == "!!binary"):
		return interp.NewBytes(decodeLenient(n.Value)), nil
	case hasTag(n) && n.Tag == "!ruby/regexp":
		return l.pattern(n.Value)
	case hasTag(n):
		interp.Decline("YAML with a tag")
	}
	switch v := resolveScalar(n.Value).(type) {
	case value.Symbol:
		return interp.Symbol(v), l.permit("Symbol")
	case yaml.BigInt:
		whole, _ := new(big.Int).SetString(strings.NewReplacer("_", "", ",", "").Replace(string(v)), 0)
		return interp.Integer(whole), nil
	case yaml.Time:
		return l.moment(n.Value)
	default:
		return scalarObject(v), nil
	}
}

var patternLiteral = wholePattern(`/(.*)/([mix]*)`)

func (l *yamlLoader) pattern(text string) (object, error) {
	if err := l.permit("Regexp"); err != nil {
		return nil, err
	}
	parts := patternLiteral().FindStringSubmatch(text)
	if parts == nil {
		interp.Decline("YAML with an unusual pattern")
	}
	var flags rubyregexp.Flags
	for _, letter := range parts[2] {
		flags |= map[rune]rubyregexp.Flags{'i': rubyregexp.IgnoreCase, 'x': rubyregexp.Extended, 'm': rubyregexp.Multiline}[letter]
	}
	return l.CompilePattern(interp.NewString(parts[1]), flags), nil
}

func (l *yamlLoader) moment(text string) (object, error) {
	if !strings.Contains(text, ":") {
		return parseDate(text), l.permit("Date")
	}
	if err := l.permit("Time"); err != nil {
		return nil, err
	}
	if !strings.HasSuffix(text, "Z") {
		interp.Decline("YAML with a time that is not in UTC")
	}
	return parseTime(l.call, text), nil
}

func (l *yamlLoader) permit(class string) error {
	if slices.Contains(l.permitted, class) {
		return nil
	}
	return l.Raise(disallowedClass, "Tried to load unspecified class: "+class)
}

// doubtfulScalar matches what is nearly a number or a date. Ruby fails at some of those.
var doubtfulScalar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(0[xb][_,]+|\.[eE][-+]\d+|\d[\d_]{15,}(:\d+)+[\d._]*|\d+_[\d_]*(:\d+)+[\d._]*)$`)
})

var datedScalar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-?\d{4}-\d\d?-\d\d?($|([Tt]|\s+)\d\d?:\d\d:\d\d[-+:.\dZ\s]*$)`)
})

// resolveScalar returns what a scalar without quotes means.
func resolveScalar(text string) value.Value {
	if text != "" && strings.IndexByte("+-."+digits, text[0]) >= 0 && !isNumeral(text) {
		if doubtfulScalar().MatchString(text) || datedScalar().MatchString(text) && !isRealMoment(text) {
			interp.Decline("YAML with a malformed number or date")
		}
	}
	return yaml.Resolve(text)
}

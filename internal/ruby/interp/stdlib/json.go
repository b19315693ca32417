package stdlib

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

var (
	jsonModule         = interp.BuiltinModule("JSON")
	jsonError          = interp.BuiltinClass("JSON::JSONError", interp.StandardError)
	jsonParserError    = interp.BuiltinClass("JSON::ParserError", jsonError)
	jsonNestingError   = interp.BuiltinClass("JSON::NestingError", jsonParserError)
	jsonGeneratorError = interp.BuiltinClass("JSON::GeneratorError", jsonError)
	psonModule         = interp.BuiltinModule("PSON")
)

// jsonDepth is the deepest that Ruby reads or writes JSON unless told otherwise.
const jsonDepth = 100

func jsonLibrary() interp.Library {
	return interp.Library{Features: []string{"json"}, Definitions: definitions{
		{Class: jsonModule, Functions: methods{
			"parse":           func(c *call) (object, error) { return jsonReaderAt(c, 1).parse(c, c.Text(0)) },
			"load":            jsonLoad,
			"load_file":       jsonLoadFile,
			"generate":        func(c *call) (object, error) { return compactJSON().configured(c, 1).generate(c, c.Arg(0)) },
			"pretty_generate": func(c *call) (object, error) { return prettyJSON().configured(c, 1).generate(c, c.Arg(0)) },
			"dump":            func(c *call) (object, error) { return (&jsonState{allowNaN: true}).generate(c, c.Arg(0)) },
		}},
		// PSON is JSON under another name, as it is in the child.
		{Class: psonModule, Constants: constants{"ParserError": constant(jsonParserError)}, ClassMethods: aliased(methods{
			"parse load":      parsePSON,
			"generate dump":   func(c *call) (object, error) { return compactJSON().generate(c, c.Arg(0)) },
			"pretty_generate": func(c *call) (object, error) { return prettyJSON().generate(c, c.Arg(0)) },
		})},
		{Class: interp.ObjectClass, Methods: methods{
			"to_json": toJSON,
			"to_pson": func(c *call) (object, error) { return compactJSON().generate(c, c.Self) },
		}},
	}}.WithClasses(jsonError, jsonParserError, jsonNestingError, jsonGeneratorError)
}

// parsePSON leaves to Ruby what is not an object or an array, which PSON refuses.
func parsePSON(c *call) (object, error) {
	start := strings.TrimSpace(c.Text(0))
	if !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		c.Unknown()
	}
	return jsonReader{maxNesting: jsonDepth}.parse(c, c.Text(0))
}

// jsonReader holds the options of JSON.parse.
type jsonReader struct {
	// maxNesting is 0 if there is no bound.
	maxNesting          int
	symbolize, allowNaN bool
}

func jsonReaderAt(c *call, i int) jsonReader {
	options := c.OptionsAt(i)
	options.Get("quirks_mode") // It has had no effect since version 2 of the library.
	if options.Flag("create_additions") {
		c.Unknown()
	}
	return jsonReader{
		maxNesting: maxNesting(options, jsonDepth),
		symbolize:  options.Flag("symbolize_names"),
		allowNaN:   options.Flag("allow_nan"),
	}
}

func maxNesting(options *interp.Options, otherwise int) int {
	v, given := options.Get("max_nesting")
	switch {
	case !given:
		return otherwise
	case !interp.Truthy(v):
		return 0
	}
	depth, _ := optionalInt(options, "max_nesting")
	if depth < 0 {
		interp.Decline("a negative max_nesting")
	}
	return depth
}

func jsonLoad(c *call) (object, error) {
	if interp.IsNil(c.Arg(0)) {
		return interp.Nil, nil
	}
	text, err := sourceText(c, 0)
	switch {
	case err != nil:
		return nil, err
	case text == "":
		return interp.Nil, nil
	case strings.Contains(text, "json_class"):
		interp.Decline("JSON that names a class")
	}
	return jsonReader{allowNaN: true}.parse(c, text)
}

func jsonLoadFile(c *call) (object, error) {
	text, err := readFile(c, pathArg(c, 0))
	if err != nil {
		return nil, err
	}
	return jsonReaderAt(c, 1).parse(c, text)
}

// jsonBigInt is the text of an integer that does not fit in 64 bits.
type jsonBigInt string

func (jsonBigInt) Kind() value.Kind { return value.KindObject }
func (n jsonBigInt) String() string { return string(n) }

func (r jsonReader) parse(c *call, text string) (object, error) {
	if !utf8.ValidString(text) || strings.HasPrefix(text, "\uFEFF") || strings.Contains(text, "\x00") {
		interp.Decline("JSON that is not plain text")
	}
	c.AllowBytes(len(text))
	source := &diag.Source{Text: text}
	reader := json.Reader{NoComments: true, BigInt: func(digits string) value.Value { return jsonBigInt(digits) }}
	parsed, err := reader.Parse(source)
	if err == nil {
		return r.object(c, parsed, 1)
	}
	reader.NoComments = false
	_, err = reader.Parse(source)
	if err == nil || r.mayAccept(text, err) {
		interp.Decline("JSON that only Ruby may understand")
	}
	return nil, c.RaiseUnworded(jsonParserError)
}

// mayAccept reports whether Ruby might read a text that breaks the standard, or fail at it in another way.
func (r jsonReader) mayAccept(text string, err error) bool {
	return strings.Contains(text, `\`) || strings.Contains(err.Error(), "64 bits") ||
		strings.Count(text, "[")+strings.Count(text, "{") > min(jsonDepth, r.maxNesting) && r.maxNesting > 0 ||
		strings.Contains(err.Error(), "nested") ||
		r.allowNaN && (strings.Contains(text, "NaN") || strings.Contains(text, "Infinity"))
}

func (r jsonReader) object(c *call, v value.Value, depth int) (object, error) {
	isCollection := v.Kind() == value.KindArray || v.Kind() == value.KindHash
	if isCollection && r.maxNesting > 0 && depth > r.maxNesting {
		return nil, tooDeep(c, depth)
	}
	switch v := v.(type) {
	case value.Array:
		items := make([]object, len(v))
		for i, item := range v {
			converted, err := r.object(c, item, depth+1)
			if err != nil {
				return nil, err
			}
			items[i] = converted
		}
		return interp.NewArray(items), nil
	case *value.Hash:
		hash := interp.NewHash()
		for key, item := range v.All() {
			converted, err := r.object(c, item, depth+1)
			if err != nil {
				return nil, err
			}
			hash.Set(c.VM, keyObject(key.String(), r.symbolize), converted)
		}
		return hash, nil
	case jsonBigInt:
		n, _ := new(big.Int).SetString(string(v), 10)
		return interp.Integer(n), nil
	}
	return scalarObject(v), nil
}

func keyObject(name string, symbolize bool) object {
	if symbolize {
		return interp.Symbol(name)
	}
	return frozen(name)
}

// scalarObject converts what JSON and YAML both have.
func scalarObject(v value.Value) object {
	switch v := v.(type) {
	case value.String:
		return interp.NewString(string(v))
	case value.Int:
		return interp.Int(v)
	case value.Float:
		return interp.Float(v)
	case value.Bool:
		return interp.Bool(v)
	}
	return interp.Nil
}

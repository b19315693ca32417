package stdlib

import (
	"fmt"
	"strconv"
	"strings"

	"bunraku/internal/ruby/interp"
)

var (
	cgiClass      = interp.BuiltinClass("CGI", interp.ObjectClass)
	erbClass      = interp.BuiltinClass("ERB", interp.ObjectClass)
	erbUtilModule = interp.BuiltinModule("ERB::Util")
	uriParser     = interp.BuiltinClass("URI::RFC2396_Parser", interp.ObjectClass)
)

// The characters besides letters and digits that each way of escaping leaves as they are.
const (
	safeInURI     = "-_.!~*'();/?:@&=+$,[]"
	safeInForm    = "*-._"
	safeInSegment = "-._~"
)

func escapeLibrary() interp.Library {
	newParser := func(*call) (object, error) { return interp.NewInstance(uriParser), nil }
	return interp.Library{Features: []string{"cgi", "cgi/util", "erb"}, Definitions: definitions{
		{Class: cgiClass, ClassMethods: aliased(methods{
			"escape":                 sameEncoding(func(text string) string { return escapeWithPlus(text, safeInSegment) }),
			"unescape":               unescapeCGI,
			"escapeHTML escape_html": sameEncoding(escapeHTML),
		})},
		{Class: erbUtilModule, Functions: aliased(methods{
			"url_encode u": func(c *call) (object, error) { return newText(c, percentEncode(c.ToS(c.Arg(0)), safeInSegment)), nil },
			"html_escape h": func(c *call) (object, error) {
				return newText(c, escapeHTML(checkedText(c.ToString(c.Arg(0))))), nil
			},
		})},
		{Class: uriParser, ClassMethods: methods{"new": newParser}, Methods: methods{
			"escape":   escapeURI,
			"unescape": func(c *call) (object, error) { return decodedText(validText(c, 0)), nil },
		}},
		{Class: URIModule, ClassMethods: methods{
			"encode_www_form":           encodeForm,
			"encode_www_form_component": func(c *call) (object, error) { return newText(c, formComponent(c, c.Arg(0))), nil },
			"decode_www_form_component": decodeFormComponent,
		}, Constants: constants{
			"Parser":         constant(uriParser),
			"DEFAULT_PARSER": func(*interp.VM) object { return interp.NewInstance(uriParser) },
		}},
	}}.WithClasses(erbClass)
}

func sameEncoding(convert func(string) string) interp.Native {
	return func(c *call) (object, error) {
		converted := convert(c.Text(0))
		c.AllowBytes(len(converted))
		return interp.ArgAs[*interp.String](c, 0).With(converted), nil
	}
}

// percentEncode escapes every byte but letters, digits and those that are safe.
func percentEncode(text, safe string) string {
	safe += letters + digits
	var out []byte
	for i := range len(text) {
		if strings.IndexByte(safe, text[i]) >= 0 {
			out = append(out, text[i])
		} else {
			out = fmt.Appendf(out, "%%%02X", text[i])
		}
	}
	return string(out)
}

func escapeWithPlus(text, safe string) string {
	return strings.ReplaceAll(percentEncode(text, safe+" "), " ", "+")
}

func escapeHTML(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;").Replace(text)
}

// percentDecode keeps a percent sign that begins no escape, and reports whether there was none.
func percentDecode(text string) (decoded string, wellFormed bool) {
	var out []byte
	wellFormed = true
	for i := 0; i < len(text); i++ {
		if text[i] != '%' {
			out = append(out, text[i])
			continue
		}
		code, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8)
		if err != nil || i+3 > len(text) {
			out = append(out, '%')
			wellFormed = false
			continue
		}
		out = append(out, byte(code))
		i += 2
	}
	return string(out), wellFormed
}

func decodedText(text string) object {
	decoded, _ := percentDecode(text)
	return interp.NewString(decoded)
}

func unescapeCGI(c *call) (object, error) {
	text := validText(c, 0)
	if strings.HasSuffix(text, "%+") {
		c.Unknown() // Ruby stops decoding at a percent sign that is so near the end.
	}
	return decodedText(strings.ReplaceAll(text, "+", " ")), nil
}

func decodeFormComponent(c *call) (object, error) {
	decoded, wellFormed := percentDecode(strings.ReplaceAll(validText(c, 0), "+", " "))
	if !wellFormed {
		return nil, c.Raise(interp.ArgumentError, "invalid %-encoding ("+c.Text(0)+")")
	}
	return interp.NewString(decoded), nil
}

func escapeURI(c *call) (object, error) {
	if !c.Has(1) {
		return newText(c, percentEncode(validText(c, 0), safeInURI)), nil
	}
	escape := interp.BlockOf(func(args []object) (object, error) {
		var out []byte
		for _, char := range []byte(c.ToS(args[0])) {
			out = fmt.Appendf(out, "%%%02X", char)
		}
		return interp.NewString(string(out)), nil
	})
	// The search would otherwise be left in the caller's $~.
	defer c.SetMatch(c.LastMatch())
	return c.SendBlock(interp.NewString(validText(c, 0)), "gsub", escape, interp.ArgAs[*interp.Regexp](c, 1))
}

func formComponent(c *call, v object) string { return escapeWithPlus(c.ToS(v), safeInForm) }

func encodeForm(c *call) (object, error) {
	pairs, err := itemsOf(c, c.Arg(0))
	if err != nil {
		return nil, err
	}
	field := func(key, item object) string {
		if interp.IsNil(item) {
			return formComponent(c, key)
		}
		return newText(c, formComponent(c, key)+"="+formComponent(c, item)).Text()
	}
	var fields []string
	for _, entry := range pairs {
		pair, isPair := entry.(*interp.Array)
		if !isPair {
			c.Unknown()
		}
		items := []object{pair.At(1)}
		list, isList := pair.At(1).(*interp.Array)
		if isList {
			items = list.Items()
		}
		repeated := make([]string, len(items))
		for i, item := range items {
			if !isList || !interp.IsNil(item) {
				repeated[i] = field(pair.At(0), item)
			}
		}
		fields = append(fields, strings.Join(repeated, "&"))
	}
	return newText(c, strings.Join(fields, "&")), nil
}

package syntax

import (
	"encoding/base64"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/value/json"
)

// CheckText reports whether a heredoc's text is in the syntax that it claims:
// json, base64, pp or epp, or a name that ends in "+json" and so on. Other
// syntaxes are not checked. The parser calls it on text without interpolation.
func CheckText(syntax, text string) error { return checkText(syntax, text, 0) }

// heredocDepth is how many levels of nesting code within a heredoc counts as,
// since each such heredoc has its text read once more.
const heredocDepth = 100

func checkText(syntax, text string, depth int) error {
	var err error
	var fault string
	switch syntax[strings.LastIndexByte(syntax, '+')+1:] {
	case "json":
		fault = "JSON syntax checker: Cannot parse invalid JSON string"
		_, err = json.ParseString(text)
	case "base64":
		fault = "Base64 syntax checker: Cannot parse invalid Base64 string"
		_, err = base64.StdEncoding.Strict().DecodeString(strings.Join(strings.Fields(text), ""))
	case "pp":
		fault = "PP syntax checker"
		_, err = parseProgram(&diag.Source{Text: text}, &checker{depth: depth + heredocDepth})
	case "epp":
		fault = "EPP syntax checker"
		_, err = parseTemplate(&diag.Source{Text: text}, &checker{depth: depth + heredocDepth})
	}
	if err == nil {
		return nil
	}
	// The cause is not wrapped: its position is in the text, not in the file.
	return fmt.Errorf("Invalid produced text having syntax: '%s'. %s: %.500s", syntax, fault, err.Error())
}

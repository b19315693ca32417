package query

import (
	"strings"
	"unicode"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// CellText returns a string as it is, and anything else as JSON.
func CellText(v value.Value) string {
	if v.Kind() == value.KindString {
		return v.String()
	}
	text, _ := json.Append(nil, v) // it was read from JSON
	return string(text)
}

// CSVCell quotes every text, since some spreadsheets split at semicolons too.
// One that a spreadsheet would run as a formula gets an apostrophe, which makes it text.
func CSVCell(v value.Value) string {
	switch v.Kind() {
	case value.KindUndef:
		return ""
	case value.KindInt, value.KindFloat, value.KindBool:
		return CellText(v)
	}
	text := diag.Printable(CellText(v))
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		text = "'" + text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

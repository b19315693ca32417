package fileline

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"
)

// encoding is a file's declared encoding.
type encoding struct {
	name string
	// table is nil unless the encoding has one byte a character.
	table *charmap.Charmap
}

// spelling makes "ISO-8859-1" and "ISO 8859-1" one name, as it does "CP1252" and "Windows 1252".
var spelling = strings.NewReplacer("-", "", "_", "", " ", "", "CP125", "WINDOWS125", "CODE PAGE", "", "CP", "IBM")

func encodingNamed(name string) encoding {
	e := encoding{name: name}
	if e.takesBytes() {
		return e
	}
	for _, known := range charmap.All {
		table, ok := known.(*charmap.Charmap)
		extendsASCII := ok && table.DecodeByte('A') == 'A'
		if extendsASCII && (encoding{name: table.String()}).key() == e.key() {
			e.table = table
		}
	}
	return e
}

func (e encoding) key() string { return spelling.Replace(strings.ToUpper(e.name)) }

// takesBytes reports whether a manifest's text goes into the file as it is.
func (e encoding) takesBytes() bool {
	return e.name == "UTF-8" || slices.Contains([]string{"UTF8", "BOM|UTF8", "BINARY", "ASCII8BIT"}, e.key())
}

// encode returns a manifest's text as the file must hold it.
func (e encoding) encode(text string) (string, error) {
	if e.takesBytes() {
		return text, nil
	}
	isWide := func(prefix string) bool { return strings.Contains(e.key(), prefix) }
	if slices.ContainsFunc([]string{"UTF16", "UTF32", "UCS"}, isWide) {
		return "", fmt.Errorf("the encoding %s is not supported; it must extend ASCII", e.name)
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text, nil
	}
	if e.table == nil {
		return "", fmt.Errorf("the line is not ASCII, and cannot be converted to the encoding %s", e.name)
	}
	encoded, err := e.table.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the line has a character that the encoding %s lacks", e.name)
	}
	return encoded, nil
}

// decode returns a file's line as a pattern must see it.
func (e encoding) decode(line string) string {
	if e.table == nil {
		return line
	}
	// A byte that the table lacks becomes U+FFFD, and is no error.
	decoded, _ := e.table.NewDecoder().String(line)
	return decoded
}

package querysql

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"bunraku/internal/server/rawjson"
)

// Dialect is a database's kind of SQL. Both keep JSON as text. PostgreSQL reads
// it as jsonb, and SQLite has the functions that Extend adds.
type Dialect bool

// The dialects.
const (
	SQLite     Dialect = false
	PostgreSQL Dialect = true
)

// choose formats the dialect's own of two expressions.
func (d Dialect) choose(sqlite, postgres string, parts ...any) string {
	if d == PostgreSQL {
		return fmt.Sprintf(postgres, parts...)
	}
	return fmt.Sprintf(sqlite, parts...)
}

// Texts returns a subquery whose column "value" has the texts that a placeholder stands for, and the parameter to give it.
func (d Dialect) Texts(placeholder string, texts []string) (string, any) {
	return list(d, placeholder, "text", texts)
}

// Integers is Texts, for integers.
func (d Dialect) Integers(placeholder string, integers []int64) (string, any) {
	return list(d, placeholder, "bigint", integers)
}

func list[T string | int64](d Dialect, placeholder, typeName string, items []T) (string, any) {
	if items == nil {
		items = []T{}
	}
	if d == PostgreSQL {
		return fmt.Sprintf("(SELECT value FROM unnest(%s::%s[]) AS value)", placeholder, typeName), items
	}
	encoded, _ := json.Marshal(items) // these types always can be
	return "(SELECT value FROM json_each(" + placeholder + "))", string(encoded)
}

func (b *builder) texts(texts []string) string {
	sql, arg := b.Texts(b.bind(nil), texts)
	b.args[len(b.args)-1] = arg
	return sql
}

// dig returns the JSON at a path, or NULL.
func (b *builder) dig(document string, path []string) string {
	switch {
	case len(path) == 0:
		return document
	case b.Dialect == PostgreSQL:
		return fmt.Sprintf("(%s::jsonb #> %s::text[])", document, b.bind(path))
	}
	return fmt.Sprintf("jsonb_dig(%s, %s)", document, b.bind([]byte(strings.Join(path, pathSeparator)+pathSeparator)))
}

// key returns what JSON is compared, sorted and grouped by.
func (d Dialect) key(document string) string { return d.choose("jsonb_key(%s)", "%s::jsonb", document) }

// bindKey is key, for JSON that the query holds.
func (b *builder) bindKey(text string) string {
	if b.Dialect == PostgreSQL {
		return b.bind(text) + "::text::jsonb"
	}
	return b.bind(rawjson.AppendKey(nil, text))
}

// among tests JSON against a list of JSON.
func (b *builder) among(document string, texts []string) string {
	if b.Dialect == PostgreSQL {
		return fmt.Sprintf("%s IN (SELECT value::jsonb FROM %s AS listed)", b.key(document), b.texts(texts))
	}
	keys := make([]string, len(texts))
	for i, text := range texts {
		keys[i] = hex.EncodeToString(rawjson.AppendKey(nil, text))
	}
	return fmt.Sprintf("%s IN (SELECT unhex(value) FROM %s)", b.key(document), b.texts(keys))
}

func (b *builder) contains(document, part string) string {
	return b.choose("jsonb_contains(%s, %s)", "%s::jsonb @> %s::text::jsonb", document, b.bind(part))
}

// typeOf returns "string", "number", "boolean", "null", "array" or "object".
func (d Dialect) typeOf(document string) string {
	return d.choose("jsonb_typeof(%s)", "jsonb_typeof(%s::jsonb)", document)
}

// text returns a string's content, NULL for null, and the JSON of anything else.
func (d Dialect) text(document string) string {
	return d.choose("jsonb_text(%s)", "(%s::jsonb #>> '{}')", document)
}

// number is NULL for all but a number.
func (d Dialect) number(document string) string {
	return fmt.Sprintf("CASE WHEN %s = 'number' THEN CAST(%s AS NUMERIC) END", d.typeOf(document), d.text(document))
}

// written returns JSON as the text that an answer has.
func (d Dialect) written(document string) string { return d.choose("%s", "%s::text", document) }

func (d Dialect) quoted(text string) string {
	return d.choose("json_quote(%s)", "to_json(%s)::text", text)
}

func (d Dialect) length(array string) string {
	return d.choose("json_array_length(%s)", "jsonb_array_length(%s::jsonb)", array)
}

func (d Dialect) matches(text, pattern string) string {
	return d.choose("pattern_matches(%s, %s)", "%s ~ %s", text, pattern)
}

// items returns a table whose column "value" has the arrays within an array.
func (d Dialect) items(array, alias string) string {
	return d.choose("json_each(%s) AS %s", "LATERAL jsonb_array_elements(%s::jsonb) AS %s (value)", array, alias)
}

// strings is items, for an array of strings.
func (d Dialect) strings(array, alias string) string {
	return d.choose("json_each(%s) AS %s", "LATERAL jsonb_array_elements_text(%s::jsonb) AS %s (value)", array, alias)
}

// leaves returns a table of the scalars within JSON. Its column "key" is the path, which starts with a name.
func (d Dialect) leaves(name, document, alias string) string {
	return d.choose("json_each(jsonb_leaves(%s, %s)) AS %s", `LATERAL (
		WITH RECURSIVE tree (key, value) AS (
			SELECT jsonb_build_array(%s), %s::jsonb
			UNION ALL
			SELECT tree.key || step.key, step.value FROM tree, LATERAL (
				SELECT to_jsonb(key) AS key, value FROM jsonb_each(CASE jsonb_typeof(tree.value) WHEN 'object' THEN tree.value END)
				UNION ALL
				SELECT to_jsonb(ordinality - 1), value
				FROM jsonb_array_elements(CASE jsonb_typeof(tree.value) WHEN 'array' THEN tree.value END) WITH ORDINALITY) AS step)
		SELECT key, value FROM tree WHERE jsonb_typeof(value) NOT IN ('object', 'array')) AS %s`, name, document, alias)
}

// formatted writes an Instant in UTC, in a format of PostgreSQL's to_char.
func (d Dialect) formatted(instant, format string) string {
	return d.choose("to_char(%s, %s)", "to_char(timestamp 'epoch' + %s * interval '1 microsecond', %s)", instant, format)
}

// unlimited is the LIMIT that SQLite needs before an OFFSET.
func (d Dialect) unlimited() string { return d.choose("-1", "ALL") }

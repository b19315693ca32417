package query

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bunraku/internal/value"
)

// sameQueries pairs PQL with the AST that means the same.
var sameQueries = [][2]string{
	{"\uFEFF nodes[] {}\r\n", `["from", "nodes"]`},
	{`nodes{certname~'^\w\''}`, `["from", "nodes", ["~", "certname", "^\\w'"]]`},
	{`nodes { certname ~ "a\.b\\d\u00eb\"" }`, `["from", "nodes", ["~", "certname", "a\\.b\\dë\""]]`},
	{`facts { a = 1 or !b < -2.5 and c != true }`, `["from", "facts", ["or", ["=", "a", 1], ["and", ["not", ["<", "b", -2.5]], ["not", ["=", "c", true]]]]]`},
	{`facts { (a is null or b is not null) and c in [1, "x"] }`,
		`["from", "facts", ["and", ["or", ["null?", "a", true], ["null?", "b", false]], ["in", "c", ["array", [1, "x"]]]]]`},
	{`reports[status, count(), to_string(end_time, "HH")] { latest_report? = true group by status }`,
		`["from", "reports", ["extract", ["status", ["function", "count"], ["function", "to_string", "end_time", "HH"]], ["=", "latest_report?", true], ["group_by", "status"]]]`},
	{`nodes { limit 2 order by a desc, b asc offset 1 }`, `["from", "nodes", ["order_by", [["a", "desc"], "b"]], ["offset", 1], ["limit", 2]]`},
	{`facts { [a, b] in resources[c, d] { e = 1 } }`, `["from", "facts", ["in", ["a", "b"], ["extract", ["c", "d"], ["select_resources", ["=", "e", 1]]]]]`},
	{`nodes { resources { a = 1 } and node_state = "active" }`, `["from", "nodes", ["and", ["subquery", "resources", ["=", "a", 1]], ["=", ["node", "active"], true]]]`},
	{`inventory[facts."a.b"[0]] { facts.c.match("d.*").443 >= 1 }`, `["from", "inventory", ["extract", "facts.\"a.b\"[0]", [">=", "facts.c.match(\"d.*\").443", 1]]]`},
	{`fact_contents { path ~> ["a", ".*"] }`, `["from", "fact_contents", ["~>", "path", ["a", ".*"]]]`},
}

// describe writes a tree out, without the places that only PQL has.
func describe(q *Query) string {
	text := fmt.Sprintf("%#v", *q)
	for _, c := range Conjuncts(q.Where) {
		switch c := c.(type) {
		case InQuery:
			text += describe(c.Query)
		case Related:
			text += describe(c.Query)
		}
	}
	return regexp.MustCompile(`At:\d+|0x[0-9a-f]{6,}`).ReplaceAllString(text, "")
}

func TestBothLanguagesGiveOneTree(t *testing.T) {
	for _, pair := range sameQueries {
		var trees [2]string
		for i, text := range pair {
			q, err := Parse(value.String(text))
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			trees[i] = describe(q)
		}
		if trees[0] != trees[1] {
			t.Errorf("%s\n%s\n%s", pair[0], trees[0], trees[1])
		}
	}
}

func TestAPathHasKeysIndexesAndPatterns(t *testing.T) {
	field, err := ParseField(`facts."a.b"[0].match("c.*").d e`)
	want := "facts [{a.b false false} {0 false true} {c.* true false} {d e false false}] <nil>"
	if got := fmt.Sprintf("%s %v %v", field.Root, field.Path, err); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFaultsAreNamedAndPlaced(t *testing.T) {
	for text, want := range map[string]string{
		"nodes {\n  a = web01 }":                `but found "web01" (line 2, column 7)` + "\n    a = web01 }\n        ^",
		`nodes { a = "b }`:                      "never closed (line 1, column 13)",
		`nodes { a = "b\`:                       "never closed",
		`nodes { a = 1 AND b = 2 }`:             `found "AND"`,
		`nodes { a in [] }`:                     `found "]"`,
		`nodes {} extra`:                        `found "extra"`,
		`nodes { group by a order by a }`:       `found "order"`,
		`nodes { limit 0 }`:                     "limit must be a positive integer",
		`nodes { limit 1 limit 2 }`:             "limit twice",
		`nodes[sum()] {}`:                       "sum takes one field",
		`nodes { a = 1e999 }`:                   "not a number",
		``:                                      "found the end of the query",
		`["=", "a", 1]`:                         `must start with "from"`,
		`["from", "a", ["and"]]`:                "and needs at least one",
		`["from", "a", ["=", "b"]]`:             "= takes 2 operands",
		`["from", "a", ["like", "b", "c"]]`:     `"like" is unknown`,
		`["from"`:                               "not the JSON of an AST",
		"a {" + strings.Repeat("(", 100_000):    "limit of 50",
		"a { b = " + strings.Repeat("[", 9_999): "limit of 50",
		strings.Repeat(" ", MaxSize+1):          "limit of 1048576 bytes",

		strings.Repeat("a {", 20):                                                         "limit of 15",
		"a { b" + strings.Repeat(".c", MaxPath+1):                                         "limit of 50 steps",
		"a {" + strings.Repeat("b = 1 or ", MaxTerms+1):                                   "limit of 10000 terms",
		"a {" + strings.Repeat("b {} or ", MaxSubqueries+1):                               "limit of 200 subqueries",
		`["from", "a", ` + strings.Repeat(`["not", `, 60) + "1" + strings.Repeat("]", 61): "limit of 50",
	} {
		_, err := Parse(value.String(text))
		fault, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(fault.Explain(text), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func TestPatternsAreReadAsPostgreSQLDoes(t *testing.T) {
	for pattern, want := range map[string]bool{
		`^web.db$`: true, `^db`: false, `(?i)WEB`: true, `\ydb\Z`: true, `\mweb\M`: true, `\Mweb`: false,
		`^(?!web)`: false, `(b).*\1`: true, `\bweb`: false, `^[[:alpha:]]{3}\s`: true, `\\y`: false,
	} {
		matches, err := CompilePattern(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := matches("web\ndb"); got != want || err != nil {
			t.Errorf("%s: %v, %v", pattern, got, err)
		}
	}
	if _, err := CompilePattern("("); err == nil {
		t.Error("an open parenthesis passed")
	}
}

func FuzzParse(f *testing.F) {
	for _, pair := range sameQueries {
		f.Add(pair[0])
		f.Add(pair[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(value.String(text))
		if err == nil {
			Mentions(q.Where, "node_state")
			return
		}
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.At > len(text)+1 || fault.Explain(text) == "" {
			t.Errorf("%#v", err)
		}
	})
}

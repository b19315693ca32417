package py

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
	"bunraku/internal/value/yaml"
)

// ReadYAML returns the value of a YAML 1.1 document, None if it is empty.
// Each alias gets a copy of its own, so changing one place changes no other.
func ReadYAML(source *diag.Source) (v Value, err error) {
	documents, err := yaml.Documents(source)
	if err != nil || len(documents) == 0 {
		return None, err
	}
	r := yamlReader{}
	err = Catch(func() {
		if len(documents) > 1 {
			r.at = documents[1]
			Raise("expected one YAML document, found a second")
		}
		v = r.read(documents[0], 0)
	})
	return v, diag.Locate(err, diag.Pos{Source: source, Line: int32(r.at.Line), Column: int32(r.at.Column)})
}

type yamlReader struct {
	walk Walk
	at   *lib.Node
}

func (r *yamlReader) read(n *lib.Node, depth int) Value {
	r.at = n
	r.walk.Visit(depth)
	if n.Kind == lib.AliasNode {
		return r.read(n.Alias, depth+1)
	}
	tag := ""
	if n.Style&lib.TaggedStyle != 0 {
		tag = n.Tag
	}
	switch {
	case n.Kind == lib.ScalarNode:
		if tag == "" && n.Style == 0 {
			tag = plainTag(n.Value)
		}
		return scalarOf(tag, n.Value)
	case tag == "!unsafe":
		return MarkUnsafe(r.collection(n, depth))
	case tag == "!!set" && n.Kind == lib.MappingNode:
		return Set{r.mapping(n, depth)}
	case tag != "" && tag != "!!seq" && tag != "!!map":
		Raise("the YAML tag %s is not supported", tag)
	}
	return r.collection(n, depth)
}

func (r *yamlReader) collection(n *lib.Node, depth int) Value {
	if n.Kind == lib.MappingNode {
		return r.mapping(n, depth)
	}
	items := make([]Value, len(n.Content))
	for i, child := range n.Content {
		items[i] = r.read(child, depth+1)
	}
	return NewList(items...)
}

// mapping puts merged entries first. Written keys win over them, and of
// several merged mappings the first wins.
func (r *yamlReader) mapping(n *lib.Node, depth int) *Dict {
	merged, own := &Dict{}, &Dict{}
	for pair := range slices.Chunk(n.Content, 2) {
		if key := pair[0]; key.Kind != lib.ScalarNode || key.Style != 0 || key.Value != "<<" {
			name := r.read(key, depth+1)
			HashKey(name) // so that a key which cannot be one is reported at the key
			own.Set(name, r.read(pair[1], depth+1))
			continue
		}
		content := r.read(pair[1], depth+1)
		sources, isList := Sequence(content)
		if !isList {
			sources = []Value{content}
		}
		for _, source := range slices.Backward(sources) {
			d, ok := source.(*Dict)
			if !ok {
				Raise("<< merges mappings, not a value of type %s", source.TypeName())
			}
			merged.Update(d)
		}
	}
	return merged.Update(own)
}

// numberForms matches the plain scalars that YAML 1.1 types by their digits.
// The number of the group says which type.
var numberForms = sync.OnceValue(func() *regexp.Regexp {
	const (
		integer = `[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)`
		power   = `(?:[eE][-+][0-9]+)?`
		float   = `[-+]?[0-9][0-9_]*(?:\.[0-9_]*` + power + `|(?::[0-5]?[0-9])+\.[0-9_]*)|\.[0-9][0-9_]*` + power +
			`|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)`
		clock = `(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?)(?::(\d\d))?)?`
	)
	return regexp.MustCompile(`^(?:(` + integer + `)|(` + float + `)|(\d{4})-(\d\d?)-(\d\d?)(?:` + clock + `)?)$`)
})

// plainTag returns the type that YAML 1.1 gives to an unquoted scalar.
func plainTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "yes", "Yes", "YES", "no", "No", "NO", "true", "True", "TRUE", "false", "False", "FALSE",
		"on", "On", "ON", "off", "Off", "OFF":
		return "!!bool"
	}
	if strings.IndexByte("0123456789+-.", text[0]) < 0 {
		return "!!str"
	}
	switch groups := numberForms().FindStringSubmatch(text); {
	case groups == nil:
	case groups[1] != "":
		return "!!int"
	case groups[2] != "":
		return "!!float"
	case groups[6] != "" || len(text) == len(time.DateOnly):
		return "!!timestamp"
	}
	return "!!str"
}

func scalarOf(tag, text string) Value {
	switch tag {
	case "", "!", "!!str":
		return Str(text)
	case "!unsafe":
		return Unsafe(text)
	case "!!null":
		return None
	case "!!bool":
		if word := strings.ToLower(text); plainTag(word) == tag {
			return Bool(word == "yes" || word == "true" || word == "on")
		}
	case "!!int":
		if n, ok := yamlInt(strings.ReplaceAll(text, "_", "")); ok {
			return Int{n}
		}
	case "!!float":
		if f, ok := yamlFloat(strings.ToLower(strings.ReplaceAll(text, "_", ""))); ok {
			return Float(f)
		}
	case "!!timestamp":
		if t, ok := yamlTime(text); ok {
			return t
		}
	case "!!binary":
		if raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
			return Unsafe(raw)
		}
	default:
		Raise("the YAML tag %s is not supported", tag)
	}
	Raise("the value is not a valid %s", tag[2:])
	return nil
}

func yamlInt(text string) (*big.Int, bool) {
	if !strings.Contains(text, ":") {
		return new(big.Int).SetString(text, 0)
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		digit, ok := new(big.Int).SetString(part, 10)
		if !ok {
			return nil, false
		}
		total.Mul(total, big.NewInt(60)).Add(total, digit)
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	return total, true
}

func yamlFloat(text string) (float64, bool) {
	unsigned, negative := strings.CutPrefix(strings.NewReplacer(".inf", "inf", ".nan", "nan").Replace(text), "-")
	total := 0.0
	for part := range strings.SplitSeq(unsigned, ":") {
		digit, err := strconv.ParseFloat(part, 64)
		if err != nil && !math.IsInf(digit, 0) {
			return 0, false
		}
		total = total*60 + digit
	}
	if negative {
		total = -total
	}
	return total, true
}

func yamlTime(text string) (Time, bool) {
	groups := numberForms().FindStringSubmatch(text)
	if groups == nil || groups[3] == "" {
		return Time{}, false
	}
	groups[9] = (groups[9] + "000000")[:6] + "000"
	var n [12]int
	for i := 3; i < len(n); i++ {
		n[i], _ = strconv.Atoi(strings.TrimLeft(groups[i], "+-")) // "" and "Z" are 0
	}
	offset := n[10]*3600 + n[11]*60
	if strings.HasPrefix(groups[10], "-") {
		offset = -offset
	}
	t := time.Date(n[3], time.Month(n[4]), n[5], n[6], n[7], n[8], n[9], time.FixedZone("UTC", offset))
	valid := int(t.Month()) == n[4] && t.Day() == n[5] && t.Minute() == n[7] && t.Second() == n[8]
	return Time{Time: t, HasClock: groups[6] != "", HasZone: groups[10] != ""}, valid
}

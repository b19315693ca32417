package catalog

import (
	"cmp"
	"strconv"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// wireFormat is the catalog_format that Puppet 7 writes, and the newest that Decode reads.
const wireFormat = 2

// Encode returns the catalog in Puppet's wire format, on one line. Secrets are
// in the clear, as an agent needs them.
func (c *Catalog) Encode() ([]byte, error) { return c.EncodeIn(nil) }

// EncodeIn is Encode in the memory of an earlier result, which is lost.
func (c *Catalog) EncodeIn(spare []byte) ([]byte, error) {
	if spare == nil {
		spare = make([]byte, 0, c.likelySize())
	}
	out := appendTexts(append(spare[:0], `{"tags":`...), c.Tags)
	out = appendField(out, `,"name":`, c.Name)
	out, err := json.Append(append(out, `,"version":`...), cmp.Or[value.Value](c.Version, value.Undef))
	if err != nil {
		return nil, err
	}
	out = appendTextOrNull(append(out, `,"code_id":`...), c.CodeID)
	out = appendTextOrNull(append(out, `,"catalog_uuid":`...), c.UUID)
	out = strconv.AppendInt(append(out, `,"catalog_format":`...), wireFormat, 10)
	out = appendField(out, `,"environment":`, c.Environment)
	out = append(out, `,"resources":[`...)
	for i, r := range c.Resources {
		if out, err = r.Append(appendComma(out, i)); err != nil {
			return nil, err
		}
	}
	out = append(out, `],"edges":[`...)
	for i, edge := range c.Edges {
		out = appendLabel(appendComma(out, i), `{"source":`, edge.Source)
		out = append(appendLabel(out, `,"target":`, edge.Target), '}')
	}
	return append(appendTexts(append(out, `],"classes":`...), c.Classes), '}'), nil
}

// likelySize is a little more than most catalogs take, so that Encode seldom copies.
func (c *Catalog) likelySize() int {
	size := 1024 + 40*(len(c.Tags)+len(c.Classes)) + 160*len(c.Edges)
	for _, r := range c.Resources {
		size += 128 + len(r.Title) + len(r.Pos.File()) + 24*len(r.Tags)
		for i := range r.Params {
			text, _ := r.Params[i].Value.(value.String)
			size += 56 + len(text) + len(text)/16
		}
	}
	return size
}

// appendComma comes before item i of a list.
func appendComma(out []byte, i int) []byte {
	if i == 0 {
		return out
	}
	return append(out, ',')
}

func appendField(out []byte, opening, text string) []byte {
	return json.AppendString(append(out, opening...), text)
}

// appendLabel writes a reference's Label without making it.
func appendLabel(out []byte, opening string, ref value.Ref) []byte {
	out = append(append(out, opening...), '"')
	out = append(json.AppendEscaped(out, ref.Type), '[')
	return append(json.AppendEscaped(out, ref.Title), ']', '"')
}

func appendTexts(out []byte, texts []string) []byte {
	out = append(out, '[')
	for i, text := range texts {
		out = json.AppendString(appendComma(out, i), text)
	}
	return append(out, ']')
}

func appendTextOrNull(out []byte, text string) []byte {
	if text == "" {
		return append(out, "null"...)
	}
	return json.AppendString(out, text)
}

func textOrNull(s string) value.Value {
	if s == "" {
		return value.Undef
	}
	return value.String(s)
}

// Append appends the resource as Encode writes it.
func (r *Resource) Append(out []byte) ([]byte, error) {
	out = appendField(out, `{"type":`, r.Type)
	out = appendField(out, `,"title":`, r.Title)
	out = appendTexts(append(out, `,"tags":`...), r.Tags)
	if file := r.Pos.File(); file != "" {
		out = appendField(out, `,"file":`, file)
	}
	if r.Pos.Line > 0 {
		out = strconv.AppendInt(append(out, `,"line":`...), int64(r.Pos.Line), 10)
	}
	out = strconv.AppendBool(append(out, `,"exported":`...), r.Exported)
	out = appendField(out, `,"kind":`, string(cmp.Or(r.Kind, KindUnknown)))
	out, err := r.appendParameters(out)
	return append(out, '}'), err
}

func (r *Resource) appendParameters(out []byte) ([]byte, error) {
	var secrets []string
	opening := `,"parameters":{`
	for i := range r.Params {
		p := &r.Params[i]
		if secret, isSecret := p.Value.(*value.Sensitive); isSecret {
			secrets = append(secrets, p.Name)
			p = &Param{Name: p.Name, Value: refsAsTypes(secret.Unwrap()), Pos: p.Pos}
		}
		if p.Value == value.Undef {
			continue
		}
		var err error
		out, err = r.AppendValue(append(appendField(out, opening, p.Name), ':'), p)
		if err != nil {
			return nil, err
		}
		opening = ","
	}
	if opening == "," {
		out = append(out, '}')
	}
	if len(secrets) > 0 {
		out = appendTexts(append(out, `,"sensitive_parameters":`...), secrets)
	}
	return out, nil
}

// AppendValue appends the value of one of the resource's parameters, as rich data.
func (r *Resource) AppendValue(out []byte, p *Param) ([]byte, error) {
	text, isText := p.Value.(value.String)
	if isText && utf8.ValidString(string(text)) {
		return json.AppendString(out, string(text)), nil
	}
	data, err := ToRichData(p.Value)
	if err == nil {
		out, err = json.Append(out, data)
	}
	if err != nil {
		return nil, diag.Errorf(cmp.Or(p.Pos, r.Pos), "cannot write %s of %s: %w", p.Name, r.Ref().Label(), err)
	}
	return out, nil
}

// Data returns what Append writes, as a value.
func (r *Resource) Data() (*value.Hash, error) {
	wire, err := r.Append(nil)
	if err != nil {
		return nil, err
	}
	data, err := json.ParseString(string(wire))
	fields, _ := data.(*value.Hash)
	return fields, err
}

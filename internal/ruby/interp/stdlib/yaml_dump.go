package stdlib

import (
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/yaml"
)

// dumpYAML writes one document, with the options in argument i.
func dumpYAML(c *call, v object, i int) object {
	options := c.OptionsAt(i)
	writer := yaml.Writer{Aliases: true}
	indent, hasIndent := optionalInt(options, "indentation")
	width, hasWidth := optionalInt(options, "line_width")
	if hasIndent && (indent < 2 || indent > 9) || hasWidth && width != -1 && (width <= 20 || width >= 1<<30) {
		c.Unknown()
	}
	writer.Indent = indent
	writer.LineWidth = width
	dumper := yamlDumper{call: c, seen: map[object]value.Value{}}
	return newText(c, string(writer.Append(nil, dumper.value(v))))
}

// yamlDumper converts objects for the writer, which gives an anchor to a collection that it meets twice.
type yamlDumper struct {
	*call
	// seen holds Go's nil for an object that is still being converted, or that the writer could not recognise again.
	seen map[object]value.Value
}

func (d yamlDumper) value(v object) value.Value {
	switch v := v.(type) {
	case interp.NilValue:
		return value.Undef
	case interp.Bool:
		return value.Bool(v)
	case interp.Int:
		return value.Int(v)
	case *interp.BigInt:
		return yaml.BigInt(v.Value.String())
	case interp.Float:
		return value.Float(v)
	case interp.Symbol:
		if v == "" {
			interp.Decline("YAML of an empty symbol")
		}
		return value.Symbol(v)
	case *interp.String:
		d.AllowBytes(len(v.Text()))
		if v.Binary() && !rubyfmt.IsASCII(v.Text()) {
			return value.Binary(v.Text())
		}
		resolveScalar(checkedText(v))
		return value.String(v.Text())
	}
	converted, met := d.seen[v]
	if met && converted == nil {
		interp.Decline("YAML with an alias of this kind")
	}
	if met {
		return converted
	}
	d.seen[v] = nil
	d.Enter()
	defer d.Leave()
	return d.compound(v)
}

func (d yamlDumper) compound(v object) value.Value {
	switch v := v.(type) {
	case *interp.Array:
		items := make(value.Array, v.Len())
		for i, item := range v.Items() {
			items[i] = d.value(item)
		}
		if len(items) > 0 {
			d.seen[v] = items
		}
		return items
	case *interp.Hash:
		hash := value.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(d.value(key), d.value(item))
		}
		if hash.Len() != v.Len() {
			interp.Decline("YAML with keys that look alike")
		}
		d.seen[v] = hash
		return hash
	case *rubyTime:
		return yaml.Time(v.Time)
	}
	interp.Decline("YAML of an instance of %s", v.Class().Name())
	return nil
}

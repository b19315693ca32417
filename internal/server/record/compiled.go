package record

import (
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
)

func readCompiled(compiled *catalog.Catalog, exports []string) ([]Resource, error) {
	count := len(exports) + len(compiled.Resources)
	g := graph{resources: make([]Resource, 0, count), index: make(map[reference]int, count)}
	for i, export := range exports {
		r, err := ParseExport(export)
		if err != nil {
			return nil, fmt.Errorf("cannot store an exported resource: %w", err)
		}
		r.Position = int64(i)
		g.add(r)
	}
	var reader compiledReader
	for _, each := range compiled.Resources {
		r, err := reader.read(each)
		if err != nil {
			return nil, fmt.Errorf("cannot store the catalog: %w", err)
		}
		// One that the node exports and collects too is there already.
		g.add(r)
	}
	for _, edge := range compiled.Edges {
		g.connect(referenceTo(edge.Source), "contains", referenceTo(edge.Target))
	}
	g.addAliases()
	for _, each := range compiled.Resources {
		g.relate(referenceTo(each.Ref()))
	}
	return g.resources, nil
}

func referenceTo(ref value.Ref) reference {
	return reference{rawjson.Clean(ref.Type), rawjson.Clean(ref.Title)}
}

// compiledReader gives what readResource would, without reading the catalog's JSON.
type compiledReader struct{ scratch []byte }

// read returns a resource that is not exported, even if another node has exported it.
func (c *compiledReader) read(from *catalog.Resource) (Resource, error) {
	ref := referenceTo(from.Ref())
	if !isName(ref.typeName) {
		return Resource{}, fmt.Errorf(badName, "type", maxName)
	}
	r := Resource{Type: ref.typeName, Title: ref.title, File: rawjson.Clean(from.Pos.File()), Line: int64(from.Pos.Line), Tags: c.texts(from.Tags)}
	public := make([]rawjson.Member, 0, len(from.Params))
	for i := range from.Params {
		p := &from.Params[i]
		if p.Value == value.Undef || p.Value.Kind() == value.KindSensitive {
			continue
		}
		var err error
		c.scratch, err = from.AppendValue(c.scratch[:0], p)
		if err != nil {
			return r, err
		}
		public = append(public, rawjson.Member{Key: p.Name, Value: string(c.scratch)})
	}
	r.setParameters(withoutUnmarkedSecrets(r.Type, plainParameters(public)))
	return r, nil
}

func (c *compiledReader) texts(texts []string) string {
	out := append(c.scratch[:0], '[')
	for i, text := range texts {
		if i > 0 {
			out = append(out, ',')
		}
		out = rawjson.AppendString(out, text)
	}
	c.scratch = append(out, ']')
	return string(c.scratch)
}

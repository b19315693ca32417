package puppetdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// Collectable returns the resources of a type that the nodes other than a collector export, by node and title. Filter is an AST, or nil.
//
// PuppetDB has no secrets and no rich data. So where this server's own store has the same export, with those, that one is returned.
func (c *Client) Collectable(ctx context.Context, typeName, collector string, filter value.Array, own []store.Export) ([]store.Export, error) {
	where := value.Array{
		value.String("and"), value.Strings([]string{"=", "type", typeName}), value.Array{value.String("="), value.String("exported"), value.Bool(true)},
		value.Array{value.String("not"), value.Strings([]string{"=", "certname", collector})},
	}
	if filter != nil {
		where = append(where, filter)
	}
	rows, err := c.Query(ctx, value.Array{value.String("from"), value.String("resources"), where})
	if err != nil {
		return nil, err
	}
	type identity struct{ node, title, parameters string }
	whole := map[identity][]byte{}
	for _, export := range own {
		r, err := record.ParseExport(string(export.JSON))
		if err == nil {
			whole[identity{export.Node, r.Title, r.Parameters}] = export.JSON
		}
	}
	type found struct {
		identity
		text []byte
	}
	var all []found
	for _, row := range rawjson.Members(string(rows)) {
		r, err := record.ParseExport(row)
		if err != nil {
			return nil, fmt.Errorf("cannot read a resource from PuppetDB: %w", err)
		}
		all = append(all, found{identity{rawjson.Text(rawjson.Dig(row, "certname")), r.Title, r.Parameters}, []byte(row)})
	}
	slices.SortFunc(all, func(a, b found) int {
		return cmp.Or(strings.Compare(a.node, b.node), strings.Compare(a.title, b.title))
	})
	exports := make([]store.Export, len(all))
	for i, f := range all {
		exports[i] = store.Export{Node: f.node, Type: typeName, JSON: f.text}
		if whole[f.identity] != nil {
			exports[i].JSON = whole[f.identity]
		}
	}
	return exports, nil
}

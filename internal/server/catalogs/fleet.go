package catalogs

import (
	"context"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/query"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// fleet answers what one compile asks about other nodes.
type fleet struct {
	*Service
	facts record.Facts
	// saved says that the facts are in the store, where the node's own queries find them.
	saved bool
}

func (s *Service) fleetFor(facts record.Facts) *fleet { return &fleet{Service: s, facts: facts} }

func (f *fleet) query(ctx context.Context) compile.Query {
	return func(q value.Value) (value.Value, error) {
		if !f.saved {
			if err := f.store.SaveFacts(ctx, f.facts); err != nil {
				return nil, err
			}
			f.saved = true
		}
		text, err := f.queries.Ask(ctx, q, true)
		if err != nil {
			return nil, err
		}
		// Another node's fact that is too large for an Integer must not cost this one its catalog.
		reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
		return reader.Parse(&diag.Source{Text: string(text)})
	}
}

// exported asks each thing once, so that collectors that are alike see the same.
func (f *fleet) exported(ctx context.Context) compiler.Exported {
	read := map[string][]compiler.Export{}
	return func(typeName string, filter value.Array) (_ []compiler.Export, err error) {
		key := typeName + value.Identity(filter)
		if read[key] == nil {
			read[key], err = f.collect(ctx, typeName, f.facts.Node, filter)
		}
		return read[key], err
	}
}

func (s *Service) collect(ctx context.Context, typeName, collector string, filter value.Array) ([]compiler.Export, error) {
	rows, err := s.collectable(ctx, typeName, collector, filter)
	if err != nil {
		return nil, err
	}
	exports := make([]compiler.Export, len(rows))
	for i, row := range rows {
		data, err := json.ParseString(string(row.JSON))
		if err == nil {
			exports[i].Node = row.Node
			exports[i].Resource, err = catalog.DecodeResource(data)
		}
		if err != nil {
			return nil, fmt.Errorf("one from %s: %w", row.Node, err)
		}
	}
	return exports, nil
}

// collectable returns the resources of a type that the nodes other than a collector export. Filter is as for a compiler.Exported.
func (s *Service) collectable(ctx context.Context, typeName, collector string, filter value.Array) ([]store.Export, error) {
	var condition query.Condition
	parsed, err := query.ParseOn("resources", filter)
	if err == nil {
		condition = parsed.Where
	} else {
		filter = nil // it only saves work, so one that passes a limit is left out
	}
	own, err := s.store.Collectable(ctx, typeName, collector, condition)
	if err != nil || s.queries.PuppetDB == nil {
		return own, err
	}
	return s.queries.PuppetDB.Collectable(ctx, typeName, collector, filter, own)
}

package catalogs

import (
	"context"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/server/code"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Environment returns an environment's catalog. The caller has a place in the Queue.
func (s *Service) Environment(ctx context.Context, name string, log diag.Logger) (env *catalog.Environment, err error) {
	err = s.Within(ctx, name, func(ctx context.Context, d *code.Deployment) error {
		env, err = d.Site.EnvironmentCatalog(ctx, s.serverFacts, log)
		return err
	})
	return env, err
}

func encodeCapabilities(cat *catalog.Catalog) ([]store.Capability, error) {
	produced := cat.Produced()
	encoded, err := encodeResources(produced)
	capabilities := make([]store.Capability, len(encoded))
	for i, text := range encoded {
		capabilities[i] = store.Capability{Type: produced[i].Type, Title: produced[i].Title, JSON: []byte(text)}
	}
	return capabilities, err
}

func (s *Service) producedIn(ctx context.Context, environment string) compiler.Produced {
	return func(ref value.Ref) ([]compiler.Export, error) {
		rows, err := s.store.Capabilities(ctx, environment, ref.Type, ref.Title)
		found := make([]compiler.Export, len(rows))
		for i, row := range rows {
			data, err := json.ParseString(string(row.JSON))
			if err == nil {
				found[i].Node = row.Node
				found[i].Resource, err = catalog.DecodeResource(data)
			}
			if err != nil { // whose text could quote a secret
				return nil, fmt.Errorf("what %s exported is damaged; run that node again", row.Node)
			}
		}
		return found, err
	}
}

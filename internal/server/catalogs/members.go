package catalogs

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	"bunraku/internal/compile"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
	valuejson "bunraku/internal/value/json"
)

// Members returns the active nodes that have sent facts, and what all compiles for them have in common.
func (s *Service) Members(ctx context.Context) (value.Value, error) {
	nodes, err := s.store.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	members := value.Array{}
	for _, node := range nodes {
		if !node.FactsReceived.IsZero() && node.Deactivated.IsZero() && node.Expired.IsZero() {
			members = append(members, value.NewHash(2).SetField("name", value.String(node.Name)).SetField("environment", value.String(node.Environment)))
		}
	}
	types, err := s.exportedTypes(ctx)
	if err != nil {
		return nil, err
	}
	return value.NewHash(3).SetField("nodes", members).SetField("server_facts", s.serverFacts).SetField("exported_types", value.Strings(types)), nil
}

// exportedTypes is a query, so that it asks the site's PuppetDB if collectors do.
func (s *Service) exportedTypes(ctx context.Context) ([]string, error) {
	text, err := s.queries.Ask(ctx, value.String("resources[type] { exported = true group by type }"), false)
	if err != nil {
		return nil, err
	}
	var rows []struct{ Type string }
	err = json.Unmarshal(text, &rows)
	types := make([]string, len(rows))
	for i, row := range rows {
		types[i] = row.Type
	}
	return types, err
}

// Member returns what a node's next compile would start from, or under "error" why that would fail. The caller has a place in the Queue.
func (s *Service) Member(ctx context.Context, name string) (value.Value, error) {
	if _, err := s.store.Node(ctx, name); err != nil {
		return nil, err
	}
	facts, err := s.lastFacts(ctx, name)
	if err != nil {
		return nil, err
	}
	trusted, err := s.lastTrusted(ctx, name)
	if err != nil {
		return nil, err
	}
	class, err := s.askClassifier(ctx, name)
	if err != nil {
		return value.NewHash(1).SetField("error", value.String(err.Error())), nil
	}
	return value.NewHash(3).SetField("facts", facts).SetField("trusted", trusted).SetField("classification", class.Data()), nil
}

// lastTrusted falls back on the node's certificate, since an earlier release did not store $trusted.
func (s *Service) lastTrusted(ctx context.Context, name string) (value.Value, error) {
	text, err := s.store.Trusted(ctx, name)
	if err != nil {
		return nil, err
	} else if text != nil {
		return valuejson.ParseString(string(text))
	}
	held, err := s.store.Certificate(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return compile.LocalTrust(name).SetField("authenticated", value.String("remote")), nil
	}
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(held.DER)
	if err != nil {
		return nil, err
	}
	return compile.RemoteTrust(cert, s.extensionNames), nil
}

// ExportsOf returns what all nodes export of a type, without secrets.
func (s *Service) ExportsOf(ctx context.Context, typeName string) (value.Value, error) {
	return withoutSecrets(s.collect(ctx, typeName, "", nil))
}

// CapabilitiesOf returns a capability as each node of an environment exports it, without secrets.
func (s *Service) CapabilitiesOf(ctx context.Context, environment string, ref value.Ref) (value.Value, error) {
	return withoutSecrets(s.producedIn(ctx, environment)(ref))
}

func withoutSecrets(exports []compiler.Export, err error) (value.Value, error) {
	rows := make(value.Array, len(exports))
	for i, export := range exports {
		r := export.Resource.Clone()
		for j := range r.Params {
			r.Params[j].Value = standIn(r.Params[j].Value, false)
		}
		data, err := r.Data()
		if err != nil {
			return nil, fmt.Errorf("one from %s: %w", export.Node, err)
		}
		rows[i] = value.NewHash(2).SetField("node", value.String(export.Node)).SetField("resource", data)
	}
	return rows, err
}

// standIn replaces each secret in a value with a constant of its kind, which still suits the parameter that takes it.
func standIn(v value.Value, secret bool) value.Value {
	switch v := v.(type) {
	case *value.Sensitive:
		return value.NewSensitive(standIn(v.Unwrap(), true))
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = standIn(item, secret)
		}
		return items
	case *value.Hash:
		entries := value.NewHash(v.Len())
		for i, pair := range v.Pairs() {
			if secret {
				pair.Key = value.String(fmt.Sprint("withheld", i))
			}
			entries.Set(standIn(pair.Key, false), standIn(pair.Value, secret))
		}
		return entries
	case *value.Deferred:
		return &value.Deferred{Name: v.Name, Arguments: standIn(v.Arguments, secret).(value.Array)}
	}
	switch {
	case !secret && !value.HasSensitive(v):
		return v
	case v.Kind() == value.KindInt:
		return value.Int(1)
	}
	return value.String("withheld by the server")
}

// ExtensionName returns the site's own name for a certificate's extension, or "".
func (s *Service) ExtensionName(oid string) string { return s.extensionNames[oid] }

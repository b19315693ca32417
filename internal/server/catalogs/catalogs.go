// Package catalogs compiles for the nodes of a server.
//
//	catalogs.go    from a node's request to its catalog, and what is stored of it
//	applications.go  the environment catalog, and capabilities
//	members.go     what a review is told of the nodes
//	queue.go       how many compile at once, and how many wait
//	limits.go      one compile's turn, and the time that it may take
//	classifier.go  the external node classifier
//	identity.go    $trusted and $server_facts
package catalogs

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/server/code"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Service compiles catalogs. It is safe for concurrent use.
type Service struct {
	Queue *Queue

	settings     *settings.Settings
	environments *code.Environments
	store        *store.Store
	// classifier is the program and its arguments, or empty.
	classifier  []string
	serverFacts *value.Hash
	// extensionNames holds a site's own names for OIDs.
	extensionNames map[string]string
}

// New returns a Service. Classifier is the command of an external node classifier, or empty.
func New(s *settings.Settings, environments *code.Environments, db *store.Store, classifier []string) (*Service, error) {
	names, err := readExtensionNames(s.String("trusted_oid_mapping_file"))
	return &Service{
		Queue: newQueue(s.Int("max_compiles"), s.Int("max_queued_compiles")), settings: s, environments: environments,
		store: db, classifier: classifier, serverFacts: serverFacts(), extensionNames: names,
	}, err
}

// Request is a node's request for its catalog.
type Request struct {
	Node string
	// Certificate has been admitted for the node, and gives $trusted.
	Certificate *x509.Certificate
	Environment string
	// Facts is nil if the node sent none. Its last are then used.
	Facts *value.Hash
	// CheckEnvironment says that the node will ask again if it is sent to another environment.
	CheckEnvironment bool
	// JobID names the job that started the run, if one did.
	JobID string
	Log   diag.Logger
}

// Compile returns a node's catalog as JSON, once its facts and exports are stored.
// The caller has a place in the Queue.
func (s *Service) Compile(ctx context.Context, req Request) (encoded []byte, err error) {
	record := store.Facts{Node: req.Node, Received: time.Now()}
	if req.Facts == nil {
		if req.Facts, err = s.lastFacts(ctx, record.Node); err != nil {
			return nil, err
		}
	}
	req.Facts.Delete(value.String("trusted"))
	if record.JSON, err = json.Append(nil, req.Facts); err != nil {
		return nil, err
	}
	class, err := s.Classify(ctx, record.Node, req.Environment)
	if err != nil {
		return nil, err
	}
	if record.Environment = class.Environment; record.Environment != req.Environment {
		if req.CheckEnvironment {
			// The node must first get that environment's plugins, and their facts.
			return (&catalog.Catalog{Name: record.Node, Environment: class.Environment}).Encode()
		} else if !class.assigned {
			return nil, code.ErrUnknown
		}
	}
	encoded, exports, capabilities, err := s.compile(ctx, req, class)
	if err != nil {
		_ = s.store.SaveFacts(ctx, record) // they help to find the fault, which is the error to report
		return nil, err
	}
	return encoded, s.store.SaveCompile(ctx, record, exports, capabilities)
}

func (s *Service) lastFacts(ctx context.Context, node string) (*value.Hash, error) {
	text, err := s.store.Facts(ctx, node)
	if err == nil {
		last, _ := json.ParseString(string(text))
		if hash, ok := last.(*value.Hash); ok {
			return hash, nil
		}
	}
	return nil, fmt.Errorf("the request has no facts, and none of %s can be read from the database", node)
}

func (s *Service) compile(ctx context.Context, req Request, class Classification) (encoded []byte, exports []store.Export, capabilities []store.Capability, err error) {
	name := req.Node
	var compiled *catalog.Catalog
	var exported []*catalog.Resource
	err = s.Within(ctx, class.Environment, func(ctx context.Context, d *code.Deployment) (err error) {
		compiled, exported, err = d.Pool.Compile(ctx, compile.Node{
			Name: name, Facts: facts.FromHash(req.Facts), Trusted: s.trusted(req.Certificate), ServerFacts: s.serverFacts,
			Classes: class.Classes, Classification: class.Classification.Classification, Exported: s.exportsFor(ctx, name), Produced: s.producedIn(ctx, class.Environment),
		}, req.Log)
		if err == nil {
			encoded, err = compiled.Encode()
		}
		return err
	})
	if err != nil {
		return nil, nil, nil, err
	}
	if exports, err = encodeExports(exported); err == nil {
		capabilities, err = encodeCapabilities(compiled)
	}
	return encoded, exports, capabilities, err
}

func encodeExports(resources []*catalog.Resource) ([]store.Export, error) {
	exports := make([]store.Export, len(resources))
	for i, r := range resources {
		data, err := r.Data()
		if err == nil {
			exports[i].Type = r.Type
			exports[i].JSON, err = json.Append(nil, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return exports, nil
}

// exportsFor reads each type once, so that all collectors of a compile see the same.
func (s *Service) exportsFor(ctx context.Context, node string) compiler.Exported {
	read := map[string][]compiler.Export{}
	return func(typeName string) ([]compiler.Export, error) {
		if exports, ok := read[typeName]; ok {
			return exports, nil
		}
		rows, err := s.store.Collectable(ctx, typeName, node)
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
		read[typeName] = exports
		return exports, nil
	}
}

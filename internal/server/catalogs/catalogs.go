// Package catalogs compiles for the nodes of a server.
//
//	catalogs.go    from a node's request to its catalog
//	applications.go  the environment catalog, and capabilities
//	members.go     what a review is told of the nodes
//	records.go     storing facts, catalogs and failures
//	fleet.go       what a compile asks about other nodes
//	queue.go       how many compile at once, and how many wait
//	limits.go      one compile's turn, and the time that it may take
//	classifier.go  the external node classifier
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
	"bunraku/internal/server/code"
	"bunraku/internal/server/queryapi"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Service compiles catalogs. It is safe for concurrent use.
type Service struct {
	Queue *Queue
	// Now is the clock that records go by.
	Now func() time.Time

	settings     *settings.Settings
	environments *code.Environments
	store        *store.Store
	queries      *queryapi.Service
	// classifier is the program and its arguments, or empty.
	classifier  []string
	serverFacts *value.Hash
	// extensionNames holds a site's own names for OIDs.
	extensionNames map[string]string
}

// New returns a Service. Classifier is the command of an external node classifier, or empty.
func New(s *settings.Settings, environments *code.Environments, queries *queryapi.Service, classifier []string) (*Service, error) {
	names, err := compile.ReadExtensionNames(s.String(setting.TrustedOIDMappingFile))
	return &Service{
		Queue: newQueue(s.Int(setting.MaxCompiles), s.Int(setting.MaxQueuedCompiles)), settings: s, environments: environments,
		store: queries.Store, queries: queries, classifier: classifier, serverFacts: compile.ServerFacts(s), extensionNames: names, Now: time.Now,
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
	// TransactionUUID is the agent's name for the run, which its report has too.
	TransactionUUID string
	Log             diag.Logger
	// Spare, if not nil, is memory that the catalog may be written in.
	Spare []byte
}

// Compile returns a node's catalog as JSON, once that and its facts are stored.
// The caller has a place in the Queue.
func (s *Service) Compile(ctx context.Context, req Request) (encoded []byte, err error) {
	if req.Facts == nil {
		if req.Facts, err = s.lastFacts(ctx, req.Node); err != nil {
			return nil, err
		}
	}
	req.Facts.Delete(value.String("trusted"))
	trusted := compile.RemoteTrust(req.Certificate, s.extensionNames)
	known, err := record.NewFacts(s.stamp(req), req.Facts, trusted)
	if err != nil {
		return nil, err
	}
	class, err := s.Classify(ctx, req.Node, req.Environment)
	if err != nil {
		return nil, s.noteFailure(ctx, known, err)
	}
	known.Environment = class.Environment
	if class.Environment != req.Environment {
		if req.CheckEnvironment {
			// The node must first get that environment's plugins, and their facts.
			return (&catalog.Catalog{Name: req.Node, Environment: class.Environment}).Encode()
		} else if !class.assigned {
			return nil, code.ErrUnknown
		}
	}
	if s.isPreview(ctx, req, class) {
		result, err := s.compile(ctx, req, class, trusted, &fleet{Service: s, facts: known, saved: true})
		return result.encoded, err
	}
	if err := s.submitFacts(ctx, known); err != nil {
		return nil, s.noteFailure(ctx, known, err)
	}
	result, err := s.compile(ctx, req, class, trusted, s.fleetFor(known))
	if err != nil {
		return nil, s.noteFailure(ctx, known, err)
	}
	return result.encoded, s.saveCompile(ctx, req, known, result)
}

// isPreview recognises 'agent --noop --environment BRANCH' on a node that belongs elsewhere. Nothing of it is
// stored, or the other nodes would collect what the branch exports, and lose what the node really offers.
// A job's nodes need each other's capabilities even so.
func (s *Service) isPreview(ctx context.Context, req Request, class Classification) bool {
	noop, _ := req.Facts.Field("clientnoop")
	chosen, _ := req.Facts.Field("agent_specified_environment")
	if noop.String() != "true" || chosen.String() != class.Environment || req.JobID != "" {
		return false
	}
	node, err := s.store.Node(ctx, req.Node) // A new node has nothing to lose, and storing reports any other error.
	return err == nil && !node.Compiled.IsZero() && node.Environment != class.Environment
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

// compiled is what a compile gives.
type compiled struct {
	catalog *catalog.Catalog
	encoded []byte
	exports []*catalog.Resource
}

func (s *Service) compile(ctx context.Context, req Request, class Classification, trusted *value.Hash, others *fleet) (result compiled, err error) {
	err = s.Within(ctx, class.Environment, func(ctx context.Context, d *code.Deployment) (err error) {
		result.catalog, result.exports, err = d.Pool.Compile(ctx, compile.Node{
			Name: req.Node, Facts: facts.FromHash(req.Facts), Trusted: trusted, ServerFacts: s.serverFacts,
			Classes: class.Classes, Classification: class.Classification.Classification,
			Exported: others.exported(ctx), Query: others.query(ctx), Produced: s.producedIn(ctx, class.Environment),
		}, req.Log)
		if err != nil {
			return withVersion(ctx, d, err)
		}
		result.encoded, err = result.catalog.EncodeIn(req.Spare)
		return err
	})
	return result, err
}

// Package fleet gives a review what only a server knows: the real nodes, what they
// export, and the answers to queries. It asks a server, or reads what one answered before.
//
//	fleet.go     Fleet, and what a compile gets from it
//	index.go     finding the exports that a collector may want
//	server.go    asking a server
//	snapshot.go  saving the answers, and reading them in place of a server
package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/value"
	valuejson "bunraku/internal/value/json"
)

// source answers in JSON. It is safe for concurrent use.
type source interface {
	// get asks a route under /bunraku/v1/fleet, such as "nodes/web1".
	get(route string) ([]byte, error)
	// query asks PQL or an AST, which is given as JSON.
	query(text []byte) ([]byte, error)
}

// Member is an active node.
type Member struct {
	Name        string `json:"name"`
	Environment string `json:"environment"`
}

// Fleet is the nodes of one server. All compiles get the same answer to the
// same question, so that two revisions differ only by their code.
type Fleet struct {
	// Members are in the order of their names.
	Members []Member

	source      source
	serverFacts *value.Hash
	// exportedTypes are those of which some node exports a resource.
	exportedTypes []string
	exports       memo[[]compiler.Export]
	indexes       memo[index]
	answers       memo[value.Value]
}

func open(from source) (*Fleet, error) {
	text, err := from.get("nodes")
	if err != nil {
		return nil, err
	}
	var index struct {
		Nodes         []Member        `json:"nodes"`
		ServerFacts   json.RawMessage `json:"server_facts"`
		ExportedTypes []string        `json:"exported_types"`
	}
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("cannot read the list of nodes: %w", err)
	}
	serverFacts, err := parse[*value.Hash](index.ServerFacts, nil)
	return &Fleet{Members: index.Nodes, source: from, serverFacts: serverFacts, exportedTypes: index.ExportedTypes}, err
}

// parse drops the text around a fault from its error, since that may be a secret.
func parse[T value.Value](text []byte, err error) (parsed T, _ error) {
	if err != nil {
		return parsed, err
	}
	v, err := valuejson.Parse(&diag.Source{Text: string(text)})
	parsed, fits := v.(T)
	if err != nil || !fits {
		return parsed, errors.New("the server's answer is not the JSON expected")
	}
	return parsed, nil
}

// Member returns the node with a name.
func (f *Fleet) Member(name string) (Member, error) {
	names := make([]string, len(f.Members))
	for i, member := range f.Members {
		if member.Name == name {
			return member, nil
		}
		names[i] = member.Name
	}
	return Member{}, diag.Errorf(diag.Pos{}, "The fleet has no active node '%s'", name).Suggest(name, names)
}

// Node returns a member with its latest facts, its trusted data and its classification.
func (f *Fleet) Node(name string) (compile.Node, error) {
	record, err := parse[*value.Hash](f.source.get("nodes/" + name))
	if err != nil {
		return compile.Node{}, err
	}
	hash := func(name string) *value.Hash {
		v, _ := record.Field(name)
		found, _ := v.(*value.Hash)
		return found
	}
	if failure, failed := record.Field("error"); failed {
		return compile.Node{}, errors.New(failure.String())
	}
	class, err := compile.ReadClassification(hash("classification"))
	return compile.Node{Name: name, Facts: facts.FromHash(hash("facts")), Trusted: hash("trusted")}.Classified(class), err
}

// Join returns a node, real or not, that sees the fleet as one in some environment does on the server.
func (f *Fleet) Join(node compile.Node, environment string) compile.Node {
	node.ServerFacts = f.serverFacts
	node.Query = f.query
	node.Exported = func(typeName string, filter value.Array) ([]compiler.Export, error) {
		if !slices.Contains(f.exportedTypes, typeName) {
			return nil, nil
		}
		all, err := f.candidates(typeName, filter)
		return slices.DeleteFunc(slices.Clone(all), func(e compiler.Export) bool { return e.Node == node.Name }), err
	}
	node.Produced = func(ref value.Ref) ([]compiler.Export, error) {
		return f.offers(strings.Join([]string{"capabilities", environment, ref.Type, ref.Title}, "/"))
	}
	return node
}

func (f *Fleet) offers(route string) ([]compiler.Export, error) {
	return f.exports.get(route, func() ([]compiler.Export, error) {
		rows, err := parse[value.Array](f.source.get(route))
		if err != nil {
			return nil, err
		}
		offers := make([]compiler.Export, len(rows))
		for i, item := range rows {
			row, _ := item.(*value.Hash)
			node, _ := row.Field("node")
			resource, _ := row.Field("resource")
			offers[i].Node = node.String()
			if offers[i].Resource, err = catalog.DecodeResource(resource); err != nil {
				return nil, fmt.Errorf("one from %s: %w", node, err)
			}
		}
		return offers, nil
	})
}

func (f *Fleet) query(query value.Value) (value.Value, error) {
	text, err := valuejson.Append(nil, query)
	if err != nil {
		return nil, err
	}
	return f.answers.get(string(text), func() (value.Value, error) { return parse[value.Value](f.source.query(text)) })
}

// memo computes each key's result once.
type memo[T any] struct {
	mutex   sync.Mutex
	results map[string]func() (T, error)
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	m.mutex.Lock()
	if m.results == nil {
		m.results = map[string]func() (T, error){}
	}
	if m.results[key] == nil {
		m.results[key] = sync.OnceValues(compute)
	}
	result := m.results[key]
	m.mutex.Unlock()
	return result()
}

// Package queryapi is PuppetDB's API: queries of version 4, and commands. The
// package api decides who may use it, and does the reading and writing of HTTP.
//
//	queryapi.go    requests, replies, and what a failure looks like
//	parameters.go  paging and the other parameters of a query
//	paths.go       from a URL's path to an entity and its filters
//	queries.go     answering
//	counts.go      the counts of events
//	commands.go    storing what another server sends
//	about.go       the version, and the few metrics that dashboards read
package queryapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"bunraku/internal/query"
	"bunraku/internal/server/puppetdb"
	"bunraku/internal/server/store"
)

// The paths of the API.
const (
	QueryPath   = puppetdb.QueryPath
	CommandPath = puppetdb.CommandPath
	MetaPath    = "/pdb/meta/v1"
	MetricsPath = "/metrics/v2"
)

const (
	jsonType = "application/json"
	textType = "text/plain; charset=utf-8"
)

// Service answers from a store. It is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Limits store.QueryLimits
	// PuppetDB, if not nil, answers queries in the store's place, and gets each command too.
	PuppetDB *puppetdb.Client
}

// Request is a request whose body has been read.
type Request struct {
	Method string
	// Path is what follows the path of the API, still escaped.
	Path   string
	Params url.Values
	Body   []byte
	// Relayed says that a server passed the request on. It goes no further, so that none can go round for ever.
	Relayed bool
}

// Reply is an answer to a Request.
type Reply = puppetdb.Reply

// Handler is one part of the API. Its error is a fault of the server, since a bad request has a Reply.
type Handler func(context.Context, Request) (Reply, error)

// unknown is a node or the like that a path names and the store lacks.
type unknown struct{ kind, name string }

func (u unknown) Error() string {
	return fmt.Sprintf("No information is known about %s %s", u.kind, u.name)
}

// refuse returns the Reply to a request that is at fault, and any other error as it is. PQL is the text of its query, if it had one.
func refuse(err error, pql string) (Reply, error) {
	if _, isUnknown := errors.AsType[unknown](err); isUnknown {
		return replyWith(http.StatusNotFound, map[string]string{"error": err.Error()})
	}
	fault, isFault := errors.AsType[*query.Error](err)
	if !isFault {
		return Reply{}, err
	}
	return Reply{Status: http.StatusBadRequest, ContentType: textType, Body: []byte(fault.Explain(pql) + "\n")}, nil
}

func replyWith[T any](status int, v T) (Reply, error) {
	body, err := json.Marshal(v)
	return Reply{Status: status, ContentType: jsonType, Body: body}, err
}

func badRequest(format string, args ...any) error { return query.Errorf(0, format, args...) }

package api

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"bunraku/internal/server/ca"
	"bunraku/internal/server/puppetdb"
	"bunraku/internal/server/queryapi"
	"bunraku/internal/settings/setting"
)

const (
	queryStatusPath = "/status/v1/services/puppetdb-status"
	// maxQueryBody leaves room for the escapes of a query of the largest size.
	maxQueryBody = 2 << 20
	// worthPacking is the size from which an answer is compressed for a client that takes that.
	worthPacking = 4 << 10
)

func (a *API) queryRoutes() []route {
	return []route{
		{"GET POST", queryapi.QueryPath, asker, "", a.serveQueries(queryapi.QueryPath, a.Queries.Query)},
		{"POST", queryapi.CommandPath, asker, "", a.serveQueries(queryapi.CommandPath, a.Queries.Command)},
		{"GET", queryapi.MetaPath, asker, "", a.serveQueries(queryapi.MetaPath, a.Queries.Meta)},
		{"GET", queryapi.MetricsPath, asker, "", a.serveQueries(queryapi.MetricsPath, a.Queries.Metrics)},
		{"GET", queryStatusPath, anyone, "", a.queryStatus},
	}
}

// LocalQueries returns the handler of query_address, which has the routes of PuppetDB's API alone, for anyone who can connect.
func (a *API) LocalQueries() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, true) })
}

// mayAsk reports whether a call's certificate may query the fleet, and send commands.
func (a *API) mayAsk(c *call) bool {
	return c.cert != nil && (ca.IsAdmin(c.cert) || slices.Contains(a.Settings.List(setting.QueryAllowlist), c.node))
}

// refusal returns why a call may not use a route, or "".
func (a *API) refusal(c *call, r *route) string {
	switch {
	case c.local:
		return localRefusal(c.r, r)
	case r.who == asker && c.cert != nil && !a.mayAsk(c):
		return "the certificate lacks pp_cli_auth, and is not in query_allowlist; " + operatorHint
	}
	return r.who.refuses(c)
}

// localRefusal keeps out the pages that a browser on this machine has open. They can
// reach loopback too, under their own site's name or by a form, but not as a program does.
func localRefusal(request *http.Request, r *route) string {
	switch {
	case r.who != asker && r.path != queryStatusPath || strings.HasPrefix(r.path, fleetPrefix):
		return "query_address has only PuppetDB's API"
	case !puppetdb.IsLoopback((&url.URL{Host: request.Host}).Hostname()):
		return "query_address answers only to the name localhost, or to a loopback address"
	case request.Header.Get("Origin") != "" || request.Header.Get("Sec-Fetch-Site") == "cross-site":
		return "query_address does not answer web pages"
	}
	return ""
}

func (a *API) serveQueries(prefix string, handle queryapi.Handler) func(*call) error {
	return func(c *call) (err error) {
		request := queryapi.Request{
			Method: c.r.Method, Path: strings.TrimPrefix(c.r.URL.EscapedPath(), prefix), Params: c.params, Relayed: c.r.Header.Get(puppetdb.RelayHeader) != "",
		}
		limit := int64(maxQueryBody)
		if prefix == queryapi.CommandPath {
			limit = c.maxBody
		}
		if c.r.Method == http.MethodPost {
			if request.Body, err = c.unpackedBody(limit); err != nil {
				return err
			}
		}
		c.takeQueryForm(&request)
		reply, err := handle(c.ctx, request)
		if err != nil {
			return err
		}
		if reply.Records != "" {
			c.w.Header().Set("X-Records", reply.Records)
		}
		if reply.Status == http.StatusOK && !c.local && len(reply.Body) > worthPacking {
			return c.sendPacked(reply.ContentType, c.pack(reply.Body))
		}
		if err := c.send(reply.Status, reply.ContentType, reply.Body); err != nil || reply.Status != http.StatusBadRequest {
			return err
		}
		// The reply has gone, so this is only logged. A command's sender may not show it to anyone.
		cause, _, _ := strings.Cut(string(reply.Body), "\n")
		return errors.New(cause)
	}
}

// takeQueryForm turns a form into parameters. Curl gives JSON the type of a form too, unless it is told otherwise.
func (c *call) takeQueryForm(request *queryapi.Request) {
	media, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type"))
	if media != "application/x-www-form-urlencoded" || bytes.HasPrefix(bytes.TrimSpace(request.Body), []byte("{")) {
		return
	}
	form, err := url.ParseQuery(string(request.Body))
	if err != nil {
		return // it is then refused as JSON
	}
	for name, values := range form {
		request.Params[name] = values
	}
	request.Body = nil
}

// unpackedBody is body, for one that may be compressed.
func (c *call) unpackedBody(limit int64) ([]byte, error) {
	body, err := c.body(limit)
	encoding := c.r.Header.Get("Content-Encoding")
	switch {
	case err != nil || encoding == "" || encoding == "identity":
		return body, err
	case encoding != "gzip":
		return nil, failure{http.StatusUnsupportedMediaType, fmt.Sprintf("the Content-Encoding must be gzip or identity, not %.100q", encoding)}
	}
	// Memory is charged as it is taken, since the size is not known.
	const step = 2 * smallBody
	var unpacked bytes.Buffer
	reader, err := gzip.NewReader(bytes.NewReader(body))
	for err == nil {
		if err := c.hold(step); err != nil {
			return nil, err
		}
		_, err = io.CopyN(&unpacked, reader, step)
		if int64(unpacked.Len()) > limit {
			return nil, failure{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes once it is decompressed", limit)}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, badRequest("cannot decompress the body: %v", err)
	}
	return unpacked.Bytes(), nil
}

func (a *API) queryStatus(c *call) error {
	status, state := a.health(c)
	return c.send(status, plainJSON, queryapi.Status(state))
}

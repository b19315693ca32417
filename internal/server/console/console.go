// Package console shows the fleet in a browser. It only reads, and its pages work without JavaScript.
//
//	console.go       the routes, and the headers of every answer
//	login.go         who gets in
//	request.go       one request: its parameters, its links and its pages of rows
//	render.go        templates, static files, and the page of an error
//	format.go        times, counts and paths as the pages write them
//	fleet.go         asking the query engine, and the states of a node
//	secrets.go       what is hidden
//	overview.go      the first page, and the requests that wait for signing
//	chart.go         runs over time, and bars
//	causes.go        failures and changes, in groups
//	nodes.go         the list of nodes
//	export.go        that list as CSV or JSON
//	node.go          one node, and its facts
//	tree.go          a value as a tree
//	catalog.go       a node's resources
//	dependencies.go  the picture of what one depends on
//	runs.go          lists of runs
//	report.go        one run: its events and its log
//	timings.go       where its time went
//	diff.go          differences between texts
//	facts.go         the spread of a fact's values
//	query.go         PQL
//	jobs.go          jobs and deployments
//
//	templates/  a file for each page, the frame around them, and the parts that they share
//	static/     the style sheet, and the one script
//	demo/       an example fleet
//
// Nodes write most of what it shows. That reaches a page only through html/template, and as a plain string.
package console

import (
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"bunraku/internal/server/ca"
	"bunraku/internal/server/jobs"
	"bunraku/internal/server/store"
)

// Options is what a console shows, and to whom.
type Options struct {
	Store  *store.Store
	CA     *ca.Authority
	Jobs   *jobs.Service
	Limits store.QueryLimits
	Log    *slog.Logger
	Now    func() time.Time
	// RunInterval tells when a node is silent. 0 makes only expired ones so.
	RunInterval time.Duration

	// Host is the name under which browsers reach it, and Secure says that they use HTTPS.
	Host   string
	Secure bool
	// LoginTTL is how long a login lasts.
	LoginTTL time.Duration
	// Proxies may name their user in the header ProxyHeader.
	Proxies     []netip.Prefix
	ProxyHeader string
}

// Console is an http.Handler.
type Console struct {
	Options
	routes http.Handler
}

// policy allows the console's own style sheet and script, and nothing inline.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns a console.
func New(options Options) *Console {
	c, mux := &Console{Options: options}, http.NewServeMux()
	for pattern, serve := range map[string]func(*request) error{
		"GET /{$}":                          overview,
		"GET /requests":                     signingRequests,
		"GET /failures":                     failures,
		"GET /failures/{id}":                oneCause,
		"GET /changes":                      changes,
		"GET /changes/{id}":                 oneCause,
		"GET /nodes":                        nodes,
		"GET /nodes/{name}":                 node,
		"GET /nodes/{name}/facts":           nodeFacts,
		"GET /nodes/{name}/catalog":         nodeCatalog,
		"GET /nodes/{name}/catalog/{entry}": nodeResource,
		"GET /reports":                      runs,
		"GET /reports/{id}":                 report,
		"GET /facts":                        facts,
		"GET /query":                        queryPage,
		"GET /jobs":                         jobList,
		"GET /jobs/{id}":                    job,
		"GET /deployments/{name}":           deployment,
		"POST /logout":                      logOut,
		"GET /":                             func(*request) error { return notFound("There is no page at this address.") },
	} {
		mux.Handle(pattern, c.handle(loggedIn(serve)))
	}
	mux.Handle("GET /login", c.handle(offerLogin))
	mux.Handle("POST /login", c.handle(logIn))
	mux.HandleFunc("GET /static/{file}", serveStatic)
	c.routes = http.NewCrossOriginProtection().Handler(mux)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	c.routes.ServeHTTP(w, r)
}

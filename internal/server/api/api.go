// Package api is Puppet Server's HTTP API.
//
//	api.go      the steps of every request: identify, authorize, answer, log
//	routes.go   each endpoint, and who may use it
//	dated.go    the one exception: a certificate with a date before its node's name
//	access.go   the site's own rules, in auth.conf and fileserver.conf
//	call.go     one request: its body, its reply, and their limits
//	memory.go   how much all requests together may hold
//	errors.go   what each failure looks like to an agent
//	ca.go       certificates
//	node.go     catalogs, classification, facts and reports
//	files.go    the file server and the bucket
//	classes.go  an environment's classes
//	fleet.go    what check, diff and the like ask about the nodes
//	jobs.go     the environment catalog, jobs and deployments
//	queries.go  PuppetDB's API, and who may ask
//	status.go   health, and the list of environments
//	metrics.go  what Prometheus reads
package api

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"bunraku/internal/server/ca"
	"bunraku/internal/server/catalogs"
	"bunraku/internal/server/code"
	"bunraku/internal/server/jobs"
	"bunraku/internal/server/queryapi"
	"bunraku/internal/server/reports"
	"bunraku/internal/server/rules"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// Parts is what the API answers from.
type Parts struct {
	Settings     *settings.Settings
	Store        *store.Store
	CA           *ca.Authority
	Environments *code.Environments
	Catalogs     *catalogs.Service
	Jobs         *jobs.Service
	Queries      *queryapi.Service
	Processors   *reports.Processors
	// Full is told that a request failed for lack of disk space. It does not wait.
	Full func()
	// Auth is nil unless the site has an auth.conf.
	Auth rules.Auth
	Log  *slog.Logger
}

// API is an http.Handler for connections whose client certificates TLS has verified.
type API struct {
	Parts
	routes  []route
	metrics *metrics
	memory  allowance
	// sentCatalogs holds a *[]byte for each catalog whose memory the next may use.
	sentCatalogs sync.Pool
}

// New returns the API.
func New(parts Parts) *API {
	a := &API{Parts: parts, metrics: newMetrics(parts.Catalogs.Queue, parts.Store)}
	a.memory.limit = bodiesInMemory * int64(parts.Settings.Int(setting.MaxRequestSize))
	a.routes = a.allRoutes()
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.serve(w, r, false) }

func (a *API) serve(w http.ResponseWriter, r *http.Request, local bool) {
	start := time.Now()
	c := &call{w: w, r: r, ctx: r.Context(), endpoint: "other", patience: a.Settings.Duration(setting.RequestTimeout), memory: &a.memory, local: local}
	defer c.release()
	w.Header().Set("X-Puppet-Version", settings.PuppetVersion)
	w.Header().Set("X-Puppet-Compiler-Name", a.Settings.String(setting.Certname))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	err := a.answer(c)
	if err != nil && c.status == 0 {
		c.fail(err)
	}
	if errors.Is(err, store.ErrFull) {
		a.Full()
	}
	elapsed := time.Since(start)
	a.metrics.requests.WithLabelValues(c.endpoint, strconv.Itoa(c.status)).Inc()
	a.metrics.seconds.WithLabelValues(c.endpoint).Observe(elapsed.Seconds())
	a.logCall(c, err, elapsed)
}

func (a *API) answer(c *call) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			a.Log.Error("internal fault", "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal fault: %v; this is a bug in bunraku", fault)
		}
	}()
	found := a.route(c)
	if tls := c.r.TLS; tls != nil && len(tls.VerifiedChains) > 0 {
		c.cert = tls.VerifiedChains[0][0]
		c.node = c.cert.Subject.CommonName
		err := a.CA.Admit(c.ctx, tls.VerifiedChains[0])
		if refusal, refused := errors.AsType[ca.Refusal](err); refused {
			return c.forbidden(string(refusal))
		} else if err != nil {
			return err
		}
	}
	if found == nil {
		return c.forbidden("no rule allows it")
	}
	if found.who == itself && !c.local {
		if err := a.undate(c); err != nil {
			return err
		}
	}
	if why := a.refusal(c, found); why != "" {
		return c.forbidden(why)
	}
	if err := c.prepare(found, int64(a.Settings.Int(setting.MaxRequestSize))); err != nil {
		return err
	}
	// Puppet Server's auth.conf knows nothing of PuppetDB's routes, and ends by denying all else.
	if err := a.checkAuth(c); err != nil && found.who != asker && found.path != queryStatusPath {
		return err
	}
	return found.handle(c)
}

func (a *API) logCall(c *call, err error, elapsed time.Duration) {
	level := slog.LevelDebug
	switch {
	case c.status == http.StatusNotFound:
	case c.status >= 500 && c.status != http.StatusServiceUnavailable || errors.Is(err, store.ErrFull):
		level = slog.LevelError
	case err != nil:
		level = slog.LevelWarn
	case c.endpoint == "catalog" || c.r.Method == http.MethodPut || c.r.Method == http.MethodDelete:
		level = slog.LevelInfo
	}
	if !a.Log.Enabled(c.ctx, level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("method", c.r.Method), slog.String("path", c.r.URL.Path), slog.Int("status", c.status), slog.String("node", c.node),
		slog.String("environment", c.environment), slog.String("remote", c.r.RemoteAddr), slog.Float64("seconds", elapsed.Round(time.Millisecond).Seconds()),
	}
	if err != nil {
		attrs = append(attrs, slog.String("error", err.Error()))
	}
	a.Log.LogAttrs(c.ctx, level, "request", attrs...)
}

// Package server is a Puppet server: it wires the packages beneath it together, and listens.
//
//	server.go  starting, housekeeping, and stopping gracefully
//	config.go  the settings, the database and the CA that they name
//	queries.go  what answers queries, and the expiry of silent nodes
//	console.go  where the console listens, and with which certificate
//	processors.go  the report processors that they name
//
//	store/     all state, in SQLite or PostgreSQL
//	record/    a node's facts, catalog and reports, as they are stored and sent on
//	rawjson/   JSON as text
//	querysql/  from a query to SQL
//	queryapi/  PuppetDB's API
//	puppetdb/  a real PuppetDB, for a site that still has one
//	ca/        the certificate authority
//	code/      one whole version of each environment at a time
//	files/     the file server
//	catalogs/  classifying and compiling
//	classes/   listing an environment's classes
//	reports/   delivering reports to processors
//	rules/     the site's own access rules
//	batch/     sending a large reply in few system calls
//	pack/      compressing replies and reports
//	jobs/      the jobs and deployments that operators hand over
//	durable/   running them on Temporal
//	console/   the fleet in a browser
//	api/       HTTP, and who may do what
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"bunraku/internal/server/api"
	"bunraku/internal/server/batch"
	"bunraku/internal/server/catalogs"
	"bunraku/internal/server/code"
	"bunraku/internal/server/jobs"
	"bunraku/internal/server/rules"
	"bunraku/internal/settings/setting"
)

const (
	// grace is how long requests have to finish when the server stops.
	grace = 30 * time.Second
	// headerTimeout bounds a handshake, and a request's head.
	headerTimeout = 20 * time.Second
	maxHeader     = 64 << 10
	// housekeeping is the time between two rounds, unless the disk is full. It is never less than leastRest.
	housekeeping, leastRest = 5 * time.Minute, 5 * time.Second
)

// Server is a server that listens.
type Server struct {
	api.Parts
	// Address, MetricsAddress, QueryAddress and ConsoleAddress are where it does. All but the first may be empty.
	Address, MetricsAddress, QueryAddress, ConsoleAddress string
	listeners                                             map[*http.Server]net.Listener
	// full brings the next housekeeping forward.
	full chan struct{}
}

// Listen opens the database, makes or takes over a CA if that has none, and
// binds the ports. The caller then calls Serve.
func Listen(ctx context.Context, config Config, log *slog.Logger) (_ *Server, err error) {
	s := &Server{Parts: api.Parts{Settings: config.Settings, Log: log}, listeners: map[*http.Server]net.Listener{}}
	s.full = make(chan struct{}, 1)
	s.Full = s.hurryHousekeeping
	if err := config.checkServing(); err != nil {
		return nil, err
	}
	if s.Auth, err = rules.ReadAuth(s.Settings.String(setting.ConfDir)); err != nil {
		return nil, err
	}
	if s.Store, err = config.OpenStore(ctx, true); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			for _, listener := range s.listeners {
				_ = listener.Close()
			}
			_ = s.Store.Close()
		}
	}()
	if s.CA, err = config.ensureCA(ctx, s.Store, log); err != nil {
		return nil, err
	}
	if s.Queries, err = config.Queries(s.Store, log); err != nil {
		return nil, err
	} else if s.Queries.PuppetDB != nil {
		log.Info("queries and collectors use the PuppetDB in puppetdb.conf", "urls", s.Queries.PuppetDB.Servers)
	}
	s.Environments = code.New(s.Settings, api.Engine(log))
	if s.Catalogs, err = catalogs.New(s.Settings, s.Environments, s.Queries, config.Classifier); err != nil {
		return nil, err
	}
	if config.RecordClock != nil {
		s.Catalogs.Now = config.RecordClock
	}
	s.Jobs = &jobs.Service{Store: s.Store, Engine: config.Engine, KeepEvents: s.Settings.Duration(setting.ReportTTL)}
	own, err := s.CA.ServerCertificate(ctx, s.Settings.String(setting.Certname), config.altNames())
	if err != nil {
		return nil, err
	}
	if err := s.addProcessors(own); err != nil {
		return nil, err
	}
	handler := api.New(s.Parts)
	s.Address, err = s.listen(net.JoinHostPort(s.Settings.String(setting.BindAddress), s.Settings.String(setting.ServerPort)), handler, &tls.Config{
		MinVersion: tls.VersionTLS12, GetCertificate: own, Time: config.Now,
		ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: s.CA.ClientCAs(),
	})
	if address := s.Settings.String(setting.MetricsAddress); err == nil && address != "" {
		s.MetricsAddress, err = s.listen(address, handler.Metrics(), nil)
	}
	if address := s.Settings.String(setting.QueryAddress); err == nil && address != "" {
		s.QueryAddress, err = s.listen(address, handler.LocalQueries(), nil)
	}
	if err == nil && s.Settings.String(setting.ConsoleAddress) != "" {
		err = s.listenForConsole(config, own)
	}
	return s, err
}

func (s *Server) listen(address string, handler http.Handler, secure *tls.Config) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	if secure != nil {
		listener = tls.NewListener(batch.Listener{Listener: listener}, secure)
	}
	timeout := s.Settings.Duration(setting.RequestTimeout)
	s.listeners[&http.Server{
		Handler: handler, ReadHeaderTimeout: min(headerTimeout, timeout), ReadTimeout: timeout, WriteTimeout: timeout, MaxHeaderBytes: maxHeader,
		IdleTimeout: time.Minute, ErrorLog: log.New(connectionLog{s.Log}, "", 0), ConnContext: batch.ConnContext,
	}] = listener
	return listener.Addr().String(), nil
}

// connectionLog takes what package http has to say.
type connectionLog struct{ *slog.Logger }

func (l connectionLog) Write(line []byte) (int, error) {
	message := strings.TrimSpace(string(line))
	// A load balancer checks the port every few seconds, and hangs up.
	if strings.HasSuffix(message, "EOF") || strings.HasSuffix(message, "connection reset by peer") {
		l.Debug(message)
	} else {
		l.Warn(message)
	}
	return len(line), nil
}

// Serve answers until ctx ends. It then lets requests finish, and frees all that it holds.
func (s *Server) Serve(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var tasks sync.WaitGroup
	for server, listener := range s.listeners {
		tasks.Go(func() { stop(server.Serve(listener)) })
	}
	tasks.Go(func() { s.keepHouse(running) })
	tasks.Go(func() { s.expireNodes(running) })
	tasks.Go(func() { s.tidyStore(running) })
	tasks.Go(func() { s.Processors.Run(running) })
	s.Log.Info("listening", "address", s.Address, "metrics", s.MetricsAddress, "queries", s.QueryAddress, "console", s.ConsoleAddress)
	<-running.Done()

	s.Log.Info("stopping")
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	for server := range s.listeners {
		if server.Shutdown(deadline) != nil {
			s.Log.Warn("cut off the requests that had not finished")
			_ = server.Close()
		}
	}
	tasks.Wait()
	s.Environments.Close()
	if ctx.Err() != nil {
		return s.Store.Close()
	}
	return errors.Join(context.Cause(running), s.Store.Close())
}

func (s *Server) keepHouse(ctx context.Context) {
	for ctx.Err() == nil {
		s.Environments.Sweep()
		s.ExpireReports(ctx)
		// Every request fails while the disk is full, and each would ask for another round.
		select {
		case <-ctx.Done():
		case <-time.After(leastRest):
		}
		select {
		case <-ctx.Done():
		case <-s.full:
		case <-time.After(housekeeping - leastRest):
		}
	}
}

func (s *Server) hurryHousekeeping() {
	select {
	case s.full <- struct{}{}:
	default: // It is due already.
	}
}

// ExpireReports deletes the reports that are older than report_ttl.
func (s *Server) ExpireReports(ctx context.Context) {
	ttl := s.Settings.Duration(setting.ReportTTL)
	before := time.Now().Add(-ttl)
	if ttl == 0 {
		before = time.Unix(0, 0) // Nothing is that old, but the store still sets its reserve aside.
	}
	if count, err := s.Store.ExpireReports(ctx, before); err != nil && ctx.Err() == nil {
		s.Log.Error("cannot expire reports", "error", err)
	} else if count > 0 {
		s.Log.Info("expired reports", "count", count)
	}
	if count, err := s.Store.ExpireDeliveries(ctx, before); err != nil && ctx.Err() == nil {
		s.Log.Error("cannot expire reports", "error", err)
	} else if count > 0 {
		s.Log.Error("dropped reports that their processor had not taken within report_ttl", "count", count)
	}
}

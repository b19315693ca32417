package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/server/api"
	"bunraku/internal/server/puppetdb"
	"bunraku/internal/server/queryapi"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

// Queries returns what answers queries: a store or, if puppetdb.conf names one, the site's PuppetDB.
func (c Config) Queries(db *store.Store, log *slog.Logger) (*queryapi.Service, error) {
	remote, err := c.PuppetDB("", log)
	limits := store.QueryLimits{Timeout: c.Settings.Duration(setting.QueryTimeout), MaxSize: c.Settings.Int(setting.MaxAnswerSize)}
	return &queryapi.Service{Store: db, Limits: limits, PuppetDB: remote}, err
}

// PuppetDB returns a client of the PuppetDB at some URLs or, without any, of the one in puppetdb.conf. It is nil if that names none.
func (c Config) PuppetDB(urls string, log *slog.Logger) (*puppetdb.Client, error) {
	s := c.Settings
	config, err := puppetdb.ReadConfig(filepath.Join(s.String(setting.ConfDir), "puppetdb.conf"))
	if err == nil && urls != "" {
		config.Servers, err = puppetdb.ParseURLs(urls)
	} else {
		// A Puppet Server that stores in this one may have the same folder.
		config.Servers = slices.DeleteFunc(config.Servers, c.isOwnURL)
		config.SubmitOnly = slices.DeleteFunc(config.SubmitOnly, c.isOwnURL)
	}
	if err != nil || len(config.Servers) == 0 {
		return nil, err
	}
	var secure *tls.Config
	if slices.ContainsFunc(slices.Concat(config.Servers, config.SubmitOnly), func(u string) bool { return strings.HasPrefix(u, "https:") }) {
		id, err := client.SSL{Settings: s, Log: api.Engine(log)}.Load()
		if err != nil {
			return nil, &diag.Error{
				Message: fmt.Sprintf("the PuppetDB at %s needs this machine's own certificate, from ssldir: %v", config.Servers[0], err),
				Hint:    "Give the --ssldir and --certname that Puppet has here. To do without that PuppetDB, remove puppetdb.conf.",
			}
		}
		secure = id.TLSConfig()
	}
	return puppetdb.New(config, secure, s.String(setting.Certname), s.Int(setting.MaxAnswerSize), log), nil
}

func (c Config) isOwnURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Port() != c.Settings.String(setting.ServerPort) {
		return false
	}
	return puppetdb.IsLoopback(u.Hostname()) || u.Hostname() == c.Settings.String(setting.Certname) || slices.Contains(c.altNames(), u.Hostname())
}

// checkQueryAddress refuses to offer every catalog to a network, without a login.
func checkQueryAddress(address string) error {
	host, _, err := net.SplitHostPort(address)
	if address != "" && (err != nil || !puppetdb.IsLoopback(host)) {
		return fmt.Errorf("query_address has no authentication, so it must be a loopback address and a port, such as 127.0.0.1:8080, not '%s'", address)
	}
	return nil
}

// expireNodes marks silent nodes until ctx ends. It keeps its own time, which other housekeeping must not hold up.
func (s *Server) expireNodes(ctx context.Context) {
	ttl, period := s.Settings.Duration(setting.NodeTTL), housekeeping
	if ttl > 0 {
		period = min(period, ttl/10)
	}
	for ctx.Err() == nil {
		names, err := s.Store.ExpireNodes(ctx, time.Now(), period, ttl)
		if err != nil && ctx.Err() == nil {
			s.Log.Error("cannot expire nodes", "error", err)
		}
		for _, name := range names {
			s.Log.Warn("a node has been silent for node_ttl, and its exports are no longer collected", "node", name)
		}
		select {
		case <-ctx.Done():
		case <-time.After(period):
		}
	}
}

// tidyStore converts an earlier release's reports, and deletes the resources that no catalog has, until ctx ends.
func (s *Server) tidyStore(ctx context.Context) {
	for ctx.Err() == nil {
		for _, work := range []func(context.Context) error{s.Store.ConvertReports, s.Store.SweepResources} {
			if err := work(ctx); err != nil && ctx.Err() == nil {
				s.Log.Error("cannot tidy the database", "error", err)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(housekeeping):
		}
	}
}

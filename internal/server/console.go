package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/server/console"
	"bunraku/internal/server/puppetdb"
	"bunraku/internal/settings/setting"
)

// certificateSource gives TLS a server's certificate.
type certificateSource = func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// ConsoleURL returns where browsers find the console, without a path.
func (c Config) ConsoleURL() (*url.URL, error) {
	address, given := c.Settings.String(setting.ConsoleAddress), c.Settings.String(setting.ConsoleURL)
	if given == "" && address == "" {
		return nil, &diag.Error{Message: "the console is off", Hint: "Set console_address, such as 127.0.0.1:8141, in [server] of puppet.conf, and restart the server."}
	}
	if given == "" {
		return c.consoleURLAt(address)
	}
	u, err := url.Parse(strings.TrimSuffix(given, "/"))
	if err != nil || u.Hostname() == "" || u.String() != (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() ||
		u.Scheme != "https" && (u.Scheme != "http" || !puppetdb.IsLoopback(u.Hostname())) {
		return nil, fmt.Errorf("console_url must be https://HOST[:PORT] without a path, or http:// with a loopback host, not '%s'", given)
	}
	return u, nil
}

// consoleURLAt returns the URL of a console that listens at an address. Only one on loopback may do without TLS.
func (c Config) consoleURLAt(address string) (*url.URL, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("console_address must be HOST:PORT, such as 127.0.0.1:8141, or :8141 for every address, not '%s'", address)
	}
	if puppetdb.IsLoopback(host) && c.Settings.String(setting.ConsoleCert) == "" {
		return &url.URL{Scheme: "http", Host: address}, nil
	}
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(c.Settings.String(setting.Certname), port)}, nil
}

// consoleProxies reads console_proxy.
func (c Config) consoleProxies() ([]netip.Prefix, error) {
	var proxies []netip.Prefix
	for _, text := range c.Settings.List(setting.ConsoleProxy) {
		address, err := netip.ParseAddr(text)
		proxy := netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		if err != nil {
			proxy, err = netip.ParsePrefix(text)
		}
		if err != nil || proxy.Bits() == 0 {
			return nil, fmt.Errorf("console_proxy must have the IP addresses or networks of proxies, and not of everyone, so not '%s'", text)
		}
		proxies = append(proxies, proxy)
	}
	if (len(proxies) == 0) != (c.Settings.String(setting.ConsoleProxyHeader) == "") {
		return nil, errors.New("console_proxy and console_proxy_header must be set together")
	}
	return proxies, nil
}

// consoleCertificate returns the operator's certificate, or nil if there is none.
// It reads the files again once a minute, so that a renewal needs no restart.
func (s *Server) consoleCertificate() (certificateSource, error) {
	certFile, keyFile := s.Settings.String(setting.ConsoleCert), s.Settings.String(setting.ConsoleKey)
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, errors.New("console_cert and console_key must be set together")
	}
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot use console_cert and console_key: %w", err)
	}
	var mutex sync.Mutex
	current, readAt := &first, time.Now()
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Since(readAt) < time.Minute {
			return current, nil
		}
		readAt = time.Now()
		renewed, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			s.Log.Warn("cannot read console_cert and console_key again, so the console keeps those that it has", "error", err)
		} else {
			current = &renewed
		}
		return current, nil
	}, nil
}

// listenForConsole binds console_address. Own is the certificate that the server shows to agents.
func (s *Server) listenForConsole(config Config, own certificateSource) error {
	address := s.Settings.String(setting.ConsoleAddress)
	direct, directErr := config.consoleURLAt(address)
	public, publicErr := config.ConsoleURL()
	proxies, proxyErr := config.consoleProxies()
	operators, certErr := s.consoleCertificate()
	if err := cmp.Or(directErr, publicErr, proxyErr, certErr); err != nil {
		return err
	}
	if s.Settings.Duration(setting.ConsoleLoginTTL) <= 0 {
		return errors.New("console_login_ttl must be more than 0")
	}
	var secure *tls.Config
	if operators != nil {
		secure = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: operators}
	} else if direct.Scheme == "https" {
		secure = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: own}
	}
	bound, err := s.listen(address, console.New(console.Options{
		Store: s.Store, CA: s.CA, Jobs: s.Jobs, Limits: s.Queries.Limits, Log: s.Log, Now: config.Now, RunInterval: s.Settings.Duration(setting.RunInterval),
		Host: public.Hostname(), Secure: secure != nil || public.Scheme == "https", LoginTTL: s.Settings.Duration(setting.ConsoleLoginTTL),
		Proxies: proxies, ProxyHeader: s.Settings.String(setting.ConsoleProxyHeader),
	}), secure)
	s.ConsoleAddress = bound
	return err
}

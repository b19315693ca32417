package download

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// Options configures a Client. A zero timeout is no limit.
type Options struct {
	ConnectTimeout time.Duration
	// ReadTimeout is the longest silence, before the headers or within the body.
	ReadTimeout time.Duration
	// Proxy is used where the environment (http_proxy, https_proxy) names none.
	Proxy *url.URL
	// NoProxy lists hosts and domains to reach directly, with an optional port.
	NoProxy []string
	// TrustStore is a PEM file of certificates to trust besides the system's.
	TrustStore string
	UserAgent  string
	// Retry defaults to DefaultPolicy.
	Retry Policy
}

// New returns a client.
func New(opts Options) (*Client, error) {
	opts.UserAgent = cmp.Or(opts.UserAgent, "bunraku")
	opts.Retry = cmp.Or(opts.Retry, DefaultPolicy())
	roots, err := trusted(opts.TrustStore)
	if err != nil {
		return nil, err
	}
	transport := opts.Transport(&tls.Config{RootCAs: roots})
	transport.ForceAttemptHTTP2 = true
	// Servers label .gz files as encoded, and the file is what was asked for.
	transport.DisableCompression = true
	return &Client{opts: opts, HTTP: &http.Client{Transport: transport, CheckRedirect: checkRedirect}}, nil
}

// Transport returns one that has the proxies and the timeouts.
func (o Options) Transport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                 o.proxyFor,
		DialContext:           (&net.Dialer{Timeout: o.ConnectTimeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   o.ConnectTimeout,
		ResponseHeaderTimeout: o.ReadTimeout,
		IdleConnTimeout:       30 * time.Second,
	}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errRedirects
	}
	// The earlier URL may hold a token that is not the next host's to see.
	next.Header.Del("Referer")
	return nil
}

// trusted returns nil for the system's certificates alone.
func trusted(store string) (*x509.CertPool, error) {
	if store == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(store)
	if err != nil {
		return nil, fmt.Errorf("cannot read ssl_trust_store: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ssl_trust_store %s holds no PEM certificate", store)
	}
	return roots, nil
}

func (o Options) proxyFor(request *http.Request) (*url.URL, error) {
	direct := slices.Concat(o.NoProxy, SplitHosts(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))))
	if slices.ContainsFunc(direct, func(pattern string) bool { return covers(pattern, request.URL) }) {
		return nil, nil
	}
	proxy, err := http.ProxyFromEnvironment(request)
	return cmp.Or(proxy, o.Proxy), err
}

// SplitHosts returns the hosts of a list such as that of no_proxy.
func SplitHosts(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// covers reports whether an entry of no_proxy takes in a URL.
func covers(pattern string, u *url.URL) bool {
	if name, port, err := net.SplitHostPort(pattern); err == nil {
		if actual := cmp.Or(u.Port(), u.Scheme); actual != port && actual+port != "http80" && actual+port != "https443" {
			return false
		}
		pattern = name
	}
	domain := strings.ToLower(strings.TrimLeft(pattern, "*."))
	return pattern == "*" || strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+domain)
}

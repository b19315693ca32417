// Package client is the agent's side of Puppet's HTTP protocol.
//
//	client.go    requests, their retries and errors, and the choice of server
//	operator.go  the calls of jobs and deployments
//	query.go     asking about the fleet
//	node.go      a node's environment, catalog, facts and report
//	files.go     puppet: sources
//	bucket.go    the server's filebucket
//	plugins.go   mirroring a mount into a folder
//	ssldir.go    the key and certificates on disk
//	trust.go     checking a certificate against the CA and its CRLs
//	request.go   the certificate request, and csr_attributes
//	enrol.go     getting the CA and a certificate, and keeping them fresh
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

const (
	mimeJSON   = "application/json"
	mimeText   = "text/plain"
	mimeBinary = "application/octet-stream"

	// maxAnswer bounds an answer that is read into memory.
	maxAnswer = 512 << 20
	// connections is how many transfers run side by side.
	connections = 8
)

// Client talks to a node's servers. Once SelectServer has returned, it is safe
// for concurrent use.
type Client struct {
	settings *settings.Settings
	log      diag.Logger
	options  download.Options
	http     *http.Client
	// chosen is the entry of server_list that is in use, or "".
	chosen string
}

// New returns a client that presents an identity, and trusts only its CA.
func New(s *settings.Settings, id *Identity, log diag.Logger) *Client {
	return newClient(s, id.tlsConfig(), log)
}

func newClient(s *settings.Settings, config *tls.Config, log diag.Logger) *Client {
	options := s.DownloadOptions()
	options.Retry = download.Policy{Attempts: 6, FirstWait: 250 * time.Millisecond, LongestWait: max(s.Duration(setting.RunInterval), time.Minute)}
	transport := options.Transport(config)
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = connections, s.Duration(setting.HTTPKeepaliveTimeout)
	return &Client{settings: s, log: log, options: options, http: &http.Client{
		Transport: transport,
		// Following one would turn a report into a GET, and call it delivered.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends the connections that were kept for later requests.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func logf(log diag.Logger, level diag.Level, format string, args ...any) {
	log.Log(diag.Entry{Level: level, Message: fmt.Sprintf(format, args...)})
}

// SelectServer picks the first server of server_list that is running, and
// returns its HOST:PORT. Without a list, or with the flag --server, it returns "".
func (c *Client) SelectServer(ctx context.Context) (string, error) {
	list := c.settings.List(setting.ServerList)
	if len(list) == 0 || c.settings.SetByFlag(setting.Server) {
		return "", nil
	}
	for _, entry := range list {
		address := c.withPort(entry)
		// One attempt is enough: the next server is the remedy for a busy one.
		err := c.attempt(ctx, request{method: http.MethodGet, address: address, path: "/status/v1/simple/server", accept: mimeText}, discard)
		if err == nil {
			c.chosen = address
			return address, nil
		}
		logf(c.log, diag.Warning, "Unable to connect to server from server_list setting: %v", err)
	}
	return "", fmt.Errorf("Could not select a functional puppet server from server_list: '%s'", strings.Join(list, ","))
}

func (c *Client) withPort(server string) string {
	if _, _, err := net.SplitHostPort(server); err == nil {
		return server
	}
	return net.JoinHostPort(strings.Trim(server, "[]"), c.settings.String(setting.ServerPort))
}

// server is the address for catalogs and files.
func (c *Client) server() string {
	return cmp.Or(c.chosen, net.JoinHostPort(c.settings.String(setting.Server), c.settings.String(setting.ServerPort)))
}

// serverFor is the address of the CA or of the taker of reports, which follows
// server_list unless it has a server of its own.
func (c *Client) serverFor(server setting.TextKey, port setting.IntKey) string {
	if c.chosen != "" && !c.settings.IsSet(server) {
		return c.chosen
	}
	return net.JoinHostPort(c.settings.String(server), c.settings.String(port))
}

type request struct {
	method, address, path string
	query                 url.Values
	accept, contentType   string
	// body, if not nil, is read from its start by each attempt.
	body   *io.SectionReader
	header http.Header
}

func bodyOf(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// StatusError is an answer other than success.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("Error %d on SERVER: %s", e.Code, e.Message) }

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.Code == code
}

func discard(body io.Reader, _ int64) error {
	_, err := io.Copy(io.Discard, io.LimitReader(body, maxAnswer))
	return err
}

// fetch returns the whole of a successful answer.
func (c *Client) fetch(ctx context.Context, r request) (content []byte, err error) {
	err = c.do(ctx, r, func(body io.Reader, _ int64) (err error) {
		if content, err = io.ReadAll(io.LimitReader(body, maxAnswer+1)); len(content) > maxAnswer {
			return fmt.Errorf("the answer to %s is larger than %d MiB", r.path, maxAnswer>>20)
		}
		return err
	})
	return content, err
}

// do repeats a request that the server asks to have again, or whose answer breaks off.
func (c *Client) do(ctx context.Context, r request, consume func(body io.Reader, size int64) error) error {
	return c.options.Retry.Do(ctx, func() error { return c.attempt(ctx, r, consume) })
}

func (c *Client) attempt(ctx context.Context, r request, consume func(io.Reader, int64) error) error {
	address := url.URL{Scheme: "https", Host: r.address, Path: r.path}
	// A plus in a path is a space to some servers.
	address.RawPath = strings.ReplaceAll(address.EscapedPath(), "+", "%2B")
	shown := address.String()
	failed := func(err error) error {
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return fmt.Errorf("Request to %s failed: %w", shown, err)
	}
	address.RawQuery = r.query.Encode()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	outgoing, err := http.NewRequestWithContext(ctx, r.method, address.String(), nil)
	if err != nil {
		return failed(err)
	}
	c.complete(outgoing, r)
	response, err := c.http.Do(outgoing)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	logf(c.log, diag.Debug, "HTTP %s %s returned %s", r.method, shown, response.Status)
	body := c.options.Watch(response.Body, cancel, failed)
	if response.StatusCode/100 == 2 {
		return consume(body, response.ContentLength)
	}
	return refusal(response, body)
}

func (c *Client) complete(outgoing *http.Request, r request) {
	header := outgoing.Header
	for _, extra := range c.settings.List(setting.HTTPExtraHeaders) {
		name, text, _ := strings.Cut(extra, ":")
		header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	maps.Copy(header, r.header)
	header.Set("Accept", r.accept)
	header.Set("X-Puppet-Version", settings.PuppetVersion)
	header.Set("User-Agent", cmp.Or(c.options.UserAgent, "Puppet/"+settings.PuppetVersion+" bunraku/"+settings.Version()))
	if r.contentType != "" {
		header.Set("Content-Type", r.contentType)
	}
	if r.body != nil && r.body.Size() > 0 {
		open := func() io.ReadCloser { return io.NopCloser(io.NewSectionReader(r.body, 0, r.body.Size())) }
		outgoing.Body, outgoing.ContentLength = open(), r.body.Size()
		outgoing.GetBody = func() (io.ReadCloser, error) { return open(), nil }
	}
}

func refusal(response *http.Response, body io.Reader) error {
	// The status says enough if the explanation breaks off.
	text, _ := io.ReadAll(io.LimitReader(body, 64<<10))
	var explained struct{ Message string }
	_ = json.Unmarshal(text, &explained) // the CA and proxies answer in plain text
	code := response.StatusCode
	err := &StatusError{Code: code, Message: cmp.Or(explained.Message, strings.TrimSpace(string(text)), http.StatusText(code))}
	if (code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable) && response.Header.Get("Retry-After") != "" {
		return download.Transient(err, download.RetryAfter(response.Header))
	}
	return err
}

// Package puppetdb talks to a real PuppetDB, for a site that moves in steps.
//
//	puppetdb.go  queries and commands, and trying each server in turn
//	config.go    puppetdb.conf
//	exports.go   collecting
//	import.go    copying a PuppetDB's nodes into the store
package puppetdb

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

const (
	// QueryPath and CommandPath are those of PuppetDB's API.
	QueryPath, CommandPath = "/pdb/query/v4", "/pdb/cmd/v1"
	// RelayHeader marks each request from a Client, so that another bunraku server does not pass it on again.
	RelayHeader = "X-Bunraku-Relayed"
)

// Client is a site's PuppetDB. It is safe for concurrent use.
type Client struct {
	Config
	// Producer is this server's name.
	Producer string
	// MaxAnswer is the most bytes of one answer.
	MaxAnswer int
	Log       *slog.Logger
	http      *http.Client
}

// New returns a client that presents a certificate. It uses no proxy, and follows no redirect.
func New(config Config, secure *tls.Config, producer string, maxAnswer int, log *slog.Logger) *Client {
	return &Client{config, producer, maxAnswer, log, &http.Client{
		Transport: &http.Transport{TLSClientConfig: secure, MaxIdleConnsPerHost: 8, IdleConnTimeout: 20 * time.Second}, Timeout: config.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends the connections that were kept for later requests.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Reply is an answer of PuppetDB's API.
type Reply struct {
	Status      int
	ContentType string
	// Records is the header X-Records, or empty.
	Records string
	Body    []byte
}

func (r Reply) failure() error {
	return fmt.Errorf("status %d: %.2000s", r.Status, strings.TrimSpace(string(r.Body)))
}

// send returns an error, which names the server, for no answer or for a fault of the server.
func (c *Client) send(ctx context.Context, server, method, path string, params url.Values, body []byte) (reply Reply, err error) {
	defer func() {
		if wrapper, isWrapped := errors.AsType[*url.Error](err); isWrapped {
			err = wrapper.Err
		}
		if err != nil {
			err = fmt.Errorf("the PuppetDB at %s: %w", server, err)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, method, server+path+"?"+params.Encode(), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, RelayHeader: {"true"}}
	response, err := c.http.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	reply = Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Records: response.Header.Get("X-Records")}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, int64(c.MaxAnswer)+1))
	switch {
	case len(reply.Body) > c.MaxAnswer:
		err = fmt.Errorf("the answer is over the max_answer_size of %d bytes", c.MaxAnswer)
	case err == nil && !slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusNotFound}, reply.Status):
		err = reply.failure()
	}
	return reply, err
}

// Relay returns the answer of the first server that has one. Path is escaped.
func (c *Client) Relay(ctx context.Context, method, path string, params url.Values, body []byte) (Reply, error) {
	var failures error
	for _, server := range c.Servers {
		reply, err := c.send(ctx, server, method, path, params, body)
		if err == nil {
			return reply, nil
		}
		failures = errors.Join(failures, err)
	}
	return Reply{}, failures
}

// Query returns the JSON array that answers PQL or an AST.
func (c *Client) Query(ctx context.Context, q value.Value) ([]byte, error) {
	body, err := json.Append(nil, value.NewHash(1).SetField("query", q))
	if err != nil {
		return nil, err
	}
	reply, err := c.Relay(ctx, http.MethodPost, QueryPath, nil, body)
	rows := bytes.TrimSpace(reply.Body)
	switch {
	case err != nil:
		return nil, err
	case reply.Status != http.StatusOK:
		return nil, query.Errorf(0, "PuppetDB refuses the query, with %v", reply.failure())
	case !bytes.HasPrefix(rows, []byte("[")) || rawjson.Check(string(rows)) != nil:
		// It streams its rows, so a failure half-way comes with the status 200.
		return nil, errors.New("PuppetDB's answer is not a whole JSON array")
	}
	return rows, nil
}

// Submit sends a command to the first server that takes it or, with command_broadcast, to all.
// With soft_write_failure, a failure is logged and not returned.
func (c *Client) Submit(ctx context.Context, command record.Command) error {
	err := c.submit(ctx, command)
	if err != nil && c.SoftWriteFailure {
		c.Log.Error("PuppetDB missed a command", "error", err)
		return nil
	}
	return err
}

func (c *Client) submit(ctx context.Context, command record.Command) error {
	params := url.Values{
		"command": {command.Name}, "version": {strconv.Itoa(command.Version)},
		"certname": {command.Node}, "producer-timestamp": {record.FormatTime(command.Produced)},
	}
	var failures error
	taken := 0
	for _, server := range slices.Concat(c.Servers, c.SubmitOnly) {
		reply, err := c.send(ctx, server, http.MethodPost, CommandPath, params, command.Body)
		if err == nil && reply.Status != http.StatusOK {
			err = fmt.Errorf("the PuppetDB at %s: %w", server, reply.failure())
		}
		failures = errors.Join(failures, err)
		if err == nil {
			taken++
		}
		if taken > 0 && !c.Broadcast {
			break
		}
	}
	if taken < c.MinSubmissions {
		return fmt.Errorf("cannot submit %s for %s: %w", command.Name, command.Node, failures)
	}
	return nil
}

// SubmitReport sends a report as an agent sent it. It returns every failure, for the caller to try again.
func (c *Client) SubmitReport(ctx context.Context, body []byte, received time.Time) error {
	report, err := record.ReadReport(record.Stamp{Producer: c.Producer, Produced: received, Received: received}, string(body))
	if err != nil {
		return err
	}
	return c.submit(ctx, report.Command())
}

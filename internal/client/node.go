package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	valuejson "bunraku/internal/value/json"
)

const api = "/puppet/v3/"

// Node says who asks, in which environment and for which run.
type Node struct {
	Name, Environment, TransactionUUID string
	// JobID names the job that started the run, if one did.
	JobID string
}

func (c *Client) nodeQuery(n Node) url.Values {
	query := url.Values{"environment": {n.Environment}, "transaction_uuid": {n.TransactionUUID}}
	// The server's $server_facts and classifiers tell a chosen environment from the default.
	if c.settings.IsSet(setting.Environment) {
		query.Set("configured_environment", c.settings.String(setting.Environment))
	}
	return query
}

// Environment returns the one that the server has for a node, or "" if it names none.
func (c *Client) Environment(ctx context.Context, n Node) (string, error) {
	text, err := c.fetch(ctx, request{method: http.MethodGet, address: c.server(), path: api + "node/" + n.Name, query: c.nodeQuery(n), accept: mimeJSON})
	if err != nil {
		return "", err
	}
	var node struct{ Environment string }
	if err := json.Unmarshal(text, &node); err != nil {
		return "", fmt.Errorf("cannot read the server's description of the node: %w", err)
	}
	return node.Environment, nil
}

// Catalog sends a node's facts, and returns its catalog in the wire format.
func (c *Client) Catalog(ctx context.Context, n Node, facts *value.Hash) ([]byte, error) {
	encoded, err := c.encodeFacts(n, facts)
	if err != nil {
		return nil, err
	}
	form := c.nodeQuery(n)
	form.Set("facts_format", mimeJSON)
	// The form encodes them a second time, as the server expects.
	form.Set("facts", strings.ReplaceAll(url.QueryEscape(string(encoded)), "+", "%20"))
	form.Set("job_uuid", n.JobID)
	form.Set("check_environment", "true")
	form.Set("checksum_type", strings.Join(c.settings.List(setting.SupportedChecksumTypes), "."))
	return c.fetch(ctx, request{
		method: http.MethodPost, address: c.server(), path: api + "catalog/" + n.Name, query: url.Values{"environment": {n.Environment}},
		accept: "application/vnd.puppet.rich+json, " + mimeJSON, contentType: "application/x-www-form-urlencoded", body: bodyOf([]byte(form.Encode())),
	})
}

func (c *Client) encodeFacts(n Node, facts *value.Hash) ([]byte, error) {
	now := time.Now()
	encoded, err := valuejson.Append(nil, value.NewHash(4).
		SetField("name", value.String(n.Name)).
		SetField("values", facts).
		SetField("timestamp", value.String(now.Format(time.RFC3339Nano))).
		SetField("expiration", value.String(now.Add(c.settings.Duration(setting.RunInterval)).Format(time.RFC3339Nano))))
	if err != nil {
		return nil, fmt.Errorf("Could not render the facts to JSON: %w", err)
	}
	return encoded, nil
}

// SendFacts has the server store a node's facts.
func (c *Client) SendFacts(ctx context.Context, n Node, facts *value.Hash) error {
	encoded, err := c.encodeFacts(n, facts)
	if err != nil {
		return err
	}
	return c.put(ctx, c.server(), "facts", n, encoded)
}

// SendReport sends a run's report, which is in JSON.
func (c *Client) SendReport(ctx context.Context, n Node, report []byte) error {
	return c.put(ctx, c.serverFor(setting.ReportServer, setting.ReportPort), "report", n, report)
}

func (c *Client) put(ctx context.Context, address, kind string, n Node, content []byte) error {
	return c.do(ctx, request{
		method: http.MethodPut, address: address, path: api + kind + "/" + n.Name, query: url.Values{"environment": {n.Environment}},
		accept: mimeJSON, contentType: mimeJSON, body: bodyOf(content),
	}, discard)
}

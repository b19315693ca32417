package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Query returns the JSON array that answers PQL or an AST.
func (c *Client) Query(ctx context.Context, q value.Value) ([]byte, error) {
	body, err := json.Append(nil, value.NewHash(1).SetField("query", q))
	if err != nil {
		return nil, err
	}
	rows, err := c.Exchange(ctx, http.MethodPost, "/pdb/query/v4", nil, body)
	status, refused := errors.AsType[*StatusError](err)
	if refused && status.Code == http.StatusBadRequest {
		return nil, errors.New(status.Message) // the fault is the query's, not the server's
	}
	return rows, err
}

// TLSConfig returns the means to reach another service, such as PuppetDB, under this identity.
func (id *Identity) TLSConfig() *tls.Config { return id.tlsConfig() }

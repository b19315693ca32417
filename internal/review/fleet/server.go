package fleet

import (
	"context"
	"fmt"
	"net/http"

	"bunraku/internal/client"
)

// Prefix begins the path of the server's routes for reviews.
const Prefix = "/bunraku/v1/fleet/"

type server struct {
	// ctx is the whole review's, since an answer outlives the compile that first needs it.
	ctx    context.Context
	client *client.Client
}

// Connect returns the fleet of a server.
func Connect(ctx context.Context, c *client.Client) (*Fleet, error) { return open(server{ctx, c}) }

func (s server) get(route string) ([]byte, error) {
	return s.client.Exchange(s.ctx, http.MethodGet, Prefix+route, nil, nil)
}

func (s server) query(text []byte) ([]byte, error) {
	return s.client.Exchange(s.ctx, http.MethodPost, "/pdb/query/v4", nil, fmt.Appendf(nil, `{"query":%s}`, text))
}

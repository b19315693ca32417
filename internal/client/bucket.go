package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/filebucket"
)

type bucket struct {
	ctx                  context.Context
	client               *Client
	address, environment string
}

// Buckets returns the remote filebuckets of a run.
func (c *Client) Buckets(ctx context.Context, environment string) filebucket.Remote {
	return func(host, port string) filebucket.Store {
		ownHost, ownPort, _ := net.SplitHostPort(c.server()) // it always has both
		return bucket{ctx, c, net.JoinHostPort(cmp.Or(host, ownHost), cmp.Or(port, ownPort)), environment}
	}
}

func (b bucket) request(method string, sum checksum.Sum) request {
	return request{
		method: method, address: b.address, path: api + "file_bucket_file/" + string(sum.Kind) + "/" + sum.Value,
		query: url.Values{"environment": {b.environment}}, accept: mimeBinary,
	}
}

func (b bucket) Backup(path string) (string, error) {
	digest, err := b.store(path)
	if err != nil {
		return "", fmt.Errorf("Could not back up %s: %w", path, err)
	}
	return digest, nil
}

func (b bucket) store(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digester := checksum.Kind(b.client.settings.String(setting.DigestAlgorithm)).Digester()
	size, err := io.Copy(digester, file)
	if err != nil {
		return "", err
	}
	r := b.request(http.MethodHead, digester.Sum())
	// The absolute path keeps its own slash after this one.
	r.path += "/" + path
	if err = b.client.do(b.ctx, r, discard); hasStatus(err, http.StatusNotFound) {
		r.method, r.contentType, r.body = http.MethodPut, mimeBinary, io.NewSectionReader(file, 0, size)
		err = b.client.do(b.ctx, r, discard)
	}
	return digester.Sum().Value, err
}

func (b bucket) Copy(w io.Writer, digest string) error {
	sum, err := filebucket.ParseDigest(digest)
	if err != nil {
		return err
	}
	return b.client.do(b.ctx, b.request(http.MethodGet, sum), func(content io.Reader, _ int64) error {
		if err := copyVerified(w, content, sum); err != nil {
			// What was written cannot be taken back, so the request must not be repeated.
			return errors.New(err.Error())
		}
		return nil
	})
}

func copyVerified(w io.Writer, content io.Reader, sum checksum.Sum) error {
	digester := sum.Kind.Digester()
	if _, err := io.Copy(io.MultiWriter(w, digester), content); err != nil {
		return err
	}
	if got := digester.Sum(); !got.Satisfies(sum) {
		return fmt.Errorf("the server sent content with the checksum %s, not %s", got, sum)
	}
	return nil
}

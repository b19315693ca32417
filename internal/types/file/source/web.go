package source

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"bunraku/internal/download"
	"bunraku/internal/types/file/checksum"
)

// Web returns the Server for http: and https: sources. Its client is made on first use.
func Web(client func() (*download.Client, error)) Server { return web(client) }

type web func() (*download.Client, error)

func (w web) Find(ctx context.Context, uri string, q Query) (*Metadata, error) {
	client, err := w()
	if err != nil {
		return nil, err
	}
	header, err := client.Head(ctx, uri)
	if status, ok := errors.AsType[*download.StatusError](err); ok &&
		(status.Code == http.StatusNotFound || status.Code == http.StatusGone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := &Metadata{URI: uri, Relative: ".", Type: "file"}
	for _, kind := range []checksum.Kind{checksum.SHA256, checksum.SHA1, checksum.MD5} {
		// A weak ETag begins with W/, and so is no valid sum.
		sum := checksum.Sum{Kind: kind, Value: strings.ToLower(strings.Trim(header.Get("ETag"), `"`))}
		if q.ETag && sum.Valid() {
			found.Sum, found.Guessed = sum, true
			return found, nil
		}
	}
	for _, kind := range []checksum.Kind{q.Checksum, checksum.SHA256, checksum.SHA1, checksum.MD5, checksum.MTime} {
		if sum := (checksum.Sum{Kind: kind, Value: announced(header, kind)}); sum.Value != "" && sum.Valid() {
			found.Sum = sum
			break
		}
	}
	return found, nil
}

// announced returns the checksum of one kind that a server's headers give.
func announced(header http.Header, kind checksum.Kind) string {
	if kind == checksum.MTime {
		modified, err := http.ParseTime(header.Get("Last-Modified"))
		if err != nil {
			return ""
		}
		return modified.UTC().Format(time.DateTime + " UTC")
	}
	if text := header.Get("X-Checksum-" + string(kind)); text != "" || kind != checksum.MD5 {
		return strings.ToLower(text)
	}
	digest, _ := base64.StdEncoding.DecodeString(header.Get("Content-MD5"))
	return hex.EncodeToString(digest)
}

func (web) Search(context.Context, string, Query) ([]*Metadata, error) {
	return nil, errors.New("cannot recurse into an HTTP source")
}

func (w web) Read(ctx context.Context, uri string, consume func(io.Reader, int64) error) error {
	client, err := w()
	if err != nil {
		return err
	}
	return client.Get(ctx, uri, func(r *download.Response) error { return consume(r.Body, r.Length) })
}

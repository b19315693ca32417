package api

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/server/batch"
	"bunraku/internal/server/code"
	"bunraku/internal/server/pack"
)

const (
	plainJSON = "application/json"
	richJSON  = "application/vnd.puppet.rich+json"
	octets    = "application/octet-stream"
	plainText = "text/plain"
	// smallBody bounds a request that needs no certificate, or that holds only parameters.
	smallBody = 64 << 10
)

// call is one request and its reply.
type call struct {
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	// endpoint names the route, for metrics, and key is the rest of the path.
	endpoint, key string
	// cert is nil, and node empty, for a client without a certificate.
	cert *x509.Certificate
	node string
	// local says that the call came to query_address.
	local       bool
	params      url.Values
	environment string
	// maxBody bounds facts, reports and backups, and patience the wait for a client to read.
	maxBody  int64
	patience time.Duration
	// held is how much of memory is this call's.
	memory *allowance
	held   int64
	// status is 0 until the reply begins.
	status int
}

// prepare reads the query, and checks what every request of an agent's run must have.
func (c *call) prepare(r *route, maxBody int64) (err error) {
	c.maxBody = maxBody
	if c.params, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return badRequest("the query is not valid: %v", err)
	}
	switch {
	case r.reply == "":
		return nil
	case c.r.Header.Get("Accept") == "":
		return badRequest("Missing required Accept header")
	case !c.accepts(r.reply) && (r.reply != richJSON || !c.accepts(plainJSON)):
		return failure{http.StatusNotAcceptable, "No supported formats are acceptable; this endpoint has " + r.reply}
	case c.r.Method == http.MethodPost:
		return nil // the environment may be in the form
	}
	return c.readEnvironment()
}

func (c *call) readEnvironment() error {
	name := c.params.Get("environment")
	if name == "" {
		return badRequest("An environment parameter must be specified")
	} else if !code.ValidName(name) {
		return badRequest("The environment must be purely alphanumeric, not %.300q", name)
	}
	c.environment = name
	return nil
}

// readForm lays the form of a POST over the query.
func (c *call) readForm(limit int64) error {
	if c.r.Method != http.MethodPost {
		return nil
	}
	body, err := c.body(limit)
	if err != nil {
		return err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return badRequest("the form is not valid: %v", err)
	}
	for name, values := range form {
		c.params[name] = values
	}
	return c.readEnvironment()
}

func (c *call) accepts(media string) bool {
	for item := range strings.SplitSeq(c.r.Header.Get("Accept"), ",") {
		item, _, _ = strings.Cut(item, ";")
		if item = strings.TrimSpace(item); item == media || item == "*/*" {
			return true
		}
	}
	return false
}

func (c *call) body(limit int64) ([]byte, error) {
	tooLarge := failure{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes", limit)}
	if c.r.ContentLength > limit {
		return nil, tooLarge
	}
	reader, size := http.MaxBytesReader(c.w, c.r.Body, limit), c.r.ContentLength
	if size < 0 { // it comes in chunks
		size = limit
	}
	if busy := c.hold(size); busy != nil {
		// An agent reads the answer only once it has sent everything.
		_, _ = io.Copy(io.Discard, reader)
		return nil, busy
	}
	body := bytes.NewBuffer(make([]byte, 0, max(c.r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(reader)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, failure{http.StatusRequestTimeout, "the body took longer than the request_timeout"}
	} else if err != nil {
		return nil, badRequest("cannot read the body: %v", err)
	}
	return body.Bytes(), nil
}

func decode[T any](body []byte, err error) (v T, _ error) {
	if err != nil {
		return v, err
	}
	if err := json.Unmarshal(body, &v); err != nil {
		return v, badRequest("the body is not the JSON expected: %v", err)
	}
	return v, nil
}

func (c *call) begin(status int, media string, length int64) {
	c.status = status
	c.w.Header().Set("Content-Type", media)
	if status != http.StatusNoContent && status != http.StatusNotModified {
		c.w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
	}
	c.extend()
	c.w.WriteHeader(status)
}

func (c *call) extend() {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(c.patience)) // every HTTP/1 connection can
}

// Write gives each part of a reply its own deadline, so that a large file may take long but a client may not stall.
func (c *call) Write(part []byte) (int, error) {
	c.extend()
	return batch.Write(c.r.Context(), c.w, part)
}

func (c *call) send(status int, media string, body []byte) error {
	if c.begin(status, media, int64(len(body))); len(body) == 0 {
		return nil
	}
	_, err := c.Write(body)
	return err
}

// packs reports whether the client takes gzip.
func (c *call) packs() bool {
	for item := range strings.SplitSeq(c.r.Header.Get("Accept-Encoding"), ",") {
		if name, weight, _ := strings.Cut(item, ";"); strings.TrimSpace(name) == "gzip" {
			quality, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 64)
			return err != nil || quality > 0
		}
	}
	return false
}

// pack returns a large reply in the form that sendPacked takes.
func (c *call) pack(body []byte) []byte {
	if c.packs() {
		return pack.Gzip(body)
	}
	return body
}

func (c *call) sendPacked(media string, packed []byte) error {
	if c.w.Header().Set("Vary", "Accept-Encoding"); c.packs() {
		c.w.Header().Set("Content-Encoding", "gzip")
	}
	return c.send(http.StatusOK, media, packed)
}

func (c *call) sendText(text string, err error) error {
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, plainText, []byte(text))
}

func (c *call) sendNothing(err error) error {
	if err != nil {
		return err
	}
	return c.send(http.StatusNoContent, plainText, nil)
}

func sendJSON[T any](c *call, status int, v T) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return c.send(status, plainJSON, body)
}

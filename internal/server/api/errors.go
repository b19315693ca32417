package api

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"

	"bunraku/internal/server/ca"
	"bunraku/internal/server/catalogs"
	"bunraku/internal/server/code"
	"bunraku/internal/server/files"
	"bunraku/internal/server/store"
)

// failure is an error with its own status.
type failure struct {
	status  int
	message string
}

func (f failure) Error() string { return f.message }

func badRequest(format string, args ...any) error {
	return failure{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func (c *call) forbidden(why string) error {
	return failure{http.StatusForbidden, fmt.Sprintf("Forbidden request: %s (method :%s): %s.", c.r.URL.EscapedPath(), strings.ToLower(c.r.Method), why)}
}

func unsupported(what string) func(*call) error {
	return func(*call) error { return failure{http.StatusNotImplemented, "this server does not offer " + what} }
}

// explain returns an error's status, Puppet's name for its kind, and its message.
func (c *call) explain(err error) (status int, kind, message string) {
	if f, ok := errors.AsType[failure](err); ok {
		return f.status, "RUNTIME_ERROR", f.message
	}
	_, refused := errors.AsType[ca.Refusal](err)
	switch {
	case refused || errors.Is(err, files.ErrInvalid):
		status = http.StatusBadRequest
	case errors.Is(err, files.ErrEscapes):
		status = http.StatusForbidden
	case errors.Is(err, store.ErrNotFound) || errors.Is(err, files.ErrNotFound):
		return http.StatusNotFound, "RESOURCE_NOT_FOUND", "Could not find " + c.endpoint + " " + c.key
	case errors.Is(err, code.ErrUnknown):
		return http.StatusNotFound, "ENVIRONMENT_NOT_FOUND", "Could not find environment '" + c.environment + "'"
	case errors.Is(err, catalogs.ErrBusy) || errors.Is(err, code.ErrDeploying):
		status = http.StatusServiceUnavailable
	case errors.Is(err, store.ErrFull):
		// The rest of the cause may name paths, which are not for strangers.
		return http.StatusServiceUnavailable, "RUNTIME_ERROR", store.ErrFull.Error()
	case c.cert == nil && !c.local || c.endpoint == "other":
		// The cause may name paths or the database, which are not for strangers.
		return http.StatusInternalServerError, "RUNTIME_ERROR", "see the server's log"
	default:
		status = http.StatusInternalServerError
	}
	return status, "RUNTIME_ERROR", err.Error()
}

func (c *call) fail(err error) {
	status, kind, message := c.explain(err)
	if status == http.StatusServiceUnavailable {
		// The spread keeps those turned away together from returning together.
		c.w.Header().Set("Retry-After", strconv.Itoa(5+rand.IntN(26)))
	}
	// A client that has gone is logged with the first error.
	if status == http.StatusForbidden || strings.HasPrefix(c.r.URL.Path, caPrefix) {
		_ = c.send(status, plainText, []byte(message))
		return
	}
	title := http.StatusText(status)
	if status == http.StatusInternalServerError {
		title = "Server Error"
	}
	_ = sendJSON(c, status, map[string]string{"message": title + ": " + message, "issue_kind": kind})
}

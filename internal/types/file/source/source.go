// Package source finds and reads what file's source attribute names.
//
//	source.go  Server, Metadata, and the forms of a source
//	disk.go    files on this machine
//	mounts.go  where puppet:/// leads without a server
//	web.go     http: and https:
package source

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"bunraku/internal/download"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
)

// Server answers for the sources of one scheme. It is safe for concurrent use.
type Server interface {
	// Find describes a source, or returns nil if there is none.
	Find(ctx context.Context, uri string, q Query) (*Metadata, error)
	// Search describes a source and all beneath it, the source first, or
	// returns nothing if there is none. It may leave each Sum unknown.
	Search(ctx context.Context, uri string, q Query) ([]*Metadata, error)
	// Read hands a file's content to consume, with its size or -1. If the
	// transfer breaks, it may call consume again from the start.
	Read(ctx context.Context, uri string, consume func(content io.Reader, size int64) error) error
}

// Query says what is wanted of a source.
type Query struct {
	// Checksum is the kind preferred. A server may know only another.
	Checksum checksum.Kind
	// ETag prefers a web server's ETag, if that looks like a digest.
	ETag bool
	// Walk's FollowLinks counts for Find too.
	Walk fileset.Options
}

// Metadata describes one source.
type Metadata struct {
	URI string
	// Relative is the path beneath the source that was searched, "." for itself.
	Relative string
	// Type is as fileset.TypeOf names it.
	Type string
	// Sum is zero if it is not known.
	Sum checksum.Sum
	// Guessed says that Sum only looks like a digest of the content, so a file that differs may still be right.
	Guessed bool
	// Destination is where a link leads.
	Destination string
	// Permissions is nil if the server has none.
	Permissions *Permissions
}

// Permissions are a source's owner, group and Unix permission bits.
type Permissions struct {
	UID, GID int
	Mode     uint32
}

// Scheme returns the scheme of what Normalize returned.
func Scheme(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return strings.ToLower(scheme)
}

// IsWeb reports whether a source is fetched over HTTP.
func IsWeb(uri string) bool { return strings.HasPrefix(Scheme(uri), "http") }

// Shown returns a source without the credentials that a web address may hold.
func Shown(uri string) string {
	if IsWeb(uri) {
		return download.Redact(uri)
	}
	return uri
}

// Normalize checks a declared source, and returns it as a URI. As in Puppet,
// only web addresses are percent-encoded; the others spell a path as it is.
func Normalize(text string) (string, error) {
	if strings.HasPrefix(text, "/") {
		return "file:///" + strings.Trim(text, "/"), nil
	}
	scheme, rest, absolute := strings.Cut(text, ":")
	switch scheme = strings.ToLower(scheme); {
	case !absolute || scheme == "" || strings.Contains(scheme, "/"):
		return "", fmt.Errorf("Cannot use relative URLs '%s'", text)
	case !strings.HasPrefix(rest, "/"):
		return "", fmt.Errorf("Cannot use opaque URLs '%s'", text)
	case scheme == "http" || scheme == "https":
		if u, err := url.Parse(text); err != nil || u.Host == "" {
			// The text is not shown, since it may hold a password.
			return "", fmt.Errorf("Could not understand source: it is not a valid %s URL", scheme)
		}
	case scheme != "file" && scheme != "puppet":
		return "", fmt.Errorf("Cannot use URLs of type '%s' as source for fileserving", scheme)
	}
	if trimmed := strings.TrimRight(text, "/"); !strings.HasSuffix(trimmed, ":") {
		return trimmed, nil
	}
	return text, nil
}

// Split returns the host and the absolute path of a file: or puppet: URI.
func Split(uri string) (server, path string) {
	_, rest, _ := strings.Cut(uri, ":")
	if rest, ok := strings.CutPrefix(rest, "//"); ok {
		server, path, _ = strings.Cut(rest, "/")
		return server, "/" + path
	}
	return "", rest
}

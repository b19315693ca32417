package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// longTransfer is the size from which a copy's progress is worth showing.
const longTransfer = 8 << 20

func (t *fileType) serverOf(uri string) source.Server {
	switch source.Scheme(uri) {
	case "puppet":
		return t.puppet
	case "file":
		return source.Files()
	}
	return t.web
}

func (f *File) needsNetwork() bool {
	if f.spec.pinned.Kind != "" || f.listedInFull() {
		return false
	}
	return slices.ContainsFunc(f.spec.sources, func(uri string) bool {
		return source.IsWeb(uri) || f.t.remote && source.Scheme(uri) == "puppet"
	})
}

func (f *File) listedInFull() bool {
	return f.listed != nil && (f.listed.Sum.Kind != "" || f.listed.Type != regular)
}

func (s *spec) query() source.Query {
	return source.Query{Checksum: s.checksum, ETag: s.byETag, Walk: s.walk}
}

// shown returns a source as messages may name it.
func (s *spec) shown(uri string) string {
	if s.secretSource {
		return value.Redacted
	}
	return source.Shown(uri)
}

// sourceError is a failure to get at a source, which may name any part of it.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// conceal keeps a Sensitive source out of an error.
func (s *spec) conceal(err error) error {
	if _, ok := errors.AsType[sourceError](err); !ok || !s.secretSource {
		return err
	}
	if status, ok := errors.AsType[*download.StatusError](err); ok {
		return fmt.Errorf("Could not retrieve the source %s: %w", value.Redacted, status)
	}
	return fmt.Errorf("Could not retrieve the source %s", value.Redacted)
}

// findSource returns the first source that exists. As in Puppet, a web
// server's refusal passes on to the next, but no answer at all is an error.
func (s *state) findSource() (*source.Metadata, error) {
	if s.file.listedInFull() {
		return s.file.listed, nil
	}
	t := s.file.t
	names := make([]string, len(s.sources))
	for i, uri := range s.sources {
		names[i] = s.shown(uri)
		found, err := t.serverOf(uri).Find(t.run.Context, uri, s.query())
		if status, refused := errors.AsType[*download.StatusError](err); refused && i+1 < len(s.sources) {
			s.log(diag.Warning, "Passing over the source %s: %v", names[i], status)
		} else if err != nil {
			return nil, sourceError{fmt.Errorf("Could not retrieve file metadata for %s: %w", names[i], err)}
		} else if found != nil {
			return found, nil
		}
	}
	return nil, fmt.Errorf("Could not retrieve information from environment %s source(s) %s",
		t.run.Environment.Name, strings.Join(names, ", "))
}

// adoptSource completes the declaration from the source, whose kind overrides
// any ensure but absent.
func (s *state) adoptSource() (err error) {
	if s.from, err = s.findSource(); err != nil {
		return err
	}
	s.date = dateOf(s.from)
	if s.ensure() == absent {
		return nil
	}
	switch s.from.Type {
	case link:
		s.targets = []string{s.from.Destination}
	case regular, directory:
	default:
		return fmt.Errorf("Cannot copy %s: it is a %s", s.shown(s.from.URI), s.from.Type)
	}
	s.ensures = []string{s.from.Type}
	if s.sourcePermissions == "use" || s.sourcePermissions == "use_when_creating" && s.info == nil {
		s.adoptPermissions(s.from.Permissions)
	}
	return nil
}

func (s *state) adoptPermissions(p *source.Permissions) {
	if p == nil {
		return
	}
	if len(s.modes) == 0 {
		s.modes = []mode{{bits: p.Mode}}
	}
	if len(s.owners) == 0 && isRoot() {
		s.owners = []string{strconv.Itoa(p.UID)}
	}
	if len(s.groups) == 0 && isRoot() {
		s.groups = []string{strconv.Itoa(p.GID)}
	}
}

func (s *state) readSource(consume func(io.Reader) error) (err error) {
	if s.fetched != nil {
		if _, err := s.fetched.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return consume(s.fetched)
	}
	if s.from == nil {
		if s.from, err = s.findSource(); err != nil {
			return err
		}
	}
	run, uri := s.file.t.run, s.from.URI
	reached := false
	err = s.file.t.serverOf(uri).Read(run.Context, uri, func(content io.Reader, size int64) error {
		transfer := &transfer{ctx: run.Context, content: content, advance: func(int) {}}
		if size >= longTransfer || size < 0 {
			var done func()
			transfer.advance, done = run.Transfer(s.path, size)
			defer done()
		}
		err := consume(transfer)
		reached = err != nil && !transfer.broken
		return err
	})
	if err != nil && !reached {
		return sourceError{err}
	}
	return err
}

// transfer reports a copy's progress, and ends it when the run is stopped.
type transfer struct {
	ctx     context.Context
	content io.Reader
	advance func(int)
	broken  bool
}

func (t *transfer) Read(p []byte) (int, error) {
	if t.ctx.Err() != nil {
		return 0, context.Cause(t.ctx)
	}
	n, err := t.content.Read(p)
	t.advance(n)
	t.broken = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

// digestKind is the kind for content whose source gives no checksum.
func (s *state) digestKind() checksum.Kind {
	if s.checksum.IsDigest() {
		return s.checksum
	}
	return s.file.t.digest()
}

func (s *state) learnSum(sum checksum.Sum) {
	described := *s.from
	described.Sum, described.Guessed = sum, false
	s.from = &described
	s.noteDownload(sum)
}

// fetch downloads the source to learn its digest, and keeps it for writing.
func (s *state) fetch() error {
	spool, err := os.CreateTemp("", "bunraku-source")
	if err != nil {
		return err
	}
	// Without a name, it goes when the process does, however that ends.
	os.Remove(spool.Name())
	err = s.readSource(func(content io.Reader) error {
		digester := s.digestKind().Digester()
		size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(spool, 0), digester), content)
		if err != nil {
			return err
		}
		s.learnSum(digester.Sum())
		return spool.Truncate(size)
	})
	s.fetched = spool
	return err
}

func (s *state) dropFetched() {
	if s.fetched != nil {
		s.fetched.Close()
		s.fetched = nil
	}
}

// findDeclared returns the server and the description of what a value of source names. The run may have no catalog.
func findDeclared(run *resource.Run, declared string) (source.Server, *source.Metadata, error) {
	uri, err := source.Normalize(declared)
	if err != nil {
		return nil, nil, err
	}
	var registered resource.Type
	if run.Catalog != nil {
		// The run's own type knows where puppet: sources come from.
		registered, _ = run.Catalog.Type("file")
	}
	t, ok := registered.(*fileType)
	if !ok {
		t = newType(run)
	}
	server := t.serverOf(uri)
	found, err := server.Find(run.Context, uri, source.Query{Checksum: checksum.MTime, Walk: fileset.Options{FollowLinks: true}})
	return server, found, err
}

// SourceKind returns "file" or "directory" for what a value of source names, or "" if there is none.
func SourceKind(run *resource.Run, declared string) (string, error) {
	_, found, err := findDeclared(run, declared)
	if found == nil || err != nil {
		return "", err
	}
	return found.Type, nil
}

// ReadSource returns the content of what a value of source names, and whether it exists.
func ReadSource(run *resource.Run, declared string) (string, bool, error) {
	server, found, err := findDeclared(run, declared)
	if found == nil || err != nil {
		return "", false, err
	}
	var content []byte
	err = server.Read(run.Context, found.URI, func(r io.Reader, _ int64) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	return string(content), true, err
}

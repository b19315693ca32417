package file

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/source"
	"bunraku/internal/types/filebucket"
	"bunraku/internal/value"
)

// newFileMode is Puppet's for a file without a declared mode, whatever the umask.
const newFileMode = 0o644

func (s *state) managesContent() bool {
	return len(s.contents) > 0 || s.pinned.Kind == "" && s.from != nil && s.from.Type == regular
}

// sumOf returns the checksum that declared content has or, if it is one, is.
func (s *state) sumOf(content string) checksum.Sum {
	if sum, stored := s.storedAs(content); stored {
		return sum
	}
	return s.checksum.Of(content)
}

func (s *state) storedAs(content string) (checksum.Sum, bool) {
	sum, ok := checksum.Parse(content)
	return sum, ok && s.file.computed == nil
}

// wantedSum is zero while a source's checksum is not known.
func (s *state) wantedSum() checksum.Sum {
	switch {
	case s.pinned.Kind != "":
		return s.pinned
	case len(s.contents) > 0:
		return s.sumOf(s.contents[0])
	case s.from != nil:
		return s.from.Sum
	}
	return checksum.Sum{}
}

func (s *state) currentSum(kind checksum.Kind) (checksum.Sum, error) {
	if s.sum.Kind != kind {
		sum, err := kind.OfFile(s.path)
		if err != nil {
			return sum, fmt.Errorf("Could not read file %s: %w", s.path, host.Cause(err))
		}
		s.sum = sum
	}
	return s.sum, nil
}

func (s *state) currentContent(property string) (value.Value, error) {
	if s.kind != regular || property == "checksum_value" && len(s.sources) == 0 {
		return value.Undef, nil
	}
	sum, err := s.currentSum(s.checksum)
	return shownSum(property, sum), err
}

func shownSum(property string, sum checksum.Sum) value.Value {
	if sum.Kind == "" {
		return value.String("unknown")
	}
	if property == "checksum_value" {
		return value.String(sum.Value)
	}
	return value.String(sum.String())
}

func (s *state) compareContent(property string) (*resource.Change, error) {
	if !s.wantsRegular() || s.kind != regular {
		if s.ensure() == present {
			s.log(diag.Warning, "Ensure set to :present but file type is %s so no content will be synced", s.kind)
		}
		return nil, nil
	}
	if !s.replace {
		return nil, nil
	}
	inSync, err := s.hasWantedContent()
	if err == nil && !inSync && s.mustFetchToCompare() {
		if err = s.fetch(); err == nil {
			inSync, err = s.hasWantedContent()
		}
	}
	if inSync || err != nil {
		s.dropFetched()
	}
	if inSync {
		return nil, nil
	}
	// An error comes with its change, or the harness would log the declared content.
	change := &resource.Change{From: shownSum(property, s.sum), To: shownSum(property, s.wantedSum()), Sensitive: s.secret}
	change.HasDiff = s.showDiff
	return change, err
}

func (s *state) hasWantedContent() (bool, error) {
	wanted := s.wantedSum()
	if wanted.Kind == "" {
		return false, nil
	}
	if wanted.Kind.IsTime() && s.isDated() {
		return s.isAsDownloaded()
	}
	current, err := s.currentSum(wanted.Kind)
	if err != nil || current.Satisfies(wanted) {
		return err == nil, err
	}
	for i := 1; i < len(s.contents); i++ {
		if current.Satisfies(s.sumOf(s.contents[i])) {
			return true, nil
		}
	}
	return false, nil
}

// mustFetchToCompare holds for a web server that gives no digest. Its date may
// be missing or always new, and a rewrite on every run would refresh services.
func (s *state) mustFetchToCompare() bool {
	if s.from == nil || s.pinned.Kind != "" || !source.IsWeb(s.from.URI) {
		return false
	}
	return s.from.Sum.Kind == "" || s.from.Guessed || s.from.Sum.Kind.IsTime() && !s.checksum.IsTime()
}

// withContent hands consume a function that writes the wanted content. Consume
// may be called again if a transfer breaks.
func (s *state) withContent(consume func(fill func(io.Writer) error) error) error {
	switch {
	case len(s.sources) > 0:
		return s.readSource(func(content io.Reader) error {
			return consume(func(w io.Writer) error {
				_, err := io.Copy(w, content)
				return err
			})
		})
	case len(s.contents) == 0:
		return consume(func(io.Writer) error { return nil })
	}
	if sum, stored := s.storedAs(s.contents[0]); stored {
		return consume(func(w io.Writer) error { return s.copyFromBucket(w, sum) })
	}
	return consume(func(w io.Writer) error {
		_, err := io.WriteString(w, s.contents[0])
		return err
	})
}

func (s *state) copyFromBucket(w io.Writer, sum checksum.Sum) error {
	err := errors.New("Could not get filebucket from file")
	if s.bucket() != "" {
		var bucket filebucket.Store
		if bucket, err = filebucket.Named(s.file.t.run, s.bucket()); err == nil {
			err = bucket.Copy(w, sum.Value)
		}
	}
	if err != nil {
		return fmt.Errorf("Could not retrieve content for %s from filebucket: %w", sum, err)
	}
	return nil
}

// write puts the wanted content in the place of whatever is at the path, which
// stays until that content is complete and valid.
func (s *state) write() error {
	defer s.dropFetched()
	opts, err := s.writeOptions()
	if err != nil {
		return err
	}
	ok, err := s.mayDisplace()
	if err != nil {
		return err
	}
	if !ok {
		return fmt.Errorf("cannot write %s: %w", s.path, syscall.EISDIR)
	}
	if s.kind == directory {
		opts.RemoveDir = func() error { return host.RemoveTree(s.path) }
	}
	if err := s.requireParent(); err != nil {
		return err
	}
	err = s.withContent(func(fill func(io.Writer) error) error {
		return host.Write(s.path, opts, func(w io.Writer) error { return s.fillChecked(w, fill) })
	})
	if err != nil {
		return err
	}
	return s.settle()
}

func (s *state) fillChecked(w io.Writer, fill func(io.Writer) error) error {
	wanted := s.wantedSum()
	if s.from != nil && (wanted.Kind == "" || s.from.Guessed && s.pinned.Kind == "" || wanted.Kind.IsTime() && s.isDated()) {
		wanted = checksum.Sum{Kind: s.digestKind()}
	}
	if !wanted.Kind.IsDigest() {
		return fill(w)
	}
	digester := wanted.Kind.Digester()
	if err := fill(io.MultiWriter(w, digester)); err != nil {
		return err
	}
	switch written := digester.Sum(); {
	case wanted.Value == "":
		s.learnSum(written)
	case written.Satisfies(wanted):
	case s.secret:
		return errors.New("File written to disk did not match desired checksum; discarding changes")
	default:
		return fmt.Errorf("File written to disk did not match desired checksum; discarding changes (%s vs %s)", written, wanted)
	}
	return nil
}

// writeOptions sets the owner and mode before the content is in place, so that
// it is never open to the wrong users. An account that does not exist is left
// for settle to report: Puppet writes the file all the same.
func (s *state) writeOptions() (host.WriteOptions, error) {
	opts := host.WriteOptions{StagingDir: s.stagingDir, NewMode: newFileMode, KeepFolderLabel: true, BeforeCommit: s.file.t.run.AwaitRecord}
	uid, gid := -1, -1
	if s.kind == regular {
		// These count where the path is a link that was followed, and is now replaced.
		uid, gid, opts.NewMode = host.Ownership(s.info)
		if s.follow {
			opts.UID, opts.GID = &uid, &gid
		}
	}
	if id, ok := s.account("owner").toSet(uid); ok && isRoot() {
		opts.UID = &id
	}
	if id, ok := s.account("group").toSet(gid); ok && isRoot() {
		opts.GID = &id
	}
	if len(s.modes) > 0 {
		bits, err := s.wantedBits(opts.NewMode, false)
		if err != nil {
			return opts, err
		}
		opts.Mode = &bits
	}
	if len(s.contents) == 0 && len(s.sources) == 0 {
		// Puppet only opens such a file, which goes through a dangling link.
		opts.FollowLink = s.follow && s.info == nil
	} else if s.validator.command != "" {
		opts.Validate = s.validate
	}
	return opts, nil
}

// validator is validate_cmd.
type validator struct {
	command, token string
	secret         bool
}

func (s *state) validate(staged string) error {
	line := s.validator.line(staged)
	output, err := host.Output(s.file.t.run.Context, host.Command{
		Args: host.CommandLine(line), Label: line, Combine: true, Abridge: true, Sensitive: s.validator.secret,
		Debug: func(message string) { s.log(diag.Debug, "%s", message) },
	})
	if s.secret || s.validator.secret {
		// A validator quotes the lines that it finds wrong.
		if exit, ok := errors.AsType[*host.ExitError](err); ok {
			exit.Result.Stdout = value.Redacted
		}
		return err
	}
	if err == nil {
		for line := range strings.Lines(output) {
			s.log(diag.Debug, "%s", strings.TrimSuffix(line, "\n"))
		}
	}
	return err
}

// line puts a path in place of each token, quoted to suit the quotes around the
// token: with recurse, a file's name is not the manifest's to choose.
func (v validator) line(path string) string {
	if v.token == "" {
		return v.command
	}
	var line strings.Builder
	var quote byte
	for rest := v.command; rest != ""; {
		if after, found := strings.CutPrefix(rest, v.token); found {
			word := host.ShellQuote(path)
			if quote != 0 && word != path {
				word = string(quote) + word + string(quote)
			}
			line.WriteString(word)
			rest = after
			continue
		}
		size := 1
		switch c := rest[0]; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && quote != '\'' && len(rest) > 1 && !strings.HasPrefix(rest[1:], v.token):
			size = 2
		}
		line.WriteString(rest[:size])
		rest = rest[size:]
	}
	return line.String()
}

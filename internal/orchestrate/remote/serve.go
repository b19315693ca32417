package remote

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bunraku/internal/host"
)

const (
	pollEvery = 10 * time.Millisecond
	// maxLine is where a line of output is broken.
	maxLine = 16 << 10
	// keepUnused is how long a build or a bundle stays without being used.
	keepUnused = 30 * 24 * time.Hour
	// keepReceipts is longer, since a plan that is resumed without them repeats work.
	keepReceipts = 365 * 24 * time.Hour
)

// taskDir is a task's folder on its host.
type taskDir string

// The worker holds the lock from before it starts until it has left its receipt.
func (d taskDir) lock() string    { return string(d) + "/lock" }
func (d taskDir) output() string  { return string(d) + "/output" }
func (d taskDir) receipt() string { return string(d) + "/receipt.json" }

// bundles has those of an AdHoc task, until it ends.
func (d taskDir) bundles() string { return string(d) + "/bundles" }

// private has all that may be secret, and is removed when the task ends.
func (d taskDir) private() string { return string(d) + "/private" }
func (d taskDir) request() string { return d.private() + "/request.json" }
func (d taskDir) files() string   { return d.private() + "/files" }

// server is the host's side of one conversation.
type server struct {
	request
	in  *bufio.Reader
	out io.Writer
	dir taskDir
	// offset and lines say how much of the output has been read.
	offset int64
	lines  int
}

// Serve is the hidden command ServeCommand, with its arguments.
func Serve(args []string, in io.Reader, out io.Writer) error {
	if len(args) == 1 {
		return work(taskDir(args[0]))
	}
	s := &server{in: bufio.NewReader(in), out: out}
	outcome, err := s.serve()
	if err != nil {
		return tell(out, message{Error: err.Error()})
	}
	if err := tell(out, message{End: &outcome}); err != nil || !s.Task.AdHoc {
		return err
	}
	// Without the acknowledgement the caller may be back for the receipt.
	if _, err := s.in.ReadByte(); err != nil {
		return nil
	}
	return host.RemoveTree(string(s.dir))
}

// receive reads a line of JSON.
func receive[T request | int64](in *bufio.Reader, into *T) error {
	line, err := in.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}

func (s *server) serve() (Outcome, error) {
	if err := receive(s.in, &s.request); err != nil {
		return Outcome{}, fmt.Errorf("the request is malformed: %w", err)
	}
	if s.Protocol != protocolVersion || !filepath.IsAbs(s.Places.State) {
		return Outcome{}, errors.New("the build of bunraku for this host is of another release than the orchestrator's")
	}
	s.Limits.Enforce()
	name := func(text string) string { return digest([]byte(text))[:32] }
	plan := filepath.Join(s.Places.State, "tasks", name(s.Task.Plan))
	_ = os.Chtimes(plan, time.Now(), time.Now())
	prune(filepath.Dir(plan), keepReceipts)
	prune(s.Places.Programs, keepUnused)
	prune(filepath.Join(s.Places.State, "bundles"), keepUnused)
	prune(filepath.Join(s.Places.State, "queries"), keepUnused)
	if s.Forget {
		return Outcome{}, host.RemoveTree(plan)
	}
	s.dir = taskDir(filepath.Join(plan, name(s.Task.Key)))
	if s.Task.AdHoc {
		s.dir = taskDir(filepath.Join(s.Places.State, "queries", name(s.Task.Key)))
	}
	if s.Task.Key == "" {
		s.dir, s.Attach, s.Heard = taskDir(filepath.Join(s.Places.State, "queries", host.NewUUID())), false, 0
		defer func() { _ = host.RemoveTree(string(s.dir)) }()
	}
	// What is above our own folder is shared with runs that other users may read.
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.Places.State), 0o755), os.MkdirAll(string(s.dir), 0o700)); err != nil {
		return Outcome{}, err
	}
	// Before the lock, which a transfer that stalls would hold for hours.
	for name, digest := range s.Bundles {
		if s.Attach {
			break // The task has what it needs, and will not be started again.
		}
		if err := s.fetch(name, s.bundleDir(digest)); err != nil {
			return Outcome{}, fmt.Errorf("cannot receive the folder %q: %w", name, err)
		}
	}
	return s.follow()
}

func (s *server) bundleDir(digest string) string {
	if s.Task.AdHoc {
		return filepath.Join(s.dir.bundles(), filepath.Base(digest))
	}
	return filepath.Join(s.Places.State, "bundles", filepath.Base(digest))
}

// follow starts the task unless it has a worker or a receipt, and passes on its output.
func (s *server) follow() (Outcome, error) {
	for first := true; ; first = false {
		outcome, started, err := s.look(first && !s.Attach)
		if first && err == nil {
			err = s.announce(started, outcome != nil)
		}
		if err == nil {
			err = s.relay(outcome != nil)
		}
		if err != nil {
			return Outcome{}, err
		}
		if outcome != nil {
			return *outcome, nil
		}
		time.Sleep(pollEvery)
	}
}

// look returns the task's outcome, if it has ended.
func (s *server) look(mayStart bool) (outcome *Outcome, started bool, err error) {
	lock, err := host.TryLock(s.dir.lock())
	if errors.Is(err, host.ErrLocked) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	defer lock.Close()
	if outcome, err = readReceipt(s.dir.receipt()); !errors.Is(err, fs.ErrNotExist) {
		return outcome, false, err
	}
	if err := host.RemoveTree(s.dir.private()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, false, err
	}
	if !mayStart {
		return &Outcome{Status: -1, Fault: "it was cut short: the host restarted, or the process was killed"}, false, nil
	}
	return nil, true, s.start(lock)
}

func (s *server) announce(started, ended bool) error {
	switch err := tell(s.out, message{Begun: true}); {
	case err != nil || started || s.Attach:
		return err
	case ended:
		return tell(s.out, message{Note: "This ended earlier, and is not repeated"})
	}
	return tell(s.out, message{Note: "This began earlier, and is still running"})
}

// start hands the lock to a worker, in a session of its own.
func (s *server) start(lock *os.File) error {
	if err := s.stage(); err != nil {
		return errors.Join(err, host.RemoveTree(s.dir.private()))
	}
	output, err := os.OpenFile(s.dir.output(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	worker, err := Self(ServeCommand, string(s.dir))
	if err == nil {
		worker.Dir = "/"
		_, err = host.Start(context.Background(), worker, host.Files{Stdout: output, Stderr: output, Extra: []*os.File{lock}})
	}
	return err
}

// Self returns the command that runs this program again, in this environment.
func Self(args ...string) (host.Command, error) {
	program, err := os.Executable()
	return host.Command{Args: append([]string{program}, args...), KeepLocale: true, KeepUserEnv: true}, err
}

func (s *server) stage() error {
	if err := os.MkdirAll(s.dir.files(), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.dir.files())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range s.Task.Files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, content, 0o600)); err != nil {
			return err
		}
	}
	for name, digest := range s.Bundles {
		if err := root.Symlink(s.bundleDir(digest), name); err != nil {
			return err
		}
	}
	s.Task.Files = nil
	text, err := json.Marshal(s.request)
	return errors.Join(err, os.WriteFile(s.dir.request(), text, 0o600))
}

// fetch asks for a bundle, unless its folder is there. That appears whole or not at all.
func (s *server) fetch(name, dir string) error {
	if os.Chtimes(dir, time.Now(), time.Now()) == nil {
		return nil
	}
	var size int64
	if err := errors.Join(tell(s.out, message{Need: name}), receive(s.in, &size)); err != nil {
		return err
	}
	archive := io.LimitReader(s.in, size)
	// The caller reads no answer until it has sent all.
	defer func() { _, _ = io.Copy(io.Discard, archive) }()
	staged := dir + "." + host.NewUUID()
	defer func() { _ = host.RemoveTree(staged) }()
	if err := errors.Join(os.MkdirAll(staged, 0o755), Unpack(archive, staged, "")); err != nil {
		return err
	}
	if err := os.Rename(staged, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// relay sends the output's new lines. An unfinished one waits, until the end.
func (s *server) relay(ended bool) error {
	file, err := os.Open(s.dir.output())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// A daemon that the task started may write for ever, so the size is taken once.
	lines := bufio.NewReaderSize(io.NewSectionReader(file, s.offset, max(0, info.Size()-s.offset)), maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) == 0 || errors.Is(err, io.EOF) && !ended {
			return nil
		}
		s.offset += int64(len(line))
		if s.lines++; s.lines > s.Heard {
			if err := tell(s.out, message{Line: new(strings.TrimRight(string(line), "\r\n"))}); err != nil {
				return err
			}
		}
	}
}

// prune removes a folder's entries that have long been unused.
func prune(dir string, keep time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep {
			_ = host.RemoveTree(filepath.Join(dir, entry.Name()))
		}
	}
}

package host

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// largestPipe is the most that a pipe holds. Anything beyond it was written
// after the command ended, by a daemon that might never stop.
const largestPipe = 1 << 20

// abridgedEnd is how much is kept of each end of an abridged output.
const abridgedEnd = 1 << 20

// streams are the pipes of one command.
type streams struct {
	child          Files
	input          *os.File
	stdout, stderr *capture
}

func connect(c Command) (*streams, error) {
	s := &streams{}
	err := s.open(c)
	if err != nil {
		s.closeChildEnds()
		s.finish()
	}
	return s, err
}

func (s *streams) open(c Command) (err error) {
	end := 0
	if c.Abridge {
		end = cmp.Or(c.AbridgeTo, abridgedEnd)
	}
	if s.stdout, s.child.Stdout, err = newCapture(end); err != nil {
		return err
	}
	if c.Combine {
		s.child.Stderr = s.child.Stdout
	} else if s.stderr, s.child.Stderr, err = newCapture(end); err != nil {
		return err
	}
	if c.Stdin == nil {
		return nil
	}
	if s.child.Stdin, s.input, err = os.Pipe(); err != nil {
		return err
	}
	go func() {
		// A command need not read all of its input.
		_, _ = io.Copy(s.input, c.Stdin)
		s.input.Close()
	}()
	return nil
}

func (s *streams) closeChildEnds() {
	s.child.Stdin.Close()
	s.child.Stdout.Close()
	s.child.Stderr.Close()
}

func (s *streams) finish() (stdout, stderr string) {
	s.input.Close()
	return s.stdout.finish(), s.stderr.finish()
}

// capture collects what is written to a pipe.
type capture struct {
	pipe *os.File
	text transcript
	done chan error
}

func newCapture(end int) (*capture, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	c := &capture{pipe: r, text: transcript{end: end}, done: make(chan error, 1)}
	go func() {
		// Most commands print little, and io.Copy would take 32 KiB for each.
		_, err := io.CopyBuffer(&c.text, struct{ io.Reader }{r}, make([]byte, 8<<10))
		c.done <- err
	}()
	return c, w, nil
}

// finish returns all that has been written, without waiting for the pipe's end.
func (c *capture) finish() string {
	if c == nil {
		return ""
	}
	defer c.pipe.Close()
	_ = c.pipe.SetReadDeadline(time.Now())
	if interrupted := <-c.done; interrupted != nil {
		if raw, err := c.pipe.SyscallConn(); err == nil {
			_ = raw.Control(c.drain)
		}
	}
	return c.text.String()
}

// drain reads what is in the pipe, which package os has made non-blocking.
func (c *capture) drain(fd uintptr) {
	var buf [8192]byte
	for total := 0; total < largestPipe; {
		n, _ := syscall.Read(int(fd), buf[:])
		if n <= 0 {
			return
		}
		_, _ = c.text.Write(buf[:n])
		total += n
	}
}

// transcript is all that was written to it or, if abridged, its two ends.
type transcript struct {
	// end is how much is kept of each end, or 0 to keep all.
	end     int
	text    []byte
	dropped int
}

func (t *transcript) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	// Dropping the middle only now and then keeps the copying linear.
	if len(t.text) > 4*t.end {
		t.dropMiddle()
	}
	return len(p), nil
}

func (t *transcript) dropMiddle() {
	excess := len(t.text) - 2*t.end
	if t.end > 0 && excess > 0 {
		t.text = append(t.text[:t.end], t.text[t.end+excess:]...)
		t.dropped += excess
	}
}

func (t *transcript) String() string {
	t.dropMiddle()
	if t.dropped == 0 {
		return string(t.text)
	}
	return fmt.Sprintf("%s\n[%d bytes of output left out]\n%s", t.text[:t.end], t.dropped, t.text[t.end:])
}

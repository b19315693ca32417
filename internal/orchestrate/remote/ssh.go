package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"bunraku/internal/host"
)

const (
	connectTimeout = 10 * time.Second
	// A connection is lost once a keep-alive has had no answer for answerTimeout.
	keepAliveEvery = 15 * time.Second
	answerTimeout  = 45 * time.Second
	maxJumps       = 8
	// maxSessions is below sshd's MaxSessions, which is 10 unless it is set.
	maxSessions = 8
)

// connection is one SSH connection.
type connection struct {
	*ssh.Client
	closed   atomic.Bool
	sessions chan struct{}
}

func (c *connection) alive() bool { return !c.closed.Load() }

func (c *connection) close() {
	c.closed.Store(true)
	c.Close()
}

// dial connects to a target, through its jump hosts, which many targets share.
func (p *Pool) dial(ctx context.Context, t Target, jumps int) (*connection, error) {
	e, err := p.options.resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{User: e.User}
	if err := verifyHost(e, config); err != nil {
		return nil, err
	}
	var done func()
	if config.Auth, done, err = p.keys.methods(e); err != nil {
		return nil, err
	}
	defer done()
	open := (&net.Dialer{}).DialContext
	if e.Jump != "" && e.Jump != "none" {
		jump, err := p.jumpHost(ctx, e, jumps+1)
		if err != nil {
			return nil, err
		}
		open = jump.DialContext
	} else if e.proxyCommand != "" {
		open = func(context.Context, string, string) (net.Conn, error) { return startProxy(e.proxyCommand) }
	}
	bounded, cancel := context.WithTimeout(ctx, e.timeout())
	defer cancel()
	conn, err := open(bounded, "tcp", e.hostPort())
	if err != nil {
		return nil, networkError{err}
	}
	return handshake(ctx, conn, e, config)
}

// jumpHost returns the last hop before an endpoint. Unless ssh's configuration
// names its keys, it is offered the endpoint's too.
func (p *Pool) jumpHost(ctx context.Context, e endpoint, jumps int) (*connection, error) {
	if jumps > maxJumps {
		return nil, fmt.Errorf("it is more than %d jump hosts away", maxJumps)
	}
	last := strings.LastIndex(e.Jump, ",")
	hop, err := ParseTarget(strings.TrimPrefix(e.Jump[last+1:], "ssh://"))
	if err != nil {
		return nil, err
	}
	hop.Jump, hop.Key = e.Jump[:max(0, last)], e.Key
	hop.Login = Login{KeyData: e.Login.KeyData, AnyHostKey: e.Login.AnyHostKey, Timeout: e.Login.Timeout}
	conn, err := p.jumps.get(ctx, jumpKey{hop, jumps}, func() (*connection, error) { return p.dial(ctx, hop, jumps) })
	if err != nil {
		return nil, fmt.Errorf("the jump host %s: %w", hop, err)
	}
	return conn, nil
}

// jumpKey has the depth, so that a host that is its own jump host does not wait for itself.
type jumpKey struct {
	Target
	depth int
}

func handshake(ctx context.Context, conn net.Conn, e endpoint, config *ssh.ClientConfig) (*connection, error) {
	// The limit ends at the host key, since a passphrase may be typed after that.
	silence := time.AfterFunc(e.timeout(), func() { conn.Close() })
	defer silence.Stop()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	verify := config.HostKeyCallback
	var refusal atomic.Pointer[error]
	config.HostKeyCallback = func(name string, address net.Addr, key ssh.PublicKey) error {
		if silence.Stop() {
			silence.Reset(2 * time.Minute) // sshd's LoginGraceTime
		}
		err := verify(name, address, key)
		refusal.Store(&err)
		return err
	}
	raw, channels, requests, err := ssh.NewClientConn(conn, e.hostPort(), config)
	_, ofNetwork := errors.AsType[*net.OpError](err)
	switch verdict := refusal.Load(); {
	case err == nil:
	case verdict != nil && *verdict != nil:
		return nil, *verdict
	case ofNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, networkError{err}
	default:
		return nil, fmt.Errorf("cannot log in as %s: %w", e.User, err)
	}
	c := &connection{Client: ssh.NewClient(raw, channels, requests), sessions: make(chan struct{}, maxSessions)}
	go c.watch()
	return c, nil
}

// watch closes a connection whose other end has gone silent.
func (c *connection) watch() {
	ended := make(chan struct{})
	go func() {
		_ = c.Wait()
		c.close()
		close(ended)
	}()
	for {
		select {
		case <-ended:
			return
		case <-time.After(keepAliveEvery):
		}
		silence := time.AfterFunc(answerTimeout, c.close)
		_, _, _ = c.SendRequest("keepalive@openssh.com", true, nil)
		silence.Stop()
	}
}

// run runs a command, and has talk write its input and read its output. The
// arguments are our own constants and paths; a caller's values go in the input.
func (c *connection) run(ctx context.Context, args []string, talk conversation) error {
	// Every call on a silent connection blocks until the keep-alive gives up.
	ended := make(chan error, 1)
	go func() {
		c.sessions <- struct{}{}
		defer func() { <-c.sessions }()
		ended <- c.session(ctx, args, talk)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *connection) session(ctx context.Context, args []string, talk conversation) error {
	session, err := c.NewSession()
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return networkError{err}
	} else if err != nil {
		return c.lost()
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { session.Close() })()
	// Neither fails before Start.
	in, _ := session.StdinPipe()
	out, _ := session.StdoutPipe()
	stderr := &complaint{}
	session.Stderr = stderr
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = host.ShellQuote(arg)
	}
	var said error
	if err = session.Start(strings.Join(words, " ")); err == nil {
		said = talk(in, out)
		in.Close()
		_, _ = io.Copy(io.Discard, out)
		err = session.Wait()
	}
	switch exit, exited := errors.AsType[*ssh.ExitError](err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited:
		return stderr.explain(exit.ExitStatus(), exit.Signal() != "")
	case err != nil:
		return c.lost()
	}
	return said
}

func (c *connection) lost() error {
	c.close()
	return networkError{errors.New("the connection was lost")}
}

// complaint keeps the start of a command's standard error.
type complaint struct{ text []byte }

func (c *complaint) Write(p []byte) (int, error) {
	c.text = append(c.text, p[:min(len(p), 2000-len(c.text))]...)
	return len(p), nil
}

func (c *complaint) explain(status int, killed bool) error {
	if killed {
		return networkError{errors.New("the session was killed")}
	}
	return fmt.Errorf("%s (exit status %d)", strings.Join(strings.Fields(string(c.text)), " "), status)
}

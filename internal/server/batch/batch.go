// Package batch sends a large reply in few system calls. TLS makes one for each record of 16 KB.
package batch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
)

// size is the most that one system call sends.
const size = 256 << 10

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, size) }}

// Listener gives connections on which Write can batch. It belongs beneath TLS.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: accepted}, nil
}

type conn struct {
	net.Conn
	// mutex is needed because TLS may also write while it reads.
	mutex sync.Mutex
	// buffer is nil but during a batch.
	buffer *bufio.Writer
}

func (c *conn) Write(part []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.buffer == nil {
		return c.Conn.Write(part)
	}
	return c.buffer.Write(part)
}

func (c *conn) begin() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.buffer = buffers.Get().(*bufio.Writer)
	c.buffer.Reset(c.Conn)
}

func (c *conn) end() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err := c.buffer.Flush()
	c.buffer.Reset(nil)
	buffers.Put(c.buffer)
	c.buffer = nil
	return err
}

type connKey struct{}

// ConnContext is for the field of that name in an http.Server.
func ConnContext(ctx context.Context, accepted net.Conn) context.Context {
	secure, isSecure := accepted.(*tls.Conn)
	if !isSecure {
		return ctx
	}
	return context.WithValue(ctx, connKey{}, secure.NetConn())
}

// Write is w.Write for the reply to an HTTP/1 request, whose context it takes.
func Write(ctx context.Context, w io.Writer, part []byte) (int, error) {
	const record = 16 << 10
	c, canBatch := ctx.Value(connKey{}).(*conn)
	if !canBatch || len(part) <= record {
		return w.Write(part)
	}
	c.begin()
	written, err := w.Write(part)
	return written, cmp.Or(err, c.end())
}

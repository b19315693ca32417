package batch_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"bunraku/internal/server/batch"
)

type countingListener struct {
	net.Listener
	writes *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	return countingConn{accepted, l.writes}, err
}

type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(part []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(part)
}

func TestRepliesArriveWholeInFewWrites(t *testing.T) {
	content := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		if _, err := batch.Write(r.Context(), w, content[:size]); err != nil {
			t.Error(err)
		}
	}))
	var writes atomic.Int64
	server.Listener = batch.Listener{Listener: countingListener{server.Listener, &writes}}
	server.Config.ConnContext = batch.ConnContext
	server.StartTLS()
	defer server.Close()
	for _, size := range []int{1, len(content), 0, 16<<10 + 1, 300_000, 5} {
		writes.Store(0)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"?"+strconv.Itoa(size), nil)
		reply, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if err != nil || !bytes.Equal(got, content[:size]) || writes.Load() > 6 {
			t.Errorf("%d bytes came as %d, in %d writes: %v", size, len(got), writes.Load(), err)
		}
	}
}

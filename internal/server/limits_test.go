package server_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/server/code"
	"bunraku/internal/testenv"
)

// faulty compiles a notify, unless the fact "fault" names a way to go wrong.
const faulty = `
	function down($n) { down($n + 1) }
	function hoard($n) { $kept = sprintf('%10000000d', $n) hoard($n + 1) }
	case $facts['fault'] {
		'spin': { 1000000.each |$a| { 1000000.each |$b| { } } }
		'hoard': { $all = hoard(0) }
		'recurse': { down(0) }
		'crash': { inline_template('<% Process.kill(:KILL, Process.pid) %>') }
		'sleep': { inline_template('<% sleep 600 %>') }
	}
	notify { 'whole': }`

func TestACompileThatPassesALimitFailsAlone(t *testing.T) {
	testenv.Program(t, "ruby")
	for fault, c := range map[string]struct{ setting, limit, says string }{
		"spin":    {"max_steps", "100000", "the limit max_steps"},
		"sleep":   {"compile_timeout", "2s", "the compile_timeout"},
		"hoard":   {"max_memory", "50000000", "the limit max_memory"},
		"recurse": {"max_recursion", "2000", "recurses without end"},
		"crash":   {"strict", "warning", "Ruby was ended by a signal"},
	} {
		t.Run(fault, func(t *testing.T) {
			s := start(t, texts{manifest: faulty}, texts{c.setting: c.limit, "max_compiles": "2"})
			bad, good := s.enrol("bad.test"), s.enrol("good.test")
			var failing sync.WaitGroup
			failing.Go(func() { bad.catalog(`{"fault":"`+fault+`"}`, 500, c.says) })
			for range 20 {
				good.catalog("{}", 200, "whole")
			}
			failing.Wait()
			bad.catalog("{}", 200, "whole")
			if running := s.Catalogs.Queue.Running(); running != 0 {
				t.Errorf("%d compiles still have a turn", running)
			}
		})
	}
}

func TestACompileThatPanicsFailsAlone(t *testing.T) {
	s := start(t, texts{manifest: faulty, "gate": gate, env + "environment.conf": "config_version = DIR/gate"}, texts{"max_compiles": "2"})
	a := s.enrol("a.test")
	finish := s.holding(func() { a.catalog("{}", 200, "whole") })
	var used []*code.Deployment
	for range 3 { // more than there are turns
		err := s.Catalogs.Within(t.Context(), "production", func(_ context.Context, d *code.Deployment) error {
			used = append(used, d)
			panic("planted")
		})
		if err == nil || !strings.Contains(err.Error(), "internal fault: planted") {
			t.Errorf("the panic gave %v", err)
		}
	}
	if used[0] == used[1] {
		t.Error("the caches that a panic may have spoilt were used again")
	}
	finish()
	a.catalog("{}", 200, "whole")
}

func TestACompileMayOutlastTheTimeForARequest(t *testing.T) {
	s := start(t, texts{"slow": "#!/bin/sh\nsleep 3; echo 1\n", env + "environment.conf": "config_version = DIR/slow"}, texts{"request_timeout": "2s"})
	s.enrol("a.test").catalog("{}", 200)
}

func TestAClassifierThatHangsIsStopped(t *testing.T) {
	s := start(t, texts{"enc": "#!/bin/sh\nexec sleep 600\n"}, texts{"node_terminus": "exec", "external_nodes": "DIR/enc", "compile_timeout": "1s"})
	s.enrol("a.test").catalog("{}", 500, "the compile_timeout")
}

func TestDeepFactsAreRefused(t *testing.T) {
	s := start(t, nil, nil)
	a, deep := s.enrol("a.test"), `{"x":`+strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)+"}"
	a.catalog(deep, 400, "cannot read the facts")
	a.do("PUT /puppet/v3/report/a.test"+inProd, deep, 400)
}

func TestLargeRequestsShareAnAllowanceOfMemory(t *testing.T) {
	s := start(t, nil, texts{"max_request_size": "1000000"})
	a := s.enrol("a.test")
	const line = "/puppet/v3/report/a.test" + inProd
	var senders sync.WaitGroup
	var bodies []*io.PipeWriter
	for range 8 { // each announces the most that it may, and then sends no more than a byte
		reader, writer := io.Pipe()
		bodies = append(bodies, writer)
		request, err := http.NewRequest(http.MethodPut, "https://"+s.address+line, reader)
		s.must(err)
		request.ContentLength, request.Header = 1_000_000, http.Header{"Accept": {"*/*"}, "Expect": {"100-continue"}}
		sender := s.agent(a.name, a.cert).client
		sender.Transport.(*http.Transport).ExpectContinueTimeout = 1 << 40
		senders.Go(func() {
			if reply, err := sender.Do(request); err == nil {
				reply.Body.Close()
			}
		})
		_, err = writer.Write([]byte("{")) // which is read once the server has let the request in
		s.must(err)
	}
	large := reportOf("a.test", strings.Repeat("x", 900_000))
	a.do("PUT "+line, large, 503, "too many large requests")
	a.do("PUT "+line, reportOf("a.test", "small"), 200)
	for _, body := range bodies {
		body.CloseWithError(io.ErrUnexpectedEOF)
	}
	senders.Wait()
	s.eventually(func() bool { reply, _, err := a.try("PUT "+line, large); return err == nil && reply.StatusCode == 200 })
}

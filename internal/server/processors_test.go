package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/internal/value/yaml"
)

// receiver is what reporturl names. It takes reports only while it is up.
type receiver struct {
	*httptest.Server
	up       atomic.Bool
	refusals atomic.Int32
	taken    sync.Map
}

func newReceiver(t *testing.T, down http.HandlerFunc) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.URL.Path == "/login" {
			return
		}
		if !r.up.Load() {
			r.refusals.Add(1)
			down(w, request)
			return
		}
		text, tagged := strings.CutPrefix(string(body), "--- !ruby/object:Puppet::Transaction::Report")
		report, err := yaml.ParseString(text)
		if !tagged || err != nil || request.Header.Get("Content-Type") != "application/x-yaml" {
			t.Errorf("%v: %s", err, body)
			return
		}
		r.taken.Store(report.String(), true)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) has(message string) (found bool) {
	for report := range r.taken.Range {
		found = found || strings.Contains(report.(string), message)
	}
	return found
}

func (s *site) awaitDeliveries() {
	s.eventually(func() bool {
		count, err := s.Store.CountDeliveries(s.Context())
		return err == nil && count == 0
	})
}

func TestAProcessorThatHangsOrFailsDelaysNoAgentAndLosesNoReport(t *testing.T) {
	for name, down := range map[string]http.HandlerFunc{
		"hangs":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"fails":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(500) },
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newReceiver(t, down)
			s := start(t, nil, texts{"reports": "log,http,puppetdb", "reporturl": r.URL})
			a := s.enrol("a.test")
			for n := range 6 {
				a.do("PUT /puppet/v3/report/a.test"+inProd, reportOf("a.test", fmt.Sprint("run ", n)), 200, `["log","http","puppetdb"]`)
			}
			s.command("report show a.test", 0, "run 5")
			s.eventually(func() bool { return r.refusals.Load() >= 4 })
			s.stop()
			r.up.Store(true)
			s.start().awaitDeliveries()
			for n := range 6 {
				if !r.has(fmt.Sprint("run ", n)) {
					t.Errorf("report %d was lost", n)
				}
			}
		})
	}
}

func TestReplicasDeliverEachReportOnce(t *testing.T) { deliverFromReplicas(t, "DIR/shared.db") }

// deliverFromReplicas has two servers share a database, and wants each report delivered once.
func deliverFromReplicas(t *testing.T, database string) {
	var posts atomic.Int32
	r := newReceiver(t, func(http.ResponseWriter, *http.Request) { posts.Add(1) })
	first := start(t, nil, texts{"reports": "http", "reporturl": r.URL, "database": database})
	a := first.enrol("a.test")
	agents := []*agent{a, first.replica().agent("a.test", a.cert)}
	for n := range 40 {
		agents[n%2].do("PUT /puppet/v3/report/a.test"+inProd, reportOf("a.test", fmt.Sprint(n)), 200)
	}
	first.awaitDeliveries()
	if posts.Load() != 40 {
		t.Errorf("%d were posted", posts.Load())
	}
}

func TestProcessorsInRubyComeFromModulesOrFromPuppetsLibrary(t *testing.T) {
	testenv.Program(t, "ruby")
	processor := func(name string) string {
		return `require 'puppet'
			Puppet::Reports.register_report(:` + name + `) do
				def process
					exit! unless File.exist?('DIR/healthy')
					counts = metrics['resources']
					File.write('DIR/` + name + `.out', [host, logs[0].message, counts['failed'] + counts[:failed], Facter.value(:kernel).nil?].join(' '))
				end
			end`
	}
	s := start(t, texts{"plugins/lib/puppet/reports/installed.rb": processor("installed"), "code/environments/branch/environment.conf": ""},
		texts{"reports": "later,installed", "libdir": "DIR/plugins/lib"})
	const report = `{"host":"a.test","status":"failed","logs":[{"level":"err","message":"oh"}],"resource_statuses":{},"metrics":{"resources":{"values":[["failed","Failed",3]]}}}`
	s.enrol("a.test").do("PUT /puppet/v3/report/a.test?environment=branch", report, 200)
	s.write(texts{env + "modules/m/lib/puppet/reports/later.rb": processor("later"), "healthy": ""})
	s.awaitDeliveries()
	for _, name := range []string{"later", "installed"} {
		if got, err := os.ReadFile(s.dir + "/" + name + ".out"); string(got) != "a.test oh 3 false" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

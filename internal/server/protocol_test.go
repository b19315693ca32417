package server_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"bunraku/internal/pki"
	"bunraku/internal/server/pack"
	stored "bunraku/internal/server/record"
)

// get sends only the given headers, and returns the reply as it came.
func (a *agent) get(path string, header texts, status int) (http.Header, []byte) {
	a.site.Helper()
	request, err := http.NewRequest(http.MethodGet, "https://"+a.site.address+path, nil)
	a.site.must(err)
	request.Header.Set("Accept-Encoding", "identity")
	for name, text := range header {
		request.Header.Set(name, text)
	}
	reply, err := a.client.Do(request)
	a.site.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	a.site.must(err)
	a.site.expect(path, reply.StatusCode, status, string(body), nil)
	return reply.Header, body
}

func TestRepliesFollowTheHeaders(t *testing.T) {
	s := start(t, texts{manifest: `if $facts['rich'] { notify { 'n': message => Binary('AP8=') } }`, env + "modules/m/lib/x.rb": ""}, nil)
	a := s.enrol("a.test")
	const catalog, plugins = "/puppet/v3/catalog/a.test" + inProd, "/puppet/v3/file_metadatas/plugins" + inProd + "&recurse=true"
	const plain, rich = "application/json", "application/vnd.puppet.rich+json"
	a.catalog("{}", 200)
	for _, path := range []string{catalog, plugins} {
		a.get(path, nil, 400)
		a.get(path, texts{"Accept": "text/yaml"}, 406)
		for encoding, packed := range map[string]bool{"gzip;q=1.0,deflate;q=0.6,identity;q=0.3": true, "deflate, gzip": true, "gzip;q=0": false, "identity": false} {
			header, body := a.get(path, texts{"Accept": plain + ", text/pson", "Accept-Encoding": encoding}, 200)
			if packed {
				body, _ = pack.Gunzip(body)
			}
			if !strings.Contains(string(body), `":`) || packed != (header.Get("Content-Encoding") == "gzip") ||
				header.Get("Content-Type") != plain || header.Get("X-Puppet-Version") != "7.23.0" {
				t.Errorf("%s with %s gave %v %q", path, encoding, header, body)
			}
		}
	}
	a.catalog(`{"rich":true}`, 200, `{"__ptype":"Binary","__pvalue":"AP8="}`)
	a.get(catalog, texts{"Accept": plain}, 406)
	if header, _ := a.get(catalog, texts{"Accept": rich + ", " + plain}, 200); header.Get("Content-Type") != rich {
		t.Errorf("a rich catalog came as %v", header)
	}
	a.do("GET /puppet/v3/file_metadata/modules/m/none"+inProd, "", 404, `"issue_kind":"RESOURCE_NOT_FOUND"`)
	a.do("POST /puppet/v3/catalog/a.test?check_environment=true", form("none", factsOf("a.test", "{}")), 200, `"environment":"production"`)
	s.stranger().do("GET /puppet/v3/status/x", "", 200, `{"is_alive":true}`)
	s.stranger().do("GET /status/v1/services", "", 200, `"state":"running"`)
}

func TestTheCRLIsSentAgainOnlyAfterAChange(t *testing.T) {
	s := start(t, nil, nil)
	s.enrol("a.test")
	const path = "/puppet-ca/v1/certificate_revocation_list/ca"
	since := texts{"If-Modified-Since": time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}
	s.stranger().get(path, since, 304)
	s.skew.Store(int64(time.Hour))
	s.must(s.CA.Revoke(t.Context(), "a.test"))
	s.stranger().get(path, since, 200)
}

func TestARequestThatWaitsMayComeAgainButNotChange(t *testing.T) {
	s := start(t, nil, texts{"autosign": "false"})
	cert, first := s.request(named("a.test"))
	s.stranger().do(requestPath+"a.test", first, 200)
	for status, template := range map[int]x509.CertificateRequest{200: named("a.test"), 400: named("a.test", extension("db", 1, 13))} {
		der, err := x509.CreateCertificateRequest(rand.Reader, &template, cert.PrivateKey)
		s.must(err)
		s.stranger().do(requestPath+"a.test", pki.Encode(pki.RequestBlock, der), status)
	}
	s.stranger().do("GET /puppet-ca/v1/certificate_request/a.test", "", 200, first)
}

func TestAServerMayBeNamedByItsAddress(t *testing.T) {
	s := start(t, nil, texts{"certname": "127.0.0.1"})
	conn, err := tls.Dial("tcp", s.address, &tls.Config{RootCAs: s.roots})
	s.must(err)
	s.must(conn.Close())
}

func TestReportsAreFoundByJobAndExpire(t *testing.T) {
	s := start(t, nil, texts{"report_ttl": "1d"})
	a := s.enrol("a.test")
	const line = "PUT /puppet/v3/report/a.test" + inProd
	a.do(line, `{"host":"a.test","status":"failed","job_id":"j1"}`, 200)
	a.do(line, `{"host":"a.test","status":"changed","job_id":null}`, 200)
	a.do(line, `{"host":"a.test","status":"changed","job_id":"\u0000"}`, 400, "job_id")
	s.command("report list a.test --job-id j1 --format json", 0, `"job_id": "j1"`, "!changed")
	_, err := s.Store.SaveReport(t.Context(), stored.Report{Stamp: stored.Stamp{Node: "old.test", Received: time.Now().Add(-25 * time.Hour)}, Body: "{}"})
	s.must(err)
	s.ExpireReports(t.Context())
	s.command("report list", 0, "a.test", "!old.test")
}

func TestBadSettingsStopTheServerBeforeItMakesAnything(t *testing.T) {
	for flag, says := range (texts{
		"--autosign yes": "autosign must be", "--trusted_external_command /x": "not supported", "--node_terminus exec": "external_nodes",
		"--max_environments 0": "more than 0", "--database mysql://db/x": "postgres:// URL",
	}) {
		s := newSite(t, nil, nil)
		delete(s.flags, "autosign")
		s.command("serve "+flag, 1, says)
		s.command("node list", 1, "which 'serve' makes")
	}
}

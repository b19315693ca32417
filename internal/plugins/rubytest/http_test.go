package rubytest

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// echo answers with what it was sent, or redirects to the address in the query.
func echo(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/away":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/missing":
		http.NotFound(w, r)
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s <%s> <%s>", r.Method, r.URL.RequestURI(), r.Header.Get("Authorization"), body)
	}
}

// asking returns a node whose m::f gives the value of each Ruby expression, or its error.
func asking(t *testing.T, expressions ...string) *node {
	t.Helper()
	return newNode(t, function(`ENV.delete_if { |name| name.match?(/_proxy\z/i) }; http = Puppet.runtime[:http]
    [-> { `+strings.Join(expressions, " }, -> { ")+` }].map { |ask| ask.call rescue "#{$!.class}: #{$!.message}" }`))
}

func TestHTTPClientSendsAndFollows(t *testing.T) {
	here, there := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewServer(http.HandlerFunc(echo))
	t.Cleanup(here.Close)
	t.Cleanup(there.Close)
	n := asking(t,
		`http.get(URI("#{args[0]}/a"), params: { q: ['x y', '&'] }, options: { basic_auth: { user: 'u', password: 'p' } }).body`,
		`http.post(URI("#{args[0]}/b"), 'text', headers: { 'Content-Type' => 'text/plain' }).body`,
		`http.get(URI("#{args[0]}/missing")).then { |r| [r.code, r.reason, r.success?, r['content-type']] }`,
		`http.get(URI("#{args[0]}/away?to=/same"), headers: { 'Authorization' => 'token' }).body`,
		`http.get(URI("#{args[0]}/away?to=#{args[1]}/other"), headers: { 'Authorization' => 'token' }).body`,
		`http.get(URI("#{args[0]}/loop"))`,
		`(+'').tap { |all| http.get(URI("#{args[0]}/away?to=/parts")) { |r| r.read_body { |part| all << part } } }`,
		`Puppet::Network::HttpPool.http_instance('127.0.0.1', URI(args[0]).port, false).get('/old').class.name`)
	want(t, n.apply(fmt.Sprintf(`m::f('%s', '%s').each |$answer| { notice($answer) }`, here.URL, there.URL)),
		"GET /a?q=x%20y&q=%26 <Basic dTpw> <>", "POST /b <> <text>", "[404, Not Found, false, text/plain; charset=utf-8]",
		"GET /same <token>", "GET /other <> <>", "Puppet::HTTP::TooManyRedirects", "]): GET /parts <> <>\n", "Net::HTTPOK")
}

func TestHTTPClientChecksCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	n := asking(t,
		`http.get(URI("#{args[0]}/system"), options: { include_system_store: true }).body`,
		`http.get(URI("#{args[0]}/own")).body`,
		`http.get(URI("#{args[0]}/any"), options: { ssl_context: Puppet::SSL::SSLProvider.new.create_insecure_context }).body`)
	manifest := fmt.Sprintf(`m::f('%s').each |$answer| { notice($answer) }`, server.URL)
	want(t, n.apply(manifest), "Puppet::HTTP::ConnectionError: Request to "+server.URL+" failed", "certificate verify failed",
		"The node has no certificate to connect with", "GET /any")

	n.write("trusted.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	n.flags["ssl_trust_store"] = n.lib("trusted.pem")
	want(t, n.apply(manifest), "GET /system")
}

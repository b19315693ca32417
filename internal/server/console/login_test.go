package console_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestNothingIsShownWithoutALogin(t *testing.T) {
	s := start(t, flagsIn(t.TempDir(), nil))
	id := saveMarkup(t, s.Store)
	s.header.Set("X-Forwarded-User", "ada")
	for _, path := range strings.Fields(`/ /nodes /nodes?format=csv /nodes/markup.test /nodes/markup.test/facts /nodes/markup.test/catalog /failures /failures/1
		/changes /facts /query?q=nodes{} /jobs /jobs/a /deployments/a /requests /reports /nowhere /reports/` + id) {
		s.do("GET", path, "", http.StatusUnauthorized, "bunraku-server console login", "!markup.test")
	}
	s.get("/static/console.css", "color-scheme")
}

func TestALinkWorksOnceAndItsLoginHoldsOnEveryReplicaUntilRevoked(t *testing.T) {
	s := start(t, flagsIn(t.TempDir(), nil))
	replica := start(t, s.flags)
	replica.client.Jar = s.client.Jar
	preview := strings.TrimPrefix(s.command("console login bob", 0), s.base)
	s.get(preview, "Log in", "!Overview")
	_, used, _ := strings.Cut(s.logIn("ada"), "?")
	replica.get("/nodes", "ada")
	replica.do("POST", "/login", used, http.StatusUnauthorized, "has been used")
	listed := strings.Fields(s.command("console list", 0))
	if len(listed) != 15 || listed[6]+listed[7]+listed[11]+listed[12] != "boblinkadalogin" {
		t.Errorf("the list is %q", listed)
	}
	s.command("console revoke", 1)
	s.command("console revoke nobody", 1)
	s.command("console revoke ada", 0)
	replica.do("GET", "/nodes", "", http.StatusUnauthorized, "revoked")

	_, unused, _ := strings.Cut(preview, "?")
	s.header.Set("Sec-Fetch-Site", "cross-site")
	s.do("POST", "/login", unused, http.StatusForbidden)
	s.header.Del("Sec-Fetch-Site")
	s.do("POST", "/login", unused, http.StatusOK, "bob")
	s.do("POST", "/logout", "", http.StatusOK, "console login")
	s.logIn("eve")
	if out := s.command("console revoke --all", 0); strings.Count(out, "Revoked") != 1 {
		t.Errorf("a login outlived logging out: %s", out)
	}
}

func TestOnlyTheNamedProxyIsBelieved(t *testing.T) {
	flags := texts{"console_proxy": "127.0.0.1", "console_proxy_header": "X-User", "console_url": "https://console.test"}
	s := start(t, flagsIn(t.TempDir(), flags))
	s.do("GET", "/", "", http.StatusUnauthorized)
	s.header.Set("X-User", "ada")
	s.get("/", "ada", "!Log out")
	s.header.Set("Host", "console.test")
	s.get("/", "ada")
	s.header.Set("Host", "rebound.test")
	s.do("GET", "/", "", http.StatusUnauthorized)
	s.header = http.Header{"X-User": {"eve", "ada"}}
	s.do("GET", "/", "", http.StatusUnauthorized)

	flags["console_proxy"] = "127.0.0.8/29"
	other := start(t, flagsIn(t.TempDir(), flags))
	other.header.Set("X-User", "ada")
	other.do("GET", "/", "", http.StatusUnauthorized)
}

func TestItIsHTTPSBeyondLoopbackOrWithTheOperatorsCertificate(t *testing.T) {
	logInWith := func(s *site, roots *x509.CertPool) {
		s.base = "https://127.0.0.1" + s.ConsoleAddress[strings.LastIndexByte(s.ConsoleAddress, ':'):]
		s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
		s.logIn("ada")
		request, err := http.NewRequest("GET", s.base, nil)
		must(t, err)
		if cookies := s.client.Jar.Cookies(request.URL); len(cookies) != 1 || cookies[0].Name != "__Host-bunraku" {
			t.Errorf("the cookies are %v", cookies)
		}
	}
	s := start(t, flagsIn(t.TempDir(), texts{"console_address": ":0"}))
	logInWith(s, s.CA.ClientCAs())

	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir, roots := t.TempDir(), x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	must(t, os.WriteFile(dir+"/cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(dir+"/key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	logInWith(start(t, flagsIn(dir, texts{"console_cert": dir + "/cert", "console_key": dir + "/key"})), roots)
}

func TestItIsOffByDefaultAndRefusesFaultySettings(t *testing.T) {
	dir := t.TempDir()
	if s := start(t, flagsIn(dir, texts{"console_address": ""})); s.ConsoleAddress != "" {
		t.Errorf("it listens at %s", s.ConsoleAddress)
	}
	for want, flags := range map[string]texts{
		"must be HOST:PORT":         {"console_address": "8141"},
		"without a path":            {"console_url": "https://a.test/console"},
		"http:// with a loopback":   {"console_url": "http://a.test"},
		"and console_key must":      {"console_cert": "/cert"},
		"cannot use console_cert":   {"console_cert": dir + "/none", "console_key": dir + "/none"},
		"console_proxy_header must": {"console_proxy": "127.0.0.1"},
		"not of everyone":           {"console_proxy": "0.0.0.0/0", "console_proxy_header": "X-User"},
		"console_login_ttl":         {"console_login_ttl": "0"},
	} {
		if _, err := listen(t, flagsIn(dir, flags)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", flags, err, want)
		}
	}
}

package client

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io"
	"log"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/pki"
	"bunraku/internal/settings"
)

// fakeServer has a real CA and TLS, and gives the answers that a test sets, wrong ones too.
type fakeServer struct {
	*testing.T
	address string
	dir     string
	ca      *x509.Certificate
	caKey   crypto.Signer
	own     *x509.Certificate

	mu sync.Mutex
	// answers is keyed by method and path. Anything else is not found.
	answers map[string]http.HandlerFunc
	logged  string
}

const caAPI = "/puppet-ca/v1/"

func startServer(t *testing.T) *fakeServer {
	f := &fakeServer{T: t, dir: t.TempDir(), answers: map[string]http.HandlerFunc{}}
	f.caKey = f.newKey()
	f.ca = &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA"}, NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	f.ca = f.sign(f.ca, f.caKey.Public())
	key := f.newKey()
	f.own = f.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "server"}, NotAfter: f.ca.NotAfter, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, key.Public())
	server := httptest.NewUnstartedServer(f)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{f.own.Raw}, PrivateKey: key}}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	f.address = server.Listener.Addr().String()
	f.say("GET /status/v1/simple/server", "running")
	f.say("GET "+caAPI+"certificate/ca", asPEM(f.ca))
	f.say("GET "+caAPI+"certificate_revocation_list/ca", f.crl(f.ca.NotAfter))
	f.say("PUT "+caAPI+"certificate_request/node", "")
	return f
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	answer := f.answers[r.Method+" "+r.URL.Path]
	f.mu.Unlock()
	if answer == nil {
		answer = http.NotFound
	}
	answer(w, r)
}

func (f *fakeServer) handle(route string, answer http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers[route] = answer
}

func (f *fakeServer) say(route, text string) {
	f.handle(route, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
}

func (f *fakeServer) must(errs ...error) {
	f.Helper()
	if err := errors.Join(errs...); err != nil {
		f.Fatal(err)
	}
}

func (f *fakeServer) failed(err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got %v, not an error with %q", err, want)
	}
}

func (f *fakeServer) newKey() crypto.Signer {
	key, err := pki.NewKey("ec", 0, "prime256v1")
	f.must(err)
	return key
}

func (f *fakeServer) sign(template *x509.Certificate, key crypto.PublicKey) *x509.Certificate {
	der, err := x509.CreateCertificate(rand.Reader, template, f.ca, key, f.caKey)
	f.must(err)
	cert, err := x509.ParseCertificate(der)
	f.must(err)
	return cert
}

func (f *fakeServer) certify(name string, key crypto.PublicKey, days int) *x509.Certificate {
	return f.sign(&x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().AddDate(0, 0, days)}, key)
}

func asPEM(cert *x509.Certificate) string { return pki.Encode(pki.CertificateBlock, cert.Raw) }

func (f *fakeServer) crl(until time.Time, revoked ...*x509.Certificate) string {
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: until.AddDate(-2, 0, 0), NextUpdate: until}
	for _, cert := range revoked {
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries, x509.RevocationListEntry{SerialNumber: cert.SerialNumber, RevocationTime: time.Now()})
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, f.ca, f.caKey)
	f.must(err)
	return pki.Encode(pki.CRLBlock, der)
}

// node returns the ssldir of the node "node", with some settings changed.
func (f *fakeServer) node(changed map[string]string) SSL {
	flags := map[string]string{"certname": "node", "key_type": "ec", "server_list": f.address, "ssldir": f.dir + "/ssl"}
	maps.Copy(flags, changed)
	s, err := settings.Isolated(f.dir, flags)
	f.must(err)
	return SSL{Settings: s, Log: diag.LoggerFunc(func(e diag.Entry) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.logged += e.Message + "\n"
	})}
}

// enrol gives the node a certificate that lasts for some days.
func (f *fakeServer) enrol(days int) *Identity {
	key, err := f.node(nil).key()
	f.must(err)
	f.say("GET "+caAPI+"certificate/node", asPEM(f.certify("node", key.Public(), days)))
	id, err := f.node(nil).Bootstrap(f.Context())
	f.must(err)
	return id
}

func (f *fakeServer) client() *Client {
	node := f.node(nil)
	c := New(node.Settings, f.enrol(100), node.Log)
	f.Cleanup(c.Close)
	_, err := c.SelectServer(f.Context())
	f.must(err)
	return c
}

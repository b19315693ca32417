package agenttest

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"bunraku/internal/pki"
)

const year = 365 * 24 * time.Hour

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// server has a root and an intermediate CA, as Puppet Server does. Its fields
// change only within edit.
type server struct {
	*httptest.Server
	sync.Mutex
	port          string
	rootKey, key  crypto.Signer
	root, ca, own *x509.Certificate
	serial        int64
	revoked       []*x509.Certificate
	request       *x509.CertificateRequest
	issued        *x509.Certificate
	holdRequests  bool
	life          time.Duration
	environment   string
	resources     string
	files         map[string]string // by mount and path
	overrides     map[string]http.HandlerFunc
	facts, report string
	// reports counts those that were taken.
	reports          int
	asked, bucketted []string
}

func newKey() crypto.Signer { return must(pki.NewKey("ec", 0, "prime256v1")) }

func newServer(t *testing.T) *server {
	s := &server{rootKey: newKey(), key: newKey(), life: year, files: map[string]string{}, overrides: map[string]http.HandlerFunc{}}
	s.root = s.sign("root", s.rootKey.Public(), nil, s.rootKey, true)
	s.ca = s.sign("ca", s.key.Public(), s.root, s.rootKey, true)
	key := newKey()
	s.own = s.sign("server", key.Public(), s.ca, s.key, false)
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{s.own.Raw}, PrivateKey: key}}, ClientAuth: tls.RequestClientCert}
	s.StartTLS()
	t.Cleanup(s.Close)
	s.port = must(url.Parse(s.URL)).Port()
	return s
}

func setUp(t *testing.T) (*server, *node) {
	t.Parallel()
	s := newServer(t)
	return s, newNode(t, s.port)
}

func (s *server) edit(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
}

// manage makes the catalog one file with some parameters in JSON.
func (s *server) manage(path, parameters string) {
	s.edit(func() { s.resources = fmt.Sprintf(`{"type":"File","title":%q,"parameters":{%s}}`, path, parameters) })
}

func (s *server) answer(route string, status int, body string) {
	s.edit(func() {
		s.overrides[route] = func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	})
}

func (s *server) reported(t *testing.T, parts ...string) {
	t.Helper()
	s.Lock()
	defer s.Unlock()
	contains(t, s.report, parts...)
}

func (s *server) sign(name string, key crypto.PublicKey, issuer *x509.Certificate, signer crypto.Signer, isCA bool) *x509.Certificate {
	s.serial++
	cert := &x509.Certificate{
		SerialNumber: big.NewInt(s.serial), Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(s.life),
		BasicConstraintsValid: true, IsCA: isCA, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	if isCA {
		cert.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	}
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, cert, cmp.Or(issuer, cert), key, signer))))
}

func (s *server) issue() { s.issued = s.sign("web", s.request.PublicKey, s.ca, s.key, false) }

func (s *server) bundle() string {
	return pki.Encode(pki.CertificateBlock, s.ca.Raw) + pki.Encode(pki.CertificateBlock, s.root.Raw)
}

func (s *server) crls() string {
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: time.Now(), NextUpdate: time.Now().Add(year)}
	for _, cert := range s.revoked {
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries, x509.RevocationListEntry{SerialNumber: cert.SerialNumber, RevocationTime: time.Now()})
	}
	return pki.Encode(pki.CRLBlock, must(x509.CreateRevocationList(rand.Reader, list, s.ca, s.key))) +
		pki.Encode(pki.CRLBlock, must(x509.CreateRevocationList(rand.Reader, list, s.root, s.rootKey)))
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	parts := append(strings.SplitN(r.URL.Path, "/", 5), "")
	route, rest, body := parts[3], parts[4], string(must(io.ReadAll(r.Body)))
	s.asked = append(s.asked, route+" "+r.URL.Query().Get("environment"))
	if override := s.overrides[route]; override != nil {
		override(w, r)
		return
	}
	answer, found := "", true
	switch {
	case parts[1] == "puppet-ca":
		answer, found = s.serveCA(route, rest, body)
	case parts[1] == "puppet" && len(r.TLS.PeerCertificates) == 0:
		w.WriteHeader(http.StatusForbidden)
	case parts[1] == "puppet":
		answer, found = s.serveNode(r, route, rest, body)
	}
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = io.WriteString(w, answer)
}

func (s *server) serveCA(route, name, body string) (string, bool) {
	switch {
	case route == "certificate" && name == "ca":
		return s.bundle(), true
	case route == "certificate_revocation_list":
		return s.crls(), true
	case route == "certificate_request":
		s.request = must(x509.ParseCertificateRequest(pki.Blocks(pki.RequestBlock, body)[0]))
		if s.issued == nil && !s.holdRequests {
			s.issue()
		}
		return "", true
	case route == "certificate_renewal":
		s.issue()
	}
	if s.issued == nil {
		return "", false
	}
	return pki.Encode(pki.CertificateBlock, s.issued.Raw), true
}

func (s *server) serveNode(r *http.Request, route, rest, body string) (string, bool) {
	environment := cmp.Or(s.environment, r.URL.Query().Get("environment"))
	content, found := s.files[rest]
	switch route {
	case "node":
		return fmt.Sprintf(`{"environment":%q}`, environment), true
	case "catalog":
		s.facts = must(url.PathUnescape(must(url.ParseQuery(body)).Get("facts")))
		return fmt.Sprintf(`{"name":"web","version":7,"environment":%q,"resources":[%s]}`, environment, s.resources), true
	case "report":
		s.report = body
		s.reports++
		return "", true
	case "file_metadatas":
		return s.listing(rest), true
	case "file_metadata":
		return fileEntry("", content), found
	case "file_bucket_file":
		if r.Method == http.MethodPut {
			s.bucketted = append(s.bucketted, rest, body)
		}
		return "", r.Method == http.MethodPut
	}
	return content, found
}

func fileEntry(relative, content string) string {
	return fmt.Sprintf(`{"relative_path":%q,"type":"file","mode":493,"checksum":{"type":"sha256","value":"{sha256}%x"}}`, relative, sha256.Sum256([]byte(content)))
}

func (s *server) listing(dir string) string {
	entries := []string{`{"relative_path":".","type":"directory"}`}
	for name, content := range s.files {
		if relative, beneath := strings.CutPrefix(name, dir+"/"); beneath {
			entries = append(entries, fileEntry(relative, content))
			for parent := path.Dir(relative); parent != "."; parent = path.Dir(parent) {
				entries = append(entries, fmt.Sprintf(`{"relative_path":%q,"type":"directory"}`, parent))
			}
		}
	}
	return "[" + strings.Join(entries, ",") + "]"
}

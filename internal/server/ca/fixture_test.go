package ca

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bunraku/internal/pki"
	"bunraku/internal/server/store"
)

// fixture is a CA in a database of its own, with a clock that the test moves.
type fixture struct {
	*testing.T
	*Authority
	now time.Time
}

func newKey() (crypto.Signer, error) { return pki.NewKey("ec", 0, "prime256v1") }

// withoutCA returns a fixture whose Authority has only its store and options.
func withoutCA(t *testing.T) *fixture {
	f := &fixture{T: t, now: time.Now().Truncate(time.Second)}
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "ca.db"))
	f.must(err)
	t.Cleanup(func() { db.Close() })
	clock := func() time.Time { return f.now }
	f.Authority = &Authority{store: db, opts: Options{Name: "Test CA", NewKey: newKey, TTL: 100 * day, Autosign: "false", Now: clock}}
	return f
}

func newFixture(t *testing.T) *fixture {
	f := withoutCA(t)
	created, err := Create(t.Context(), f.store, f.opts)
	f.must(err)
	f.Authority = created
	return f
}

func (f *fixture) must(errs ...error) {
	f.Helper()
	if err := errors.Join(errs...); err != nil {
		f.Fatal(err)
	}
}

// refused checks that an error is one that the requester may be told of.
func (f *fixture) refused(err error, want string) {
	f.Helper()
	_, isRefusal := errors.AsType[Refusal](err)
	if !isRefusal || !strings.Contains(err.Error(), want) {
		f.Errorf("got %v, not a refusal with %q", err, want)
	}
}

// request returns a request as PEM. A nil key stands for a new one.
func (f *fixture) request(name string, key crypto.Signer, template x509.CertificateRequest) string {
	f.Helper()
	var err error
	if key == nil {
		key, err = newKey()
		f.must(err)
	}
	template.Subject = pkix.Name{CommonName: name}
	der, err := x509.CreateCertificateRequest(rand.Reader, &template, key)
	f.must(err)
	return pki.Encode(pki.RequestBlock, der)
}

func (f *fixture) submit(name string) (signed bool, err error) {
	return f.Submit(f.Context(), name, f.request(name, nil, x509.CertificateRequest{}))
}

func (f *fixture) enrol(name string) *x509.Certificate {
	f.Helper()
	_, err := f.submit(name)
	f.must(err, f.Sign(f.Context(), name, 0))
	return f.parse(f.Certificate(f.Context(), name))
}

func (f *fixture) parse(text string, err error) *x509.Certificate {
	f.Helper()
	f.must(err)
	certs, err := pki.ParseAll(pki.CertificateBlock, text, x509.ParseCertificate)
	f.must(err)
	return certs[0]
}

func (f *fixture) admit(cert *x509.Certificate) error {
	return f.Admit(f.Context(), []*x509.Certificate{cert, f.chain[0]})
}

// expectList checks the names and states of all requests and certificates.
func (f *fixture) expectList(want string) {
	f.Helper()
	list, err := f.List(f.Context(), "")
	f.must(err)
	var got []string
	for _, s := range list {
		got = append(got, s.Name+":"+s.State)
	}
	if strings.Join(got, " ") != want {
		f.Errorf("the CA lists %q, not %q", got, want)
	}
}

// clean revokes and forgets one name.
func (f *fixture) clean(name string) error {
	refusals, err := f.CleanEach(f.Context(), []string{name})
	return cmp.Or(err, refusals[name])
}

package ca

import (
	"crypto/x509"
	"errors"
	"strings"
	"testing"
)

func TestReplicasShareTheFirstCA(t *testing.T) {
	f := withoutCA(t)
	_, err := Open(t.Context(), f.store, f.opts)
	if !errors.Is(err, ErrNone) {
		t.Fatalf("an empty store gave %v", err)
	}
	first, firstErr := Create(t.Context(), f.store, f.opts)
	second, secondErr := Create(t.Context(), f.store, f.opts)
	f.must(firstErr, secondErr)
	if first.Chain() != second.Chain() {
		t.Error("the second replica made a CA of its own")
	}
}

func TestAGeneratedCertificateIsIssuedOnlyIfItsKeyIsKept(t *testing.T) {
	f := newFixture(t)
	full := errors.New("the disk is full")
	err := f.Generate(t.Context(), "web", nil, false, func(_, _ string) error { return full })
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	f.expectList("")

	keep := func(_, _ string) error { return nil }
	f.refused(f.Generate(t.Context(), "web", []string{"IP:nonsense"}, false, keep), "not an IP address")
	f.must(f.Generate(t.Context(), "web", []string{"DNS:WWW", "web", "IP:::1", "10.0.0.1"}, true, keep))
	s, err := f.Status(t.Context(), "web")
	if err != nil || strings.Join(s.AltNames, " ") != "DNS:web DNS:www IP:::1 IP:10.0.0.1" || s.Authorization["pp_cli_auth"] != "true" {
		t.Errorf("got %+v, %v", s, err)
	}
	f.refused(f.Generate(t.Context(), "web", nil, false, keep), "already has a signed certificate")
}

func TestRenewing(t *testing.T) {
	f := newFixture(t)
	old := f.enrol("web")
	if !f.parse(f.Renew(t.Context(), old)).Equal(old) {
		t.Error("asking at once made another certificate")
	}
	f.now = f.now.Add(99 * day)
	renewed := f.parse(f.Renew(t.Context(), old))
	f.now = f.now.Add(2 * day)
	f.refused(f.admit(old), "has expired")
	f.must(f.admit(renewed))

	// The earlier holder of a name must not be given its successor's certificate.
	f.must(f.Forget(t.Context(), "web"))
	f.enrol("web")
	_, err := f.Renew(t.Context(), renewed)
	f.refused(err, "no valid certificate for web with this key")
}

func TestAServersCertificateIsReplacedHalfWay(t *testing.T) {
	f := newFixture(t)
	source, err := f.ServerCertificate(t.Context(), "10.0.0.1", []string{"puppet"})
	f.must(err)
	after := func(days int) *x509.Certificate {
		f.now = f.now.AddDate(0, 0, days)
		cert, err := source(nil)
		f.must(err)
		return cert.Leaf
	}
	first := after(0)
	f.must(first.VerifyHostname("10.0.0.1"), first.VerifyHostname("puppet"))
	if !after(14).Equal(first) || after(2).Equal(first) {
		t.Error("it was not replaced between its 14th and its 16th day")
	}
	f.expectList("")
}

func TestRevokingAndCleaning(t *testing.T) {
	f := newFixture(t)
	revoked, kept := f.enrol("a"), f.enrol("b")
	f.must(f.Revoke(t.Context(), "a"), f.Revoke(t.Context(), "a"))
	f.refused(f.admit(revoked), "is revoked")
	f.refused(f.Admit(t.Context(), []*x509.Certificate{kept, kept, f.chain[0]}), "did not issue")
	_, err := f.Renew(t.Context(), revoked)
	f.refused(err, "no valid certificate")
	_, err = f.submit("a")
	f.refused(err, "already has a revoked certificate")
	f.expectList("a:revoked b:signed")

	f.must(f.clean("a"), f.Forget(t.Context(), "b"))
	f.must(f.admit(kept), f.admit(f.enrol("a")))
	f.refused(f.admit(revoked), "is revoked")
	f.refused(f.Revoke(t.Context(), "ghost"), "Could not find")
	f.refused(f.clean("ghost"), "Could not find")

	lists, err := f.CRLs(t.Context())
	f.must(err, lists[0].CheckSignatureFrom(f.chain[0]))
	entries := lists[0].RevokedCertificateEntries
	if len(entries) != 1 || entries[0].SerialNumber.Cmp(revoked.SerialNumber) != 0 || lists[0].Number.Int64() < 2 {
		t.Errorf("CRL %s has %v", lists[0].Number, entries)
	}
}

func TestManyNamesAreCleanedWithOneCRL(t *testing.T) {
	f := newFixture(t)
	a, b := f.enrol("a"), f.enrol("b")
	refusals, err := f.CleanEach(t.Context(), []string{"a", "ghost", "b", "a"})
	f.must(err, refusals["a"], refusals["b"])
	f.refused(refusals["ghost"], "Could not find")
	f.refused(f.admit(a), "is revoked")
	f.refused(f.admit(b), "is revoked")
	lists, err := f.CRLs(t.Context())
	f.must(err)
	if lists[0].Number.Int64() != 2 || len(lists[0].RevokedCertificateEntries) != 2 {
		t.Errorf("CRL %v has %d entries", lists[0].Number, len(lists[0].RevokedCertificateEntries))
	}
}

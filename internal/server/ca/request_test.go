package ca

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/pki"
)

func TestUnsafeNamesAreRefused(t *testing.T) {
	for _, name := range []string{"", "ca", "Web", "-x", ".x", "a..b", "a/b", `a\b`, "*.a", "a b", "a\n", "é", strings.Repeat("a", 256)} {
		if CheckName(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if err := CheckName("web_1.example.com"); err != nil {
		t.Error(err)
	}
}

func TestARequestGetsOnlyWhatThePolicyAllows(t *testing.T) {
	f := newFixture(t)
	beCA := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 19}, Value: []byte{0x30, 3, 1, 1, 0xff}}
	for want, template := range map[string]x509.CertificateRequest{
		"(DNS:web, DNS:puppet), which are disallowed":  {DNSNames: []string{"Puppet"}},
		"(DNS:web, IP:10.0.0.1), which are disallowed": {IPAddresses: []net.IP{net.IPv4(10, 0, 0, 1)}},
		"is a wildcard":              {DNSNames: []string{"*.example.com"}},
		"neither DNS nor IP":         {EmailAddresses: []string{"root@example.com"}},
		"an authorization extension": {ExtraExtensions: []pkix.Extension{adminExtension()}},
		"not permitted: 2.5.29.19":   {ExtraExtensions: []pkix.Extension{beCA}},
	} {
		_, err := f.Submit(t.Context(), "web", f.request("web", nil, template))
		f.refused(err, want)
	}
	weak, err := rsa.GenerateKey(rand.Reader, 1024)
	f.must(err)
	plain := f.request("web", nil, x509.CertificateRequest{})
	forged := pki.Blocks(pki.RequestBlock, plain)[0]
	forged[len(forged)-1] ^= 1
	for want, text := range map[string]string{
		"fewer than 2048 bits":         f.request("web", weak, x509.CertificateRequest{}),
		"does not match requested key": f.request("other", nil, x509.CertificateRequest{}),
		"is not valid":                 pki.Encode(pki.RequestBlock, forged),
		"must be one":                  plain + plain,
	} {
		_, err := f.Submit(t.Context(), "web", text)
		f.refused(err, want)
	}
	f.expectList("")
}

func TestAWaitingRequestCannotBeChanged(t *testing.T) {
	f := newFixture(t)
	f.opts.AllowAltNames = true
	key, err := newKey()
	f.must(err)
	first := f.request("web", key, x509.CertificateRequest{})
	for _, text := range []string{first, f.request("web", key, x509.CertificateRequest{})} {
		_, err = f.Submit(t.Context(), "web", text)
		f.must(err)
	}
	_, err = f.Submit(t.Context(), "web", f.request("web", key, x509.CertificateRequest{DNSNames: []string{"puppet"}}))
	f.refused(err, "already has a requested certificate")
	_, err = f.submit("web")
	f.refused(err, "already has a requested certificate")
	waiting, err := f.Request(t.Context(), "web")
	if err != nil || waiting != first {
		t.Errorf("the request that waits has changed: %v", err)
	}
}

func TestThePolicyAtTheTimeOfSigningHolds(t *testing.T) {
	f := newFixture(t)
	f.opts.AllowAuthorization, f.opts.Autosign = true, "true"
	signed, err := f.Submit(t.Context(), "admin", f.request("admin", nil, x509.CertificateRequest{ExtraExtensions: []pkix.Extension{adminExtension()}}))
	if err != nil || signed {
		t.Fatalf("a request for access must wait for a person: %v, %v", signed, err)
	}
	f.opts.AllowAuthorization = false
	f.refused(f.Sign(t.Context(), "admin", 0), "an authorization extension")
	f.opts.AllowAuthorization = true
	f.must(f.Sign(t.Context(), "admin", 2*day))
	cert := f.parse(f.Certificate(t.Context(), "admin"))
	if !IsAdmin(cert) || cert.IsCA || !cert.NotAfter.Equal(f.now.Add(2*day)) {
		t.Errorf("admin: %v, CA: %v, until %s", IsAdmin(cert), cert.IsCA, cert.NotAfter)
	}
	f.refused(f.Sign(t.Context(), "admin", 0), "Could not find certificate request")
}

func TestAutosigningByListAndByProgram(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	f.must(os.WriteFile(dir+"/list", []byte("\uFEFFExact\r\n#*\r\n*.example.com"), 0o644))
	f.must(os.WriteFile(dir+"/program", []byte("#!/bin/sh\ngrep -q 'CERTIFICATE REQUEST' && test $1 = approved\n"), 0o755))
	_, err := f.ServerCertificate(t.Context(), "puppet.example.com", nil)
	f.must(err)
	for _, c := range []struct {
		policy, name string
		signed       bool
	}{
		{"list", "exact", true},
		{"list", "a.b.example.com", true},
		{"list", "badexample.com", false},
		{"list", "puppet.example.com", false},
		{"missing", "any", false},
		{"program", "approved", true},
		{"program", "declined", false},
	} {
		f.opts.Autosign = filepath.Join(dir, c.policy)
		signed, err := f.submit(c.name)
		if err != nil || signed != c.signed {
			t.Errorf("%+v: got %v, %v", c, signed, err)
		}
	}
	f.opts.Autosign = dir
	_, err = f.submit("unknown")
	if err == nil || !strings.Contains(err.Error(), "cannot read the autosign list") {
		t.Errorf("a list that cannot be read gave %v", err)
	}
}

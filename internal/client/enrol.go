package client

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/pki"
	"bunraku/internal/settings/setting"
)

// ErrUnsigned says that the CA has no certificate for the node yet.
var ErrUnsigned = errors.New("has not been signed yet")

// askCA makes one request of the CA on a connection of its own, since each step
// of enrolment changes what is trusted. Its path is beneath the CA's API.
func (s SSL) askCA(ctx context.Context, config *tls.Config, r request) (string, error) {
	c := newClient(s.Settings, config, s.Log)
	defer c.Close()
	if !s.Settings.IsSet(setting.CAServer) {
		if _, err := c.SelectServer(ctx); err != nil {
			return "", err
		}
	}
	r.address, r.path, r.accept = c.serverFor(setting.CAServer, setting.CAPort), "/puppet-ca/v1/"+r.path, mimeText
	text, err := c.fetch(ctx, r)
	return string(text), err
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

// Bootstrap fetches or makes whatever the identity lacks, refreshes what is
// due, and returns it. A complete ssldir needs no server. The error is
// ErrUnsigned while the request waits.
func (s SSL) Bootstrap(ctx context.Context) (*Identity, error) {
	t, err := s.ensureTrust(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.key()
	if err != nil {
		return nil, err
	}
	certs, err := s.Certificates()
	if isMissing(err) {
		return s.enrol(ctx, t, key)
	} else if err != nil {
		return nil, err
	}
	id, err := newIdentity(t, key, certs)
	if err != nil {
		return nil, err
	}
	return s.renew(ctx, id, key), nil
}

func (s SSL) enrol(ctx context.Context, t *trust, key crypto.Signer) (*Identity, error) {
	// The CA refuses a name that it knows, whose certificate may be ready.
	refused := s.submit(ctx, t, key)
	if refused != nil && !hasStatus(refused, http.StatusBadRequest) {
		return nil, refused
	}
	id, err := s.download(ctx, t, key)
	if errors.Is(err, ErrUnsigned) && refused != nil {
		err = fmt.Errorf("%w. %w", err, refused)
	}
	return id, err
}

// Submit sends the CA a request for a certificate.
func (s SSL) Submit(ctx context.Context) error {
	t, err := s.ensureTrust(ctx)
	if err != nil {
		return err
	}
	key, err := s.key()
	if err != nil {
		return err
	}
	return s.submit(ctx, t, key)
}

func (s SSL) submit(ctx context.Context, t *trust, key crypto.Signer) error {
	der, err := s.newRequest(key)
	if err != nil {
		return err
	}
	// The fingerprint must stay the one that the CA shows, though signing again may change it.
	if earlier, err := s.savedRequest(); err == nil && pki.SameRequest(earlier.Raw, der) {
		der = earlier.Raw
	}
	text := pki.Encode(pki.RequestBlock, der)
	_, err = s.askCA(ctx, t.tlsConfig(), request{method: http.MethodPut, path: "certificate_request/" + s.name(), contentType: mimeText, body: bodyOf([]byte(text))})
	if err != nil {
		return fmt.Errorf("Could not submit the certificate request for '%s': %w", s.name(), err)
	}
	logf(s.Log, diag.Info, "Creating a new SSL certificate request for %s", s.name())
	logf(s.Log, diag.Info, "Certificate Request fingerprint (SHA256): %s", pki.Fingerprint(der))
	return s.save(setting.HostCSR, text)
}

// Download fetches and saves the node's certificate, or returns ErrUnsigned.
func (s SSL) Download(ctx context.Context) (*Identity, error) {
	t, err := s.ensureTrust(ctx)
	if err != nil {
		return nil, err
	}
	key, err := load(s, setting.HostPrivKey, pki.ParseKey)
	if err != nil {
		return nil, err
	}
	return s.download(ctx, t, key)
}

func (s SSL) download(ctx context.Context, t *trust, key crypto.Signer) (*Identity, error) {
	text, err := s.askCA(ctx, t.tlsConfig(), get("certificate/"+s.name()))
	if hasStatus(err, http.StatusNotFound) {
		return nil, fmt.Errorf("Certificate for %s %w", s.name(), ErrUnsigned)
	} else if err != nil {
		return nil, fmt.Errorf("Could not retrieve the certificate for %s: %w", s.name(), err)
	}
	id, err := s.adopt(t, key, text)
	if err != nil {
		return nil, err
	}
	logf(s.Log, diag.Info, "Downloaded certificate for %s", s.name())
	_ = os.Remove(s.Settings.String(setting.HostCSR)) // a request that stays does no harm
	return id, nil
}

// adopt saves a certificate from the CA, unless it is of no use to this node.
func (s SSL) adopt(t *trust, key crypto.Signer, text string) (*Identity, error) {
	certs, err := parseCertificates(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the certificate that the CA sent: %w", err)
	}
	if name := certs[0].Subject.CommonName; name != s.name() {
		return nil, fmt.Errorf("The CA sent a certificate for '%s', not for '%s'", name, s.name())
	}
	id, err := newIdentity(t, key, certs)
	if err != nil {
		return nil, err
	}
	return id, s.save(setting.HostCert, text)
}

// renew returns the identity as it was unless it is about to expire, and the CA renews it.
func (s SSL) renew(ctx context.Context, id *Identity, key crypto.Signer) *Identity {
	if margin := s.Settings.Duration(setting.HostCertRenewalInterval); margin == 0 || time.Until(id.Chain[0].NotAfter) > margin {
		return id
	}
	text, err := s.askCA(ctx, id.tlsConfig(), request{method: http.MethodPost, path: "certificate_renewal", contentType: mimeText})
	var renewed *Identity
	if err == nil {
		renewed, err = s.adopt(id.trust, key, text)
	}
	switch {
	case err == nil:
		logf(s.Log, diag.Info, "Renewed client certificate, which is now valid until %s", renewed.Chain[0].NotAfter.Format(time.DateOnly))
		return renewed
	case hasStatus(err, http.StatusNotFound):
		logf(s.Log, diag.Info, "The CA does not renew certificates")
	default:
		logf(s.Log, diag.Warning, "Failed to automatically renew certificate: %v", err)
	}
	return id
}

func (s SSL) ensureTrust(ctx context.Context) (*trust, error) {
	revocation, err := s.revocation()
	if err != nil {
		return nil, err
	}
	t := &trust{revocation: revocation}
	if t.authorities, err = load(s, setting.LocalCACert, parseCertificates); isMissing(err) {
		t.authorities, err = s.firstCA(ctx)
	}
	if err != nil {
		return nil, err
	}
	if revocation != "false" {
		if t.crls, err = load(s, setting.HostCRL, parseCRLs); isMissing(err) {
			// Without a CRL yet, this one connection cannot be checked against it.
			err = s.fetchCRLs(ctx, t, (&trust{authorities: t.authorities}).tlsConfig(), nil)
		}
		if err != nil {
			return nil, err
		}
	}
	s.refreshTrust(ctx, t)
	return t, nil
}

// firstCA trusts whatever answers, as Puppet does, unless ca_fingerprint pins it.
func (s SSL) firstCA(ctx context.Context) ([]*x509.Certificate, error) {
	text, err := s.askCA(ctx, &tls.Config{InsecureSkipVerify: true}, get("certificate/ca"))
	if err != nil {
		return nil, fmt.Errorf("Could not download CA certificate: %w", err)
	}
	if pinned := s.Settings.String(setting.CAFingerprint); pinned != "" {
		actual := pki.Fingerprint([]byte(text))
		if !strings.EqualFold(strings.ReplaceAll(pinned, ":", ""), strings.ReplaceAll(actual, ":", "")) {
			return nil, fmt.Errorf("CA bundle with digest (SHA256) %s did not match expected digest %s", actual, pinned)
		}
		logf(s.Log, diag.Info, "Verified CA bundle with digest (SHA256) %s", actual)
	}
	authorities, err := parseCertificates(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA certificate that the server sent: %w", err)
	}
	return authorities, s.save(setting.LocalCACert, text)
}

func (s SSL) fetchCRLs(ctx context.Context, t *trust, config *tls.Config, header http.Header) error {
	r := get("certificate_revocation_list/ca")
	r.header = header
	text, err := s.askCA(ctx, config, r)
	var crls []*x509.RevocationList
	if err == nil {
		crls, err = parseCRLs(text)
	}
	if err == nil && !anySigned(crls, t.authorities) {
		err = errors.New("the CA signed none of them")
	}
	if err != nil {
		return fmt.Errorf("Could not download CRLs: %w", err)
	}
	t.crls = crls
	return s.save(setting.HostCRL, text)
}

func anySigned(crls []*x509.RevocationList, authorities []*x509.Certificate) bool {
	for _, crl := range crls {
		for _, authority := range authorities {
			if crl.CheckSignatureFrom(authority) == nil {
				return true
			}
		}
	}
	return false
}

func (s SSL) refreshTrust(ctx context.Context, t *trust) {
	s.refresh(setting.LocalCACert, setting.CARefreshInterval, "CA certificate", func(header http.Header) error {
		r := get("certificate/ca")
		r.header = header
		text, err := s.askCA(ctx, t.tlsConfig(), r)
		if err != nil {
			return err
		}
		authorities, err := parseCertificates(text)
		if err != nil {
			return err
		}
		t.authorities = authorities
		return s.save(setting.LocalCACert, text)
	})
	if t.revocation != "false" {
		s.refresh(setting.HostCRL, setting.CRLRefreshInterval, "CRL", func(header http.Header) error { return s.fetchCRLs(ctx, t, t.tlsConfig(), header) })
	}
}

// refresh fetches a file again once it is older than an interval. If that
// fails, the old one serves.
func (s SSL) refresh(file setting.TextKey, interval setting.DurationKey, noun string, fetch func(http.Header) error) {
	path, every := s.Settings.String(file), s.Settings.Duration(interval)
	info, err := os.Stat(path)
	if err != nil || s.Settings.String(interval) == "" || time.Since(info.ModTime()) < every {
		return
	}
	switch err := fetch(http.Header{"If-Modified-Since": {info.ModTime().UTC().Format(http.TimeFormat)}}); {
	case err == nil:
		logf(s.Log, diag.Info, "Refreshed %s", noun)
	case hasStatus(err, http.StatusNotModified):
		logf(s.Log, diag.Info, "%s is unmodified, using existing %s", noun, noun)
	default:
		logf(s.Log, diag.Warning, "Failed to refresh %s, using existing %s: %v", noun, noun, err)
	}
}

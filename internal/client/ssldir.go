package client

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/pki"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// SSL is a node's ssldir, in Puppet's layout. Each file is known by the
// setting that names it. The caller keeps two processes from changing it at once.
type SSL struct {
	Settings *settings.Settings
	Log      diag.Logger
}

func load[T any](s SSL, file setting.TextKey, parse func(text string) (T, error)) (parsed T, err error) {
	path := s.Settings.String(file)
	text, err := os.ReadFile(path)
	if err == nil {
		parsed, err = parse(string(text))
	}
	if err != nil {
		err = fmt.Errorf("cannot load %s from %s: %w", file.Name, path, host.Cause(err))
	}
	return parsed, err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func (s SSL) save(file setting.TextKey, text string) error {
	path := s.Settings.String(file)
	mode, dirMode := uint32(0o644), fs.FileMode(0o755)
	if file == setting.HostPrivKey {
		mode, dirMode = 0o600, 0o750
	}
	err := os.MkdirAll(s.Settings.String(setting.SSLDir), 0o771)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), dirMode)
	}
	if err != nil {
		return err
	}
	return host.WriteFile(path, []byte(text), host.WriteOptions{NewMode: mode, FollowLink: true})
}

func parseCertificates(text string) ([]*x509.Certificate, error) {
	return pki.ParseAll(pki.CertificateBlock, text, x509.ParseCertificate)
}

func parseCRLs(text string) ([]*x509.RevocationList, error) {
	return pki.ParseAll(pki.CRLBlock, text, x509.ParseRevocationList)
}

func (s SSL) revocation() (string, error) {
	switch mode := s.Settings.String(setting.CertificateRevocation); mode {
	case "true":
		return "chain", nil
	case "chain", "leaf", "false":
		return mode, nil
	default:
		return "", fmt.Errorf("Invalid value '%s' for setting certificate_revocation: expected chain, leaf or false", mode)
	}
}

func (s SSL) loadTrust() (t *trust, err error) {
	t = &trust{}
	if t.revocation, err = s.revocation(); err != nil {
		return nil, err
	}
	if t.authorities, err = load(s, setting.LocalCACert, parseCertificates); err == nil && t.revocation != "false" {
		t.crls, err = load(s, setting.HostCRL, parseCRLs)
	}
	return t, err
}

// Load returns the identity that is on disk, and asks no server.
func (s SSL) Load() (*Identity, error) {
	t, err := s.loadTrust()
	if err != nil {
		return nil, err
	}
	key, err := load(s, setting.HostPrivKey, pki.ParseKey)
	if err != nil {
		return nil, err
	}
	certs, err := s.Certificates()
	if err != nil {
		return nil, err
	}
	return newIdentity(t, key, certs)
}

// Certificates returns those in the node's own file, unchecked.
func (s SSL) Certificates() ([]*x509.Certificate, error) {
	return load(s, setting.HostCert, parseCertificates)
}

func (s SSL) savedRequest() (*x509.CertificateRequest, error) {
	requests, err := load(s, setting.HostCSR, func(text string) ([]*x509.CertificateRequest, error) {
		return pki.ParseAll(pki.RequestBlock, text, x509.ParseCertificateRequest)
	})
	if err != nil {
		return nil, err
	}
	return requests[0], nil
}

// Fingerprint returns that of the node's certificate, or else of its request.
func (s SSL) Fingerprint() (string, error) {
	if certs, err := s.Certificates(); err == nil {
		return pki.Fingerprint(certs[0].Raw), nil
	} else if !isMissing(err) {
		return "", err
	}
	request, err := s.savedRequest()
	if isMissing(err) {
		return "", fmt.Errorf("%s has neither a certificate nor a request for one yet", s.name())
	} else if err != nil {
		return "", err
	}
	return pki.Fingerprint(request.Raw), nil
}

func newIdentity(t *trust, key crypto.Signer, certs []*x509.Certificate) (*Identity, error) {
	if !pki.SamePublicKey(key.Public(), certs[0].PublicKey) {
		return nil, fmt.Errorf("The certificate for '%s' does not match its private key", certs[0].Subject)
	}
	chain, err := t.verify(certs, x509.ExtKeyUsageClientAuth)
	if err != nil {
		return nil, err
	}
	id := &Identity{Chain: chain, trust: t}
	id.presented.PrivateKey = key
	for _, cert := range chain[:max(1, len(chain)-1)] {
		id.presented.Certificate = append(id.presented.Certificate, cert.Raw)
	}
	return id, nil
}

// key returns the private key, which it makes if there is none.
func (s SSL) key() (crypto.Signer, error) {
	key, err := load(s, setting.HostPrivKey, pki.ParseKey)
	if !isMissing(err) {
		return key, err
	}
	if _, noCertificate := s.Certificates(); noCertificate == nil {
		return nil, fmt.Errorf("%w, and a new key would not match the certificate", err)
	}
	kind := s.Settings.String(setting.KeyType)
	if key, err = pki.NewKey(kind, s.Settings.Int(setting.KeyLength), s.Settings.String(setting.NamedCurve)); err != nil {
		return nil, err
	}
	logf(s.Log, diag.Info, "Creating a new %s SSL key for %s", map[string]string{"rsa": "RSA", "ec": "EC"}[kind], s.name())
	text, err := pki.EncodeKey(key)
	if err != nil {
		return nil, err
	}
	return key, s.save(setting.HostPrivKey, text)
}

func (s SSL) name() string { return s.Settings.String(setting.Certname) }

// Clean removes the node's key, request and certificate, and with localCA its
// copies of the CA's certificates and CRLs.
func (s SSL) Clean(localCA bool) error {
	type file struct {
		key  setting.TextKey
		noun string
	}
	files := []file{
		{setting.HostPrivKey, "private key"}, {setting.HostPubKey, "public key"}, {setting.HostCSR, "certificate request"},
		{setting.HostCert, "certificate"}, {setting.PassFile, "private key password file"},
	}
	if localCA {
		files = append(files, file{setting.LocalCACert, "local CA certificate"}, file{setting.HostCRL, "local CRL"})
	}
	for _, file := range files {
		path := s.Settings.String(file.key)
		if err := os.Remove(path); err == nil {
			logf(s.Log, diag.Notice, "Removed %s %s", file.noun, path)
		} else if !isMissing(err) {
			return err
		}
	}
	return nil
}

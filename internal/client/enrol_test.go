package client

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"bunraku/internal/pki"
	"bunraku/internal/settings/setting"
)

func TestARequestKeepsItsFingerprintWhileItWaits(t *testing.T) {
	f := startServer(t)
	node := f.node(nil)
	var fingerprints []string
	for range 2 {
		_, err := node.Bootstrap(t.Context())
		if !errors.Is(err, ErrUnsigned) {
			t.Fatal(err)
		}
		fingerprint, err := node.Fingerprint()
		f.must(err)
		fingerprints = append(fingerprints, fingerprint)
	}
	info, err := os.Stat(node.Settings.String(setting.HostPrivKey))
	if err != nil || info.Mode().Perm() != 0o600 || fingerprints[0] != fingerprints[1] {
		t.Errorf("fingerprints %q, key %v, %v", fingerprints, info, err)
	}
	f.handle("PUT "+caAPI+"certificate_request/node", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "name taken", http.StatusBadRequest) })
	_, err = node.Bootstrap(t.Context())
	f.failed(err, "name taken")
}

func TestACertificateThatIsOfNoUseIsNotSaved(t *testing.T) {
	f, stranger := startServer(t), startServer(t)
	node := f.node(nil)
	key, err := node.key()
	f.must(err)
	for want, text := range map[string]string{
		"cannot read the certificate":    "<html>",
		"for 'other', not for 'node'":    asPEM(f.certify("other", key.Public(), 1)),
		"does not match its private key": asPEM(f.certify("node", f.newKey().Public(), 1)),
		"has expired":                    asPEM(f.certify("node", key.Public(), -1)),
		"unknown authority":              asPEM(stranger.certify("node", key.Public(), 1)),
	} {
		f.say("GET "+caAPI+"certificate/node", text)
		_, err := node.Download(t.Context())
		f.failed(err, want)
		_, err = node.Certificates()
		f.failed(err, "no such file")
	}
}

func TestTheFirstCAAndCRLAreChecked(t *testing.T) {
	f, stranger := startServer(t), startServer(t)
	f.failed(f.node(map[string]string{"ca_fingerprint": "00:11"}).Submit(t.Context()), "did not match expected digest")
	_, err := os.Stat(f.node(nil).Settings.String(setting.LocalCACert))
	f.failed(err, "no such file")

	f.say("GET "+caAPI+"certificate_revocation_list/ca", stranger.crl(f.ca.NotAfter))
	pinned := strings.ToLower(strings.ReplaceAll(pki.Fingerprint([]byte(asPEM(f.ca))), ":", ""))
	f.failed(f.node(map[string]string{"ca_fingerprint": pinned}).Submit(t.Context()), "the CA signed none of them")
}

func TestRevocationIsObeyedAtBothEnds(t *testing.T) {
	f := startServer(t)
	own := f.enrol(100).Chain[0]
	node := f.node(nil)
	for want, crl := range map[string]string{
		"'CN=node' is revoked": f.crl(f.ca.NotAfter, own),
		"has expired":          f.crl(time.Now().Add(-time.Hour)),
		"is missing":           startServer(t).crl(f.ca.NotAfter),
	} {
		f.must(node.save(setting.HostCRL, crl))
		_, err := node.Load()
		f.failed(err, want)
		_, err = f.node(map[string]string{"certificate_revocation": "false"}).Load()
		f.must(err)
	}
	f.must(node.save(setting.HostCRL, f.crl(f.ca.NotAfter, f.own)))
	f.failed(node.Submit(t.Context()), "Could not select a functional puppet server")
	if !strings.Contains(f.logged, "'CN=server' is revoked") {
		t.Errorf("the log does not say why:\n%s", f.logged)
	}
}

func TestARefreshThatFailsLeavesTheOldFiles(t *testing.T) {
	f := startServer(t)
	own := f.enrol(100).Chain[0]
	node := f.node(map[string]string{"crl_refresh_interval": "0s", "ca_refresh_interval": "0s"})
	f.say("GET "+caAPI+"certificate/ca", "<html>")
	f.say("GET "+caAPI+"certificate_revocation_list/ca", "<html>")
	_, bootstrapErr := node.Bootstrap(t.Context())
	_, loadErr := node.Load()
	f.must(bootstrapErr, loadErr)
	if strings.Count(f.logged, "Failed to refresh") != 2 {
		t.Errorf("got\n%s", f.logged)
	}
	f.say("GET "+caAPI+"certificate_revocation_list/ca", f.crl(f.ca.NotAfter, own))
	_, err := node.Bootstrap(t.Context())
	f.failed(err, "is revoked")
}

func TestARenewalIsTakenOnlyIfItIsGood(t *testing.T) {
	f := startServer(t)
	old := f.enrol(2).Chain[0]
	node := f.node(map[string]string{"hostcert_renewal_interval": "30d"})
	good := f.certify("node", old.PublicKey, 100)
	for _, c := range []struct{ answer, want string }{
		{asPEM(f.certify("node", f.newKey().Public(), 100)), asPEM(old)},
		{asPEM(good), asPEM(good)},
		{asPEM(f.certify("node", old.PublicKey, 200)), asPEM(good)},
	} {
		f.say("POST "+caAPI+"certificate_renewal", c.answer)
		_, err := node.Bootstrap(t.Context())
		saved, readErr := os.ReadFile(node.Settings.String(setting.HostCert))
		f.must(err, readErr)
		if string(saved) != c.want {
			t.Errorf("another certificate was saved:\n%s", f.logged)
		}
	}
}

func TestALostKeyIsNotReplacedUntilTheNodeIsCleaned(t *testing.T) {
	f := startServer(t)
	f.enrol(100)
	node := f.node(nil)
	f.must(os.Remove(node.Settings.String(setting.HostPrivKey)))
	_, err := node.Bootstrap(t.Context())
	f.failed(err, "a new key would not match the certificate")
	f.must(node.Clean(true))
	_, err = node.Fingerprint()
	f.failed(err, "neither a certificate nor a request")
	f.enrol(100)
}

func TestFaultsInWhatARequestAsksFor(t *testing.T) {
	f := startServer(t)
	path := f.dir + "/attributes.yaml"
	node := f.node(map[string]string{"csr_attributes": path})
	for text, want := range map[string]string{
		"[a]":                                     "expected a hash",
		"extension_request: {}":                   "unexpected key 'extension_request'",
		"custom_attributes: text":                 "must be a hash",
		"extension_requests: {pp_rol: web}":       "neither an OID nor a known short name",
		"extension_requests: {subjectAltName: x}": "cannot be given here",
	} {
		f.must(os.WriteFile(path, []byte(text), 0o600))
		_, err := node.newRequest(f.newKey())
		f.failed(err, want)
	}
	_, err := f.node(map[string]string{"dns_alt_names": "a, IP:b"}).newRequest(f.newKey())
	f.failed(err, "not an IP address")
}

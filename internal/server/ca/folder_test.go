package ca

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/pki"
)

func (f *fixture) export() string {
	f.Helper()
	dir := filepath.Join(f.TempDir(), "ca")
	f.must(f.Export(f.Context(), dir))
	return dir
}

func (f *fixture) takeOver(dir string) error {
	imported, err := Import(f.Context(), f.store, dir, f.opts)
	if err == nil {
		f.Authority = imported
	}
	return err
}

func TestImportingAgainUndoesNothing(t *testing.T) {
	theirs, ours := newFixture(t), withoutCA(t)
	revokedHere, cleanedHere, revokedThere := theirs.enrol("a"), theirs.enrol("b"), theirs.enrol("c")
	_, err := theirs.submit("waiting")
	ours.must(err, ours.takeOver(theirs.export()))
	ours.must(ours.Revoke(t.Context(), "a"), ours.clean("b"), ours.Sign(t.Context(), "waiting", 0))
	theirs.must(theirs.Revoke(t.Context(), "c"))
	theirs.enrol("d")

	ours.must(ours.takeOver(theirs.export()))
	ours.expectList("a:revoked c:revoked d:signed waiting:signed")
	for _, cert := range []*x509.Certificate{revokedHere, cleanedHere, revokedThere} {
		ours.refused(ours.admit(cert), "is revoked")
	}
}

func TestImportTakesAllOrNothing(t *testing.T) {
	theirs, stranger := newFixture(t), newFixture(t)
	theirs.enrol("a")
	strangersCRL, _, err := stranger.CRL(t.Context())
	theirs.must(err)
	for _, c := range [][3]string{
		{"signed/z.pem", "text", "z.pem holds no certificate"},
		{"signed/z.pem", pki.Encode(pki.CertificateBlock, stranger.enrol("z").Raw), "z.pem: "},
		{"requests/z.pem", theirs.request("../z", nil, x509.CertificateRequest{}), "cannot be the name"},
		{"ca_crl.pem", strangersCRL, "there is no CRL of CN=Test CA"},
		{"ca_crt.pem", stranger.Chain(), "cannot use the CA's certificate and key"},
	} {
		dir, ours := theirs.export(), withoutCA(t)
		ours.must(os.WriteFile(filepath.Join(dir, c[0]), []byte(c[1]), 0o600))
		err := ours.takeOver(dir)
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gave %v, not %q", c[0], err, c[2])
		}
		ours.expectList("")
	}
	err = stranger.takeOver(theirs.export())
	if err == nil || !strings.Contains(err.Error(), "holds another CA") {
		t.Errorf("got %v", err)
	}
}

func TestExportReplacesNothingAndKeepsTheKeyPrivate(t *testing.T) {
	f := newFixture(t)
	dir := f.export()
	info, err := os.Stat(filepath.Join(dir, "ca_key.pem"))
	f.must(err)
	if info.Mode().Perm() != 0o600 || !IsFolder(dir) || f.Export(t.Context(), dir) == nil {
		t.Errorf("the key has the mode %s, or the folder was written twice", info.Mode())
	}
}

func TestTheCRLOfARootOnlyMovesForward(t *testing.T) {
	root, ours := newFixture(t), withoutCA(t)
	key, err := newKey()
	root.must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "Signer"}, NotAfter: root.now.Add(day),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, root.chain[0], key.Public(), root.key)
	signer := root.parse(pki.Encode(pki.CertificateBlock, der), err)
	ownCRL, crlErr := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{Number: big.NewInt(7)}, signer, key)
	keyPEM, keyErr := pki.EncodeKey(key)
	early, _, err := root.CRL(t.Context())
	root.must(crlErr, keyErr, err)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"ca_crt.pem": pki.Encode(pki.CertificateBlock, der) + root.Chain(), "ca_key.pem": keyPEM,
		"ca_crl.pem": pki.Encode(pki.CRLBlock, ownCRL) + early, "serial": "0003\n",
	} {
		root.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	ours.must(ours.takeOver(dir))

	root.enrol("x")
	root.must(root.Revoke(t.Context(), "x"))
	late, _, err := root.CRL(t.Context())
	ours.must(err, ours.UpdateCRLs(t.Context(), late), ours.UpdateCRLs(t.Context(), early))
	ours.refused(ours.UpdateCRLs(t.Context(), "text"), "must be one or more CRLs")
	lists, err := ours.CRLs(t.Context())
	ours.must(err)
	if len(lists) != 2 || lists[0].Number.Int64() != 8 || len(lists[1].RevokedCertificateEntries) != 1 {
		t.Errorf("got %d CRLs, the first numbered %s", len(lists), lists[0].Number)
	}
}

package ca

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/pki"
	"bunraku/internal/server/store"
)

// IsFolder reports whether dir is a Puppet CA's. One that may not be looked into counts.
func IsFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "ca_crt.pem"))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// Import takes over a Puppet CA's folder, which it only reads. If the store
// has that CA already, it adds what is new. It takes all or nothing.
func Import(ctx context.Context, db *store.Store, dir string, opts Options) (*Authority, error) {
	a, err := importFolder(ctx, db, dir, opts)
	if errors.Is(err, fs.ErrPermission) {
		return nil, &diag.Error{
			Message: fmt.Sprintf("cannot take over the CA in %s: %v", dir, err),
			Hint:    "Run 'bunraku-server ca import " + dir + "' as root first. For a new CA, set cadir to a folder that has none.",
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take over the CA in %s: %w", dir, err)
	}
	return a, nil
}

func importFolder(ctx context.Context, db *store.Store, dir string, opts Options) (*Authority, error) {
	var theirs store.Authority
	for name, text := range map[string]*string{"ca_crt.pem": &theirs.Chain, "ca_key.pem": &theirs.Key, "ca_crl.pem": &theirs.CRL, "serial": &theirs.NextSerial} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		*text = string(content)
	}
	a, err := load(db, theirs, opts)
	if err != nil {
		return nil, err
	}
	return a, db.Exclusively(ctx, func(tx store.Tx) error {
		stored, err := tx.Authority(ctx)
		if errors.Is(err, store.ErrNotFound) {
			stored.Key = theirs.Key
		} else if err != nil {
			return err
		} else if ours, err := load(db, stored, opts); err != nil || !pki.SamePublicKey(ours.key.Public(), a.key.Public()) {
			return errors.New("the database holds another CA")
		}
		stored.Chain, stored.NextSerial = theirs.Chain, strings.TrimSpace(theirs.NextSerial)
		if err := a.importCRLs(ctx, tx, &stored, theirs.CRL); err != nil {
			return fmt.Errorf("ca_crl.pem: %w", err)
		}
		if err := importEach(ctx, tx, filepath.Join(dir, "signed"), pki.CertificateBlock, a.importCertificate); err != nil {
			return err
		}
		if err := importEach(ctx, tx, filepath.Join(dir, "requests"), pki.RequestBlock, importRequest); err != nil {
			return err
		}
		return a.publish(ctx, tx, stored)
	})
}

func (a *Authority) importCRLs(ctx context.Context, tx store.Tx, stored *store.Authority, text string) error {
	offered, err := parseCRLs(text)
	if err != nil {
		return err
	}
	own := latestOf(a.chain[0], offered)
	if own == nil {
		return fmt.Errorf("there is no CRL of %s", a.chain[0].Subject)
	}
	for _, entry := range own.RevokedCertificateEntries {
		if err := tx.AddRevocation(ctx, store.Revocation{Serial: entry.SerialNumber.Text(16), Time: entry.RevocationTime}); err != nil {
			return err
		}
	}
	kept, err := parseCRLs(stored.CRL)
	if err != nil {
		return err
	}
	stored.CRL = pki.Encode(pki.CRLBlock, latestOf(a.chain[0], append(kept, own)).Raw) // the next one's number follows both
	stored.UpperCRLs, err = a.upperCRLs(stored.UpperCRLs, offered)
	return err
}

func importEach(ctx context.Context, tx store.Tx, dir, kind string, add func(context.Context, store.Tx, []byte) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) != ".pem" {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		found := pki.Blocks(kind, string(text))
		if len(found) == 0 {
			return fmt.Errorf("%s holds no %s", path, strings.ToLower(kind))
		}
		if err := add(ctx, tx, found[0]); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (a *Authority) importCertificate(ctx context.Context, tx store.Tx, der []byte) error {
	cert, err := x509.ParseCertificate(der)
	if err == nil {
		err = errors.Join(cert.CheckSignatureFrom(a.chain[0]), CheckName(cert.Subject.CommonName))
	}
	if err != nil {
		return err
	}
	theirs := store.Certificate{Serial: serialOf(cert), Name: cert.Subject.CommonName, DER: der}
	known, err := tx.IssuedTo(ctx, theirs.Name)
	if err != nil || slices.ContainsFunc(known, func(c store.Certificate) bool { return c.Serial == theirs.Serial }) {
		return err
	}
	superseded := slices.ContainsFunc(known, func(c store.Certificate) bool {
		other, err := x509.ParseCertificate(c.DER)
		return err == nil && other.NotBefore.After(cert.NotBefore)
	})
	return tx.AddCertificate(ctx, theirs, !superseded)
}

func importRequest(ctx context.Context, tx store.Tx, der []byte) error {
	request, err := x509.ParseCertificateRequest(der)
	if err != nil {
		return err
	}
	name := request.Subject.CommonName
	if err := CheckName(name); err != nil {
		return err
	}
	if _, err := tx.Certificate(ctx, name); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return tx.AddRequest(ctx, store.Request{Name: name, DER: der})
}

// Export writes the CA in Puppet Server's layout, into a folder that must not exist.
func (a *Authority) Export(ctx context.Context, dir string) error {
	var files map[string]string
	err := a.store.Exclusively(ctx, func(tx store.Tx) (err error) {
		files, err = a.asFiles(ctx, tx)
		return err
	})
	if err != nil {
		return err
	}
	for _, folder := range []string{"", "signed", "requests"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o750); err != nil {
			return err
		}
	}
	for name, text := range files {
		if err := host.WriteFile(filepath.Join(dir, name), []byte(text), host.WriteOptions{NewMode: 0o600}); err != nil {
			return err
		}
	}
	return nil
}

func (a *Authority) asFiles(ctx context.Context, tx store.Tx) (map[string]string, error) {
	stored, err := tx.Authority(ctx)
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"ca_crt.pem": stored.Chain, "ca_key.pem": stored.Key, "ca_crl.pem": stored.CRL + stored.UpperCRLs,
		"ca_pub.pem": pki.Encode("PUBLIC KEY", a.chain[0].RawSubjectPublicKeyInfo), "serial": stored.NextSerial,
	}
	certificates, err := tx.Certificates(ctx)
	if err != nil {
		return nil, err
	}
	var inventory strings.Builder
	for _, held := range certificates {
		s, err := describeCertificate(held)
		if err != nil {
			return nil, err
		}
		files["signed/"+held.Name+".pem"] = pki.Encode(pki.CertificateBlock, held.DER)
		fmt.Fprintf(&inventory, "0x%04x %s %s /CN=%s\n", s.Serial, s.NotBefore, s.NotAfter, held.Name)
	}
	files["inventory.txt"] = inventory.String()
	requests, err := tx.Requests(ctx)
	for _, request := range requests {
		files["requests/"+request.Name+".pem"] = pki.Encode(pki.RequestBlock, request.DER)
	}
	return files, err
}

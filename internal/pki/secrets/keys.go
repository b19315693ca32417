// Package secrets does what the command "eyaml" does: it makes keys, and encrypts, decrypts and edits files.
//
//	config.go  hiera-eyaml's configuration files
//	keys.go    Keys: reading a pair when it is needed, and making one
//	text.go    turning a text's ENC[...] into DEC::PKCS7[...]! and back
//	edit.go    doing that around an editor, and to rotate a key
package secrets

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/hiera/eyaml"
	"bunraku/internal/pki"
)

// Keys is a pair. Each is read only if it is needed, since most who encrypt have no private key.
type Keys struct {
	public  func() (*x509.Certificate, error)
	private func() (*eyaml.PrivateKey, error)
}

// NewKeys reads nothing yet.
func NewKeys(options eyaml.Options) *Keys {
	return &Keys{public: sync.OnceValues(options.PublicKey), private: sync.OnceValues(options.PrivateKey)}
}

// Encrypt returns the token of a secret, on one line.
func (k *Keys) Encrypt(secret string) (string, error) {
	certificate, err := k.public()
	if err != nil {
		return "", err
	}
	return eyaml.Encrypt(secret, certificate)
}

func (k *Keys) decrypt(token eyaml.Token) (string, error) {
	envelope, err := token.Envelope()
	if err != nil {
		return "", err
	}
	key, err := k.private()
	if err != nil {
		return "", err
	}
	return envelope.Open(key)
}

// checkPair keeps an edit from leaving a file with values for two keys.
func (k *Keys) checkPair() error {
	private, err := k.private()
	if err != nil {
		return &diag.Error{Message: err.Error(), Hint: "To add values without it, use --no-decrypt."}
	}
	public, err := k.public()
	if err == nil && !private.Matches(public) {
		err = &diag.Error{Message: "the private key and the public key are not a pair", Hint: "To move a file to another key, use 'eyaml recrypt'."}
	}
	return err
}

// NewPair describes the keys to make.
type NewPair struct {
	PrivatePath, PublicPath string
	Bits                    int
	// Subject is written as OpenSSL does, such as /O=Example/CN=eyaml.
	Subject, Digest string
}

// Create makes the pair. It replaces no key, since what that has encrypted would be lost.
func (p NewPair) Create() error {
	for _, path := range []string{p.PrivatePath, p.PublicPath} {
		if _, err := os.Lstat(path); err == nil {
			return &diag.Error{Message: path + " is already there", Hint: "Name other files with --pkcs7-private-key and --pkcs7-public-key."}
		}
	}
	if filepath.Clean(p.PrivatePath) == filepath.Clean(p.PublicPath) {
		return errors.New("the two keys need two files")
	}
	private, public, err := p.generate()
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.PrivatePath), 0o755), os.MkdirAll(filepath.Dir(p.PublicPath), 0o755)); err != nil {
		return err
	}
	if err := host.WriteFile(p.PrivatePath, []byte(private), host.WriteOptions{Mode: new(uint32(0o600))}); err != nil {
		return err
	}
	if err := host.WriteFile(p.PublicPath, []byte(public), host.WriteOptions{}); err != nil {
		return errors.Join(err, os.Remove(p.PrivatePath))
	}
	return nil
}

func (p NewPair) generate() (private, public string, err error) {
	const largestRSA, lifeInYears = 16384, 50
	if p.Bits < pki.MinimumRSA || p.Bits > largestRSA {
		return "", "", fmt.Errorf("the size of a key must be from %d to %d", pki.MinimumRSA, largestRSA)
	}
	algorithms := map[string]x509.SignatureAlgorithm{"SHA256": x509.SHA256WithRSA, "SHA384": x509.SHA384WithRSA, "SHA512": x509.SHA512WithRSA}
	algorithm, known := algorithms[strings.ToUpper(p.Digest)]
	if !known {
		return "", "", fmt.Errorf("the digest %q is none of SHA256, SHA384 and SHA512", p.Digest)
	}
	subject, err := parseSubject(p.Subject)
	if err != nil {
		return "", "", err
	}
	key, err := pki.NewKey("rsa", p.Bits, "")
	if err != nil {
		return "", "", err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: subject, SignatureAlgorithm: algorithm,
		NotBefore: time.Now(), NotAfter: time.Now().AddDate(lifeInYears, 0, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", "", err
	}
	private, err = pki.EncodeKey(key)
	return private, pki.Encode(pki.CertificateBlock, der), err
}

func parseSubject(text string) (name pkix.Name, err error) {
	lists := map[string]*[]string{"C": &name.Country, "ST": &name.Province, "L": &name.Locality, "O": &name.Organization, "OU": &name.OrganizationalUnit}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		kind, content, _ := strings.Cut(part, "=")
		switch {
		case kind == "CN":
			name.CommonName = content
		case lists[kind] != nil:
			*lists[kind] = append(*lists[kind], content)
		default:
			return name, fmt.Errorf("the subject has %q, which is none of C, ST, L, O, OU and CN", kind)
		}
	}
	return name, nil
}

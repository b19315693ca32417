// Package pki has what the agent and the CA both know of keys and certificates.
//
//	pki.go   making keys, and reading and writing PEM
//	oids.go  the names of Puppet's extensions
//
// Package secrets, beneath it, manages the keys and files of hiera-eyaml.
package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// The kinds of PEM block.
const (
	CertificateBlock = "CERTIFICATE"
	RequestBlock     = "CERTIFICATE REQUEST"
	CRLBlock         = "X509 CRL"
)

// MinimumRSA is the fewest bits of a new RSA key.
const MinimumRSA = 2048

// NewKey makes a key as the settings key_type, keylength and named_curve describe it.
func NewKey(kind string, bits int, curve string) (crypto.Signer, error) {
	curves := map[string]elliptic.Curve{"prime256v1": elliptic.P256(), "secp384r1": elliptic.P384(), "secp521r1": elliptic.P521()}
	switch {
	case kind == "rsa" && bits >= MinimumRSA:
		return rsa.GenerateKey(rand.Reader, bits)
	case kind == "ec" && curves[curve] != nil:
		return ecdsa.GenerateKey(curves[curve], rand.Reader)
	}
	return nil, fmt.Errorf("key_type must be rsa with a keylength of %d or more, or ec with prime256v1, secp384r1 or secp521r1", MinimumRSA)
}

// Encode returns one PEM block.
func Encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// EncodeKey writes the traditional forms, by whose first line Puppet tells EC from RSA.
func EncodeKey(key crypto.Signer) (string, error) {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return Encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), nil
	case *ecdsa.PrivateKey:
		der, err := x509.MarshalECPrivateKey(key)
		return Encode("EC PRIVATE KEY", der), err
	}
	return "", fmt.Errorf("cannot write a key of type %T", key)
}

// ParseKey reads a private key in a traditional form or in PKCS #8.
func ParseKey(text string) (crypto.Signer, error) {
	if strings.Contains(text, "ENCRYPTED") {
		return nil, errors.New("the key has a passphrase, which is not supported")
	}
	if found := Blocks("RSA PRIVATE KEY", text); found != nil {
		return x509.ParsePKCS1PrivateKey(found[0])
	}
	if found := Blocks("EC PRIVATE KEY", text); found != nil {
		return x509.ParseECPrivateKey(found[0])
	}
	found := Blocks("PRIVATE KEY", text)
	if found == nil {
		return nil, errors.New("it holds no PEM private key")
	}
	key, err := x509.ParsePKCS8PrivateKey(found[0])
	if signer, signs := key.(crypto.Signer); signs || err != nil {
		return signer, err
	}
	return nil, fmt.Errorf("a key of type %T cannot sign", key)
}

// Blocks returns the content of each PEM block of a kind.
func Blocks(kind, text string) [][]byte {
	var found [][]byte
	for block, rest := pem.Decode([]byte(strings.TrimPrefix(text, "\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, kind) { // some tools write NEW CERTIFICATE REQUEST
			found = append(found, block.Bytes)
		}
	}
	return found
}

// ParseAll parses the PEM blocks of a kind, of which there must be one or more.
func ParseAll[T any](kind, text string, parse func(der []byte) (T, error)) ([]T, error) {
	var all []T
	for _, der := range Blocks(kind, text) {
		parsed, err := parse(der)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	if all == nil {
		return nil, fmt.Errorf("it holds no PEM block of the kind %s", kind)
	}
	return all, nil
}

// Fingerprint returns the SHA-256 of a certificate or request, as Puppet prints it.
func Fingerprint(der []byte) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(der)), " ", ":")
}

// SameRequest reports whether two certificate requests ask for the same. Their
// signatures may differ, as those of an EC key always do.
func SameRequest(a, b []byte) bool {
	first, firstErr := x509.ParseCertificateRequest(a)
	second, secondErr := x509.ParseCertificateRequest(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first.RawTBSCertificateRequest, second.RawTBSCertificateRequest)
}

// SamePublicKey reports whether two public keys are one.
func SamePublicKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

package eyaml

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"os"
)

// Options returns an option of hiera-eyaml, such as pkcs7_private_key, or "" if it is not set.
type Options func(name string) string

// PrivateKey opens envelopes.
type PrivateKey struct {
	rsa     *rsa.PrivateKey
	options Options
}

// Matches reports whether the key opens what is encrypted for a certificate.
func (k *PrivateKey) Matches(certificate *x509.Certificate) bool {
	return k.rsa.PublicKey.Equal(certificate.PublicKey)
}

// Path returns the file of the "public" or the "private" key.
func (o Options) Path(which string) string {
	return cmp.Or(o("pkcs7_"+which+"_key"), "keys/"+which+"_key.pkcs7.pem")
}

// PrivateKey reads the private key.
func (o Options) PrivateKey() (*PrivateKey, error) {
	block, err := o.read("private")
	if err != nil {
		return nil, err
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return &PrivateKey{key, o}, nil
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, isRSA := parsed.(*rsa.PrivateKey)
	if !isRSA {
		return nil, errors.New("pkcs7_private_key is not an RSA private key without a passphrase")
	}
	return &PrivateKey{key, o}, nil
}

// PublicKey reads the certificate to encrypt for. A bare public key becomes one with no name.
func (o Options) PublicKey() (*x509.Certificate, error) {
	block, err := o.read("public")
	if err != nil {
		return nil, err
	}
	if block.Type == "PUBLIC KEY" {
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("pkcs7_public_key is not a public key: %w", err)
		}
		emptyName := []byte{0x30, 0}
		return &x509.Certificate{PublicKey: key, RawIssuer: emptyName, SerialNumber: new(big.Int)}, nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("pkcs7_public_key is not a certificate: %w", err)
	}
	return certificate, nil
}

// read returns the "public" or "private" key, from the environment or else a file.
func (o Options) read(which string) (block *pem.Block, err error) {
	option := "pkcs7_" + which + "_key"
	plainVariable, encodedVariable := o(option+"_env_var"), o("pkcs7_b64_"+which+"_key_env_var")
	var content []byte
	var origin string
	switch {
	case os.Getenv(plainVariable) != "":
		origin, content = "$"+plainVariable, []byte(os.Getenv(plainVariable))
	case os.Getenv(encodedVariable) != "":
		origin = "$" + encodedVariable
		content, err = base64.StdEncoding.DecodeString(os.Getenv(encodedVariable))
	default:
		origin = o.Path(which)
		content, err = os.ReadFile(origin)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", option, err)
	}
	block, _ = pem.Decode(bytes.TrimPrefix(content, []byte("\ufeff")))
	if block == nil {
		return nil, fmt.Errorf("%s (%s) is not in PEM format", option, origin)
	}
	return block, nil
}

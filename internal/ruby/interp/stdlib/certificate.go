package stdlib

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"

	"bunraku/internal/ruby/interp"
)

var (
	x509Module       = interp.BuiltinModule("OpenSSL::X509")
	certificateClass = interp.BuiltinClass("OpenSSL::X509::Certificate", interp.ObjectClass)
	certificateError = interp.BuiltinClass("OpenSSL::X509::CertificateError", opensslError)
	pkeyModule       = interp.BuiltinModule("OpenSSL::PKey")
	pkeyClass        = interp.BuiltinClass("OpenSSL::PKey::PKey", interp.ObjectClass)
	rsaClass         = interp.BuiltinClass("OpenSSL::PKey::RSA", pkeyClass)
	pkeyError        = interp.BuiltinClass("OpenSSL::PKey::PKeyError", opensslError)
	rsaError         = interp.BuiltinClass("OpenSSL::PKey::RSAError", pkeyError)
)

type (
	certificate struct{ *x509.Certificate }
	rsaKey      struct{ *rsa.PrivateKey }
)

// Class implements interp.Object.
func (*certificate) Class() *interp.Class { return certificateClass }

// Class implements interp.Object.
func (*rsaKey) Class() *interp.Class { return rsaClass }

// certificateLibrary declines whatever it cannot read, since OpenSSL reads more forms than Go does.
func certificateLibrary() interp.Library {
	return interp.Library{Definitions: definitions{
		{Class: certificateClass, ClassMethods: methods{"new": newCertificate}, Methods: methods{
			"not_before": getter(func(x *certificate) object { return &rubyTime{Time: x.NotBefore.UTC()} }),
			"not_after":  getter(func(x *certificate) object { return &rubyTime{Time: x.NotAfter.UTC()} }),
			"to_der":     getter(func(x *certificate) object { return interp.NewBytes(string(x.Raw)) }),
			"verify":     method(verifyCertificate),
			"check_private_key": method(func(c *call, x *certificate) (object, error) {
				return interp.Bool(interp.ArgAs[*rsaKey](c, 0).PublicKey.Equal(x.PublicKey)), nil
			}),
		}},
		{Class: rsaClass, ClassMethods: methods{"new": newRSAKey}},
	}}.WithClasses(x509Module, certificateError, pkeyModule, pkeyClass, pkeyError, rsaError)
}

func pemArg(c *call) *pem.Block {
	block, _ := pem.Decode([]byte(c.Text(0)))
	if block == nil || len(block.Headers) > 0 {
		interp.Decline("a certificate or key that is not plain PEM")
	}
	return block
}

func newCertificate(c *call) (object, error) {
	block := pemArg(c)
	parsed, err := x509.ParseCertificate(block.Bytes)
	if err != nil || block.Type != "CERTIFICATE" {
		interp.Decline("a certificate that only OpenSSL may read")
	}
	return &certificate{parsed}, nil
}

func newRSAKey(c *call) (object, error) {
	block := pemArg(c)
	var key *rsa.PrivateKey
	switch block.Type {
	case "RSA PRIVATE KEY":
		key, _ = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "PRIVATE KEY":
		wrapped, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		key, _ = wrapped.(*rsa.PrivateKey)
	}
	if key == nil {
		interp.Decline("a key that only OpenSSL may read")
	}
	return &rsaKey{key}, nil
}

func verifyCertificate(c *call, x *certificate) (object, error) {
	signer := x509.Certificate{PublicKey: &interp.ArgAs[*rsaKey](c, 0).PublicKey}
	err := signer.CheckSignature(x.SignatureAlgorithm, x.RawTBSCertificate, x.Signature)
	if !errors.Is(err, rsa.ErrVerification) {
		interp.Exactly(err)
	}
	return interp.Bool(err == nil), nil
}

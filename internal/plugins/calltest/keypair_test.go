package calltest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

func TestOnlyTheSigningKeyPassesWithoutRuby(t *testing.T) {
	text := func(kind string, der []byte) string {
		return value.Quote(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	evaluate, certificate := evaluator(t, testenv.Modulepath(t)), ""
	for _, signs := range []bool{true, false} {
		key, err := rsa.GenerateKey(rand.Reader, 1024)
		must(t, err)
		if template := (&x509.Certificate{SerialNumber: big.NewInt(1)}); signs {
			der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
			must(t, err)
			certificate = text("CERTIFICATE", der)
		}
		_, err = evaluate("validate_x509_rsa_key_pair(" + certificate + ", " + text("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)) + ")")
		if (err == nil) != signs {
			t.Errorf("signing key %v: %v", signs, err)
		}
	}
}

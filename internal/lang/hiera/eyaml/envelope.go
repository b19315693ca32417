package eyaml

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"sync"

	"github.com/smallstep/pkcs7"
)

// Envelope is the content of a token: a secret, and the key to it, encrypted for each recipient.
type Envelope struct {
	DER    []byte
	parsed *pkcs7.PKCS7
}

// CheckMethod refuses the methods that hiera-eyaml has only as plugins.
func CheckMethod(method string) error {
	if !strings.EqualFold(method, Method) {
		return fmt.Errorf("the encryption method %s is not supported; only %s is", method, Method)
	}
	return nil
}

// Envelope decodes a token, which needs no key.
func (t Token) Envelope() (*Envelope, error) {
	if err := CheckMethod(t.Method); err != nil {
		return nil, err
	}
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(t.encoded), ""))
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	parsed, err := pkcs7.Parse(der)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return &Envelope{der, parsed}, nil
}

// Open returns the secret.
func (e *Envelope) Open(key *PrivateKey) (string, error) {
	for _, recipient := range e.recipients(key) {
		plain, err := e.parsed.Decrypt(recipient, strictKey{key.rsa})
		if err == nil {
			return string(plain), nil
		}
	}
	return "", errors.New("it is damaged, or was encrypted for another key")
}

// recipients returns a stand-in for the certificate of each, which is all that the library needs to find its part.
func (e *Envelope) recipients(key *PrivateKey) []*x509.Certificate {
	var message struct {
		Type    asn1.ObjectIdentifier
		Content struct {
			Version    int
			Recipients []struct {
				Version int
				Name    struct {
					Issuer asn1.RawValue
					Serial *big.Int
				}
			} `asn1:"set"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(e.DER, &message); err != nil {
		// Only the library reads BER, as Java writes it. It then needs the real certificate.
		certificate, err := key.options.PublicKey()
		if err != nil {
			return nil
		}
		return []*x509.Certificate{certificate}
	}
	var certificates []*x509.Certificate
	for _, recipient := range message.Content.Recipients {
		certificates = append(certificates, &x509.Certificate{RawIssuer: recipient.Name.Issuer.FullBytes, SerialNumber: recipient.Name.Serial})
	}
	return certificates
}

// strictKey fails when it is the wrong key. The library asks for a random session
// key in that case, and one time in 256 the noise that results passes for the secret.
type strictKey struct{ *rsa.PrivateKey }

func (k strictKey) Decrypt(random io.Reader, encrypted []byte, options crypto.DecrypterOpts) ([]byte, error) {
	if _, isOAEP := options.(*rsa.OAEPOptions); !isOAEP {
		options = nil
	}
	return k.PrivateKey.Decrypt(random, encrypted, options)
}

// chooseCipher picks hiera-eyaml's. The library takes it only as a variable, whose default is DES.
var chooseCipher = sync.OnceFunc(func() { pkcs7.ContentEncryptionAlgorithm = pkcs7.EncryptionAlgorithmAES256CBC })

// Encrypt returns the token of a secret, on one line.
func Encrypt(secret string, recipient *x509.Certificate) (string, error) {
	chooseCipher()
	der, err := pkcs7.Encrypt([]byte(secret), []*x509.Certificate{recipient})
	if err != nil {
		return "", fmt.Errorf("cannot encrypt: %w", err)
	}
	return "ENC[" + Method + "," + base64.StdEncoding.EncodeToString(der) + "]", nil
}

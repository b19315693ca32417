package hiera

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/smallstep/pkcs7"

	"bunraku/internal/value"
)

const eyamlFunction = "eyaml_lookup_key"

var encryptedPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+)\]`)
})

// decrypt replaces each ENC[PKCS7,...] in v with its plain text, and then interpolates.
func (s *search) decrypt(v value.Value, root string, options *value.Hash) (value.Value, error) {
	return transform(v, func(text string) (value.Value, error) {
		if !strings.Contains(text, "ENC[") {
			return s.interpolateString(text, true)
		}
		var failure error
		plain := encryptedPattern().ReplaceAllStringFunc(text, func(token string) string {
			parts := encryptedPattern().FindStringSubmatch(token)
			part, err := s.decryptToken(cmp.Or(parts[1], "PKCS7"), parts[2], options)
			failure = cmp.Or(failure, err)
			return part
		})
		if failure != nil {
			return nil, fmt.Errorf("hiera-eyaml backend error decrypting the value of %s: %w", root, failure)
		}
		// A block of encrypted YAML ends in a line break that is no part of the secret.
		if chomped, ok := strings.CutSuffix(plain, "\n"); ok {
			plain = strings.TrimSuffix(chomped, "\r")
		}
		s.secrets[plain] = true
		v, err := s.interpolateString(plain, true)
		if err == nil {
			s.secrets[v.String()] = true
		}
		return v, err
	})
}

func (s *search) decryptToken(method, encoded string, options *value.Hash) (string, error) {
	if !strings.EqualFold(method, "PKCS7") {
		return "", fmt.Errorf("the encryption method %s is not supported; only PKCS7 is", method)
	}
	if plain, ok := s.decrypted[secretID{options, encoded}]; ok {
		return plain, nil
	}
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err != nil {
		return "", err
	}
	envelope, err := pkcs7.Parse(der)
	if err != nil {
		return "", err
	}
	certificate, private, err := eyamlKeys(options)
	if err != nil {
		return s.record.standIn(der, err)
	}
	plain, err := envelope.Decrypt(certificate, private)
	if err != nil {
		return "", fmt.Errorf("it is damaged, or was encrypted for another key: %w", err)
	}
	s.decrypted[secretID{options, encoded}] = string(plain)
	s.record.noteSecret(string(plain))
	return string(plain), nil
}

// secretID names an encrypted text and the options that give its keys.
type secretID struct {
	options *value.Hash
	encoded string
}

func eyamlKeys(options *value.Hash) (*x509.Certificate, crypto.PrivateKey, error) {
	publicDER, err := readKey(options, "public")
	if err != nil {
		return nil, nil, err
	}
	privateDER, err := readKey(options, "private")
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(publicDER)
	if err != nil {
		return nil, nil, fmt.Errorf("pkcs7_public_key is not a certificate: %w", err)
	}
	if private, err := x509.ParsePKCS1PrivateKey(privateDER); err == nil {
		return certificate, private, nil
	}
	private, err := x509.ParsePKCS8PrivateKey(privateDER)
	if err != nil {
		return nil, nil, errors.New("pkcs7_private_key is not an RSA private key")
	}
	return certificate, private, nil
}

// readKey returns the "public" or "private" key, from the environment or a file.
func readKey(options *value.Hash, which string) ([]byte, error) {
	option := "pkcs7_" + which + "_key"
	variable := text(options, option+"_env_var")
	content, origin := []byte(os.Getenv(variable)), "$"+variable
	if len(content) == 0 {
		origin = cmp.Or(text(options, option), "keys/"+which+"_key.pkcs7.pem")
		var err error
		if content, err = os.ReadFile(origin); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", option, err)
		}
	}
	block, _ := pem.Decode(content)
	if block == nil {
		return nil, fmt.Errorf("%s (%s) is not in PEM format", option, origin)
	}
	return block.Bytes, nil
}

package hiera

import (
	"fmt"
	"strings"

	"bunraku/internal/lang/hiera/eyaml"
	"bunraku/internal/value"
)

const eyamlFunction = "eyaml_lookup_key"

// decrypt replaces each ENC[PKCS7,...] in v with its plain text, and then interpolates.
func (s *search) decrypt(v value.Value, root string, options *value.Hash) (value.Value, error) {
	return transform(v, func(text string) (value.Value, error) {
		if !strings.Contains(text, "ENC[") {
			return s.interpolateString(text, true)
		}
		plain, failure := eyaml.Replace(text, func(token eyaml.Token) (string, error) { return s.decryptToken(token, options) })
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

func (s *search) decryptToken(token eyaml.Token, options *value.Hash) (string, error) {
	id := secretID{options, token.Text}
	if plain, ok := s.decrypted[id]; ok {
		return plain, nil
	}
	envelope, err := token.Envelope()
	if err != nil {
		return "", err
	}
	key, err := eyaml.Options(func(name string) string { return text(options, name) }).PrivateKey()
	if err != nil {
		return s.record.standIn(envelope.DER, err)
	}
	plain, err := envelope.Open(key)
	if err != nil {
		return "", err
	}
	s.decrypted[id] = plain
	s.record.noteSecret(plain)
	return plain, nil
}

// secretID names an encrypted text and the options that give its keys.
type secretID struct {
	options *value.Hash
	encoded string
}

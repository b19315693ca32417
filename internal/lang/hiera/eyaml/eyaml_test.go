package eyaml

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"testing"
)

// newKeys returns a bare public key and a private one, both read from the environment.
func newKeys(t testing.TB) (*x509.Certificate, *PrivateKey) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	check(t, err)
	publicDER, err := x509.MarshalPKIXPublicKey(key.Public())
	check(t, err)
	t.Setenv("pkcs7_public_key_env_var", string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER})))
	privatePEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	t.Setenv("pkcs7_b64_private_key_env_var", base64.StdEncoding.EncodeToString(privatePEM))
	options := Options(func(name string) string { return name })
	public, err := options.PublicKey()
	check(t, err)
	private, err := options.PrivateKey()
	check(t, err)
	return public, private
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decrypt(text string, key *PrivateKey) (string, error) {
	return Replace(text, func(token Token) (string, error) {
		envelope, err := token.Envelope()
		if err != nil {
			return "", err
		}
		return envelope.Open(key)
	})
}

func TestOnlyTheRightKeyOpensASecret(t *testing.T) {
	public, right := newKeys(t)
	_, wrong := newKeys(t)
	token, err := Encrypt("hunter2", public)
	check(t, err)
	if plain, err := decrypt("a "+token+" z", right); plain != "a hunter2 z" {
		t.Errorf("got %q, %v", plain, err)
	}
	// A random session key gives valid padding one time in 256.
	for range 1500 {
		token, err := Encrypt("hunter2", public)
		check(t, err)
		if noise, err := decrypt(token, wrong); err == nil {
			t.Fatalf("the wrong key gave %q", noise)
		}
	}
}

func FuzzDecrypt(f *testing.F) {
	public, private := newKeys(f)
	token, err := Encrypt("hunter2", public)
	check(f, err)
	f.Add("a: " + token + "\nb: ENC[GPG,abcd]")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = decrypt(text, private)
		if kept, _ := Replace(text, func(token Token) (string, error) { return token.Text, nil }); kept != text {
			t.Errorf("%q became %q", text, kept)
		}
	})
}

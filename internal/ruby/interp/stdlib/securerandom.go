package stdlib

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"math/big"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
)

var (
	secureRandomModule  = interp.BuiltinModule("SecureRandom")
	opensslRandomModule = interp.BuiltinModule("OpenSSL::Random")
)

func secureRandomLibrary() interp.Library {
	encoded := func(encode func([]byte) string) interp.Native {
		return func(c *call) (object, error) { return interp.NewString(encode(randomBytes(c))), nil }
	}
	exactly := func(c *call) (object, error) {
		c.Int(0)
		return interp.NewBytes(string(randomBytes(c))), nil
	}
	return interp.Library{Features: []string{"securerandom"}, Definitions: definitions{
		{Class: secureRandomModule, ClassMethods: aliased(methods{
			"hex":                encoded(hex.EncodeToString),
			"base64":             encoded(base64.StdEncoding.EncodeToString),
			"urlsafe_base64":     encoded(base64.RawURLEncoding.EncodeToString),
			"random_bytes":       func(c *call) (object, error) { return interp.NewBytes(string(randomBytes(c))), nil },
			"bytes":              exactly,
			"uuid":               randomUUID,
			"alphanumeric":       randomAlphanumeric,
			"random_number rand": randomNumber,
		})},
		{Class: opensslRandomModule, Functions: methods{"random_bytes": exactly}},
	}}
}

func randomLength(c *call) int {
	const usual = 16
	if interp.IsNil(c.ArgOr(0, interp.Nil)) {
		return usual
	}
	if c.Int(0) < 0 {
		c.Unknown()
	}
	c.AllowBytes(c.Int(0))
	return c.Int(0)
}

func randomUUID(c *call) (object, error) {
	return interp.NewString(host.NewUUID()), nil
}

func randomBytes(c *call) []byte {
	data := make([]byte, randomLength(c))
	_, _ = rand.Read(data) // It never fails.
	return data
}

func randomBelow(c *call, bound int) int {
	n, err := rand.Int(rand.Reader, big.NewInt(int64(bound)))
	interp.Exactly(err)
	return int(n.Int64())
}

func randomAlphanumeric(c *call) (object, error) {
	const alphabet = letters + digits
	text := make([]byte, randomLength(c))
	for i := range text {
		c.Spend(1)
		text[i] = alphabet[randomBelow(c, len(alphabet))]
	}
	return interp.NewString(string(text)), nil
}

func randomNumber(c *call) (object, error) {
	const floatSteps = 1 << 53
	if !c.Has(0) {
		return interp.Float(randomBelow(c, floatSteps)) / floatSteps, nil
	}
	if c.Int(0) <= 0 {
		c.Unknown()
	}
	return interp.Int(randomBelow(c, c.Int(0))), nil
}

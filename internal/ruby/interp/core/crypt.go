package core

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"strconv"
	"strings"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is built on it

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

const cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// crypt is the C library's, for MD5, SHA-256, SHA-512 and bcrypt.
func crypt(c *Call, s *String) Object {
	const maxPassword = 511 // libxcrypt's
	password, setting := []byte(s.Text()), c.Text(0)
	fields := strings.Split(setting, "$")
	if len(password) > maxPassword || bytes.IndexByte(password, 0) >= 0 || len(fields) < 3 || fields[0] != "" ||
		strings.Trim(setting, cryptAlphabet+"$=+-_") != "" {
		c.Unknown()
	}
	scheme, fields := fields[1], fields[2:]
	var hashed string
	switch {
	case scheme == "1":
		hashed = md5Crypt(password, saltOf(fields[0], 8))
	case scheme == "5":
		hashed = "$5$" + shaCryptWith(c, sha256.New(), password, fields)
	case scheme == "6":
		hashed = "$6$" + shaCryptWith(c, sha512.New(), password, fields)
	// The variants a and x differ from the others only beyond ASCII.
	case scheme == "2b" || scheme == "2y" || (scheme == "2a" || scheme == "2x") && rubyfmt.IsASCII(s.Text()):
		hashed = "$" + scheme + "$" + bcryptWith(c, password, fields)
	default:
		c.Unknown()
	}
	return interp.NewBytes(hashed)
}

func saltOf(field string, longest int) []byte { return []byte(field[:min(len(field), longest)]) }

// shaCryptWith reads a salt, perhaps after a number of rounds.
func shaCryptWith(c *Call, h hash.Hash, password []byte, fields []string) string {
	const usual, fewest, most = 5000, 1000, 999_999_999
	count, counted := strings.CutPrefix(fields[0], "rounds=")
	if !counted {
		c.Spend(usual)
		return shaCrypt(h, password, saltOf(fields[0], 16), usual)
	}
	rounds, err := strconv.Atoi(count)
	if err != nil || !isPlainNumber(count) || rounds < fewest || rounds > most || len(fields) < 2 {
		c.Unknown()
	}
	c.Spend(rounds)
	return fields[0] + "$" + shaCrypt(h, password, saltOf(fields[1], 16), rounds)
}

// bcryptWith reads a cost and a salt.
func bcryptWith(c *Call, password []byte, fields []string) string {
	const saltLength, cheapest, dearest, stepsPerRound = 22, 4, 31, 32
	cost, err := strconv.Atoi(fields[0])
	if err != nil || len(fields[0]) != 2 || !isDigit(fields[0][0]) || cost < cheapest || cost > dearest ||
		len(fields) != 2 || len(fields[1]) < saltLength || strings.Trim(fields[1], cryptAlphabet) != "" {
		c.Unknown()
	}
	c.Spend(stepsPerRound << cost)
	return fields[0] + "$" + bcrypt(password, cost, fields[1][:saltLength])
}

func hashOfParts(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	h.Write(bytes.Join(parts, nil))
	return h.Sum(nil)
}

// repeatedTo returns n bytes of a block, repeated as needed.
func repeatedTo(block []byte, n int) []byte { return bytes.Repeat(block, n/len(block)+1)[:n] }

// firstDigest is the opening step of MD5 and SHA crypt, which adds one of two
// blocks for each bit of the password's length.
func firstDigest(h hash.Hash, opening [][]byte, length int, forOne, forZero []byte) []byte {
	for n := length; n > 0; n >>= 1 {
		opening = append(opening, [][]byte{forZero, forOne}[n&1])
	}
	return hashOfParts(h, opening...)
}

// stretch is the loop that makes MD5 and SHA crypt slow.
func stretch(h hash.Hash, digest, password, salt []byte, rounds int) []byte {
	for i := range rounds {
		first, last := digest, password
		if i%2 == 1 {
			first, last = password, digest
		}
		h.Reset()
		h.Write(first)
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(password)
		}
		h.Write(last)
		digest = h.Sum(nil)
	}
	return digest
}

// cryptText writes a digest's bytes in an order, six bits at a time, lowest first.
func cryptText(digest []byte, order []int) string {
	var out []byte
	bits, held := 0, 0
	for i, index := range order {
		bits, held = bits|int(digest[index])<<held, held+8
		for ; held >= 6 || i == len(order)-1 && held > 0; bits, held = bits>>6, held-6 {
			out = append(out, cryptAlphabet[bits&63])
		}
	}
	return string(out)
}

func md5Crypt(password, salt []byte) string {
	h := md5.New()
	opening := [][]byte{password, []byte("$1$"), salt, repeatedTo(hashOfParts(h, password, salt, password), len(password))}
	digest := stretch(h, firstDigest(h, opening, len(password), []byte{0}, password[:min(len(password), 1)]), password, salt, 1000)
	return "$1$" + string(salt) + "$" + cryptText(digest, []int{12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11})
}

func shaCrypt(h hash.Hash, password, salt []byte, rounds int) string {
	alternate := hashOfParts(h, password, salt, password)
	digest := firstDigest(h, [][]byte{password, salt, repeatedTo(alternate, len(password))}, len(password), alternate, password)
	mixedPassword := repeatedTo(hashOfParts(h, bytes.Repeat(password, len(password))), len(password))
	mixedSalt := repeatedTo(hashOfParts(h, bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	digest = stretch(h, digest, mixedPassword, mixedSalt, rounds)

	// The output takes one byte from each third of the digest, turning by one
	// place each time: SHA-512 one way, SHA-256 the other.
	third, turn := len(digest)/3, 1
	if h.Size() == sha256.Size {
		turn = 2
	}
	var order []int
	for i := range third {
		for place := 2; place >= 0; place-- {
			order = append(order, i+(place+i*turn)%3*third)
		}
	}
	for i := 3 * third; i < len(digest); i++ {
		order = append(order, i)
	}
	return string(salt) + "$" + cryptText(digest, order)
}

// bcrypt is written out because x/crypto's takes no salt.
func bcrypt(password []byte, cost int, saltText string) string {
	letters := base64.NewEncoding(cryptAlphabet[:2] + cryptAlphabet[12:] + cryptAlphabet[2:12]).WithPadding(base64.NoPadding)
	salt, _ := letters.DecodeString(saltText) // the caller has matched it against the alphabet
	key := append(password, 0)
	cipher, _ := blowfish.NewSaltedCipher(key, salt) // fails only for an empty key
	for range 1 << cost {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for i := 0; i < len(text); i += blowfish.BlockSize {
		for range 64 {
			cipher.Encrypt(text[i:], text[i:])
		}
	}
	return letters.EncodeToString(salt) + letters.EncodeToString(text[:23])
}

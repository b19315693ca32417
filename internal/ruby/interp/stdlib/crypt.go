package stdlib

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is built on it

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func cryptLibrary() interp.Library {
	return interp.Library{Definitions: definitions{{Class: interp.StringClass, Methods: methods{"crypt": method(crypt)}}}}
}

var (
	plainSetting  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$([156])\$([a-zA-Z0-9./]+)(\$[a-zA-Z0-9./]*)?$`) })
	bcryptSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$2([abxy])\$(0[4-9]|1\d)\$([./A-Za-z0-9]{22})$`) })
)

// crypt is that of Linux's C library, for MD5, SHA and bcrypt.
func crypt(c *call, secret *interp.String) (object, error) {
	const longestPassword, stepsPerHash = 511, 1000
	password := []byte(secret.Text())
	if runtime.GOOS != "linux" || len(password) > longestPassword || strings.Contains(secret.Text(), "\x00") {
		c.Unknown()
	}
	c.Spend(stepsPerHash)
	costly := bcryptSetting().FindStringSubmatch(c.Text(0))
	// The variants a and x differ from the others only beyond ASCII.
	if costly != nil && (costly[1] == "b" || costly[1] == "y" || rubyfmt.IsASCII(secret.Text())) {
		return interp.NewBytes("$2" + costly[1] + "$" + bcrypt(password, costly[2], costly[3])), nil
	}
	plain := plainSetting().FindStringSubmatch(c.Text(0))
	if plain == nil {
		c.Unknown()
	}
	salt := []byte(plain[2])
	switch plain[1] {
	case "1":
		return interp.NewBytes(md5Crypt(password, salt[:min(len(salt), 8)])), nil
	case "5":
		return interp.NewBytes("$5$" + shaCrypt(sha256.New(), password, salt[:min(len(salt), 16)])), nil
	}
	return interp.NewBytes("$6$" + shaCrypt(sha512.New(), password, salt[:min(len(salt), 16)])), nil
}

func sum(h hash.Hash, parts ...[]byte) []byte {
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
	return sum(h, opening...)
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
			out = append(out, ("./" + digits + letters)[bits&63])
		}
	}
	return string(out)
}

func md5Crypt(password, salt []byte) string {
	h := md5.New()
	opening := [][]byte{password, []byte("$1$"), salt, repeatedTo(sum(h, password, salt, password), len(password))}
	digest := stretch(h, firstDigest(h, opening, len(password), []byte{0}, password[:min(len(password), 1)]), password, salt, 1000)
	return "$1$" + string(salt) + "$" + cryptText(digest, []int{12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11})
}

func shaCrypt(h hash.Hash, password, salt []byte) string {
	alternate := sum(h, password, salt, password)
	digest := firstDigest(h, [][]byte{password, salt, repeatedTo(alternate, len(password))}, len(password), alternate, password)
	mixedPassword := repeatedTo(sum(h, bytes.Repeat(password, len(password))), len(password))
	mixedSalt := repeatedTo(sum(h, bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	digest = stretch(h, digest, mixedPassword, mixedSalt, 5000)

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
func bcrypt(password []byte, cost, saltText string) string {
	encoding := base64.NewEncoding("./" + letters + digits).WithPadding(base64.NoPadding)
	salt, _ := encoding.DecodeString(saltText) // the caller has matched it against the alphabet
	rounds, _ := strconv.Atoi(cost)
	key := append(password, 0)
	cipher, _ := blowfish.NewSaltedCipher(key, salt) // fails only for an empty key
	for range 1 << rounds {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for i := 0; i < len(text); i += blowfish.BlockSize {
		for range 64 {
			cipher.Encrypt(text[i:], text[i:])
		}
	}
	return cost + "$" + encoding.EncodeToString(salt) + encoding.EncodeToString(text[:23])
}

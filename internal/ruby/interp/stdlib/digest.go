package stdlib

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"strings"

	"bunraku/internal/ruby/interp"
)

var (
	digestModule  = interp.BuiltinModule("Digest")
	digestClass   = interp.BuiltinClass("Digest::Class", interp.ObjectClass)
	digestBase    = interp.BuiltinClass("Digest::Base", digestClass)
	opensslModule = interp.BuiltinModule("OpenSSL")
	opensslError  = interp.BuiltinClass("OpenSSL::OpenSSLError", interp.StandardError)
	opensslDigest = interp.BuiltinClass("OpenSSL::Digest", digestClass)
	hmacClass     = interp.BuiltinClass("OpenSSL::HMAC", interp.ObjectClass)
	pkcs5Module   = interp.BuiltinModule("OpenSSL::PKCS5")
	kdfModule     = interp.BuiltinModule("OpenSSL::KDF")
	zlibModule    = interp.BuiltinModule("Zlib")
)

// algorithm is a digest under OpenSSL's name for it.
type algorithm struct {
	name string
	new  func() hash.Hash
}

func algorithms() []algorithm {
	return []algorithm{
		{"MD5", md5.New}, {"SHA1", sha1.New}, {"SHA224", sha256.New224},
		{"SHA256", sha256.New}, {"SHA384", sha512.New384}, {"SHA512", sha512.New},
	}
}

// digest is a digest or an HMAC that is being computed.
type digest struct {
	interp.Header
	class *interp.Class
	algorithm
	state hash.Hash
}

// Class implements interp.Object.
func (d *digest) Class() *interp.Class { return d.class }

func digestLibrary() interp.Library {
	library := interp.Library{
		Features: []string{"digest", "digest/md5", "digest/sha1", "digest/sha2", "openssl", "zlib"},
		Definitions: definitions{
			{Class: digestClass, Methods: digestMethods()},
			{Class: opensslDigest, Methods: methods{"name": textGetter(func(d *digest) string { return d.name })}, ClassMethods: aliased(methods{
				"new":                           func(c *call) (object, error) { return newDigest(c, opensslDigest, algorithmOf(c.Arg(0)), 1), nil },
				"digest hexdigest base64digest": func(c *call) (object, error) { return digestOf(c, algorithmOf(c.Arg(0)).new(), c.Text(1)), nil },
			})},
			{Class: hmacClass, ClassMethods: aliased(methods{"new": newHMAC, "digest hexdigest base64digest": hmacOf}), Methods: aliased(methods{
				"update <<":                     method(updateDigest),
				"digest hexdigest base64digest": method(func(c *call, d *digest) (object, error) { return digestOf(c, d.state, ""), nil }),
				"to_s inspect":                  textGetter((*digest).hex),
			})},
			{Class: pkcs5Module, Functions: methods{
				"pbkdf2_hmac": func(c *call) (object, error) {
					return deriveKey(c, algorithmOf(c.Arg(4)), c.Text(1), c.Int(2), c.Int(3)), nil
				},
				"pbkdf2_hmac_sha1": func(c *call) (object, error) {
					return deriveKey(c, algorithm{new: sha1.New}, c.Text(1), c.Int(2), c.Int(3)), nil
				},
			}},
			{Class: kdfModule, Functions: methods{"pbkdf2_hmac": deriveKeyByOptions}},
			{Class: digestModule, Functions: methods{"hexencode": textFunction(func(s string) string { return hex.EncodeToString([]byte(s)) })}},
			{Class: zlibModule, Functions: methods{"crc32": func(c *call) (object, error) {
				return interp.Int(crc32.ChecksumIEEE([]byte(c.Text(0)))), nil
			}}},
		},
	}
	for _, a := range algorithms() {
		library.Definitions = append(library.Definitions, a.definition(interp.BuiltinClass("OpenSSL::Digest::"+a.name, opensslDigest)))
		if a.name != "SHA224" {
			library.Definitions = append(library.Definitions, a.definition(interp.BuiltinClass("Digest::"+a.name, digestBase)))
		}
	}
	return library.WithClasses(digestBase, opensslModule, opensslError)
}

func (a algorithm) definition(class *interp.Class) interp.Definition {
	return interp.Definition{Class: class, ClassMethods: aliased(methods{
		"new": func(c *call) (object, error) {
			if c.Has(0) && !class.DescendsFrom(opensslDigest) {
				c.Unknown()
			}
			return newDigest(c, class, a, 0), nil
		},
		"digest hexdigest base64digest": func(c *call) (object, error) { return digestOf(c, a.new(), c.Text(0)), nil },
		"file": func(c *call) (object, error) {
			return digestFile(c, &digest{class: class, algorithm: a, state: a.new()})
		},
	})}
}

func digestMethods() methods {
	return aliased(methods{
		"update <<":                     method(updateDigest),
		"file":                          method(digestFile),
		"digest hexdigest base64digest": method(finishDigest),
		"to_s":                          textGetter((*digest).hex),
		"inspect":                       textGetter(func(d *digest) string { return "#<" + d.class.Name() + ": " + d.hex() + ">" }),
		"digest_length length size":     intGetter(func(d *digest) int { return d.state.Size() }),
		"block_length":                  intGetter(func(d *digest) int { return d.state.BlockSize() }),
		"reset": method(func(c *call, d *digest) (object, error) {
			c.Modify(d)
			d.state.Reset()
			return d, nil
		}),
		"==": method(func(c *call, d *digest) (object, error) {
			other, isDigest := c.Arg(0).(*digest)
			if isDigest && other.class != hmacClass {
				return interp.Bool(d.hex() == other.hex()), nil
			}
			return interp.Bool(d.hex() == c.Text(0)), nil
		}),
	})
}

// algorithmOf takes one of OpenSSL's digests, or its name.
func algorithmOf(v object) algorithm {
	switch v := v.(type) {
	case *digest:
		if v.class.DescendsFrom(opensslDigest) {
			return v.algorithm
		}
	case *interp.String:
		for _, a := range algorithms() {
			if strings.ToUpper(v.Text()) == a.name {
				return a
			}
		}
	}
	interp.Decline("this digest algorithm")
	return algorithm{}
}

// newDigest begins with the data in argument i, if there is any.
func newDigest(c *call, class *interp.Class, a algorithm, i int) *digest {
	d := &digest{class: class, algorithm: a, state: a.new()}
	if c.Has(i) {
		feed(c, d.state, c.Text(i))
	}
	return d
}

func (d *digest) hex() string { return hex.EncodeToString(d.state.Sum(nil)) }

func feed(c *call, state hash.Hash, data string) {
	c.AllowBytes(len(data))
	state.Write([]byte(data))
}

// digestOf adds the last data, and returns the digest in the form that the method's name asks for.
func digestOf(c *call, state hash.Hash, data string) object {
	feed(c, state, data)
	return digestAsNamed(c, state.Sum(nil))
}

func digestAsNamed(c *call, sum []byte) object {
	switch c.Name {
	case "hexdigest":
		return interp.NewString(hex.EncodeToString(sum))
	case "base64digest":
		return interp.NewString(base64.StdEncoding.EncodeToString(sum))
	}
	return interp.NewBytes(string(sum))
}

func updateDigest(c *call, d *digest) (object, error) {
	c.Modify(d)
	feed(c, d.state, c.Text(0))
	return d, nil
}

func digestFile(c *call, d *digest) (object, error) {
	content, err := readFile(c, pathArg(c, 0))
	if err != nil {
		return nil, err
	}
	c.Modify(d)
	feed(c, d.state, content)
	return d, nil
}

// finishDigest starts afresh if it is given data, as Ruby does.
func finishDigest(c *call, d *digest) (object, error) {
	if !c.Has(0) {
		return digestOf(c, d.state, ""), nil
	}
	if d.hex() != hex.EncodeToString(d.new().Sum(nil)) {
		c.Modify(d)
		d.state.Reset()
	}
	return digestOf(c, d.new(), c.Text(0)), nil
}

func keyed(a algorithm, key string) hash.Hash {
	if key == "" {
		interp.Decline("an HMAC with an empty key, which some versions of OpenSSL refuse")
	}
	return hmac.New(a.new, []byte(key))
}

func newHMAC(c *call) (object, error) {
	a := algorithmOf(c.Arg(1))
	return &digest{class: hmacClass, algorithm: a, state: keyed(a, c.Text(0))}, nil
}

// lastHMAC is kept because code that derives a key by hand uses one thousands of times.
type lastHMAC struct {
	name, key string
	state     hash.Hash
	// scratch holds the data, and then the sum.
	scratch []byte
}

func hmacOf(c *call) (object, error) {
	a, key, last := algorithmOf(c.Arg(0)), c.Text(1), interp.StateOf[lastHMAC](c.VM)
	if last.state == nil || last.name != a.name || last.key != key {
		*last = lastHMAC{name: a.name, key: key, state: keyed(a, key)}
	}
	last.state.Reset()
	c.AllowBytes(len(c.Text(2)))
	last.scratch = append(last.scratch[:0], c.Text(2)...)
	last.state.Write(last.scratch)
	last.scratch = last.state.Sum(last.scratch[:0])
	return digestAsNamed(c, last.scratch), nil
}

func deriveKeyByOptions(c *call) (object, error) {
	options := c.Options()
	salt, hasSalt := optionalText(options, "salt")
	iterations, _ := optionalInt(options, "iterations")
	length, _ := optionalInt(options, "length")
	name, _ := options.Get("hash")
	if !hasSalt {
		c.Unknown()
	}
	return deriveKey(c, algorithmOf(name), salt, iterations, length), nil
}

// deriveKey is PBKDF2 of the password in the first argument.
func deriveKey(c *call, a algorithm, salt string, iterations, length int) object {
	const most = 1 << 30
	if iterations < 1 || length < 1 || iterations > most || length > most {
		c.Unknown()
	}
	c.AllowBytes(length)
	c.Spend(iterations * (1 + length/a.new().Size()))
	key, err := pbkdf2.Key(a.new, c.Text(0), []byte(salt), iterations, length)
	interp.Exactly(err)
	return interp.NewBytes(string(key))
}

package funcs

import (
	"crypto"
	_ "crypto/sha1" // registers itself with crypto, as do the next two
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

func textFunctions() []*fn.Func {
	return []*fn.Func{
		caseFunction("upcase", rubyfmt.Upcase),
		caseFunction("downcase", rubyfmt.Downcase),
		stringFunction("capitalize", rubyfmt.Capitalize),
		stringFunction("camelcase", camelcase),
		stringFunction("strip", rubyfmt.Strip),
		stringFunction("lstrip", rubyfmt.StripLeft),
		stringFunction("rstrip", rubyfmt.StripRight),
		stringFunction("chomp", rubyops.Chomp),
		stringFunction("chop", rubyops.Chop),
		Legacy("shellquote", "Any p0*", shellquote),
		Legacy("sprintf", "Any p0, Any p1*", sprintf),
		fn.New("strftime",
			fn.Sig("Timespan time_object, String format", strftime),
			fn.Sig("Timestamp time_object, String format, String timezone?", strftime),
			fn.Sig("String format, String timezone?", strftimeNow)),
		Legacy("md5", "Any p0", digestWith(crypto.MD5)),
		Legacy("sha1", "Any p0", digestWith(crypto.SHA1)),
		Legacy("sha256", "Any p0", digestWith(crypto.SHA256)),
		Legacy("digest", "Any p0", digest),
	}
}

// stringFunction changes a string, or each string of a list. Numbers stay as they are.
func stringFunction(name string, change func(string) string) *fn.Func {
	one := func(v value.Value) (value.Value, error) {
		if s, ok := v.(value.String); ok {
			return value.String(change(string(s))), nil
		}
		return v, nil
	}
	return fn.New(name,
		fn.Sig("Numeric arg", first),
		fn.Sig("String arg", func(c *fn.Call) (value.Value, error) { return one(c.Args[0]) }),
		fn.Sig("Iterable[Variant[String, Numeric]] arg", func(c *fn.Call) (value.Value, error) {
			items, err := allOf(c.Args[0])
			if err != nil {
				return nil, err
			}
			return mapped(items, one)
		}))
}

// caseFunction is stringFunction for arrays and hashes at any depth.
func caseFunction(name string, change func(string) string) *fn.Func {
	var convert func(value.Value) (value.Value, error)
	convert = func(v value.Value) (value.Value, error) {
		switch v := v.(type) {
		case value.String:
			return value.String(change(string(v))), nil
		case value.Int, value.Float:
			return v, nil
		case value.Array, *value.Hash:
			return deeply(v, convert)
		}
		return nil, fmt.Errorf("'%s' parameter 'arg' expects only values of type String, Numeric, Array, or Hash inside it, got %s", name, v.Kind())
	}
	body := func(c *fn.Call) (value.Value, error) { return convert(c.Args[0]) }
	return fn.New(name, fn.Sig("Numeric arg", first), fn.Sig("String arg", body), fn.Sig("Array arg", body), fn.Sig("Hash arg", body))
}

func camelcase(s string) string {
	words := strings.Split(s, "_")
	for i, word := range words {
		words[i] = rubyfmt.Capitalize(word)
	}
	return strings.Join(words, "")
}

func shellquote(c *fn.Call) (value.Value, error) {
	var words []string
	for _, item := range value.Flatten(c.Rest(0)) {
		word, err := needText("shellquote", item)
		if err != nil {
			return nil, err
		}
		words = append(words, host.ShellQuoteAsPuppet(word))
	}
	return value.String(strings.Join(words, " ")), nil
}

func needText(function string, v value.Value) (string, error) {
	s, ok := v.(value.String)
	if !ok {
		return "", fmt.Errorf("%s(): no implicit conversion of %s into String", function, v.Kind())
	}
	return string(s), nil
}

func sprintf(c *fn.Call) (value.Value, error) {
	format, err := needText("sprintf", c.Args[0])
	if err != nil {
		return nil, err
	}
	return textOrError(datatype.Sprintf(format, c.Rest(1)))
}

func textOrError(text string, err error) (value.Value, error) { return value.String(text), err }

func strftime(c *fn.Call) (value.Value, error) {
	return textOrError(datatype.Strftime(c.Args[0], c.String(1), c.String(2)))
}

func strftimeNow(c *fn.Call) (value.Value, error) {
	Deprecated(c, "legacy#strftime", "The argument signature (String format, [String timezone]) is deprecated for #strftime. "+
		"Give it a Timestamp first", c.Pos.LineOnly())
	return textOrError(datatype.Strftime(datatype.TimestampOf(time.Now()), c.String(0), c.String(1)))
}

func digestWith(algorithm crypto.Hash) fn.Body {
	return func(c *fn.Call) (value.Value, error) {
		text, err := needText(algorithm.String(), c.Args[0])
		hash := algorithm.New()
		hash.Write([]byte(text))
		return value.String(hex.EncodeToString(hash.Sum(nil))), err
	}
}

func digest(c *fn.Call) (value.Value, error) {
	name, ok := c.Scope.Setting("digest_algorithm")
	if !ok {
		name = value.String("sha256")
	}
	for _, algorithm := range []crypto.Hash{crypto.MD5, crypto.SHA1, crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512} {
		if strings.EqualFold(strings.ReplaceAll(algorithm.String(), "-", ""), name.String()) {
			return digestWith(algorithm)(c)
		}
	}
	return nil, fmt.Errorf("digest(): the digest_algorithm '%s' is not supported", name)
}

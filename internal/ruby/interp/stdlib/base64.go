package stdlib

import (
	"encoding/base64"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/datatype"
)

var base64Module = interp.BuiltinModule("Base64")

func base64Library() interp.Library {
	return interp.Library{Features: []string{"base64"}, Definitions: definitions{{Class: base64Module, Functions: methods{
		"encode64":         textFunction(datatype.EncodeBase64),
		"strict_encode64":  textFunction(func(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }),
		"urlsafe_encode64": encodeURLSafe,
		"decode64":         func(c *call) (object, error) { return interp.NewBytes(decodeLenient(c.Text(0))), nil },
		"strict_decode64":  func(c *call) (object, error) { return decodeStrict(c, c.Text(0)) },
		"urlsafe_decode64": decodeURLSafe,
	}}}}
}

func encodeURLSafe(c *call) (object, error) {
	encoding := base64.URLEncoding
	padding, given := c.Options().Get("padding")
	if given && !interp.Truthy(padding) {
		encoding = base64.RawURLEncoding
	}
	return newText(c, encoding.EncodeToString([]byte(c.Text(0)))), nil
}

// decodeLenient passes over foreign characters, and stops at padding that stands where padding can.
func decodeLenient(text string) string {
	var kept []byte
	for i := range len(text) {
		if text[i] == '=' && len(kept)%4 >= 2 {
			break
		}
		if strings.IndexByte(letters+digits+"+/", text[i]) >= 0 {
			kept = append(kept, text[i])
		}
	}
	if len(kept)%4 == 1 {
		kept = kept[:len(kept)-1]
	}
	data, err := base64.RawStdEncoding.AppendDecode(nil, kept)
	interp.Exactly(err)
	return string(data)
}

func decodeStrict(c *call, text string) (object, error) {
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil, c.Raise(interp.ArgumentError, "invalid base64")
	}
	return interp.NewBytes(string(data)), nil
}

func decodeURLSafe(c *call) (object, error) {
	text := validText(c, 0)
	if !strings.HasSuffix(text, "=") {
		text += strings.Repeat("=", (4-len(text)%4)%4)
	}
	return decodeStrict(c, strings.NewReplacer("-", "+", "_", "/").Replace(text))
}

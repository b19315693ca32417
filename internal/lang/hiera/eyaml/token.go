// Package eyaml reads and writes the encrypted values of hiera-eyaml.
//
//	token.go     finding each ENC[...] in a text
//	envelope.go  what is inside one: encrypting and decrypting
//	keys.go      finding the keys, in files or the environment
package eyaml

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// Method is the one method of encryption that is supported.
const Method = "PKCS7"

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+)\]`)
})

// Token is one ENC[...] in a text.
type Token struct {
	// Text is all of it, and Start is where that begins.
	Text  string
	Start int

	// Method is as written, or the default.
	Method string

	encoded string
}

// Replace returns a text with each token replaced. It stops at the first error.
func Replace(text string, replacement func(Token) (string, error)) (string, error) {
	var out strings.Builder
	done := 0
	for _, at := range tokenPattern().FindAllStringSubmatchIndex(text, -1) {
		method := text[max(at[2], 0):max(at[3], 0)]
		part, err := replacement(Token{Text: text[at[0]:at[1]], Start: at[0], Method: cmp.Or(method, Method), encoded: text[at[4]:at[5]]})
		if err != nil {
			return "", err
		}
		out.WriteString(text[done:at[0]])
		out.WriteString(part)
		done = at[1]
	}
	return out.String() + text[done:], nil
}

package review

import (
	"encoding/base64"
	"strings"
	"testing"

	"bunraku/internal/value"
)

func TestEncodedCopiesOfASecretAreHidden(t *testing.T) {
	const secret = `p@ss "wörd"/1`
	s := NewSecrets()
	s.Add(value.String(secret))
	encode := func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }
	long := encode(strings.Repeat("x", 40) + secret + strings.Repeat("y", 60))
	for _, copy := range []string{
		encode(secret), encode("a:" + secret), encode("ab:" + secret), "/path/" + encode("abcd:"+secret), long[:60] + "\n  " + long[60:120] + "\n  " + long[120:],
		base64.RawURLEncoding.EncodeToString([]byte("???" + secret)), "p%40ss+%22w%C3%B6rd%22%2F1", `p@ss \"wörd\"/1`, "70407373202277c3b67264222f31",
	} {
		if got := s.Scrub("key: " + copy + ";"); got != "key: [redacted];" {
			t.Errorf("%s", got)
		}
	}
	if plain := "key: " + encode("nothing to hide"); s.Scrub(plain) != plain {
		t.Error(s.Scrub(plain))
	}
}

package value

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestScrubLeavesNoPartOfASecret(t *testing.T) {
	for _, test := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"hunter2", "hunter2-admin"}, "as hunter2-admin.", "as [redacted]."},
		{[]string{"abc123", "123xyz"}, "<abc123xyz>", "<[redacted]>"},
		{[]string{"one", "two"}, "onetwo one", "[redacted][redacted] [redacted]"},
		{[]string{"secret", "act"}, "a secret", "a [redacted]"},
		{[]string{"", "é\xff"}, "caf\xc3\xa9\xff", "caf[redacted]"},
		{[]string{"longer than it"}, "longer", "longer"},
		{nil, "plain", "plain"},
	} {
		if got := SecretsOf(test.secrets...).Scrub(test.text); got != test.want {
			t.Errorf("%q without %q is %q, want %q", test.text, test.secrets, got, test.want)
		}
	}
	var none *Secrets
	if none.AreIn("plain") || none.Scrub("plain") != "plain" {
		t.Error("a nil set found a secret")
	}
}

func TestSecretsAreFoundWhereAPlainSearchFindsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(longest int) string {
		letters := make([]byte, 1+random.IntN(longest))
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 2000 {
		var texts []string
		for range random.IntN(8) {
			texts = append(texts, word(6))
		}
		secrets, text := SecretsOf(texts...), word(30)
		var got, want [][2]int
		for start, end := range secrets.Places(text) {
			got = append(got, [2]int{start, end})
		}
		for start := range len(text) {
			for end := start + 1; end <= len(text); end++ {
				if slices.Contains(texts, text[start:end]) {
					want = append(want, [2]int{start, end})
				}
			}
		}
		if !slices.Equal(got, want) || secrets.AreIn(text) != (want != nil) {
			t.Fatalf("%q in %q: at %v, want %v", texts, text, got, want)
		}
		if slices.ContainsFunc(strings.Split(secrets.Scrub(text), Redacted), secrets.AreIn) {
			t.Fatalf("%q without %q is %q", text, texts, secrets.Scrub(text))
		}
	}
}

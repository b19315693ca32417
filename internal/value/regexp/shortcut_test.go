package regexp

import (
	"math/rand/v2"
	"testing"
)

func TestShortcutsNeverChangeAnAnswer(t *testing.T) {
	pieces := []string{
		"a", "b", "ab", "é", `\.`, `\/`, `\d`, ".", "?", "*", "+", "{0}", "{0,1}", "|", "^", "$", `\A`, "(", ")", "(?i)", "(?#c)", "[a|]", `\K`, "\n",
		`\z`, `\\`, `\x41`, `\061`, "1", "z",
	}
	letters := []string{"a", "b", "A", "é", ".", "/", "1", "\n", `\`, "z"}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(from []string) (text string) {
		for range random.IntN(6) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	for range 10_000 {
		re, err := CompileFlags(draw(pieces), Flags(random.IntN(8)*random.IntN(2)))
		if err != nil {
			continue
		}
		for range 8 {
			subject := draw(letters)
			engine, err := re.engine(isASCII(subject))
			if err != nil {
				t.Fatal(err)
			}
			want, _ := engine.MatchString(subject)
			_, _ = re.MatchFrom(subject, len(subject))
			match, _ := re.Match(subject)
			matches, _ := re.Matches(subject)
			if matches != want || (match != nil) != want {
				t.Fatalf("%s on %q: Matches gave %t and Match %v, but the engine %t", re, subject, matches, match, want)
			}
		}
	}
}

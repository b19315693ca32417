package record

import (
	"regexp"
	"strings"

	"bunraku/internal/value"
)

var (
	// urlLogin is the start of a URL with a password, or of a web address with any login, which may be a token. Then come the rest and the query.
	urlLogin = regexp.MustCompile(`(https?://|://[^\s"\\/@:]*:)[^\s"\\/]+@([^\s"\\?]*)(\?[^\s"\\]+)?`)
	urlQuery = regexp.MustCompile(`(://[^\s"\\?]*)\?[^\s"\\]+`)
)

// urlEnds are the characters that neither pattern matches.
const urlEnds = " \t\n\f\r\"\\"

func withoutQueries(text string) string {
	if !strings.Contains(text, "?") {
		return text
	}
	return urlQuery.ReplaceAllString(text, "${1}?"+value.Redacted)
}

// WithoutLogins hides the login of each URL in a text, and the query of such a URL. JSON stays JSON.
func WithoutLogins(text string) string {
	if !mayHaveLogin(text) {
		return text
	}
	return urlLogin.ReplaceAllStringFunc(text, func(url string) string {
		return withoutQueries(urlLogin.ReplaceAllString(url, "${1}"+value.Redacted+"@${2}${3}"))
	})
}

// mayHaveLogin spares the pattern, which is slow, the contents of nearly every file.
func mayHaveLogin(text string) bool {
	for {
		_, rest, isURL := strings.Cut(text, "://")
		end := strings.IndexAny(rest, urlEnds+"/@")
		if !isURL || end < 0 {
			return false
		}
		if rest[end] == '@' {
			return true
		}
		text = rest[max(0, end-len(":")):]
	}
}

package overlay

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/overlay/py"
	"bunraku/internal/value"
)

// shortestSecret keeps a password such as "1" from hiding every value. A shorter
// one is hidden only under its own name.
const shortestSecret = 4

// secrets holds the values that stand under a secret's name in a job's inputs or
// results. Templates copy them into other values, where no name marks them.
type secrets struct {
	texts value.Secrets
}

func (j *Job) secrets(documents []py.Value) *secrets {
	s := &secrets{}
	if j.Vars != nil {
		s.learn(py.MarkPlain(j.Vars), false)
	}
	for _, override := range j.Overrides {
		s.learn(py.MarkPlain(override.Data), false)
	}
	for _, document := range documents {
		s.learn(document, false)
	}
	return s
}

// isSecretKey also knows the names that services' files give to their keys.
func isSecretKey(key py.Value) bool {
	name := strings.NewReplacer("-", "_", " ", "_", ".", "_").Replace(strings.ToLower(py.ToStr(key)))
	return value.IsSecretName(name) || secretKey().MatchString(name)
}

var secretKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(pwd?|psk|credentials?)$|(require|auth|bind|root|user|admin|db)(pass|pw)$|` +
		`(private|preshared|secret|access|encryption|hmac|auth|master|signing|fernet)_?keys?$`)
})

// isSwitch reports whether a value under a secret's name only turns something on or off.
func isSwitch(v py.Value) bool {
	return py.IsNone(v) || slices.Contains([]string{"", "true", "false"}, strings.ToLower(py.ToStr(v)))
}

func (s *secrets) learn(v py.Value, secret bool) {
	if mapping, ok := v.(*py.Dict); ok {
		for _, e := range mapping.Entries() {
			s.learn(e.Value, secret || isSecretKey(e.Key))
		}
	} else if isList(v) {
		for _, item := range py.Items(v) {
			s.learn(item, secret)
		}
	} else if text := strings.TrimSpace(py.ToStr(v)); secret && !isSwitch(v) && len(text) >= shortestSecret {
		s.texts.Add(text)
	}
}

// hide returns a copy of part of a difference with its secrets redacted.
func (s *secrets) hide(v py.Value, secret bool) py.Value {
	if mapping, ok := v.(*py.Dict); ok {
		// The old value is likely to hold the last password where the new one holds a known one.
		now, replaces := mapping.Get(newValue)
		holdsKnown := replaces && s.texts.AreIn(withoutLogins(py.ToStr(now)))
		out := &py.Dict{}
		for _, e := range mapping.Entries() {
			out.Set(e.Key, s.hide(e.Value, secret || isSecretKey(e.Key) || holdsKnown && py.Equal(e.Key, oldValue)))
		}
		return out
	}
	if isList(v) {
		out := py.NewList()
		for _, item := range py.Items(v) {
			out.Items = append(out.Items, s.hide(item, secret))
		}
		return out
	}
	text := py.ToStr(v)
	if secret && !isSwitch(v) || strings.Contains(text, "PRIVATE KEY") {
		return py.Str(value.Redacted)
	}
	shown := s.texts.Scrub(withoutLogins(text))
	if shown == text {
		return v
	}
	return py.Str(shown)
}

// withoutLogins redacts the passwords of URLs, connection strings and command lines.
func withoutLogins(text string) string {
	for _, pattern := range loginPatterns() {
		text = pattern.ReplaceAllString(text, "${lead}"+value.Redacted+"${rest}")
	}
	return text
}

var loginPatterns = sync.OnceValue(func() []*regexp.Regexp {
	const name, word = `(?:password|passwd|passphrase|pwd|secret|token|api[_-]?key)`, `(?:"[^"]*"|'[^']*'|[^\s;&]+)`
	return []*regexp.Regexp{
		// One URL may name several hosts, each with its login, as OpenStack's transport_url does.
		regexp.MustCompile(`(?P<lead>://[^\s:/@]*:)\S*(?P<rest>@)`),
		regexp.MustCompile(`(?i)(?P<lead>` + name + `"?\s*[=:]\s*|--[\w-]*` + name + `\s+|\b(?:Bearer|Basic)\s+)` + word),
	}
})

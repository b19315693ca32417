package review

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// shortestScrubbed keeps a secret such as "1" from garbling every text. A shorter one is hidden only where it is a whole value.
const shortestScrubbed = 4

// Secrets knows the texts that must not be shown. Code copies them into
// templates, titles and commands, where nothing marks them, so they are sought everywhere.
type Secrets struct {
	texts map[string]bool
	// quiet holds the concat files that have show_diff => false.
	quiet map[string]bool
	// sought has the texts that are sought within others, in each spelling. It is nil when out of date.
	sought *value.Secrets
}

// NewSecrets returns Secrets that knows of none.
func NewSecrets() *Secrets { return &Secrets{texts: map[string]bool{}, quiet: map[string]bool{}} }

// Learn adds the secrets that a compile looked up, and those of its resources.
func (s *Secrets) Learn(c *Compiled) *Secrets {
	if c.Record != nil {
		s.Add(value.Strings(c.Record.Secrets))
		for key, v := range c.Record.Values {
			s.add(v, value.IsSecretName(key))
		}
	}
	if c.Catalog == nil {
		return s
	}
	resources := slices.Concat(c.Catalog.Resources, c.Exports)
	for _, r := range resources {
		if r.Type == "Concat_file" && says(r, "show_diff", "false") {
			path, _ := r.Get("path")
			s.quiet[r.Title], s.quiet[cmp.Or(path.String(), r.Title)] = true, true
		}
	}
	for _, r := range resources {
		for _, p := range r.Params {
			s.add(p.Value, s.HidesParameter(r, p.Name))
		}
	}
	return s
}

// Add makes every text in a value a secret.
func (s *Secrets) Add(v value.Value) { s.add(v, true) }

func (s *Secrets) add(v value.Value, secret bool) {
	switch v := v.(type) {
	case *value.Sensitive:
		s.add(v.Unwrap(), true)
	case value.Array:
		for _, item := range v {
			s.add(item, secret)
		}
	case *value.Hash:
		for key, item := range v.All() {
			s.add(item, secret || value.IsSecretName(key.String()))
		}
	case *value.Deferred:
		s.add(v.Arguments, false) // they mostly say where a secret is kept
	case value.String:
		if text := strings.TrimSpace(string(v)); secret && text != "" {
			s.texts[text], s.sought = true, nil
		}
	}
}

func says(r *catalog.Resource, name, word string) bool {
	v, _ := r.Get(name)
	return v.String() == word
}

// HidesParameter reports whether a parameter is a secret, whatever its value.
func (s *Secrets) HidesParameter(r *catalog.Resource, name string) bool {
	if name != "content" && name != "value" {
		return value.IsSecretName(name)
	}
	// OpenStack's modules write secret => true.
	target, _ := r.Get("target")
	return says(r, "show_diff", "false") || says(r, "secret", "true") || r.Type == "Concat_fragment" && s.quiet[target.String()]
}

// HidesText reports whether a text is a secret as a whole.
func (s *Secrets) HidesText(text string) bool {
	return s.texts[strings.TrimSpace(text)] || strings.Contains(text, "PRIVATE KEY-----") || strings.Contains(text, "PRIVATE KEY BLOCK-----")
}

// within returns the secrets that any of some texts holds.
func (s *Secrets) within(texts ...string) (found []string) {
	if s.sought == nil {
		s.sought = spellings(s.texts)
	}
	if s.sought.Longest() == 0 {
		return nil
	}
	for _, text := range texts {
		for start, end := range s.sought.Places(text) {
			found = append(found, text[start:end])
		}
		found = append(found, s.inBase64(text)...)
	}
	return found
}

// spellings returns some secrets as they are, and as code encodes them.
func spellings(secrets map[string]bool) *value.Secrets {
	all := &value.Secrets{}
	for secret := range secrets {
		if len(secret) < shortestScrubbed {
			continue
		}
		quoted, inQuery := strconv.Quote(secret), url.QueryEscape(secret)
		all.Add(secret, quoted[1:len(quoted)-1], html.EscapeString(secret), hex.EncodeToString([]byte(secret)))
		all.Add(inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(secret))
	}
	return all
}

// base64Run takes in the later lines of a long one, which encoders wrap at 60 characters or more.
var base64Run = regexp.MustCompile(`(?:[\w+/-]{60,}\r?\n[ \t]*)+[\w+/-]*|[\w+/-]{6,}`)

var standardBase64 = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "", " ", "", "\t", "")

// inBase64 returns the parts of a text that hold a secret once they are decoded, as a header for basic authentication does.
func (s *Secrets) inBase64(text string) (found []string) {
	for _, run := range base64Run.FindAllString(text, -1) {
		digits := standardBase64.Replace(run)
		// The encoded part need not begin with the run.
		for skipped := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(digits[skipped:]) // A stray last digit loses nothing before it.
			if s.sought.AreIn(string(decoded)) {
				found = append(found, run)
				break
			}
		}
	}
	return found
}

// Scrub returns a text without the secrets in it.
func (s *Secrets) Scrub(text string) string {
	found := s.within(text)
	if found == nil {
		return text
	}
	return value.SecretsOf(found...).Scrub(text)
}

// LineScrubber returns Scrub for single lines of some texts, which may each hold part of a secret.
func (s *Secrets) LineScrubber(texts ...string) func(line string) string {
	var pieces []string
	for _, secret := range s.within(texts...) {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != "" {
				pieces = append(pieces, line)
			}
		}
	}
	return value.SecretsOf(pieces...).Scrub
}

// Redact returns a value as it may be shown, and what was left out of it. If
// secret is set, so is every text and number in it.
func (s *Secrets) Redact(v value.Value, secret bool) (shown value.Value, hidden value.Array) {
	var walk func(v value.Value, secret bool) value.Value
	walk = func(v value.Value, secret bool) value.Value {
		switch v := v.(type) {
		case value.Array:
			items := make(value.Array, len(v))
			for i, item := range v {
				items[i] = walk(item, secret)
			}
			return items
		case *value.Hash:
			entries := value.NewHash(v.Len())
			for key, item := range v.All() {
				entries.Set(walk(key, false), walk(item, secret || value.IsSecretName(key.String())))
			}
			return entries
		case *value.Deferred:
			return &value.Deferred{Name: v.Name, Arguments: walk(v.Arguments, false).(value.Array)}
		case value.Ref:
			return value.Ref{Type: v.Type, Title: s.Scrub(v.Title)}
		case value.Bool, value.Singleton:
			return v
		}
		text := v.String()
		if secret || v.Kind() == value.KindSensitive || v.Kind() == value.KindString && s.HidesText(text) {
			hidden = append(hidden, v)
			return redacted{}
		}
		if found := s.within(text); len(found) > 0 {
			hidden = append(hidden, value.Strings(found))
			return value.String(value.SecretsOf(found...).Scrub(text))
		}
		return v
	}
	return walk(v, secret), hidden
}

// redacted stands in a value for a secret.
type redacted struct{}

func (redacted) Kind() value.Kind { return value.KindSensitive }
func (redacted) String() string   { return value.Redacted }

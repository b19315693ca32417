package console

import (
	"regexp"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/query"
	"bunraku/internal/review"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// maxText bounds one message or value on a page.
const maxText = 20_000

// secrets hides what "diff" would, as far as some nodes' stored catalogs tell.
type secrets struct {
	*review.Secrets
	resources map[value.Ref]*catalog.Resource
}

func secretsIn(resources []*catalog.Resource) secrets {
	byName := make(map[value.Ref]*catalog.Resource, len(resources))
	for _, r := range resources {
		byName[r.Ref()] = r
	}
	return secrets{review.NewSecrets().Learn(&review.Compiled{Catalog: &catalog.Catalog{Resources: resources}}), byName}
}

// secretsOf returns those of the nodes whose texts a page shows.
func (r *request) secretsOf(nodes ...string) (secrets, error) {
	if len(nodes) == 0 {
		return secretsIn(nil), nil
	}
	held, err := r.Store.ResourcesOf(r.ctx, nodes)
	resources := make([]*catalog.Resource, len(held))
	for i, h := range held {
		resources[i] = newResource(h.Type, h.Title, h.Parameters)
	}
	return secretsIn(resources), err
}

func newResource(typeName, title, parameters string) *catalog.Resource {
	r := &catalog.Resource{Type: typeName, Title: title}
	hash, _ := parseValue(parameters).(*value.Hash)
	for name, v := range hash.All() {
		r.Params = append(r.Params, catalog.Param{Name: name.String(), Value: v})
	}
	return r
}

// parseValue reads JSON from the store, which has checked it. A number too large for an Int stays digits.
// The store keeps the logins of URLs in facts, in exports and in what another server compiled, so they are hidden here.
func parseValue(text string) value.Value {
	v, err := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}.Parse(&diag.Source{Text: record.WithoutLogins(text)})
	if err != nil {
		return value.Undef
	}
	return v
}

// find returns a resource of the catalogs or, if they no longer have it, one without parameters.
func (s secrets) find(typeName, title string) (_ *catalog.Resource, found bool) {
	resource, found := s.resources[value.Ref{Type: typeName, Title: title}]
	if !found {
		return &catalog.Resource{Type: typeName, Title: title}, false
	}
	return resource, true
}

// text returns a title or a message as it may be shown.
func (s secrets) text(text string) string {
	if s.HidesText(text) {
		return value.Redacted
	}
	return clip(diag.Printable(record.WithoutLogins(s.Scrub(text))), maxText)
}

// containers is the start of a resource's path in a log, up to the resource or its defined type.
var containers = regexp.MustCompile(`^/Stage\[\w+\]/([\w:]+/)+`)

// errorLine returns as much of a node's error as suits a row.
func (s secrets) errorLine(node, message string) string {
	return clip(containers.ReplaceAllString(record.ReadError(node, s.text(message)).Message, ""), 300)
}

// message is text, for what may be a diff or hold one.
func (s secrets) message(text string) string {
	if !strings.Contains(text, "\n@@ -") {
		return s.text(text)
	}
	lines := []string{""} // A diff starts on a line of its own.
	for _, line := range s.diff(text) {
		lines = append(lines, line.Sign+line.Text)
	}
	return clip(strings.Join(lines, "\n"), maxText)
}

// cell returns a value as one text. If hidden is set, all of it is a secret.
func (s secrets) cell(v value.Value, hidden bool) string {
	if v == value.Undef {
		return ""
	}
	shown, _ := s.Redact(v, hidden)
	return clip(diag.Printable(query.CellText(plain(shown))), maxText)
}

// plain replaces each mark of a secret with its text, so that the value can be written as JSON.
func plain(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = plain(item)
		}
		return items
	case *value.Hash:
		entries := value.NewHash(v.Len())
		for key, item := range v.All() {
			entries.Set(plain(key), plain(item))
		}
		return entries
	}
	if v.Kind() == value.KindSensitive {
		return value.String(value.Redacted)
	}
	return v
}

var word = regexp.MustCompile(`\w+`)

// namesSecret reports whether any word of a path or a query is the name of a secret.
func namesSecret(text string) bool {
	return slices.ContainsFunc(word.FindAllString(text, -1), value.IsSecretName)
}

var (
	// assignment finds KEY = VALUE and KEY: VALUE in a line of a file.
	assignment = regexp.MustCompile(`([\w.-]+)["']?\s*(?:=>|=|:)\s*`)
	// encodedLine is a line from within PEM, which may be a key's.
	encodedLine = regexp.MustCompile(`^[-+\s]*[A-Za-z0-9+/]{60,}={0,2}\s*$`)
)

// withoutLikelySecrets goes by the form of a line of a diff or of output. The catalog has only today's secrets, and these may have earlier ones.
func withoutLikelySecrets(line string) string {
	if encodedLine.MatchString(line) {
		return value.Redacted
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(line, -1) {
		if at[1] < len(line) && value.IsSecretName(line[at[2]:at[3]]) {
			line = line[:at[1]] + value.Redacted
			break
		}
	}
	return record.WithoutLogins(line)
}

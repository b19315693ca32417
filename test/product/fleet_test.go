package product

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sharedSecrets is more of the site in secrets.txt, for the ways in which a secret passes between nodes.
const sharedSecrets = `
@@notify { 'exported': message => lookup('app::password') }
@@notify { 'exported within': message => { 'a' => [lookup('app::password')] } }
@@file { '/exported': source => 'https://user:for-collectors@example.com/?key=for-collectors' }
@@user { 'exported': password => 'for-collectors' }
Notify <<| |>>
define account($password, $url) {}
account { 'kept': password => lookup('app::password'), url => 'db://app:SECRET@db/' }
`

var (
	entities = strings.Fields("nodes inventory facts factsets fact_contents fact_names fact_paths resources edges catalogs reports events environments producers")
	links    = regexp.MustCompile(`href="(/[^"]*)"`)
	// repeatedView matches the links that show the same texts in another order or span, and the machine's own facts.
	repeatedView = regexp.MustCompile(`^/static/|^/facts\?|sort=|from=|period=|env=|column=`)
)

// fetch returns an answer, which must have no secret. It names a user as a proxy would.
func (s site) fetch(address, path string) string {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+address+path, nil)
	s.must(err)
	request.Header.Set("X-User", "ada")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	s.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	s.must(err)
	if reply.StatusCode != http.StatusOK {
		s.Errorf("%s: %s: %.500s", path, reply.Status, body)
	}
	found := leak(strings.ReplaceAll(string(body), "},{", "\n"))
	if found != "" {
		s.Errorf("%s shows %s", path, found)
	}
	return string(body)
}

// crawl fetches some pages and all that they lead to, and returns their texts.
func (s site) crawl(address string, paths ...string) string {
	s.Helper()
	var all strings.Builder
	for i := 0; i < len(paths); i++ {
		page := s.fetch(address, paths[i])
		all.WriteString(page)
		for _, match := range links.FindAllStringSubmatch(page, -1) {
			path := html.UnescapeString(match[1])
			if !repeatedView.MatchString(path) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return all.String()
}

func TestNoAnswerOrPageShowsASecret(t *testing.T) {
	t.Parallel()
	s := newSite(t, "site")
	s.unpack("secrets.txt", "SECRET", secret)
	s.write(production+"/manifests/with_exports.pp", strings.ReplaceAll(sharedSecrets, "SECRET", secret))
	s.write("out/old", "was "+secret)
	listening, stop := s.listen("--query_address=127.0.0.1:0", "--console_address=127.0.0.1:0", "--console_proxy=127.0.0.1", "--console_proxy_header=X-User")
	defer stop()
	// The last run fails to compile, at a line that has the secret.
	for _, line := range []string{"0 ssl bootstrap", "4 agent --test --noop", "6 agent --test", "1 agent --test --environment broken"} {
		s.play(line, "--log_level=debug")
	}
	pages := []string{"/"}
	var answers string
	for _, entity := range entities {
		pql := url.QueryEscape(entity + "{}")
		answers += s.fetch(listening.Queries, "/pdb/query/v4?query="+pql)
		pages = append(pages, "/query?q="+pql)
	}
	s.play("0 server query nodes[run_error]{}")
	// A filter must not tell whether a guess is right either.
	guess := url.QueryEscape(`resources[title] { parameters.match(".*") ~ "` + secret + `" }`)
	if rows := s.fetch(listening.Queries, "/pdb/query/v4?query="+guess); strings.TrimSpace(rows) != "[]" {
		t.Errorf("a filter finds the secret in %s", rows)
	}
	shown := s.crawl(listening.Console, pages...)
	// A stock Puppet Server collects through queries, so an export that is not Sensitive must be whole in an answer.
	if !strings.Contains(answers, "user:for-collectors@") || strings.Contains(shown, "for-collectors") {
		t.Error("the passwords of exports must be in answers, and on no page")
	}
	for _, want := range []string{"exported within", "db://app:[redacted]@db/", "returned 1"} {
		if !strings.Contains(answers, want) || !strings.Contains(shown, want) {
			t.Errorf("the answers or the pages lack %q, so they were not all searched", want)
		}
	}
}

package puppetdb

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

func TestTheConfigurationIsReadOrRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF; a\r\n[main]\r\nserver_urls = https://a:8081/, https://b:8081\r\nsoft_write_failure=true\r\nother = 1\r\n": "{[https://a:8081 https://b:8081] [] 30s true false 1} <nil>",

		"[main]\nserver_urls = http://a:8080":        "must be https",
		"[main]\nserver_urls = https://u:secret@a":   "with nothing else",
		"[main]\n\nserver = a":                       "line: 3",
		"server_urls = https://a":                    "expected [main]",
		"[main]\nserver_url_timeout = soon":          "whole number",
		"[main]\nmin_successful_submissions = 2":     "needs command_broadcast",
		"[main]\nsoft_write_failure = when possible": "soft_write_failure",
	} {
		path := t.TempDir() + "/puppetdb.conf"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := ReadConfig(path)
		got := fmt.Sprint(config, " ", err)
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

// answering returns the URL of a server that always says the same, and the count of its requests.
func answering(t *testing.T, status int, body string) (string, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func clientOf(config Config) *Client { return New(config, nil, "", 100, slog.New(slog.DiscardHandler)) }

func TestAnAnswerThatIsNotWholeIsAnError(t *testing.T) {
	down, _ := answering(t, http.StatusServiceUnavailable, "maintenance")
	for body, want := range map[string]string{`[{"a":1}]`: `[{"a":1}] <nil>`, `[{"a":1},`: "not a whole", "[" + strings.Repeat(" ", 100) + "]": "max_answer_size"} {
		up, _ := answering(t, http.StatusOK, body)
		rows, err := clientOf(Config{Servers: []string{down, up}}).Query(t.Context(), value.String("nodes {}"))
		if got := fmt.Sprint(string(rows), " ", err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", body, got, want)
		}
	}
}

func TestACommandGoesToAsManyServersAsAreAskedFor(t *testing.T) {
	down, _ := answering(t, http.StatusServiceUnavailable, "maintenance")
	first, _ := answering(t, http.StatusOK, "{}")
	second, requests := answering(t, http.StatusOK, "{}")
	for _, c := range []struct {
		Config
		fails    bool
		requests int32
	}{
		{Config{MinSubmissions: 1}, false, 0},
		{Config{MinSubmissions: 2, Broadcast: true}, false, 1},
		{Config{MinSubmissions: 3, Broadcast: true}, true, 1},
	} {
		c.Servers, c.SubmitOnly = []string{down, first}, []string{second}
		err := clientOf(c.Config).Submit(t.Context(), record.Deactivation("a", time.Now()))
		got := requests.Swap(0)
		if (err != nil) != c.fails || got != c.requests {
			t.Errorf("%+v: %d requests to the last: %v", c, got, err)
		}
	}
}

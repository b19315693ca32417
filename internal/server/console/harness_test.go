package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	command "bunraku/internal/cli/server"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/server"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
)

type texts = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a server with a console, and a client that keeps cookies.
type site struct {
	testing.TB
	*server.Server
	flags  texts
	base   string
	client *http.Client
	header http.Header
}

func flagsIn(dir string, more texts) texts {
	flags := texts{
		"confdir": dir + "/conf", "vardir": dir + "/var", "codedir": dir + "/code", "key_type": "ec",
		"certname": "127.0.0.1", "bindaddress": "127.0.0.1", "serverport": "0", "console_address": "127.0.0.1:0",
	}
	maps.Copy(flags, more)
	return flags
}

func listen(t testing.TB, flags texts) (*server.Server, error) {
	config, err := server.Load(flags)
	must(t, err)
	return server.Listen(t.Context(), config, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})))
}

func start(t testing.TB, flags texts) *site {
	listening, err := listen(t, flags)
	must(t, err)
	done := make(chan error)
	go func() { done <- listening.Serve(t.Context()) }()
	jar, err := cookiejar.New(nil)
	must(t, err)
	s := &site{t, listening, flags, "http://" + listening.ConsoleAddress, &http.Client{Jar: jar, Transport: &http.Transport{}}, http.Header{}}
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		must(t, <-done)
	})
	return s
}

func loggedIn(t testing.TB) *site {
	s := start(t, flagsIn(t.TempDir(), nil))
	s.logIn("ada")
	return s
}

func (s *site) command(line string, status int) string {
	s.Helper()
	var out strings.Builder
	got := command.Main(append(strings.Fields(line), "--confdir", s.flags["confdir"], "--vardir", s.flags["vardir"], "--console_url", s.base), &out, &out)
	if got != status {
		s.Errorf("%s: status %d: %s", line, got, &out)
	}
	return strings.TrimSpace(out.String())
}

func (s *site) logIn(name string) (link string) {
	link = s.command("console login "+name, 0)
	_, token, _ := strings.Cut(link, "?")
	s.do("POST", "/login", token, http.StatusOK, "Overview", name)
	return link
}

// do checks an answer's status, and that it has each of want, or lacks those that start with "!".
func (s *site) do(method, path, form string, status int, want ...string) string {
	s.Helper()
	request, err := http.NewRequest(method, s.base+path, strings.NewReader(form))
	must(s, err)
	request.Header, request.Host = s.header.Clone(), s.header.Get("Host")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply, err := s.client.Do(request)
	must(s, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(s, err)
	_, shown, _ := strings.Cut(string(body), "<main")
	if reply.StatusCode != status || !strings.HasPrefix(reply.Header.Get("Content-Security-Policy"), "default-src 'none'") {
		s.Errorf("%s: status %d, want %d, with a policy: %.600s", path, reply.StatusCode, status, shown)
	}
	for _, part := range want {
		rest, lacks := strings.CutPrefix(part, "!")
		if strings.Contains(string(body), rest) == lacks {
			s.Errorf("%s: want %q in: %.1500s", path, part, shown)
		}
	}
	return string(body)
}

func (s *site) get(path string, want ...string) string {
	s.Helper()
	return s.do("GET", path, "", http.StatusOK, want...)
}

func queryPath(pql string) string { return "/query?q=" + url.QueryEscape(pql) }

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// commandBody returns one of PuppetDB's commands, which is how these tests fill a store.
func commandBody(node string, at time.Time, fields string) string {
	return fmt.Sprintf(`{"certname":%s,"environment":"production","producer_timestamp":%q,%s}`, quoted(node), record.FormatTime(at), fields)
}

func saveFacts(t testing.TB, db *store.Store, node string, at time.Time, values string) {
	facts, err := record.ParseFacts(commandBody(node, at, `"values":`+values), at)
	must(t, err)
	must(t, db.SaveFacts(t.Context(), facts))
}

func resourceJSON(typeName, title, parameters string) string {
	return fmt.Sprintf(`{"type":%q,"title":%s,"exported":false,"tags":["a"],"file":"/code/environments/production/site.pp","line":7,"parameters":%s}`, typeName, quoted(title), parameters)
}

func saveCatalog(t testing.TB, db *store.Store, node string, at time.Time, edges string, resources ...string) {
	catalog, err := record.ParseCatalog(commandBody(node, at, `"version":"1","edges":[`+edges+`],"resources":[`+strings.Join(resources, ",")+"]"), at)
	must(t, err)
	must(t, db.SaveCatalog(t.Context(), catalog))
}

func statusJSON(typeName, title, status, property, message string) string {
	return fmt.Sprintf(`%s:{"resource_type":%q,"title":%s,"file":"/site.pp","line":7,"evaluation_time":0.5,"skipped":false,"events":[`+
		`{"status":%q,"property":%q,"message":%s,"previous_value":"earlier-value","desired_value":"later-value"}]}`,
		quoted(typeName+"["+title+"]"), typeName, quoted(title), status, property, quoted(message))
}

func logJSON(level, source, message string) string {
	return fmt.Sprintf(`{"level":%q,"source":%s,"message":%s}`, level, quoted(source), quoted(message))
}

// saveReport returns the report's ID. Fields are more of its members.
func saveReport(t testing.TB, db *store.Store, node string, at time.Time, status, fields string) string {
	body := fmt.Sprintf(`{"host":%s,"time":%q,"status":%q,"configuration_version":"v1",%s}`, quoted(node), at.Format(time.RFC3339Nano), status, fields)
	report, err := record.ReadReport(record.Stamp{Environment: "production", Produced: at, Received: at}, body)
	must(t, err)
	id, err := db.SaveReport(t.Context(), report)
	must(t, err)
	return id
}

// markup would be seen in a page that let it through, and would be an error in a browser.
const markup = `"><img src=x onerror=oops()><script>oops()</script>`

// saveMarkup stores a node that has markup in all that a node can write, and returns its report's ID.
func saveMarkup(t testing.TB, db *store.Store) string {
	const node = "markup.test"
	now, text := time.Now(), quoted(markup)
	saveFacts(t, db, node, now, `{"kernelrelease":`+text+`,`+text+`:{`+text+`:[`+text+`]},"formula":"=1+1"}`)
	saveCatalog(t, db, node, now, "", resourceJSON("File", markup, `{`+text+`:`+text+`}`))
	return saveReport(t, db, node, now, "failed", `"job_id":`+text+`,"logs":[`+logJSON("err", markup, markup)+","+logJSON(markup, "", "")+
		`],"resource_statuses":{`+statusJSON("File", markup, "failure", "ensure", markup)+"}")
}

// work is a job or a deployment whose progress a test decides.
type work struct {
	db   *store.Store
	plan workflow.Plan
}

func planOf(id string) workflow.Plan {
	return workflow.Plan{ID: id, Steps: []workflow.Step{
		{ID: "lb01.example.com", After: []string{"gate"}}, {ID: "gate", Idle: true, After: []string{"web01.example.com", "web02.example.com"}},
		{ID: "web01.example.com", After: []string{"db01.example.com"}}, {ID: "web02.example.com", After: []string{"db01.example.com"}}, {ID: "db01.example.com"},
	}}
}

func saveJob(t testing.TB, db *store.Store, id string) work {
	subject := fmt.Sprintf(`{"id":%q,"created":%q,"environment":"production","target":{"application":"shop"}}`, id, time.Now().Format(time.RFC3339))
	must(t, db.SaveWorkflow(t.Context(), store.Workflow{Kind: "job", Created: time.Now(), Subject: []byte(subject), Plan: planOf(id)}))
	return work{db, planOf(id)}
}

func saveDeployment(t testing.TB, db *store.Store, name string) work {
	subject := fmt.Sprintf(`{"name":%q,"blueprint":"shop.yaml","settings":{"key":"in-the-subject"},"execution":{"workflow":"install","began":%q}}`, name, time.Now().Format(time.RFC3339))
	must(t, db.SaveDeployment(t.Context(), store.Deployment{Name: name, Version: 1, Subject: []byte(subject)}, []byte("{}"),
		store.Workflow{Kind: "deployment", Created: time.Now(), Subject: []byte(name), Plan: planOf(name)}))
	return work{db, planOf(name)}
}

func (w work) set(t testing.TB, status workflow.Status, steps ...string) {
	for _, step := range steps {
		change := workflow.Change{Step: step, Record: workflow.Record{Status: status, Attempt: 1}}
		must(t, w.db.RecordChanges(context.Background(), w.plan.ID, []workflow.Change{change}, func(c workflow.Change) (workflow.Event, bool) {
			return (&workflow.Step{ID: step}).Changed(c.Record, time.Now())
		}))
	}
}

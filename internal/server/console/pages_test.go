package console_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bunraku/internal/orchestrate/workflow"
)

var links = regexp.MustCompile(`href="(/[^"]*)"`)

// crawl follows every link from some pages, but for those that only sort or span a list, and checks each page.
func (s *site) crawl(paths []string, want ...string) {
	s.Helper()
	for i := 0; i < len(paths); i++ {
		for _, match := range links.FindAllStringSubmatch(s.get(paths[i], want...), -1) {
			path := html.UnescapeString(match[1])
			skipped := regexp.MustCompile(`^/static/|^/jobs/|sort=|from=|period=|env=|format=|column=.*status=`).MatchString(path)
			if !skipped && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
}

func TestAnEmptyServerSaysWhatToDoNext(t *testing.T) {
	s := loggedIn(t)
	s.get("/", "No nodes yet", "bunraku agent --test")
	s.get("/jobs", "bunraku job run", "bunraku deploy install")
	s.crawl([]string{"/", "/requests"})
}

func TestWhatNodesWriteStaysText(t *testing.T) {
	s := loggedIn(t)
	id := saveMarkup(t, s.Store)
	s.crawl([]string{"/", queryPath("facts {}"), queryPath("reports {}")}, "!<img src=x", "!<script>oops", "!ZgotmplZ")
	for _, path := range []string{"/failures", "/nodes", "/nodes/markup.test/facts", "/nodes/markup.test/catalog", "/reports/" + id, "/facts?name=kernelrelease"} {
		s.get(path, "&lt;script&gt;oops()")
	}
	s.get("/nodes?format=csv&column=formula", `"markup.test","failed","production"`, `"'=1+1"`)
}

func TestSecretsAreHiddenOnEveryPage(t *testing.T) {
	s, now := loggedIn(t), time.Now()
	saveFacts(t, s.Store, "a", now, `{"api_token":"SECRET-fact","proxy":"http://u:SECRET-proxy@out:3128","cloud":{"password":"SECRET-nested","zone":"north"}}`)
	saveCatalog(t, s.Store, "a", now, "",
		resourceJSON("Class", "Db", `{"root_password":"SECRET-named","port":5432}`),
		resourceJSON("Exec", "mysql -pSECRET-named", `{"command":"login SECRET-named"}`),
		resourceJSON("Vcsrepo", "https://SECRET-title@git/a", `{"remote":["ssh://git:SECRET-login@git/a?SECRET-query"]}`),
		resourceJSON("File", "/quiet", `{"content":"SECRET-quiet\nSECRET-second","show_diff":false}`),
		resourceJSON("File", "/key", `{"content":"-----BEGIN PRIVATE KEY-----\nSECRET-key\n"}`),
		resourceJSON("File", "/conf", `{"content":"url = db://SECRET-named@host"}`))
	const diff = "\n--- a\n+++ b\n@@ -1,2 +1,2 @@\n"
	id := saveReport(t, s.Store, "a", now, "failed", `"logs":[`+strings.Join([]string{
		logJSON("err", "Exec[mysql -pSECRET-named]", "'login SECRET-named' returned 1"),
		logJSON("notice", "/File[/conf]/content", diff+"-password = SECRET-rotated\n-url = db://SECRET-earlier@host\n-via https://u:SECRET-gone@proxy\n+url = db://SECRET-named@host\n"),
		logJSON("notice", "/File[/key]/content", diff+"-SECRET-oldkey\n+SECRET-key\n"),
	}, ",")+`],"resource_statuses":{`+strings.Join([]string{
		statusJSON("Exec", "mysql -pSECRET-named", "failure", "returns", "'login SECRET-named' returned 1"),
		statusJSON("File", "/conf", "success", "content", ""), statusJSON("File", "/key", "success", "content", ""),
	}, ",")+"}")
	paths := []string{"/", "/nodes?column=api_token&column=cloud", "/nodes?column=api_token&column=cloud&format=json"}
	for _, pql := range []string{
		"resources {}", "resources[parameters.content] {}", "resources[title, count()] { group by title }", "resources[parameters.root_password] {}",
		"facts[value] {}", `facts[value, count()] { name = "api_token" group by value }`, "fact_contents[value] {}", "inventory {}", "factsets {}",
		"catalogs {}", "events[message] {}", "nodes[run_error] {}",
	} {
		paths = append(paths, queryPath(pql))
	}
	s.crawl(paths, "!SECRET-")
	s.get("/reports/"+id, "<span>-</span><span>url = db://[redacted]@host", "password = [redacted]")
	s.get(queryPath("resources[parameters.port] {}"), "5432", "!<th>certname")
}

func TestEveryNumberIsThatOfItsList(t *testing.T) {
	s, now := loggedIn(t), time.Now()
	for i := range 60 {
		node, at := fmt.Sprintf("n%02d", i), now
		status, fields := []string{"failed", "changed", "unchanged", "unchanged"}[i%4], fmt.Sprintf(`"noop_pending":%t`, i%12 == 2)
		if i >= 56 {
			at = now.Add(-3 * time.Hour)
		}
		saveFacts(t, s.Store, node, at, fmt.Sprintf(`{"rack":%d,"os":{"name":"os%d"}}`, 59-i, i%3))
		saveCatalog(t, s.Store, node, at, "", resourceJSON("Class", fmt.Sprint("Role::R", i%5), "{}"))
		saveReport(t, s.Store, node, at, status, fields+`,"logs":[`+logJSON("err", "Puppet", "no room on "+node)+"]")
	}
	overview := s.get("/", "no room on &lt;node&gt;", "<b>15</b> nodes", "<b>15</b> failed", "<b>5</b> pending")
	for state, want := range map[string]int{"failed": 15, "changed": 15, "pending": 5, "silent": 4, "well": 23} {
		if !regexp.MustCompile(fmt.Sprintf(`(?s)status=%s">\s*<span class="name">[^\n]*<b>%d</b>`, state, want)).MatchString(overview) {
			t.Errorf("the overview does not have %d %s", want, state)
		}
		s.get("/nodes?status="+state, fmt.Sprintf(">%d nodes", want))
	}
	s.get("/nodes/n04", "Failing now", "no room on &lt;node&gt;", `href="/failures/1"`, "With code")
	s.get("/nodes/n05", "!Failing now")
	s.get("/?env=staging", "No nodes in this environment")
	s.get("/nodes", "1 to 50 of 60", ">n49<", "!>n50<")
	s.get("/nodes?page=2&sort=facts.rack", ">n09<", "!>n10<")
	s.get("/nodes?fact=os.name%3Dos1&class=role::r1&q=N0", ">1 node ", ">n01<")
	s.get("/nodes?fact=rack%3D0&format=json&column=os.name", `[{"certname":"n59","status":"silent"`, `"facts.os.name":"os2"}]`)
	s.get("/facts?name=os", "name=os.name")
	s.get("/facts?name=os.name", "3 values", "20 · 33%")
	s.get("/facts?name=rack", "0 to 6", "54 to 60")
	s.get(queryPath("nodes[certname] { order by certname limit 52 offset 1 }")+"&page=2", ">n51<", ">n52<", "!>n53<")
}

func TestAResourceWithManyNeighboursListsTheFirst(t *testing.T) {
	s := loggedIn(t)
	resources, edges := []string{resourceJSON("Exec", "first", "{}")}, []string{}
	for i := range 320 {
		resources = append(resources, resourceJSON("File", fmt.Sprintf("/f%03d", i), "{}"))
		for _, relationship := range []string{"before", "notifies"} {
			edges = append(edges, fmt.Sprintf(`{"source":{"type":"Exec","title":"first"},"target":{"type":"File","title":"/f%03d"},"relationship":%q}`, i, relationship))
		}
	}
	saveCatalog(t, s.Store, "a", time.Now(), strings.Join(edges, ","), resources...)
	path := regexp.MustCompile(`/nodes/a/catalog/\w+`).FindString(s.get("/nodes/a/catalog?type=Exec"))
	s.get(path, "with a refresh", "Comes before 308 more", "File[/f311]", "!File[/f312]", "There are 8 more", "!Contains")
}

func TestAFaultyAddressSaysWhatIsWrong(t *testing.T) {
	s := loggedIn(t)
	for path, want := range (texts{
		"/nodes?status=odd": "There is no status", "/nodes?fact=os": "NAME=VALUE", "/nodes?sort=size": "cannot be sorted", "/nodes?column=a..b": "not the name of a fact",
		"/nodes?format=xls": "csv or json", "/?period=1y": "no period", "/changes?kind=odd": "no kind", "/reports?from=today": "A span is",
		queryPath("nodes { certnam = 1 }"): "did you mean certname? (line 1, column 9)", queryPath("nodes {"): `data-fault="8"`,
	}) {
		s.do("GET", path, "", http.StatusBadRequest, want)
	}
	for _, path := range strings.Fields("/nowhere /nodes/none /nodes/%00%ff /reports/none /failures/x /changes/9 /jobs/none /deployments/none") {
		s.do("GET", path, "", http.StatusNotFound, "Go to the overview")
	}
	s.get("/nodes?page=99999999999999999999&q=(%00")
}

func TestStepsAreShownInTheirOrder(t *testing.T) {
	s := loggedIn(t)
	for path, w := range map[string]work{"/jobs/j1": saveJob(t, s.Store, "j1"), "/deployments/shop": saveDeployment(t, s.Store, "shop")} {
		w.set(t, workflow.Succeeded, "db01.example.com")
		w.set(t, workflow.Failed, "web01.example.com")
		page := s.get(path, "Interrupted", "!gate", "!Stage 4", "!in-the-subject", "!data-live")
		if !regexp.MustCompile(`(?s)Stage 1.*Succeeded.*db01.*Stage 2.*Failed.*web01.*web02.*Stage 3.*Waiting.*lb01`).MatchString(page) {
			t.Errorf("%s is out of order", path)
		}
		s.get("/jobs", path)
	}
}

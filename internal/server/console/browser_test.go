//go:build browser

package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/server/console"
	"bunraku/internal/server/console/demo"
	"bunraku/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page: wide and narrow, light and dark")

// runningJob says that the workflow of its name runs.
type runningJob string

func (runningJob) Start(context.Context, string) error                  { return nil }
func (j runningJob) Running(_ context.Context, id string) (bool, error) { return id == string(j), nil }

// browser is one tab of Chromium.
type browser struct {
	*testing.T
	ctx  context.Context
	base string
}

func openBrowser(t *testing.T, base string) browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(3 * time.Minute),
	}
	for _, name := range strings.Fields("disable-quic disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(name, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %+v", event.ExceptionDetails)
		case *log.EventEntryAdded:
			// This is how it tells of what the policy blocked, and of files that are missing. Two pages are meant to be refusals.
			meant := strings.Contains(event.Entry.Text, "status of 400") || strings.Contains(event.Entry.Text, "status of 401")
			if event.Entry.Level == "error" && !meant {
				t.Errorf("%s: %s", event.Entry.URL, event.Entry.Text)
			}
		}
	}))
	t.Cleanup(closeTab)
	must(t, chromedp.Do(ctx))
	ctx, cancel := context.WithTimeout(ctx, 9*time.Minute)
	t.Cleanup(cancel)
	return browser{t, ctx, base}
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b, err)
	return result
}

// navigate does what leads to another page, and waits for that.
func (b browser) navigate(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must(b, err)
}

// pressSlash sends the key with its text, as a keyboard does. KeyEvent would type the text even though the page has taken the key.
func pressSlash() chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
		return err
	})
}

func (b browser) open(path string) { b.navigate(chromedp.Navigate(b.base + path)) }

// follow moves the focus to the first link within the content that has a text, and presses Enter.
func (b browser) follow(text string) {
	b.Helper()
	if !evaluate[bool](b, fmt.Sprintf(`{ const a = [...document.querySelectorAll("main a")].find((a) => a.textContent.includes(%q)); a?.focus(); a === document.activeElement }`, text)) {
		b.Fatalf("no link has %q", text)
	}
	b.navigate(chromedp.KeyEvent(kb.Enter))
}

func (b browser) expect(want ...string) {
	b.Helper()
	text := evaluate[string](b, `document.querySelector("main").textContent.replace(/\s+/g, " ")`)
	for _, part := range want {
		rest, lacks := strings.CutPrefix(part, "!")
		if strings.Contains(text, rest) == lacks {
			b.Errorf("want %q in: %.1500s", part, text)
		}
	}
}

// check wants some texts on the page, and nothing wider than the window, even a phone's.
func (b browser) check(name string, want ...string) {
	b.Helper()
	b.expect(append(want, "!example-tiger-lily", "!example-moon-orchid")...)
	for _, width := range []int64{360, 1280} {
		must(b, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 720)))
		if evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			b.Errorf("%s is wider than %d", name, width)
		}
		for _, scheme := range []string{"dark", "light"} {
			if *screenshots != "" {
				b.photograph(fmt.Sprintf("%s-%d-%s.png", name, width, scheme), scheme)
			}
		}
	}
}

func (b browser) photograph(file, scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	must(b, err)
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	must(b, err)
	must(b, os.WriteFile(filepath.Join(*screenshots, file), picture, 0o644))
}

func TestBrowserShowsTheExampleFleet(t *testing.T) {
	fleet, err := demo.Start(t.Context(), demo.Options{Dir: t.TempDir(), Errors: t.Output(), Engine: runningJob("20270101-093000-5f2c81d7")})
	must(t, err)
	t.Cleanup(func() { must(t, fleet.Stop()) })
	b := openBrowser(t, fleet.URL)
	b.open("/nodes")
	b.check("locked", "console login", "!web01")
	link, err := console.NewLoginLink(t.Context(), fleet.Store, "", "ada")
	must(t, err)
	b.open(link)
	b.navigate(chromedp.SendKeys(chromedp.CSS("main button"), kb.Enter))
	for _, tour := range []func(browser, *demo.Fleet){tourFailures, tourChanges, tourNodes, tourFactsAndQueries, tourJobs, tourMarkup} {
		tour(b, fleet)
	}
}

func tourFailures(b browser, _ *demo.Fleet) {
	b.check("overview", "12 nodes", "Failed5", "Changed2", "Pending1", "Silent1", "Well3")
	b.follow("1 certificate request")
	b.check("requests", "web05.example.com")
	b.open("/failures")
	b.check("failures", "4 nodes File[/etc/dhparam.pem]", "manifests/tls.pp:7", "release-43", "1 node The code does not compile", "contnt", "release-44")
	b.follow("dhparam")
	b.check("failure", "web04.example.com")
	b.open("/?env=staging")
	b.expect("Failed1", "!dhparam")
	b.follow("2 failed")
	b.check("reports", "test01.example.com", "cached catalog", "!web01")
}

func tourChanges(b browser, _ *demo.Fleet) {
	b.open("/changes")
	b.check("changes", "5 nodes File[/etc/nginx.conf]", "release-42")
	b.follow("web02")
	b.check("report-of-release", "+worker_processes 8;", "postgres://shop:[redacted]")
	b.open("/changes")
	b.follow("On every run")
	b.expect("Exec[fetch the block list]", "!nginx")
	b.follow("Corrective")
	b.expect("File[/etc/postgresql.conf]", "!nginx")
	b.follow("db02")
	b.check("report", "corrective", "-max_connections = 900", "+max_connections = 400")
	b.follow("Log")
	b.follow("Notice and up")
	b.check("log", "Applied catalog", "!Retrieving plugin")
	b.follow("Time")
	b.check("time", "Catalog application", "File[/etc/postgresql.conf]")
}

func tourNodes(b browser, _ *demo.Fleet) {
	b.open("/nodes?column=datacenter")
	b.check("nodes", "12 nodes", "frankfurt")
	b.navigate(pressSlash(), chromedp.KeyEvent("web\tdatacenter=amsterdam"+kb.Enter))
	b.expect("2 nodes", "web02", "!web03")
	b.follow("web01")
	b.check("node", "Failing now", "dhparam.pem", "manifests/tls.pp:7", "With coderelease-43")
	b.follow("Facts")
	b.navigate(pressSlash(), chromedp.KeyEvent("release"+kb.Enter))
	b.check("node-facts", "major", "!datacenter")
	b.follow("Catalog")
	b.check("catalog", "File[/etc/shop.ini]")
	b.follow("shop.ini")
	b.expect("shop:[redacted]@db01")
	b.follow("reload nginx")
	b.check("resource", "manifests/web.pp:16", "refreshonly", "File[/etc/nginx.conf]", "through Class[Profile::Web]", "Exec[warm the cache]")
}

func tourFactsAndQueries(b browser, _ *demo.Fleet) {
	b.open("/facts")
	b.check("facts", "kernelrelease")
	b.follow("datacenter")
	b.check("fact", "3 values", "6 · 50%")
	b.follow("dublin")
	b.expect("3 nodes")
	b.open("/query")
	b.follow("What fails now")
	b.check("query", "4 rows", "/etc/dhparam.pem")
	b.open("/query")
	b.navigate(pressSlash(), chromedp.KeyEvent("nodes { rack = 1 }"), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.check("query-fault", "(line 1, column 9)")
	selected := evaluate[string](b, "{ const e = document.activeElement; e.value.slice(e.selectionStart, e.selectionEnd) }")
	if selected != "rack" {
		b.Errorf("the fault selects %q", selected)
	}
}

func tourJobs(b browser, fleet *demo.Fleet) {
	job, deployment := saveJob(b, fleet.Store, "20270101-093000-5f2c81d7"), saveDeployment(b, fleet.Store, "shop")
	job.set(b, workflow.Succeeded, "db01.example.com")
	job.set(b, workflow.Running, "web01.example.com", "web02.example.com")
	deployment.set(b, workflow.Failed, "db01.example.com")
	deployment.set(b, workflow.Skipped, "web01.example.com", "web02.example.com", "lb01.example.com")
	b.open("/deployments/shop")
	b.check("deployment", "bunraku deploy resume shop")
	b.follow("Jobs and deployments")
	b.check("jobs", "Running", "Failed")
	b.open("/jobs/" + job.plan.ID)
	b.check("job", "Runningweb01")
	job.set(b, workflow.Succeeded, "web01.example.com", "web02.example.com", "lb01.example.com")
	must(b, chromedp.Do(b.ctx, chromedp.WaitNotPresent(chromedp.CSS("[data-live]"))))
	b.expect("Succeededlb01", "!Runningweb01")
}

func tourMarkup(b browser, fleet *demo.Fleet) {
	id := saveMarkup(b, fleet.Store)
	for _, path := range []string{"/failures", "/nodes/markup.test", "/nodes/markup.test/facts", "/reports/" + id} {
		b.open(path)
		b.expect(markup)
	}
}

package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/host"
	"bunraku/internal/report"
	"bunraku/internal/settings/setting"
)

// SaveFile writes one of the run's own files, and makes its folder.
func SaveFile(path string, content []byte, mode uint32) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return host.WriteFile(path, content, host.WriteOptions{NewMode: mode, FollowLink: true})
}

// WriteCatalogSummary writes the files that list the catalog's classes and resources.
func (a *Run) WriteCatalogSummary(cat *catalog.Catalog) {
	// The setting's default is the agent's; apply writes the files only on request.
	if !a.Settings.IsSet(setting.WriteCatalogSummary) || !a.Settings.Bool(setting.WriteCatalogSummary) {
		return
	}
	var resources []string
	for _, r := range cat.Resources {
		if r.Kind == catalog.KindPrimitive && r.Type != "Stage" {
			resources = append(resources, strings.ToLower(r.Ref().Label()))
		}
	}
	save := func(noun, path string, lines []string) {
		if err := SaveFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o640); err != nil {
			a.Logf(diag.Err, "Could not create %s file %s: %v", noun, path, err)
		}
	}
	save("class", a.Settings.String(setting.ClassFile), cat.Classes)
	save("resource", a.Settings.String(setting.ResourceFile), resources)
}

// publish writes the summary and the report. A failure is logged, and does not
// change the run's outcome. The files wait for the disk side by side.
func (a *Run) publish(ctx context.Context) {
	end := time.Now()
	if a.Settings.Bool(setting.Summarize) {
		_, _ = io.WriteString(a.Output.Stdout, a.Report.SummaryText(end))
	}
	var writers sync.WaitGroup
	defer writers.Wait()
	attempt := func(failure string, write func() error) {
		writers.Go(func() {
			if err := write(); err != nil {
				a.Output.Log.Log(diag.Entry{Level: diag.Err, Message: failure + ": " + err.Error()})
			}
		})
	}
	attempt("Could not save last run local report", func() error {
		return SaveFile(a.Settings.String(setting.LastRunFile), a.Report.SummaryYAML(end), 0o640)
	})
	if !a.Settings.Bool(setting.Report) {
		return
	}
	content := a.Report.YAML()
	attempt("Could not send report", func() error { return a.saveLastReport(content) })
	for _, processor := range a.Settings.List(setting.Reports) {
		attempt("Report processor "+processor+" failed", func() error { return a.process(ctx, processor, content, end) })
	}
}

// saveLastReport writes the report as YAML, or as JSON if the file's name asks for it.
func (a *Run) saveLastReport(content []byte) (err error) {
	path := a.Settings.String(setting.LastRunReport)
	if strings.HasSuffix(path, ".json") {
		if content, err = a.Report.JSON(); err != nil {
			return err
		}
	}
	return SaveFile(path, content, 0o640)
}

func isBuiltInProcessor(name string) bool {
	return slices.Contains([]string{"none", "store", "http", "log"}, name)
}

func (a *Run) process(ctx context.Context, processor string, content []byte, end time.Time) error {
	switch processor {
	case "none":
	case "store":
		return a.store(content, end)
	case "http":
		return a.post(ctx, content)
	case "log":
		for _, logged := range a.Report.Logs() {
			logged.Source = "//" + a.Report.Host + "/" + logged.Speaker()
			a.Output.Log.Log(logged.Entry)
		}
	default:
		encoded, err := a.Report.JSON()
		if err != nil {
			return err
		}
		return a.Machine.Session.Plugins().ProcessReport(processor, encoded)
	}
	return nil
}

func (a *Run) store(content []byte, end time.Time) error {
	name := a.Report.Host
	if !filepath.IsLocal(name) || strings.Contains(name, "/") {
		return fmt.Errorf("Invalid node name %q", name)
	}
	dir := filepath.Join(a.Settings.String(setting.ReportDir), name)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	// Going through one fixed name lets the next run clear what a killed one leaves.
	incoming := filepath.Join(dir, ".incoming")
	if err := SaveFile(incoming, content, 0o640); err != nil {
		return err
	}
	if err := os.Rename(incoming, filepath.Join(dir, end.UTC().Format(storedName))); err != nil {
		return err
	}
	return expireReports(dir, a.Settings.Duration(setting.ReportTTL), end)
}

// storedName is the layout of a stored report's name, which is Puppet's.
const storedName = "200601021504.yaml"

// expireReports removes a folder's reports that are older than ttl, and no other file.
func expireReports(dir string, ttl time.Duration, now time.Time) error {
	if ttl == 0 || ttl == setting.Unlimited {
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		stored, unnamed := time.Parse(storedName, entry.Name())
		// The name drops the seconds, so the report may be up to a minute younger.
		if unnamed == nil && entry.Type().IsRegular() && now.Sub(stored)-time.Minute > ttl {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (a *Run) post(ctx context.Context, content []byte) error {
	web, err := download.New(a.Settings.DownloadOptions())
	if err != nil {
		return err
	}
	return report.Post(ctx, web.HTTP, a.Settings.String(setting.ReportURL), content)
}

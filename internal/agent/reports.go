package agent

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

const (
	// maxUnsent bounds the reports that wait on a node, which is a fortnight of runs every half hour.
	maxUnsent = 672
	// maxResent is how many of those one run sends, so that a fleet does not swamp a server that has just come back.
	maxResent = 48
)

// sendReport sends the reports that earlier runs could not, and then this run's. It keeps that one if it fails.
func (r *agentRun) sendReport(ctx context.Context) error {
	content, err := r.Report.JSON()
	if err != nil {
		return err
	}
	err = r.deliver(ctx, content)
	if err != nil && !isRefusal(err) {
		err = errors.Join(err, r.keepUnsent(content))
	}
	return err
}

func (r *agentRun) deliver(ctx context.Context, content []byte) error {
	if r.unreachable != nil && !r.Settings.IsSet(setting.ReportServer) {
		return r.unreachable
	}
	if ctx.Err() == nil {
		r.resend(ctx)
	}
	// An interrupted run still reports, but a process that was told to stop waits little.
	if ctx.Err() != nil {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
		defer release()
	}
	return r.client.SendReport(ctx, r.node(), content)
}

// isRefusal reports whether the server has judged the report itself, and so would refuse it again.
func isRefusal(err error) bool {
	status, answered := errors.AsType[*client.StatusError](err)
	return answered && (status.Code == http.StatusBadRequest || status.Code == http.StatusRequestEntityTooLarge)
}

func (r *agentRun) unsentDir() string {
	return filepath.Join(r.Settings.String(setting.StateDir), "unsent_reports")
}

// unsent lists the reports that wait, the oldest first.
func (r *agentRun) unsent() []string {
	entries, _ := os.ReadDir(r.unsentDir()) // It is made for the first report that waits.
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(r.unsentDir(), entry.Name()))
		}
	}
	return paths
}

func (r *agentRun) keepUnsent(content []byte) error {
	name := r.Report.Time.UTC().Format("20060102150405.000000000") + ".json"
	err := apply.SaveFile(filepath.Join(r.unsentDir(), name), content, 0o600)
	waiting := r.unsent()
	for _, path := range waiting[:max(len(waiting)-maxUnsent, 0)] {
		r.Logf(diag.Warning, "Dropping the unsent report %s, since %d newer ones wait", path, maxUnsent)
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// resend stops at the first report that fails to arrive. Sending this run's own will say why.
func (r *agentRun) resend(ctx context.Context) {
	waiting := r.unsent()
	for _, path := range waiting[:min(len(waiting), maxResent)] {
		content, err := os.ReadFile(path)
		var head struct{ Host, Environment string }
		if err == nil {
			err = json.Unmarshal(content, &head)
		}
		if err == nil && head.Host != r.Report.Host {
			err = errors.New("it is that of " + head.Host)
		}
		if err == nil {
			err = r.client.SendReport(ctx, client.Node{Name: head.Host, Environment: head.Environment}, content)
			if err != nil && !isRefusal(err) {
				return
			}
		}
		if err != nil {
			r.Logf(diag.Warning, "Dropping the unsent report %s: %v", path, err)
		}
		if err := os.Remove(path); err != nil {
			r.Logf(diag.Warning, "%v", err)
		}
	}
}

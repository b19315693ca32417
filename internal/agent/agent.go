package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file"
	"bunraku/internal/types/filebucket"
	"bunraku/internal/value"
)

// agentRun is one run against a server.
type agentRun struct {
	*apply.Run
	client *client.Client
	// unreachable is why no server of server_list was chosen.
	unreachable error
}

// Request says how to make a single run.
type Request struct {
	// JobID, if a job started the run, goes to the server and into the report.
	JobID string
	// SavePlan, if set, is where to save a plan. Nothing is then changed.
	SavePlan string
	// watcher, if set, takes the run over when it has ended.
	watcher *apply.Watcher
}

// Once makes one run: it enrols if need be, gets a catalog, applies it and
// reports. An error means that nothing was changed.
func Once(ctx context.Context, s *settings.Settings, request Request, output apply.Output) (*apply.Applied, error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer apply.OnSignal(interrupt)()
	if err := pause(ctx, splay(s, output.Log)); err != nil {
		return nil, err
	}
	return runAgent(ctx, s, request, output)
}

// admit returns the node's identity, if the agent may run.
func admit(ctx context.Context, s *settings.Settings, log diag.Logger) (*client.Identity, error) {
	if err := errors.Join(CheckSettings(s), CheckEnabled(s)); err != nil {
		return nil, err
	}
	return Enrol(ctx, s, log)
}

// limitTime cancels a run after runtimeout, unless stop is called first.
func limitTime(s *settings.Settings, cancel context.CancelCauseFunc) (stop func()) {
	limit := s.Duration(setting.RunTimeout)
	if limit <= 0 || limit == setting.Unlimited {
		return func() {}
	}
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the run took longer than runtimeout, %s", limit)) })
	return func() { timer.Stop() }
}

func runAgent(ctx context.Context, s *settings.Settings, request Request, output apply.Output) (*apply.Applied, error) {
	id, err := admit(ctx, s, output.Log)
	if err != nil {
		return nil, err
	}
	d := driver{id: id, jobID: request.JobID}
	unlock, err := d.Lock(ctx, s, output.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// A watcher goes on with the run's context, so that ends only when the run is closed.
	ctx, cancel := context.WithCancelCause(ctx)
	defer limitTime(s, cancel)()
	r, err := d.newRun(ctx, s, output)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	r.Release = func() { r.client.Close(); cancel(nil) }
	r.Watched = request.watcher != nil
	if r.Watched {
		defer request.watcher.Follow(r.Run, nil)
	} else {
		defer r.Close()
	}
	return r.run(ctx, request.SavePlan)
}

// newRun returns a run that has chosen its server, and has no machine yet.
func (d driver) newRun(ctx context.Context, s *settings.Settings, output apply.Output) (*agentRun, error) {
	own, err := s.With(map[string]string{
		"reports":               "none",                                // those are the server's processors
		"write_catalog_summary": s.String(setting.WriteCatalogSummary), // which apply leaves off unless it is set
		// As in Puppet, an https source may have a certificate of the fleet's CA.
		"ssl_trust_store": cmp.Or(s.String(setting.SSLTrustStore), s.String(setting.LocalCACert)),
	})
	if err != nil {
		return nil, err
	}
	r := &agentRun{Run: apply.NewRun(own, output)}
	r.client = client.New(s, d.id, r)
	r.Command, r.Driver, r.Send, r.Cache, r.Release = "agent", d, r.send, r.cache, r.client.Close
	r.Report = &report.Report{
		Host: s.String(setting.NodeNameValue), Time: time.Now(), TransactionUUID: host.NewUUID(), JobID: d.jobID,
		Environment: s.String(setting.Environment), InitialEnvironment: s.String(setting.Environment),
		Noop: s.Bool(setting.Noop), OmitUnchanged: s.Bool(setting.ExcludeUnchangedResources), PuppetVersion: s.Release().Version,
	}
	r.Report.ServerUsed, r.unreachable = r.client.SelectServer(ctx)
	return r, nil
}

// CheckSettings refuses the settings that an agent does not support.
func CheckSettings(s *settings.Settings) error {
	switch {
	case s.Bool(setting.UseSRVRecords):
		return errors.New("The setting use_srv_records is not supported; name the servers in server_list")
	case s.String(setting.SourceAddress) != "":
		return errors.New("The setting sourceaddress is not supported; choose the address with a route")
	case filepath.Base(s.String(setting.LibDir)) != "lib":
		return fmt.Errorf("The setting libdir must be a folder named lib, which %s is not", s.String(setting.LibDir))
	}
	return nil
}

func (r *agentRun) run(ctx context.Context, planPath string) (*apply.Applied, error) {
	s := r.Settings
	if s.Bool(setting.Profile) {
		defer r.LogProfile()
	}
	cat, fresh := r.retrieve(ctx)
	if cat == nil {
		r.Logf(diag.Err, "Could not retrieve catalog; skipping run")
		return r.Conclude(ctx, false), nil
	}
	r.serveFiles(ctx)
	InferKinds(cat, r.Machine.Session.Plugins())
	if planPath != "" {
		return r.SavePlan(ctx, cat, planPath)
	}
	whole := r.enforce(ctx, cat, fresh)
	if s.Bool(setting.ResubmitFacts) && whole && r.unreachable == nil {
		r.resubmitFacts(ctx)
	}
	return r.Conclude(ctx, whole), nil
}

func (r *agentRun) send(ctx context.Context) {
	if !r.Settings.Bool(setting.Report) {
		return
	}
	if err := r.sendReport(ctx); err != nil {
		r.Logf(diag.Err, "Could not send report: %v", err)
	}
}

// serveFiles connects the types that need the server.
func (r *agentRun) serveFiles(ctx context.Context) {
	environment := r.Report.Environment
	r.Machine.Served = map[string]func(*resource.Run) resource.Type{
		"file":       func(run *resource.Run) resource.Type { return file.NewWithServer(run, r.client.Files(environment)) },
		"filebucket": func(*resource.Run) resource.Type { return filebucket.NewWithServer(r.client.Buckets(ctx, environment)) },
	}
}

// enforce applies a catalog. Fresh is its text, if it came from the server.
func (r *agentRun) enforce(ctx context.Context, cat *catalog.Catalog, fresh []byte) bool {
	r.Report.ConfigurationVersion, r.Report.CatalogUUID, r.Report.CodeID = cat.Version, cat.UUID, cat.CodeID
	tx, err := r.Convert(ctx, cat)
	if err != nil {
		r.Logf(diag.Err, "Failed to apply catalog: %s", diag.Render(err))
		return false
	}
	// What was only previewed must not be enforced later, when the server is down.
	if fresh != nil && !r.Settings.Bool(setting.Noop) {
		r.cache(fresh)
	}
	r.WriteCatalogSummary(cat)
	return r.RunHook(ctx, setting.PrerunCommand) && r.Transact(ctx, tx)
}

func (r *agentRun) node() client.Node {
	return client.Node{Name: r.Report.Host, Environment: r.Report.Environment, TransactionUUID: r.Report.TransactionUUID, JobID: r.Report.JobID}
}

// openMachine starts afresh with the plugins that are now in libdir.
func (r *agentRun) openMachine(ctx context.Context) error {
	r.closeMachine()
	s, err := r.Settings.With(map[string]string{"environment": r.Report.Environment})
	if err != nil {
		return err
	}
	if r.Machine, err = apply.OpenMachine(ctx, apply.SyncedSite(s), nil, r); err != nil {
		return fmt.Errorf("Could not retrieve local facts: %w", err)
	}
	r.Report.Host = r.Machine.Session.Name
	return nil
}

func (r *agentRun) closeMachine() {
	if r.Machine != nil {
		r.Machine.Close()
		r.Machine = nil
	}
}

func (r *agentRun) gatherFacts(ctx context.Context) (*value.Hash, error) {
	if err := r.openMachine(ctx); err != nil {
		return nil, err
	}
	all := r.Machine.Facts.All()
	if err := r.Machine.Facts.Err(); err != nil {
		return nil, fmt.Errorf("Could not retrieve local facts: %w", err)
	}
	if r.Settings.IsSet(setting.Environment) {
		all = all.Clone().SetField("agent_specified_environment", value.String(r.Report.InitialEnvironment))
	}
	return all, nil
}

func (r *agentRun) resubmitFacts(ctx context.Context) {
	// The facts come from a machine of their own, as a watcher goes on with the run's.
	applied := r.Machine
	r.Machine = nil
	defer func() {
		r.closeMachine()
		r.Machine = applied
	}()
	all, err := r.gatherFacts(ctx)
	if err == nil {
		err = r.client.SendFacts(ctx, r.node(), all)
	}
	if err != nil {
		r.Logf(diag.Err, "Failed to submit facts: %v", err)
	}
}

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
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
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

// Once makes one run: it enrols if need be, gets a catalog, applies it and
// reports. An error means that nothing was changed, and that there is no report.
// JobID, if a job started the run, goes to the server and into the report.
func Once(ctx context.Context, s *settings.Settings, jobID string, output apply.Output) (*apply.Applied, error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer apply.OnSignal(interrupt)()
	if err := pause(ctx, splay(s, output.Log)); err != nil {
		return nil, err
	}
	return runAgent(ctx, s, jobID, output)
}

func runAgent(ctx context.Context, s *settings.Settings, jobID string, output apply.Output) (*apply.Applied, error) {
	if err := errors.Join(checkAgentSettings(s), checkEnabled(s)); err != nil {
		return nil, err
	}
	id, err := Enrol(ctx, s, output.Log)
	if err != nil {
		return nil, err
	}
	unlock, err := lockRun(ctx, s, output.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// The agent may have been disabled during either wait.
	if err := checkEnabled(s); err != nil {
		return nil, err
	}
	if limit := s.Duration("runtimeout"); limit > 0 && limit != settings.Unlimited {
		var release context.CancelFunc
		ctx, release = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the run took longer than runtimeout, %s", limit))
		defer release()
	}
	own, err := s.With(map[string]string{
		"reports":               "none",                            // those are the server's processors
		"write_catalog_summary": s.String("write_catalog_summary"), // which apply leaves off unless it is set
		// As in Puppet, an https source may have a certificate of the fleet's CA.
		"ssl_trust_store": cmp.Or(s.String("ssl_trust_store"), s.String("localcacert")),
	})
	if err != nil {
		return nil, err
	}
	r := &agentRun{Run: &apply.Run{Settings: own, Output: output}}
	r.client = client.New(s, id, r)
	defer r.client.Close()
	return r.run(ctx, jobID), nil
}

func checkAgentSettings(s *settings.Settings) error {
	switch {
	case s.Bool("use_srv_records"):
		return errors.New("The setting use_srv_records is not supported; name the servers in server_list")
	case s.String("sourceaddress") != "":
		return errors.New("The setting sourceaddress is not supported; choose the address with a route")
	case filepath.Base(s.String("libdir")) != "lib":
		return fmt.Errorf("The setting libdir must be a folder named lib, which %s is not", s.String("libdir"))
	}
	return nil
}

func (r *agentRun) run(ctx context.Context, jobID string) *apply.Applied {
	s := r.Settings
	r.Report = &report.Report{
		Host: s.String("node_name_value"), Time: time.Now(), TransactionUUID: host.NewUUID(), JobID: jobID,
		Environment: s.String("environment"), InitialEnvironment: s.String("environment"),
		Noop: s.Bool("noop"), OmitUnchanged: s.Bool("exclude_unchanged_resources"), PuppetVersion: s.Release().Version,
	}
	defer r.closeMachine()
	if s.Bool("profile") {
		defer r.LogProfile()
	}
	r.Report.ServerUsed, r.unreachable = r.client.SelectServer(ctx)
	whole := false
	if cat, fresh := r.retrieve(ctx); cat != nil {
		whole = r.enforce(ctx, cat, fresh)
	} else {
		r.Logf(diag.Err, "Could not retrieve catalog; skipping run")
	}
	if s.Bool("resubmit_facts") && whole && r.unreachable == nil {
		r.resubmitFacts(ctx)
	}
	applied := r.Conclude(ctx, whole)
	if s.Bool("report") {
		if err := r.sendReport(ctx); err != nil {
			r.Logf(diag.Err, "Could not send report: %v", err)
		}
	}
	return applied
}

// enforce applies a catalog. Fresh is its text, if it came from the server.
func (r *agentRun) enforce(ctx context.Context, cat *catalog.Catalog, fresh []byte) bool {
	r.Report.ConfigurationVersion, r.Report.CatalogUUID, r.Report.CodeID = cat.Version, cat.UUID, cat.CodeID
	environment := r.Report.Environment
	r.Machine.Served = map[string]func(*resource.Run) resource.Type{
		"file":       func(run *resource.Run) resource.Type { return file.NewWithServer(run, r.client.Files(environment)) },
		"filebucket": func(*resource.Run) resource.Type { return filebucket.NewWithServer(r.client.Buckets(ctx, environment)) },
	}
	r.inferKinds(cat)
	tx, err := r.Convert(ctx, cat)
	if err != nil {
		r.Logf(diag.Err, "Failed to apply catalog: %s", diag.Render(err))
		return false
	}
	// What was only previewed must not be enforced later, when the server is down.
	if fresh != nil && !r.Settings.Bool("noop") {
		r.cache(fresh)
	}
	r.WriteCatalogSummary(cat)
	return r.RunHook(ctx, "prerun_command") && r.Transact(ctx, tx)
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
	synced := &settings.Module{Name: "(synced)", Dir: filepath.Dir(s.String("libdir"))}
	site := compile.SiteAt(s, &settings.Environment{Name: r.Report.Environment, Synced: synced, VendorDir: s.String("vendormoduledir")})
	if r.Machine, err = apply.OpenMachine(ctx, site, nil, r); err != nil {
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
	if r.Settings.IsSet("environment") {
		all = all.Clone().SetField("agent_specified_environment", value.String(r.Report.InitialEnvironment))
	}
	return all, nil
}

func (r *agentRun) resubmitFacts(ctx context.Context) {
	all, err := r.gatherFacts(ctx)
	if err == nil {
		err = r.client.SendFacts(ctx, r.node(), all)
	}
	if err != nil {
		r.Logf(diag.Err, "Failed to submit facts: %v", err)
	}
}

package application

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/handover"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/workflow"
)

// Setup is what a job's command line said of code and of SSH. A resumed job uses it again.
type Setup struct {
	// Dir is the working folder, which paths in Settings may be relative to.
	Dir      string            `json:"dir"`
	Settings map[string]string `json:"settings"`
	SSH      remote.Options    `json:"ssh"`
}

// Local compiles on this machine, and applies over SSH. It implements Jobs.
type Local struct {
	// VarDir holds the records and the capabilities.
	VarDir string
	Log    diag.Logger
	// Setup is that of a new job.
	Setup Setup
	// Open returns the code that a Setup names, and Connect a pool of connections.
	Open    func(Setup) (*compile.Site, error)
	Connect func(Setup) *remote.Pool
}

// record is the subject of a job's file.
type record struct {
	Job   Job   `json:"job"`
	Setup Setup `json:"setup"`
}

const recordSuffix = ".jsonl"

func recordFormat() workflow.Format { return workflow.Format{Name: "bunraku job", Version: 1} }

func (l *Local) path(id string) string { return filepath.Join(l.VarDir, "jobs", id+recordSuffix) }

func (l *Local) plan(ctx context.Context, job Job, setup Setup) (*compile.Site, *Plan, error) {
	site, err := l.Open(setup)
	if err != nil {
		return nil, nil, err
	}
	env, err := site.EnvironmentCatalog(ctx, nil, l.Log)
	if err != nil {
		return nil, nil, err
	}
	order, err := NewOrder(env)
	if err != nil {
		return nil, nil, err
	}
	plan, err := job.Plan(order)
	return site, plan, err
}

// Plan implements Jobs.
func (l *Local) Plan(ctx context.Context, job Job) (*Plan, error) {
	_, plan, err := l.plan(ctx, job, l.Setup)
	return plan, err
}

// Run implements Jobs.
func (l *Local) Run(ctx context.Context, job Job, show func(workflow.Event)) (workflow.Summary, error) {
	site, plan, err := l.plan(ctx, job, l.Setup)
	if err != nil {
		return workflow.Summary{}, err
	}
	file, err := workflow.OpenFile[record](l.path(job.ID), recordFormat())
	if err != nil {
		return workflow.Summary{}, err
	}
	defer file.Close()
	job.Created = time.Now().UTC()
	if err := file.Begin(record{job, l.Setup}, job.Steps(plan)); err != nil {
		return workflow.Summary{}, err
	}
	job.announce(plan, show)
	return l.drive(ctx, site, file, show)
}

// Resume implements Jobs. It reads the code afresh, so that a fault in it can be mended.
func (l *Local) Resume(ctx context.Context, id string, show func(workflow.Event)) (workflow.Summary, error) {
	if status, err := l.Status(ctx, id); err != nil {
		return workflow.Summary{}, err
	} else if status.Summary.Complete() {
		return status.Summary, nil
	}
	file, err := workflow.OpenFile[record](l.path(id), recordFormat())
	if err != nil {
		return workflow.Summary{}, err
	}
	defer file.Close()
	saved, _ := file.Saved()
	site, plan, err := l.plan(ctx, saved.Subject.Job, saved.Subject.Setup)
	if err == nil {
		err = saved.Subject.Job.CheckUnchanged(&saved.Plan, plan)
	}
	if err != nil {
		return workflow.Summary{}, err
	}
	return l.drive(ctx, site, file, show)
}

// CheckUnchanged refuses to resume a job in an order that the code no longer gives.
func (j Job) CheckUnchanged(begun *workflow.Plan, now *Plan) error {
	waits := make(map[string][]string, len(begun.Steps))
	for _, step := range begun.Steps {
		waits[step.ID] = slices.Sorted(slices.Values(step.After))
	}
	if len(now.Nodes) != len(waits) || slices.ContainsFunc(now.Nodes, func(n Node) bool {
		after, known := waits[n.Name]
		return !known || !slices.Equal(after, slices.Sorted(slices.Values(n.After)))
	}) {
		return fmt.Errorf("the nodes of the site, or their order, have changed since the job %s began: run a new job", j.ID)
	}
	return nil
}

func (l *Local) drive(ctx context.Context, site *compile.Site, file *workflow.File[record], show func(workflow.Event)) (workflow.Summary, error) {
	saved, _ := file.Saved()
	job := saved.Subject.Job
	store, err := openCapabilities(l.VarDir, job)
	if err != nil {
		return workflow.Summary{}, err
	}
	modules, err := packModules(site.Environment)
	if err != nil {
		return workflow.Summary{}, err
	}
	a := &applier{
		job: job, local: l, ssh: saved.Subject.Setup.SSH, hosts: l.Connect(saved.Subject.Setup), compilers: compile.NewPool(site),
		modules: modules, store: store, isLarge: len(saved.Plan.Steps) > maxConnections,
	}
	defer a.hosts.Close()
	defer a.compilers.Close()
	summary, err := workflow.Runner{Executor: a, Store: file, Events: show}.Run(ctx, &saved.Plan, saved.Progress)
	if err == nil && summary.Complete() {
		a.hosts.Forget(ctx, job.ID)
		err = store.dropTrial()
	}
	return summary, err
}

// Status implements Jobs.
func (l *Local) Status(_ context.Context, id string) (*Status, error) {
	if err := handover.CheckID(id); err != nil {
		return nil, err
	}
	saved, err := workflow.ReadFile[record](l.path(id), recordFormat())
	if errors.Is(err, fs.ErrNotExist) {
		ids, _ := l.ids()
		return nil, diag.Errorf(diag.Pos{}, "there is no job %s in %s", id, filepath.Dir(l.path(id))).Suggest(id, ids)
	} else if err != nil {
		return nil, err
	}
	return saved.Subject.Job.Detailed(&saved.Plan, saved.Progress, workflow.InUse(l.path(id))), nil
}

func (l *Local) ids() ([]string, error) {
	entries, err := os.ReadDir(filepath.Dir(l.path("")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// List implements Jobs. A record that cannot be read is a warning, and hides no other.
func (l *Local) List(ctx context.Context) ([]Status, error) {
	ids, err := l.ids()
	all := []Status{}
	for _, id := range ids {
		status, err := l.Status(ctx, id)
		if err != nil {
			l.Log.Log(diag.Entry{Level: diag.Warning, Message: err.Error()})
			continue
		}
		status.Nodes = nil
		all = append(all, *status)
	}
	slices.SortStableFunc(all, func(a, b Status) int { return b.Created.Compare(a.Created) })
	return all, err
}

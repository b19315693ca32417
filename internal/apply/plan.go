package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/plan"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
)

// settingsFixedByPlan lists the settings that a plan decides, since they choose what it does.
func settingsFixedByPlan() []setting.Key {
	return []setting.Key{setting.Environment, setting.Tags, setting.SkipTags, setting.IgnoreSchedules, setting.PreprocessDeferred, setting.DefaultSchedules, setting.DigestAlgorithm}
}

// settingsKeptByPlan lists those whose flags need not be repeated, but may be overruled.
func settingsKeptByPlan() []setting.Key {
	return []setting.Key{setting.Certname, setting.CodeDir, setting.EnvironmentPath, setting.BaseModulePath, setting.ModulePath, setting.FileServerConfig, setting.HieraConfig, setting.Twins}
}

func keyPath(s *settings.Settings) string {
	return filepath.Join(s.String(setting.StateDir), "plan.key")
}

// machineID is empty where the system has none.
func machineID() string {
	id, _ := os.ReadFile("/etc/machine-id")
	return strings.TrimSpace(string(id))
}

// planDraft is what a run that changes nothing finds.
type planDraft struct {
	plan    plan.Plan
	private plan.Private
	types   []string
}

// draftPlan makes the application's run one that only fills the result in.
func (a *Run) draftPlan() *planDraft {
	f := &planDraft{plan: plan.Plan{Steps: []plan.Step{}}}
	// Saving the state would use up a schedule's turn, and the news of an audit.
	a.stateless = true
	a.adjust = func(opts *transaction.Options) {
		opts.SaveState = nil
		opts.OnPlanStep = func(step plan.Step, e plan.Evidence, schema *resource.Schema) {
			// Every catalog is given some of these, which would only swell the count.
			if !schema.ConfiguresRun || step.Action != plan.None {
				f.plan.Add(step, e)
			}
			f.private.Evidence = append(f.private.Evidence, e)
		}
		newType := opts.NewType
		opts.NewType = func(name string) (resource.Type, error) {
			f.types = append(f.types, name)
			return newType(name)
		}
	}
	return f
}

// codeDigests covers the whole lib of each module with a part in a type, as any file there may be a helper.
func (m *Machine) codeDigests(types []string) (map[string]string, error) {
	digests, libs := map[string]string{}, map[string]string{}
	for _, name := range types {
		var sums []string
		for _, file := range append(slices.Clone(m.Loader.Providers(name)), m.Loader.ResourceType(name)) {
			if file == nil {
				continue
			}
			if libs[file.Lib] == "" {
				sum, err := host.DigestTree(file.Lib)
				if err != nil {
					return nil, fmt.Errorf("cannot read %s: %w", file.Lib, err)
				}
				libs[file.Lib] = sum
			}
			sums = append(sums, libs[file.Lib])
		}
		if sums != nil {
			digests[name] = plan.Digest(value.Strings(sums))
		}
	}
	return digests, nil
}

// SavePlan is apply for a noop run that ends by saving a plan.
func (a *Run) SavePlan(ctx context.Context, cat *catalog.Catalog, path string) (*Applied, error) {
	s := a.Settings
	key, err := plan.EnsureKey(keyPath(s))
	if err != nil {
		return nil, err
	}
	f := a.draftPlan()
	// The plan is of the catalog as it will be read back.
	if f.private.Catalog, err = cat.Encode(); err == nil {
		cat, err = catalog.Decode(&diag.Source{Text: string(f.private.Catalog)})
	}
	if err != nil {
		return nil, err
	}
	applied, err := a.apply(ctx, cat)
	if err != nil || applied.Aborted {
		return applied, err
	}
	p := &f.plan
	p.Saved, p.Release, p.UID = time.Now().UTC().Truncate(time.Second), settings.Version(), os.Geteuid()
	p.Node, p.Environment, p.Configuration = a.Report.Host, a.Report.Environment, cat.Version.String()
	name, _ := host.UserName(p.UID)
	p.User, f.private.MachineID, f.private.Settings = cmp.Or(name, strconv.Itoa(p.UID)), machineID(), map[string]string{}
	for _, key := range settingsFixedByPlan() {
		f.private.Settings[key.Setting().Name] = s.String(key)
	}
	maps.Copy(f.private.Settings, s.Flags(settingsKeptByPlan()...))
	// The server may have chosen another environment than the setting's.
	f.private.Settings["environment"], f.private.Agent = a.Report.Environment, a.Driver != nil
	// Some types word their values by this, and it is their words that are compared.
	f.private.Settings["show_diff"] = s.String(setting.ShowDiff)
	if p.Host, err = os.Hostname(); err == nil {
		f.private.Code, err = a.Machine.codeDigests(f.types)
	}
	if err == nil {
		err = plan.Save(path, p, &f.private, key)
	}
	if err != nil {
		return nil, err
	}
	applied.Plan = p
	a.Logf(diag.Notice, "Saved the plan %s: %s", path, p.Summary())
	return applied, nil
}

// PlanRequest says which saved plan to apply. With the setting noop it is only checked.
type PlanRequest struct {
	Settings *settings.Settings
	Output   Output
	Path     string
	// AllowUnplanned also makes the changes that show only once earlier ones are made.
	AllowUnplanned bool
	// Driver is set by an agent.
	Driver Driver
}

// PlanOutcome is what became of a plan.
type PlanOutcome struct {
	// Applied is nil if the plan is stale, or was only checked.
	*Applied
	// Stale lists what has changed since the plan was saved.
	Stale []plan.Difference
	// Unplanned lists the changes that the run met, and that the plan lacks.
	Unplanned []plan.Difference
}

// ApplyPlan reads again all that a saved plan read and, if none of that has
// changed, makes the plan's changes. An error means that nothing was changed.
func ApplyPlan(ctx context.Context, request PlanRequest) (*PlanOutcome, error) {
	private, s, err := openPlan(request.Path, request.Settings)
	if err != nil {
		return nil, err
	}
	driver := cmp.Or[Driver](request.Driver, local{})
	if private.Agent != (request.Driver != nil) {
		command := map[bool]string{true: "agent", false: "apply"}[private.Agent]
		return nil, fmt.Errorf("Could not use the plan %s: it was saved by %s, so '%[2]s --plan' applies it", request.Path, command)
	}
	cat, err := catalog.Decode(&diag.Source{Name: request.Path, Text: string(private.Catalog)})
	if err != nil {
		return nil, err
	}
	unlock, err := driver.Lock(ctx, s, request.Output.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer OnSignal(interrupt)()

	resolved := deferredResults{}
	now, err := redraftPlan(ctx, driver, s, request.Output, cat, resolved)
	if err != nil {
		return nil, fmt.Errorf("Could not check the plan: %w", err)
	}
	carried := &PlanOutcome{Stale: append(plan.CompareCode(private.Code, now.Code), plan.Compare(private.Evidence, now.Evidence)...)}
	if len(carried.Stale) > 0 || s.Bool(setting.Noop) {
		return carried, nil
	}
	// Providers keep what they have read, so the real run has a Ruby of its own.
	a, err := driver.Open(ctx, s, request.Output)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	enforcer := transaction.NewPlanEnforcer(private.Evidence)
	enforcer.AllowUnplanned = request.AllowUnplanned
	a.adjust = func(opts *transaction.Options) {
		// A change that is held back skips its dependents, which must not lose their refreshes.
		opts.Enforcer, opts.SaveState = enforcer, a.saveOwed
		opts.ShowDiff = request.Settings.Bool(setting.ShowDiff)
		resolved.share(opts)
	}
	carried.Applied, err = a.apply(ctx, cat)
	if err == nil && a.Cache != nil {
		a.Cache(private.Catalog)
	}
	carried.Unplanned = enforcer.Unplanned
	return carried, err
}

// openPlan returns a plan that is this user's on this machine, and the settings to apply it with.
func openPlan(path string, s *settings.Settings) (*plan.Private, *settings.Settings, error) {
	file, err := plan.Open(path)
	if err != nil {
		return nil, nil, err
	}
	private, err := unlockPlan(file, keyPath(s))
	if err != nil {
		return nil, nil, fmt.Errorf("Could not use the plan %s: %w", path, err)
	}
	for name, given := range s.Flags(settingsFixedByPlan()...) {
		if saved, ok := private.Settings[name]; ok && given != saved {
			return nil, nil, fmt.Errorf("The plan was saved with %s = '%s', which a flag cannot change", name, saved)
		}
	}
	flags := s.WithoutFlags(private.Settings)
	if saved, ok := private.Settings[setting.ShowDiff.Name]; ok {
		flags[setting.ShowDiff.Name] = saved
	}
	s, err = s.With(flags)
	return private, s, err
}

func unlockPlan(file *plan.File, keyPath string) (*plan.Private, error) {
	name, err := os.Hostname()
	switch {
	case err != nil:
		return nil, err
	case name != file.Host:
		return nil, fmt.Errorf("it was saved on %s, and this is %s", file.Host, name)
	case os.Geteuid() != file.UID:
		return nil, fmt.Errorf("it was saved by %s (uid %d), and this is uid %d", file.User, file.UID, os.Geteuid())
	}
	key, err := plan.OpenKey(keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		err = &diag.Error{Message: err.Error(), Hint: "Apply a plan with the vardir that it was saved with."}
	}
	if err != nil {
		return nil, err
	}
	private, err := file.Unlock(key)
	if err == nil && private.MachineID != machineID() {
		err = errors.New("it was saved on a machine with another /etc/machine-id")
	}
	return private, err
}

// redraftPlan makes a catalog's plan again. All that it logs is for debugging.
func redraftPlan(ctx context.Context, driver Driver, s *settings.Settings, output Output, cat *catalog.Catalog, resolved deferredResults) (*plan.Private, error) {
	s, err := s.With(map[string]string{"noop": "true", "graph": "false"})
	if err != nil {
		return nil, err
	}
	a, err := driver.Open(ctx, s, quietly(output))
	if err != nil {
		return nil, err
	}
	defer a.Close()
	f := a.draftPlan()
	record := a.adjust
	a.adjust = func(opts *transaction.Options) {
		record(opts)
		opts.ShowDiff = false
		resolved.share(opts)
	}
	a.Report = a.newReport(cat)
	tx, err := a.Convert(ctx, cat)
	if err == nil {
		err = tx.Apply(a.Report)
	}
	if err == nil {
		f.private.Code, err = a.Machine.codeDigests(f.types)
	}
	return &f.private, err
}

// quietly returns an output at which all that is logged is for debugging.
func quietly(output Output) Output {
	log := output.Log
	output.Log = diag.LoggerFunc(func(e diag.Entry) {
		e.Level = diag.Debug
		log.Log(e)
	})
	return output
}

// deferredResults holds the results of Deferred calls, so that the value which was
// checked against the plan is the one that is applied.
type deferredResults map[string]value.Value

func (r deferredResults) share(opts *transaction.Options) {
	if opts.LateDeferred {
		return
	}
	resolve := opts.Resolve
	opts.Resolve = func(v value.Value) (result value.Value, err error) {
		key := value.Identity(v)
		if result = r[key]; result == nil {
			if result, err = resolve(v); err == nil {
				r[key] = result
			}
		}
		return result, err
	}
}

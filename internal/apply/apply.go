package apply

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/plan"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/transaction"
	"bunraku/internal/undo"
)

// Output is where a run shows what it is doing.
type Output struct {
	Log diag.Logger
	// Level is the least severe that Log shows, and that the report keeps.
	Level diag.Level
	// Stdout receives the text of the setting summarize.
	Stdout io.Writer
	// Progress and Transfer may be nil. See transaction.Options and resource.Run.
	Progress func(done, total int, label string)
	Transfer func(label string, total int64) (advance func(n int), done func())
}

// Request says what to apply, and how.
type Request struct {
	Settings *settings.Settings
	Output   Output
	// Catalog, if set, is a catalog in the wire format, and nothing is compiled.
	Catalog *diag.Source
	// Code, if set, is compiled in place of the environment's manifest.
	Code *diag.Source
	// Classes are included as well as what the code declares.
	Classes []string
	// Profile logs how long each phase took.
	Profile bool
	// SavePlan, if set, is where to save a plan. Nothing is then changed.
	SavePlan string
}

// Applied is the outcome of a run that got as far as making a report.
type Applied struct {
	Report *report.Report
	// Aborted says that the run, or a command around it, broke off. The cause is in the log.
	Aborted bool
	// Plan is what was saved, if one was asked for.
	Plan *plan.Plan
}

// Run is one run, from the lock to the report.
type Run struct {
	Settings *settings.Settings
	Output   Output
	// Command names the run in the history, if not as apply. Watched says that its process goes on to repair drift.
	Command string
	Watched bool
	// Driver, Send and Release are an agent's. Send follows the saving of each report, and Release is part of Close.
	Driver  Driver
	Send    func(ctx context.Context)
	Release func()
	// Cache, if set, keeps the text of a saved plan's catalog, which is being enforced.
	Cache func(text []byte)
	// Machine and Report are set before Convert.
	Machine *Machine
	Report  *report.Report
	state   *report.State
	phases  []phase
	started time.Time
	// recorder is nil if the run is not recorded.
	recorder *undo.Recorder
	// transaction is nil until the catalog is declared, and again after a run that is not watched.
	transaction atomic.Pointer[transaction.Transaction]
	// adjust, if set, has the last word on the options of the transaction.
	adjust func(*transaction.Options)
	// stateless leaves the state file as it is.
	stateless bool
}

// Apply compiles or reads a catalog, applies it, and saves the state and the
// report. An error means that nothing was changed, and that there is no report.
func Apply(ctx context.Context, request Request) (*Applied, error) {
	a := NewRun(request.Settings, request.Output)
	unlock, err := LockRun(ctx, a.Settings, a.Output.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if request.Profile {
		defer a.LogProfile()
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	if a.Machine, err = openMachine(ctx, a.Settings, request.Classes, a); err != nil {
		return nil, err
	}
	defer a.Machine.Close()

	cat, err := a.retrieve(request)
	if err != nil {
		return nil, err
	}
	// Until here nothing has changed, so a signal may simply end the process.
	defer OnSignal(interrupt)()
	if request.SavePlan != "" {
		return a.SavePlan(ctx, cat, request.SavePlan)
	}
	return a.apply(ctx, cat)
}

func (a *Run) retrieve(request Request) (cat *catalog.Catalog, err error) {
	err = a.Timed("config_retrieval", func() error {
		cat, err = a.Machine.catalog(request)
		return err
	})
	return cat, err
}

func (a *Run) apply(ctx context.Context, cat *catalog.Catalog) (*Applied, error) {
	a.Report = a.newReport(cat)
	tx, err := a.Convert(ctx, cat)
	if err != nil {
		return nil, err
	}
	a.WriteCatalogSummary(cat)
	a.Logf(diag.Info, "Using environment '%s'", a.Report.Environment)
	return a.Conclude(ctx, a.RunHook(ctx, setting.PrerunCommand) && a.Transact(ctx, tx)), nil
}

// Convert declares a catalog's resources, and changes nothing yet.
func (a *Run) Convert(ctx context.Context, cat *catalog.Catalog) (tx *transaction.Transaction, err error) {
	err = a.Timed("convert_catalog", func() error {
		tx, err = a.prepare(ctx, cat)
		a.transaction.Store(tx)
		return err
	})
	return tx, err
}

// Conclude ends a run, whole or not, with its last command and its report.
func (a *Run) Conclude(ctx context.Context, whole bool) *Applied {
	// It may undo what the first command did, so an interruption does not skip it.
	whole = a.RunHook(context.WithoutCancel(ctx), setting.PostrunCommand) && whole
	for _, p := range a.phases {
		a.Report.AddTime(p.name, p.took)
	}
	a.Report.AddTime("total", time.Since(a.Report.Time))
	_ = a.Timed("report", func() error { a.publish(context.WithoutCancel(ctx)); return nil })
	if a.Send != nil {
		a.Send(ctx)
	}
	return &Applied{Report: a.Report, Aborted: !whole}
}

// OnSignal calls interrupt at the first signal, until stop is called. A second
// one kills the process as usual. A reader of the log that goes away does not end the run.
func OnSignal(interrupt context.CancelCauseFunc) (stop func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	signalled, release := signal.NotifyContext(context.Background(), signals...)
	forget := context.AfterFunc(signalled, func() {
		release()
		interrupt(context.Cause(signalled))
	})
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func() {
		forget()
		release()
		signal.Stop(brokenPipes)
	}
}

// newReport returns the report for a catalog. An agent has begun its own.
func (a *Run) newReport(cat *catalog.Catalog) *report.Report {
	if r := a.Report; r != nil {
		r.ConfigurationVersion, r.CatalogUUID, r.CodeID = cat.Version, cat.UUID, cat.CodeID
		return r
	}
	return &report.Report{
		Host: a.Machine.Session.Name, Environment: a.Machine.Environment.Name, Time: time.Now(),
		ConfigurationVersion: cat.Version, CatalogUUID: cat.UUID, CodeID: cat.CodeID,
		TransactionUUID: host.NewUUID(),
		Noop:            a.Settings.Bool(setting.Noop), OmitUnchanged: a.Settings.Bool(setting.ExcludeUnchangedResources),
		PuppetVersion: a.Settings.Release().Version,
	}
}

// Log implements diag.Logger: it shows an entry, and keeps it for the report,
// which begins after the compile.
func (a *Run) Log(e diag.Entry) {
	if e.Level < a.Output.Level {
		return
	}
	if tx := a.transaction.Load(); tx != nil {
		e.Message = tx.Scrub(e.Message)
	}
	a.Output.Log.Log(e)
	if a.Report != nil {
		a.Report.Log(e)
	}
}

// Logf logs a message for the run and its report.
func (a *Run) Logf(level diag.Level, format string, args ...any) {
	a.Log(diag.Entry{Level: level, Message: fmt.Sprintf(format, args...)})
}

func (a *Run) prepare(ctx context.Context, cat *catalog.Catalog) (tx *transaction.Transaction, err error) {
	if a.state, err = report.OpenState(a.statePath(), a); err != nil {
		return nil, err
	}
	s := a.Settings
	opts := a.Machine.transactionOptions(ctx, a, a.Output)
	opts.State, opts.Progress = a.state, a.Output.Progress
	opts.Tags, opts.SkipTags = s.List(setting.Tags), s.List(setting.SkipTags)
	opts.Noop, opts.ShowDiff, opts.EvalTrace = s.Bool(setting.Noop), s.Bool(setting.ShowDiff), s.Bool(setting.EvalTrace)
	opts.IgnoreSchedules, opts.LateDeferred = s.Bool(setting.IgnoreSchedules), !s.Bool(setting.PreprocessDeferred)
	opts.BeforeChange = a.Machine.settleFacts
	opts.TrackDrift = a.Report.InitialEnvironment != ""
	opts.MergeDependencyWarnings = s.Bool(setting.MergeDependencyWarnings)
	if s.Bool(setting.KeepRefreshes) {
		opts.SaveState = a.saveOwed
	}
	if s.Bool(setting.Graph) {
		opts.WriteGraph = func(name, dot string) (string, error) {
			path := filepath.Join(s.String(setting.GraphDir), name+".dot")
			return path, SaveFile(path, []byte(dot), 0o644)
		}
	}
	a.recorder = a.newRecorder(0)
	opts.Record = a.recorder
	if a.adjust != nil {
		a.adjust(&opts)
	}
	// Native types choose their providers and their commands by this fact.
	a.Machine.Facts.Fact("os")
	tx, err = transaction.New(WithImplied(a.Machine.Session, cat), opts)
	if err := a.Machine.Session.Outcome(err); err != nil {
		return nil, err
	}
	return tx, nil
}

// transactionOptions returns what any transaction on this machine needs.
func (m *Machine) transactionOptions(ctx context.Context, log diag.Logger, output Output) transaction.Options {
	run := &resource.Run{
		Context: ctx, Settings: m.Settings, Environment: m.Environment, Facts: m.Facts, Log: log, Transfer: output.Transfer,
	}
	if run.Transfer == nil {
		run.Transfer = func(string, int64) (func(int), func()) { return func(int) {}, func() {} }
	}
	return transaction.Options{Run: run, NewType: m.typeMaker(run), Resolve: m.Session.Resolve, Debug: output.Level == diag.Debug}
}

// Transact reports whether every resource had its turn.
func (a *Run) Transact(ctx context.Context, tx *transaction.Transaction) bool {
	start := time.Now()
	err := a.Timed("transaction_evaluation", func() error { return tx.Apply(a.Report) })
	a.closeRecord()
	if !a.Watched {
		// The report then takes its memory.
		a.transaction.Store(nil)
	}
	if ttl := a.Settings.Duration(setting.StateTTL); ttl > 0 && ttl != setting.Unlimited {
		a.state.Prune(start.Add(-ttl))
	}
	if _, missing := os.Stat(a.statePath()); missing != nil && !a.stateless {
		a.Logf(diag.Info, "Creating state file %s", a.statePath())
	}
	saveErr := a.saveState()
	a.phases = append(a.phases, phase{"catalog_application", time.Since(start)})
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", err, context.Cause(ctx))
	}
	if err != nil {
		a.Logf(diag.Err, "Failed to apply catalog: %v", err)
	}
	if saveErr != nil {
		a.Logf(diag.Err, "Could not save the state: %v", saveErr)
	}
	if err == nil {
		a.Logf(diag.Notice, "Applied catalog in %.2f seconds", time.Since(start).Seconds())
	}
	return err == nil && saveErr == nil
}

// statePath is beside the setting statefile, so that an installed Puppet with
// the same folders keeps its own file in its own format.
func (a *Run) statePath() string {
	return strings.TrimSuffix(strings.TrimSuffix(a.Settings.String(setting.StateFile), ".yaml"), ".json") + ".json"
}

func (a *Run) saveState() error {
	if a.stateless {
		return nil
	}
	content, err := a.state.Encode()
	if err != nil {
		return err
	}
	if err := SaveFile(a.statePath(), content, 0o640); err != nil {
		return err
	}
	return a.state.ForgetOwed(a.statePath())
}

func (a *Run) saveOwed() error { return a.state.SaveOwed(a.statePath()) }

// RunHook runs the command in a setting, and reports whether the run may count as whole.
func (a *Run) RunHook(ctx context.Context, hook setting.TextKey) bool {
	line := a.Settings.String(hook)
	if line == "" {
		return true
	}
	if hook == setting.PrerunCommand {
		a.Machine.settleFacts()
	}
	_, err := host.Output(ctx, host.Command{
		Args: host.Shell(line), Label: line, Combine: true,
		Debug: func(message string) { a.Logf(diag.Debug, "%s", message) },
	})
	if err != nil {
		a.Logf(diag.Err, "Could not run command from %s: %v", hook.Name, err)
	}
	return err == nil
}

// phase is a timed part of the run, under its name in Puppet's reports.
type phase struct {
	name string
	took time.Duration
}

// Timed does some work, and records it as a phase of the run.
func (a *Run) Timed(name string, work func() error) error {
	start := time.Now()
	err := work()
	a.phases = append(a.phases, phase{name, time.Since(start)})
	return err
}

// LogProfile logs how long the phases, Ruby and the slowest resources took.
func (a *Run) LogProfile() {
	say := func(format string, args ...any) {
		a.Output.Log.Log(diag.Entry{Level: max(diag.Info, min(a.Output.Level, diag.Notice)), Message: fmt.Sprintf(format, args...)})
	}
	for i, p := range a.phases {
		say("PROFILE [apply] %d %s: took %.4f seconds", i+1, p.name, p.took.Seconds())
	}
	if a.Machine != nil {
		for _, line := range a.Machine.Session.Plugins().Profile() {
			say("PROFILE [ruby] %s", line)
		}
	}
	if a.Report == nil {
		return
	}
	statuses := slices.SortedStableFunc(slices.Values(a.Report.Statuses), func(x, y *report.Status) int {
		return int(y.EvaluationTime - x.EvaluationTime)
	})
	const slowest = 10
	for _, s := range statuses[:min(slowest, len(statuses))] {
		say("PROFILE [apply] %s: took %.4f seconds", s.Resource.Label(), s.EvaluationTime.Seconds())
	}
}

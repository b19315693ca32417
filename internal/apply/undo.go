package apply

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/transaction"
	"bunraku/internal/undo"
	"bunraku/internal/value"
)

// newRecorder returns nil if the run is not to be recorded.
func (a *Run) newRecorder(undoes int) *undo.Recorder {
	s := a.Settings
	if !s.Bool(setting.History) || a.stateless {
		return nil
	}
	header := undo.Header{
		Command: a.Command, Watched: a.Watched, Undoes: undoes, Environment: a.Report.Environment,
		Synced: a.Machine.Environment.Synced != nil, Settings: s.Flags(settingsKeptByPlan()...),
	}
	if header.Command == "" {
		header.Command = "apply"
	}
	if version := a.Report.ConfigurationVersion; version != nil {
		header.Configuration = version.String()
	}
	if header.Synced {
		header.Settings["libdir"] = s.String(setting.LibDir)
	} else {
		// These are absolute, whereas the flag may have been relative to where the run was started.
		header.Settings["modulepath"] = strings.Join(a.Machine.Environment.ModulePath, ":")
	}
	return undo.HistoryOf(s).NewRecorder(header, a)
}

func (a *Run) closeRecord() {
	if a.recorder == nil {
		return
	}
	a.recorder.Close(a.Report.Outcome())
	if id := a.recorder.ID(); id != 0 {
		a.Logf(diag.Debug, "Recorded as run %d", id)
	}
}

// UndoRequest says which run to undo. With the setting noop, it is only shown.
type UndoRequest struct {
	Settings *settings.Settings
	Output   Output
	// ID is 0 for the last run.
	ID int
	// SkipChanged undoes the rest, if something has changed since the run.
	SkipChanged bool
	// AllowRemoval removes what a module's type made, with any data that it has come to hold.
	AllowRemoval bool
	// BeforeChanges is called once the undo is sure to go ahead. Its error stops it.
	BeforeChanges func(run *undo.Run) error
}

// Undone is what became of an undo.
type Undone struct {
	// Applied is nil if it was refused.
	*Applied
	Run           *undo.Run
	Lost, Changed []undo.Note
}

// Undo reverses a run. An error means that nothing was changed.
func Undo(ctx context.Context, request UndoRequest) (*Undone, error) {
	unlock, err := LockRun(ctx, request.Settings, request.Output.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer OnSignal(interrupt)()
	history := undo.HistoryOf(request.Settings)
	var run *undo.Run
	if request.ID == 0 {
		run, err = history.Last()
	} else {
		run, err = history.Open(request.ID)
	}
	if err != nil {
		return nil, err
	}
	reversal, err := prepareUndo(ctx, request, run)
	if err != nil {
		return nil, err
	}
	u, err := openUndo(ctx, request, run)
	if err != nil {
		return nil, err
	}
	defer u.Machine.Close()
	undone := &Undone{Run: run, Lost: reversal.Lost, Changed: reversal.Changed}
	if len(reversal.Changed) > 0 && !request.SkipChanged {
		return undone, nil
	}
	u.announce(run, reversal)
	if !u.Settings.Bool(setting.Noop) && len(reversal.Tasks) > 0 {
		if err := request.BeforeChanges(run); err != nil {
			return nil, err
		}
	}
	undone.Applied = u.Conclude(ctx, u.RunHook(ctx, setting.PrerunCommand) && u.reverse(run, reversal))
	return undone, nil
}

// undoing applies one resource at a time, each in a transaction of its own, since a run may have changed one twice.
type undoing struct {
	*Run
	ctx context.Context
}

// prepareUndo has a machine of its own, because providers in Ruby keep what they have read.
func prepareUndo(ctx context.Context, request UndoRequest, run *undo.Run) (*undo.Reversal, error) {
	request.Output = quietly(request.Output)
	u, err := openUndo(ctx, request, run)
	if err != nil {
		return nil, err
	}
	defer u.Machine.Close()
	return undo.Prepare(run, u, request.AllowRemoval)
}

// openUndo opens the machine with the code that a run had.
func openUndo(ctx context.Context, request UndoRequest, run *undo.Run) (*undoing, error) {
	flags := request.Settings.WithoutFlags(run.Settings)
	if run.Synced {
		flags["environment"] = run.Environment
	}
	s, err := request.Settings.With(flags)
	if err != nil {
		return nil, err
	}
	u := &undoing{Run: &Run{Settings: s, Output: request.Output, Command: "undo"}, ctx: ctx}
	if run.Synced {
		u.Machine, err = OpenMachine(ctx, SyncedSite(s), nil, u)
	} else {
		u.Machine, err = openMachine(ctx, s, nil, u)
	}
	if err != nil {
		return nil, err
	}
	u.Report = u.newReport(&catalog.Catalog{})
	u.Machine.Facts.Fact("os")
	return u, nil
}

// SyncedSite returns the code that an agent has: the plugins in libdir.
func SyncedSite(s *settings.Settings) *compile.Site {
	synced := &settings.Module{Name: "(synced)", Dir: filepath.Dir(s.String(setting.LibDir))}
	return compile.SiteAt(s, &settings.Environment{Name: s.String(setting.Environment), Synced: synced, VendorDir: s.String(setting.VendorModuleDir)})
}

func (u *undoing) declare(task *undo.Task, adjust func(*transaction.Options)) (*transaction.Transaction, error) {
	opts := u.Machine.transactionOptions(u.ctx, u, u.Output)
	opts.Noop, opts.Record = u.Settings.Bool(setting.Noop), u.recorder
	if task.Type != nil {
		opts.NewType = func(string) (resource.Type, error) { return task.Type, nil }
	}
	adjust(&opts)
	cat := &catalog.Catalog{Resources: []*catalog.Resource{task.Decl}}
	if task.Type == nil {
		cat = withBuiltIns(u.Settings, cat)
	}
	return transaction.New(cat, opts)
}

// apply returns the status of the task's resource.
func (u *undoing) apply(task *undo.Task, adjust func(*transaction.Options)) (*report.Status, error) {
	tx, err := u.declare(task, adjust)
	if err != nil {
		return nil, err
	}
	var own report.Report
	if err := tx.Apply(&own); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(own.Statuses, func(s *report.Status) bool { return s.Resource.Type == task.Decl.Type })
	if i < 0 {
		return nil, errors.New("it had no turn")
	}
	return own.Statuses[i], nil
}

func inNoop(opts *transaction.Options) { opts.Noop = true }

// Validate implements undo.Checker.
func (u *undoing) Validate(decl *catalog.Resource) error {
	tx, err := u.declare(&undo.Task{Decl: decl}, inNoop)
	if err != nil {
		return err
	}
	entry, _ := tx.Find(decl.Ref())
	if obtainable, ok := entry.Instance.(resource.AvailabilityChecker); ok {
		return obtainable.CheckAvailable()
	}
	return nil
}

// Differences implements undo.Checker.
func (u *undoing) Differences(decl *catalog.Resource) (map[string]string, error) {
	status, err := u.apply(&undo.Task{Decl: decl}, inNoop)
	if err != nil {
		return nil, err
	}
	if status.Failed {
		return nil, errors.New("it cannot be read")
	}
	differences := map[string]string{}
	for _, event := range status.Events {
		differences[event.Property] = strings.Replace(strings.TrimSuffix(event.Message, " (noop)"), "should be", "and the run left", 1)
	}
	return differences, nil
}

// announce says all that will not be undone, before anything is.
func (u *undoing) announce(run *undo.Run, reversal *undo.Reversal) {
	what := run.Command
	if run.Undoes != 0 {
		what = fmt.Sprint("the undo of run ", run.Undoes)
	}
	u.Logf(diag.Notice, "Undoing run %d (%s, %s)", run.ID, what, run.Time.Local().Format(time.DateTime))
	for _, note := range reversal.Lost {
		u.Logf(diag.Warning, "Not reversible: %s: %s", note.Resource, note.Message)
	}
	for _, note := range reversal.Changed {
		u.Logf(diag.Warning, "Left as it is, since it has changed: %s: %s", note.Resource, note.Message)
	}
	for _, note := range reversal.Unsure {
		u.Logf(diag.Warning, "The run was cut short, and may have been changing %s, so any later change to that is undone too", note.Message)
	}
}

// reverse reports whether every task had its turn.
func (u *undoing) reverse(run *undo.Run, reversal *undo.Reversal) bool {
	start, earnest := time.Now(), !u.Settings.Bool(setting.Noop)
	u.recorder = u.newRecorder(run.ID)
	statuses := map[value.Ref]*report.Status{}
	do := func(task *undo.Task, refresh bool) (succeeded bool) {
		status, err := u.apply(task, func(opts *transaction.Options) { opts.RefreshAll = refresh })
		if err != nil {
			u.Logf(diag.Err, "Could not undo %s: %v", task.Decl.Ref().Label(), err)
			status = &report.Status{Resource: task.Decl.Ref(), Time: time.Now(), Failed: true}
		}
		if len(status.Events) > 0 || refresh {
			reversal.Moved(task)
		}
		u.addStatus(statuses, status)
		return !status.Failed
	}
	for _, task := range reversal.Tasks {
		if u.ctx.Err() != nil {
			break
		}
		if earnest {
			reversal.Begin(task)
		}
		succeeded := do(task, false)
		if succeeded && earnest {
			reversal.Done(task)
		}
	}
	for _, task := range reversal.Refreshes {
		if u.ctx.Err() == nil && reversal.Owes(task) {
			do(task, true)
		}
	}
	u.Report.Completed = u.ctx.Err() == nil
	u.closeRecord()
	switch {
	case !earnest:
	case u.Report.Outcome() == "failed":
		u.Logf(diag.Err, "Run %d is only partly undone; 'bunraku undo %[1]d' goes on from here", run.ID)
	case u.Report.Outcome() == "unchanged":
		reversal.Finish()
		u.Logf(diag.Notice, "Nothing of run %d was left to undo", run.ID)
	default:
		reversal.Finish()
		u.Logf(diag.Notice, "Undid run %d in %.2f seconds", run.ID, time.Since(start).Seconds())
	}
	return u.Report.Completed
}

// addStatus gives the report one status for each resource, though that may have had several turns.
func (u *undoing) addStatus(known map[value.Ref]*report.Status, status *report.Status) {
	earlier := known[status.Resource]
	if earlier == nil {
		known[status.Resource], u.Report.Statuses = status, append(u.Report.Statuses, status)
		return
	}
	earlier.Events = append(earlier.Events, status.Events...)
	earlier.Failed = earlier.Failed || status.Failed
	earlier.Restarted = earlier.Restarted || status.Restarted
	earlier.FailedToRestart = earlier.FailedToRestart || status.FailedToRestart
}

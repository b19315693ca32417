package apply

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/watch"
)

const (
	// quiet is the pause in events that ends a burst, such as an editor's saving, and longestBurst bounds the wait for it.
	quiet        = 10 * time.Millisecond
	longestBurst = 250 * time.Millisecond
	// retry is how often a repair that must wait for a lock, or for the agent to be enabled, is tried.
	retry = 250 * time.Millisecond
	// unwatchedInterval is the longest time between full runs while something cannot be watched.
	unwatchedInterval = time.Minute
	// idle is how long after its last work the watcher gives spare memory back.
	idle = 500 * time.Millisecond
	// fullRun stands for the code, and for all else that calls for a full run. No resource has this label.
	fullRun = "the code"
)

// Watcher repairs drift between full runs. The zero value, given Log and Enabled, only waits.
type Watcher struct {
	Log diag.Logger
	// Enabled returns why no change may be made now, or nil.
	Enabled func() error

	run      *Run
	set      *watch.Set
	code     []resource.Watch
	suspects watch.Suspects
	// drifted holds the resources that wait for a repair, as in watch.Suspects.
	drifted   map[string]bool
	backoff   watch.Backoff
	conflicts conflicts
	// trim gives the memory back.
	trim *time.Timer
	// state is the state file as this process left it. Any other run replaces that.
	state os.FileInfo
	// incomplete says that something cannot be watched, and waiting is the last reason that was logged for a delay.
	incomplete bool
	waiting    string
}

// Follow takes over a run that has ended, in place of the last one, and watches
// its resources and some code. It only closes a run that did not apply a catalog.
func (w *Watcher) Follow(run *Run, code []resource.Watch) {
	if !run.Report.Completed && (w.run != nil || run.transaction.Load() == nil) {
		run.Close()
		return
	}
	w.Close()
	w.run, w.code, w.drifted, w.suspects, w.incomplete = run, code, map[string]bool{}, watch.Suspects{}, false
	w.state, _ = os.Stat(run.statePath()) // Without one, there is no telling.
	var err error
	if w.set, err = watch.NewSet(); err != nil {
		w.fallBackToFullRuns(err)
		return
	}
	w.renewWatches(run.started)
	w.conflicts.left = nil
	w.noteConflicts()
	w.say(diag.Notice, "Watching %d paths for drift", w.set.Len())
	// The report is sent, and half an hour may follow in which little is needed.
	run.Report = run.Report.Successor()
	debug.FreeOSMemory()
}

// Close ends the watches, and the last run.
func (w *Watcher) Close() {
	if w.set != nil {
		w.set.Close()
	}
	if w.run != nil {
		w.run.Close()
	}
	w.set, w.run = nil, nil
}

func (w *Watcher) say(level diag.Level, format string, args ...any) {
	w.Log.Log(diag.Entry{Level: level, Message: fmt.Sprintf(format, args...)})
}

func (w *Watcher) fallBackToFullRuns(cause error) {
	if !w.incomplete {
		w.say(diag.Warning, "Making a full run every minute, since not all can be watched: %v", cause)
	}
	w.incomplete = true
}

// renewWatches watches the run's resources as they now are. What has changed since a time is looked at once.
func (w *Watcher) renewWatches(since time.Time) {
	targets := []watch.Target{{Key: fullRun, Watches: w.code, Costly: true}}
	var unsettled []string
	for _, r := range w.run.transaction.Load().Watched() {
		targets = append(targets, watch.Target{Key: r.Label, Watches: r.Watches})
		if !r.Settled {
			unsettled = append(unsettled, r.Label)
		}
	}
	w.set.Follow(targets)
	var found watch.Suspects
	if err := w.set.Arm(since, &found); err != nil {
		w.fallBackToFullRuns(err)
	}
	// The run has just reported these.
	for _, label := range unsettled {
		delete(found.Keys, label)
	}
	for key, newEntry := range found.Keys {
		w.suspects.Add(key, newEntry)
	}
}

// Until repairs drift until a full run is due: at a time, at a signal, or because only that will do.
func (w *Watcher) Until(ctx context.Context, due time.Time, wake <-chan os.Signal) {
	if w.backoff == nil {
		w.backoff = watch.Backoff{}
	}
	var events <-chan []watch.Event
	if w.set != nil {
		events = w.set.Events()
	}
	began := time.Now()
	for ctx.Err() == nil {
		pause, wantsFullRun := w.repairWhatIsDue(ctx)
		if w.incomplete && due.Sub(began) > unwatchedInterval {
			due = began.Add(unwatchedInterval)
		}
		if wantsFullRun || !time.Now().Before(due) {
			return
		}
		timer := time.NewTimer(min(pause, time.Until(due)))
		w.await(ctx, events, timer.C, wake, &due)
		timer.Stop()
	}
}

// await returns when there may be something to do. A signal makes the full run due.
func (w *Watcher) await(ctx context.Context, events <-chan []watch.Event, timeout <-chan time.Time, wake <-chan os.Signal, due *time.Time) {
	var quietEnough, limit <-chan time.Time
	for {
		select {
		case batch := <-events:
			w.set.Note(batch, &w.suspects)
			if len(w.suspects.Keys) == 0 && !w.suspects.Everything {
				continue
			}
			if limit == nil {
				limit = time.After(longestBurst)
			}
			quietEnough = time.After(quiet)
			continue
		case <-wake:
			*due = time.Now()
		case <-quietEnough:
		case <-limit:
		case <-timeout:
		case <-ctx.Done():
		}
		return
	}
}

// repairWhatIsDue repairs what can be repaired now, and returns how long the rest can wait.
func (w *Watcher) repairWhatIsDue(ctx context.Context) (pause time.Duration, wantsFullRun bool) {
	pause = time.Hour
	if w.set == nil {
		return pause, false
	}
	if err := w.set.Arm(time.Now(), &w.suspects); err != nil {
		w.fallBackToFullRuns(err)
	}
	if len(w.suspects.Keys)+len(w.drifted) == 0 && !w.suspects.Everything {
		return pause, false
	}
	// Half-way through an upgrade, much is not as it will be.
	if lock := watch.Busy(); lock != "" {
		return w.wait("another program holds " + lock), false
	}
	w.examine()
	defer w.trimWhenIdle()
	ready, now := map[string]bool{}, time.Now()
	for label, newEntry := range w.drifted {
		if wait := w.backoff.Wait(label, now); wait > 0 {
			pause = min(pause, wait)
		} else {
			ready[label] = newEntry
		}
	}
	if len(ready) == 0 {
		return pause, false
	}
	return w.repairIfFree(ctx, ready)
}

// trimWhenIdle keeps the garbage of repairs from staying for hours, as it would in a process that allocates nothing more.
func (w *Watcher) trimWhenIdle() {
	if w.trim != nil {
		w.trim.Stop()
	}
	w.trim = time.AfterFunc(idle, debug.FreeOSMemory)
}

// examine keeps the suspects that have drifted. The watcher's own writes end here.
func (w *Watcher) examine() {
	suspects := w.suspects
	w.suspects = watch.Suspects{}
	if suspects.Everything {
		w.say(diag.Warning, "The kernel has dropped events, so a full run follows")
		w.drifted[fullRun] = true
	}
	var toRead []string
	for label, newEntry := range suspects.Keys {
		_, known := w.drifted[label]
		if newEntry || label == fullRun {
			w.drifted[label] = true
		} else if !known && !w.conflicts.explains(label) {
			toRead = append(toRead, label)
		}
	}
	if len(toRead) == 0 {
		return
	}
	w.run.Report = w.run.Report.Successor()
	for _, label := range w.run.transaction.Load().Drifted(toRead) {
		w.drifted[label] = false
	}
}

// wait says once why a repair is put off.
func (w *Watcher) wait(reason string) time.Duration {
	if w.waiting != reason {
		w.say(diag.Notice, "Waiting to look at what has changed: %s", reason)
	}
	w.waiting = reason
	return retry
}

func (w *Watcher) repairIfFree(ctx context.Context, ready map[string]bool) (pause time.Duration, wantsFullRun bool) {
	if err := w.Enabled(); err != nil {
		return w.wait(err.Error()), false
	}
	unlock, err := w.run.tryLock(ctx)
	if err != nil {
		return w.wait(err.Error()), false
	}
	defer unlock()
	// An undo may have disabled the agent and ended since the first look.
	if err := w.Enabled(); err != nil {
		return w.wait(err.Error()), false
	}
	w.waiting = ""
	// Another run may have applied a newer catalog, which this one must not fight.
	if ready[fullRun] || w.anotherRunWasMade() {
		if wait := w.backoff.Wait(fullRun, time.Now()); wait > 0 {
			return wait, false
		}
		w.backoff.Repaired(fullRun, time.Now())
		delete(w.drifted, fullRun)
		return 0, true
	}
	w.repair(ctx, ready)
	return 0, false
}

func (w *Watcher) anotherRunWasMade() bool {
	now, _ := os.Stat(w.run.statePath())
	return now != nil && (w.state == nil || !isUntouched(w.state, now))
}

func (w *Watcher) repair(ctx context.Context, labels map[string]bool) {
	start := time.Now()
	made := w.run.repair(ctx, labels)
	w.state, _ = os.Stat(w.run.statePath())
	noticed := map[string]bool{}
	for _, status := range made.Statuses {
		noticed[status.Resource.Label()] = len(status.Events) > 0
	}
	now := time.Now()
	w.backoff.Prune(now)
	for label := range labels {
		delete(w.drifted, label)
		delay := w.backoff.Repaired(label, now)
		if delay > 0 && (noticed[label] || labels[label] && made.Outcome() == "changed") {
			w.say(diag.Warning, "Something keeps changing %s, so its next repair waits for %s", label, delay)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(labels)), true) {
		w.renewWatches(start)
	}
	w.noteConflicts()
}

// tryLock does not wait, whatever waitforlock says: the watcher tries again soon.
func (a *Run) tryLock(ctx context.Context) (unlock func(), err error) {
	s, err := a.Settings.With(map[string]string{"waitforlock": "0"})
	if err != nil {
		return nil, err
	}
	return a.driver().Lock(ctx, s, a.Output.Log)
}

// repair gives some resources another turn. If none had anything to do, there is no report.
func (a *Run) repair(ctx context.Context, labels map[string]bool) *report.Report {
	a.Report, a.phases, a.Command = a.Report.Successor(), nil, "watch"
	a.Report.TransactionUUID = host.NewUUID()
	a.recorder = a.newRecorder(0)
	if !a.RunHook(ctx, setting.PrerunCommand) {
		return a.Conclude(ctx, false).Report
	}
	err := a.Timed("transaction_evaluation", func() error { return a.transaction.Load().Repair(labels, a.Report, a.recorder) })
	a.closeRecord()
	hasNews := slices.ContainsFunc(a.Report.Statuses, func(s *report.Status) bool { return len(s.Events) > 0 })
	if err == nil && !hasNews && !a.Report.FailedToGenerate {
		a.RunHook(ctx, setting.PostrunCommand)
		return a.Report
	}
	if err != nil {
		a.Logf(diag.Err, "Failed to repair drift: %v", err)
	}
	if err := a.saveState(); err != nil {
		a.Logf(diag.Err, "Could not save the state: %v", err)
	}
	applied := a.Conclude(ctx, err == nil)
	a.Logf(diag.Notice, "Checked drift in %.2f seconds: %s", time.Since(a.Report.Time).Seconds(), a.Report.Outcome())
	return applied.Report
}

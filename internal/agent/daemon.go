package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// Daemon runs the agent every runinterval until ctx ends or the process is told
// to stop. SIGUSR1 and SIGHUP start a run at once. Reload gives each run its settings.
// With watch, it repairs drift between the runs.
func Daemon(ctx context.Context, s *settings.Settings, reload func() (*settings.Settings, error), watch bool, output apply.Output) error {
	if err := CheckSettings(s); err != nil {
		return err
	}
	ctx, wake, release, err := apply.Daemon(ctx, s.String(setting.PIDFile))
	if err != nil {
		return err
	}
	defer release()
	watcher := &apply.Watcher{Log: output.Log, Enabled: func() error { return CheckEnabled(s) }}
	defer watcher.Close()
	var request Request
	if watch {
		request.watcher = watcher
	}

	log := output.Log
	log.Log(diag.Entry{Level: diag.Notice, Message: "Starting the agent, bunraku " + settings.Version()})
	for next := time.Now().Add(splay(s, log)); ; {
		watcher.Until(ctx, next, wake)
		if ctx.Err() != nil {
			log.Log(diag.Entry{Level: diag.Notice, Message: "Stopping the agent"})
			return nil
		}
		if current, err := reload(); err != nil {
			log.Log(diag.Entry{Level: diag.Err, Message: "Keeping the earlier settings: " + diag.Render(err)})
		} else {
			s = current
		}
		// The least interval keeps a run that is refused at once from spinning.
		next = time.Now().Add(max(s.Duration(setting.RunInterval), time.Second))
		_, err := runAgent(ctx, s, request, output)
		if err != nil && ctx.Err() == nil {
			LogSkipped(log, err)
		}
		// Another agent with the same interval would otherwise be in the way every time.
		if _, busy := errors.AsType[*apply.LockedError](err); busy && time.Until(next) > time.Minute {
			next = time.Now().Add(time.Minute)
		}
		debug.FreeOSMemory() // nothing of a run is needed in the half hour that follows
	}
}

// LogSkipped logs why the agent made no run, which is no fault if it is disabled or busy.
func LogSkipped(log diag.Logger, err error) {
	level := diag.Err
	if _, busy := errors.AsType[*apply.LockedError](err); busy || errors.Is(err, errDisabled) {
		level = diag.Notice
	}
	log.Log(diag.Entry{Level: level, Message: diag.Render(err)})
}

// splay returns how long to wait before the first run.
func splay(s *settings.Settings, log diag.Logger) time.Duration {
	limit := s.Duration(setting.SplayLimit)
	if !s.Bool(setting.Splay) || limit <= 0 {
		return 0
	}
	wait := rand.N(limit)
	log.Log(diag.Entry{Level: diag.Info, Message: fmt.Sprintf("Sleeping for %.0f seconds (splay is enabled)", wait.Seconds())})
	return wait
}

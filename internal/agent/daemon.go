package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// Daemon runs the agent every runinterval until ctx ends or the process is told
// to stop. SIGUSR1 and SIGHUP start a run at once. Reload gives each run its settings.
func Daemon(ctx context.Context, s *settings.Settings, reload func() (*settings.Settings, error), output apply.Output) error {
	if err := checkAgentSettings(s); err != nil {
		return err
	}
	unlock, err := apply.TryLock(s.String("pidfile"))
	if err != nil {
		return err
	}
	defer unlock()
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	// A second signal kills the process as usual.
	context.AfterFunc(ctx, release)
	wake := make(chan os.Signal, 1)
	signal.Notify(wake, syscall.SIGUSR1, syscall.SIGHUP)
	defer signal.Stop(wake)

	log := output.Log
	log.Log(diag.Entry{Level: diag.Notice, Message: "Starting the agent, bunraku " + settings.Version()})
	for next := time.Now().Add(splay(s, log)); ; {
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(time.Until(next)):
		}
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
		next = time.Now().Add(max(s.Duration("runinterval"), time.Second))
		if _, err := runAgent(ctx, s, "", output); err != nil && ctx.Err() == nil {
			LogSkipped(log, err)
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
	limit := s.Duration("splaylimit")
	if !s.Bool("splay") || limit <= 0 {
		return 0
	}
	wait := rand.N(limit)
	log.Log(diag.Entry{Level: diag.Info, Message: fmt.Sprintf("Sleeping for %.0f seconds (splay is enabled)", wait.Seconds())})
	return wait
}

var errDisabled = errors.New("administratively disabled")

const noReason = "reason not specified"

// disabledFile is Puppet's, so that either program obeys the other's.
type disabledFile struct {
	Message string `json:"disabled_message"`
}

// Disable makes the agent skip its runs, and give a reason, until Enable.
func Disable(s *settings.Settings, reason string) error {
	content, err := json.Marshal(disabledFile{cmp.Or(reason, noReason)})
	if err != nil {
		return err
	}
	return apply.SaveFile(s.String("agent_disabled_lockfile"), content, 0o644)
}

// Enable undoes Disable.
func Enable(s *settings.Settings) error {
	if err := os.Remove(s.String("agent_disabled_lockfile")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func checkEnabled(s *settings.Settings) error {
	text, err := os.ReadFile(s.String("agent_disabled_lockfile"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var disabled disabledFile
	_ = json.Unmarshal(text, &disabled) // a file made with touch disables the agent too
	program := "bunraku"
	if s.AsPuppet() {
		program = "puppet"
	}
	return fmt.Errorf("Skipping run of Puppet configuration client; %w (Reason: '%s');\nUse '%s agent --enable' to re-enable.",
		errDisabled, cmp.Or(disabled.Message, noReason), program)
}

package apply

import (
	"context"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// Driver is what sets an agent's runs apart from those of apply, once there is a catalog.
type Driver interface {
	// Lock takes the locks that a run must hold.
	Lock(ctx context.Context, s *settings.Settings, log diag.Logger) (unlock func(), err error)
	// Open returns a run with its machine, which the caller closes.
	Open(ctx context.Context, s *settings.Settings, output Output) (*Run, error)
}

// local is the Driver of apply. It includes some classes as well as what the code declares.
type local struct{ classes []string }

func (local) Lock(ctx context.Context, s *settings.Settings, log diag.Logger) (unlock func(), err error) {
	return LockRun(ctx, s, log)
}

func (l local) Open(ctx context.Context, s *settings.Settings, output Output) (a *Run, err error) {
	a = NewRun(s, output)
	a.Machine, err = openMachine(ctx, s, l.classes, a)
	return a, err
}

// NewRun returns a run that begins now.
func NewRun(s *settings.Settings, output Output) *Run {
	return &Run{Settings: s, Output: output, started: time.Now()}
}

func (a *Run) driver() Driver {
	if a.Driver == nil {
		return local{}
	}
	return a.Driver
}

// Close ends what the run has started.
func (a *Run) Close() {
	if a.Machine != nil {
		a.Machine.Close()
		a.Machine = nil
	}
	if a.Release != nil {
		a.Release()
	}
}

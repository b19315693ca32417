package agent

import (
	"context"

	"bunraku/internal/apply"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// CarryOut applies a plan that an agent saved, as apply.ApplyPlan does. It asks the
// server for no catalog and no plugin, but for the files' sources, and sends it the report.
func CarryOut(ctx context.Context, request apply.PlanRequest, jobID string) (*apply.PlanOutcome, error) {
	s := request.Settings
	id, err := admit(ctx, s, request.Output.Log)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer limitTime(s, cancel)()
	request.Driver = driver{id: id, jobID: jobID}
	return apply.ApplyPlan(ctx, request)
}

// driver implements apply.Driver.
type driver struct {
	id    *client.Identity
	jobID string
}

func (driver) Lock(ctx context.Context, s *settings.Settings, log diag.Logger) (unlock func(), err error) {
	if unlock, err = lockRun(ctx, s, log); err != nil {
		return nil, err
	}
	// The agent may have been disabled during the wait.
	if err := CheckEnabled(s); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (d driver) Open(ctx context.Context, s *settings.Settings, output apply.Output) (*apply.Run, error) {
	r, err := d.newRun(ctx, s, output)
	if err != nil {
		return nil, err
	}
	if err := r.openMachine(ctx); err != nil {
		r.Close()
		return nil, err
	}
	r.serveFiles(ctx)
	return r.Run, nil
}

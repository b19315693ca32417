package catalogs

import (
	"context"
	"errors"
	"fmt"

	"bunraku/internal/limit"
	"bunraku/internal/server/code"
	"bunraku/internal/settings/setting"
)

// Within runs work that evaluates an environment's code, perhaps more than once.
// The work has a turn to compile and one whole version of the code. It is
// cancelled at compile_timeout, and a panic is its error.
// The caller has a place in the Queue.
func (s *Service) Within(ctx context.Context, environment string, work func(context.Context, *code.Deployment) error) error {
	return s.environments.With(ctx, environment, func(d *code.Deployment) error {
		return s.Queue.compiles.run(ctx, func() error {
			return limit.ShareHeap(ctx, func() error {
				ctx, release := s.limited(ctx)
				defer release()
				return stopped(ctx, work(ctx, d))
			})
		})
	})
}

func (s *Service) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := s.settings.Duration(setting.CompileTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %s, the compile_timeout", timeout))
}

// stopped adds to a failure the limit that caused it, unless it says so already.
func stopped(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err == nil || cause == nil || errors.Is(err, cause) {
		return err
	}
	return fmt.Errorf("%w: %w", cause, err)
}

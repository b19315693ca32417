package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// WithSSL does some work on the node's ssldir, and keeps other processes from changing it meanwhile.
func WithSSL(ctx context.Context, s *settings.Settings, log diag.Logger, work func(client.SSL) error) error {
	unlock, err := apply.AwaitLock(ctx, s, s.String(setting.SSLLockfile), log)
	if err != nil {
		return err
	}
	defer unlock()
	return work(client.SSL{Settings: s, Log: log})
}

// Enrol returns the node's identity, and waits for one as the settings
// waitforcert and maxwaitforcert say.
func Enrol(ctx context.Context, s *settings.Settings, log diag.Logger) (id *client.Identity, err error) {
	every, start := s.Duration(setting.WaitForCert), time.Now()
	for {
		err := WithSSL(ctx, s, log, func(ssl client.SSL) (err error) {
			id, err = ssl.Bootstrap(ctx)
			return err
		})
		switch {
		case err == nil || ctx.Err() != nil:
			return id, err
		case every <= 0:
			return nil, fmt.Errorf("%w\nExiting now because the waitforcert setting is set to 0.", err)
		case time.Since(start) >= s.Duration(setting.MaxWaitForCert):
			return nil, fmt.Errorf("%w\nExiting now because the maxwaitforcert timeout has been exceeded.", err)
		}
		level := diag.Err
		if errors.Is(err, client.ErrUnsigned) {
			level = diag.Notice
		}
		log.Log(diag.Entry{Level: level, Message: fmt.Sprintf("%v. Will try again in %.0f seconds.", err, every.Seconds())})
		if err := pause(ctx, every); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

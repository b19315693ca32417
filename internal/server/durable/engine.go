// Package durable runs workflows on Temporal. No other package imports its SDK.
//
//	engine.go    the connection, starting a workflow, and the worker's loop
//	workflow.go  the workflow: it drives the scheduler that a local run uses
//	activity.go  what it asks of workers
//
// Temporal's history holds the names of steps, their order and their statuses.
// All else, which may be secret, goes from worker to worker through the database.
package durable

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	flow "go.temporal.io/sdk/workflow"

	"bunraku/internal/server/jobs"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// callTimeout bounds one request to Temporal.
const callTimeout = 20 * time.Second

// Engine implements jobs.Engine.
type Engine struct {
	client         client.Client
	address, queue string
	renewAfter     int
	drainFor       time.Duration
	log            *slog.Logger
}

// New returns the engine that the temporal_* settings name. It connects when it is first used.
func New(s *settings.Settings, log *slog.Logger) (*Engine, error) {
	e := &Engine{address: s.String(setting.TemporalAddress), queue: s.String(setting.TemporalQueue), renewAfter: renewAfter, drainFor: drainFor, log: log}
	if e.address == "" {
		return nil, errors.New("the setting temporal_address is empty; it needs the HOST:PORT of Temporal")
	}
	secure, err := tlsConfig(s)
	if err != nil {
		return nil, fmt.Errorf("cannot read the certificates for Temporal: %w", err)
	}
	e.client, err = client.NewLazyClient(client.Options{
		HostPort: e.address, Namespace: s.String(setting.TemporalNamespace), Logger: sdklog.NewStructuredLogger(log),
		ConnectionOptions: client.ConnectionOptions{TLS: secure},
	})
	return e, e.named(err)
}

func tlsConfig(s *settings.Settings) (*tls.Config, error) {
	roots, certificate, key := s.String(setting.TemporalCA), s.String(setting.TemporalCert), s.String(setting.TemporalKey)
	if roots+certificate+key == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if roots != "" {
		text, err := os.ReadFile(roots)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate", roots)
		}
	}
	if certificate+key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("temporal_cert and temporal_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (e *Engine) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Temporal at %s: %w", e.address, err)
}

// Close ends the connection.
func (e *Engine) Close() { e.client.Close() }

func workflowID(id string) string { return "bunraku-" + id }

// Start implements jobs.Engine.
func (e *Engine) Start(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := e.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(id), TaskQueue: e.queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflowName, input{ID: id, RenewAfter: e.renewAfter, DrainFor: e.drainFor})
	return e.named(err)
}

// Running implements jobs.Engine.
func (e *Engine) Running(ctx context.Context, id string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := e.client.DescribeWorkflow(ctx, workflowID(id), "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return false, nil
	} else if err != nil {
		return false, e.named(err)
	}
	status := described.Status
	return status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, nil
}

// Work does up to limit steps at once, of any workflow, until ctx ends. The
// steps under way then go on at their hosts, and another worker follows them.
func (e *Engine) Work(ctx context.Context, steps *jobs.Worker, limit int) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := worker.New(e.client, e.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: limit, MaxHeartbeatThrottleInterval: beatEvery,
		// Reading a large plan can pass the default of a second on a busy machine.
		DeadlockDetectionTimeout: 8 * time.Second,
		WorkerStopTimeout:        time.Second,
		OnFatalError:             func(err error) { fail(fatal{err}) },
	})
	w.RegisterWorkflowWithOptions(run, flow.RegisterOptions{Name: workflowName})
	w.RegisterActivity(&activities{steps, e.log})
	if err := w.Start(); err != nil {
		return e.named(err)
	}
	<-ctx.Done()
	w.Stop()
	if cause, failed := errors.AsType[fatal](context.Cause(ctx)); failed {
		return e.named(cause)
	}
	return nil
}

type fatal struct{ error }

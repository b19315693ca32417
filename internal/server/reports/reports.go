// Package reports hands nodes' reports to the processors that the setting reports names.
//
//	reports.go  Processors: taking a report, and delivering it apart from its request
//	http.go     the processor http
//	ruby.go     the processors of modules, and those installed beside Puppet
//
// A report waits in the database until its processor has taken it. So no agent waits
// for a processor, and a failure or a restart loses nothing, but may repeat a delivery.
package reports

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/server/store"
)

const (
	// workers is how many reports one processor gets at once from each replica.
	workers = 4
	// timeout bounds one attempt. A claim lasts longer, so that it ends only if its replica has died.
	timeout, lease = 2 * time.Minute, 3 * time.Minute
	// A report that fails is tried again after firstRetry, and then half as often each time.
	firstRetry, longestRetry = time.Second, 10 * time.Minute
	// poll is how often a worker looks for retries, and for what other replicas have left.
	poll = time.Second
	// idle is how long a worker keeps its Ruby without work.
	idle = time.Minute
)

// Processor takes reports, one at a time.
type Processor interface {
	Process(ctx context.Context, report store.Delivery) error
	// Rest frees what it holds, until the next report.
	Rest()
}

// Func is a Processor that holds nothing.
type Func func(ctx context.Context, report store.Delivery) error

// Process implements Processor.
func (f Func) Process(ctx context.Context, report store.Delivery) error { return f(ctx, report) }

// Rest implements Processor.
func (Func) Rest() {}

// Processors is all that a server does with a report. It is safe for concurrent use once Run has begun.
type Processors struct {
	store *store.Store
	log   *slog.Logger
	// logs says that the processor log is on.
	logs   bool
	queues []*queue
}

// queue is one processor's reports.
type queue struct {
	name string
	// newProcessor gives each worker its own.
	newProcessor func() Processor
	// arrived wakes a worker.
	arrived chan struct{}
}

// New returns Processors that has none yet.
func New(db *store.Store, log *slog.Logger) *Processors { return &Processors{store: db, log: log} }

// AddLog adds the processor log, which copies a report's messages to the server's own log.
func (p *Processors) AddLog() { p.logs = true }

// Add adds a processor.
func (p *Processors) Add(name string, newProcessor func() Processor) {
	if !slices.ContainsFunc(p.queues, func(q *queue) bool { return q.name == name }) {
		p.queues = append(p.queues, &queue{name, newProcessor, make(chan struct{}, workers)})
	}
}

// Accept returns once a report is sure to reach every processor.
func (p *Processors) Accept(ctx context.Context, report store.Delivery) error {
	var names []string
	for _, q := range p.queues {
		names = append(names, q.name)
	}
	if names != nil {
		if err := p.store.QueueDeliveries(ctx, report, names); err != nil {
			return err
		}
	}
	for _, q := range p.queues {
		q.wake()
	}
	if p.logs {
		p.copyToLog(ctx, report)
	}
	return nil
}

func (q *queue) wake() {
	select {
	case q.arrived <- struct{}{}:
	default: // Each worker will look anyway.
	}
}

func (p *Processors) copyToLog(ctx context.Context, report store.Delivery) {
	var content struct {
		Logs []struct{ Level, Source, Message string }
	}
	if err := json.Unmarshal(report.Body, &content); err != nil {
		p.log.Warn("cannot read the messages of a report", "node", report.Node, "error", err)
	}
	for _, line := range content.Logs {
		level := slog.LevelError
		switch line.Level {
		case "debug", "info":
			level = slog.LevelDebug
		case "notice":
			level = slog.LevelInfo
		case "warning":
			level = slog.LevelWarn
		}
		p.log.Log(ctx, level, diag.Printable(line.Message), "source", "//"+report.Node+"/"+line.Source)
	}
}

// Run delivers reports until ctx ends.
func (p *Processors) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, q := range p.queues {
		for worker := range workers {
			running.Go(func() { p.work(ctx, q, worker == 0) })
		}
	}
	running.Wait()
}

// work delivers one report after another. Only the worker that polls looks without being woken.
func (p *Processors) work(ctx context.Context, q *queue, polls bool) {
	processor := q.newProcessor()
	defer processor.Rest()
	failures, lastUsed := 0, time.Now()
	for ctx.Err() == nil {
		now := time.Now()
		report, err := p.store.ClaimDelivery(ctx, q.name, now, now.Add(lease))
		if errors.Is(err, store.ErrNotFound) {
			if time.Since(lastUsed) >= idle {
				processor.Rest()
			}
			patience := idle
			if polls {
				patience = poll
			}
			pause(ctx, patience, q.arrived)
			continue
		}
		if err == nil {
			if polls { // There may be a backlog, of which the others have not heard.
				q.wake()
			}
			err = p.deliver(ctx, processor, report)
		}
		failures, lastUsed = failures+1, time.Now()
		if err == nil || ctx.Err() != nil {
			failures = 0
			continue
		}
		p.log.Error("a report processor failed, and will be tried again", "processor", q.name, "node", report.Node, "attempts", report.Attempts, "error", err)
		// Many failures in a row are a receiver that is down, and not a report that it dislikes.
		const tolerated = 3
		if failures > tolerated {
			pause(ctx, min(retryAfter(failures-tolerated), 30*time.Second), nil)
		}
	}
}

func (p *Processors) deliver(ctx context.Context, processor Processor, report store.Delivery) error {
	err := attempt(ctx, processor, report)
	// The outcome is recorded even though the server is stopping.
	recording, release := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer release()
	if err == nil {
		return p.store.FinishDelivery(recording, report)
	}
	due := time.Now()
	if ctx.Err() == nil {
		due = due.Add(retryAfter(report.Attempts))
	}
	return errors.Join(err, p.store.PostponeDelivery(recording, report, due))
}

func attempt(ctx context.Context, processor Processor, report store.Delivery) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault: %v; this is a bug in bunraku", fault)
		}
	}()
	ctx, release := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took longer than %s", timeout))
	defer release()
	if err = processor.Process(ctx, report); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func retryAfter(attempts int) time.Duration {
	return min(firstRetry<<min(attempts-1, 20), longestRetry)
}

func pause(ctx context.Context, longest time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(longest):
	}
}

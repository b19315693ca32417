package review

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/limit"
	"bunraku/internal/settings/setting"
)

// Compiled is the outcome of one subject's compile.
type Compiled struct {
	// Session is valid only until the function that is given it returns. It may be nil if Err is set.
	Session *compile.Session
	// Catalog is nil if Err is set. Exports are what the node offers to others.
	Catalog *catalog.Catalog
	Exports []*catalog.Resource
	Err     error
	Record  *hiera.Record
	// Uncollected says that a collector of exported resources was ignored, for want of a fleet.
	Uncollected bool

	ctx  context.Context
	repo *Repo
}

// Received returns a catalog that was compiled elsewhere, to be inspected with a session's facts.
func (r *Repo) Received(ctx context.Context, session *compile.Session, received *catalog.Catalog) *Compiled {
	return &Compiled{Session: session, Catalog: received, ctx: ctx, repo: r}
}

// Compile compiles a subject and hands the outcome to use. It fails only if it
// could not try. Detailed keeps every Hiera lookup in the record.
func (r *Repo) Compile(ctx context.Context, subject Subject, detailed bool, log diag.Logger, use func(*Compiled)) error {
	subject = subject.Complete(ctx)
	if subject.Err != nil {
		use(&Compiled{Err: subject.Err, Record: &hiera.Record{}})
		return nil
	}
	var last *Compiled
	err := limit.ShareHeap(ctx, func() error {
		last = &Compiled{repo: r}
		return r.attempt(ctx, last, subject, detailed, log, use)
	})
	if limit.IsMemory(err) && last.Err != nil {
		use(&Compiled{Err: last.Err, Record: last.Record})
		return nil
	}
	return err
}

// attempt returns a failure for want of memory and does not use it, since that may be another compile's fault.
func (r *Repo) attempt(ctx context.Context, c *Compiled, subject Subject, detailed bool, log diag.Logger, use func(*Compiled)) error {
	timeout := r.Site.Settings.Duration(setting.CompileTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %s, the compile_timeout", timeout))
	defer cancel()
	// That there is no server is not worth a warning from each export and collector.
	quieter := diag.LoggerFunc(func(e diag.Entry) {
		if !strings.Contains(e.Message, "without storeconfigs being set") {
			log.Log(e)
		} else if strings.Contains(e.Message, "the collection will be ignored") {
			c.Uncollected = true
		}
	})
	return r.pool.With(ctx, subject.Node, quieter, func(session *compile.Session) error {
		c.ctx, c.Session, c.Record = ctx, session, session.Record()
		c.Record.Detailed = detailed
		c.Err = r.compile(c, subject)
		if limit.IsMemory(c.Err) {
			return c.Err
		}
		if c.Err != nil && ctx.Err() != nil {
			c.Err = fmt.Errorf("%w: %w", context.Cause(ctx), c.Err)
		}
		use(c)
		return nil
	})
}

// Evaluate compiles a subject in a session that the caller has opened for it.
func (r *Repo) Evaluate(session *compile.Session, subject Subject) (*catalog.Catalog, error) {
	switch {
	case subject.code != nil:
		files, err := subject.code()
		if err != nil {
			return nil, err
		}
		return session.CompileFiles(files)
	case subject.Manifest != "":
		code, err := loader.ReadSource(filepath.Join(r.Root, subject.Manifest))
		if err != nil {
			return nil, err
		}
		return session.Compile(code)
	}
	return session.Compile(nil)
}

func (r *Repo) compile(c *Compiled, subject Subject) error {
	compiled, err := r.Evaluate(c.Session, subject)
	if err != nil {
		// The outermost wrapping only names the node, which would keep like errors apart.
		if inner := errors.Unwrap(err); inner != nil && err.Error() == inner.Error()+" on node "+c.Session.Name {
			return inner
		}
		return err
	}
	if c.Exports, err = c.Session.Exports(); err == nil {
		c.Catalog = compiled
	}
	return err
}

// Each calls work with each number below count, on all cores. It stops at the first error.
func Each(ctx context.Context, count int, work func(i int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if fault := recover(); fault != nil {
					stop(fmt.Errorf("internal fault: %v. This is a bug in bunraku; please report it", fault))
				}
			}()
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

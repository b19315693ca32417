package apply

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/watch"
)

// Daemon prepares a process that stays. It takes the lock on pidfile, and returns a context
// that ends when the process is told to stop, and the signals that ask for a run at once.
func Daemon(parent context.Context, pidfile string) (ctx context.Context, wake <-chan os.Signal, release func(), err error) {
	unlock, err := TryLock(pidfile)
	if err != nil {
		return nil, nil, nil, err
	}
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	// A second signal kills the process as usual.
	context.AfterFunc(ctx, stop)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGHUP)
	return ctx, signals, func() { signal.Stop(signals); stop(); unlock() }, nil
}

// Watch applies code, and then repairs drift and follows the code until it is told to stop.
// Enabled returns why no change may be made now. An error means that the first run could not be made.
func Watch(ctx context.Context, request Request, enabled func() error) error {
	s, log := request.Settings, request.Output.Log
	ctx, wake, release, err := Daemon(ctx, s.String(setting.PIDFile))
	if err != nil {
		return err
	}
	defer release()
	w := &Watcher{Log: log, Enabled: enabled}
	defer w.Close()
	var inForce *catalog.Catalog
	for ctx.Err() == nil {
		next := time.Now().Add(max(s.Duration(setting.RunInterval), time.Second))
		unlock, err := LockRun(ctx, s, log)
		if err == nil {
			if err = enabled(); err != nil {
				unlock()
			}
		} else if _, busy := errors.AsType[*LockedError](err); !busy && ctx.Err() == nil {
			return err
		}
		if err != nil {
			w.Until(ctx, time.Now().Add(4*w.wait(err.Error())), wake)
			continue
		}
		w.waiting = ""
		inForce, err = w.converge(ctx, request, inForce)
		unlock()
		if inForce == nil {
			return err
		}
		w.Until(ctx, next, wake)
	}
	w.say(diag.Notice, "Stopping")
	return nil
}

// converge makes a full run, with the last catalog if the code gives no other, and returns the one that is in force.
func (w *Watcher) converge(ctx context.Context, request Request, last *catalog.Catalog) (*catalog.Catalog, error) {
	cat, err := w.applyAndFollow(ctx, request, nil)
	if err == nil || last == nil {
		return cat, err
	}
	w.say(diag.Err, "%s", diag.Render(err))
	w.say(diag.Warning, "The last catalog stays in force")
	if _, err = w.applyAndFollow(ctx, request, last); err != nil {
		w.say(diag.Err, "%s", diag.Render(err))
	}
	return last, nil
}

// applyAndFollow applies a catalog, or else the one that is asked for.
func (w *Watcher) applyAndFollow(ctx context.Context, request Request, cat *catalog.Catalog) (*catalog.Catalog, error) {
	a, err := local{request.Classes}.Open(ctx, request.Settings, request.Output)
	if err != nil {
		return nil, err
	}
	a.Watched = true
	if cat == nil {
		cat, err = a.retrieve(request)
	}
	if err == nil {
		_, err = a.apply(ctx, cat)
	}
	if err == nil && !a.Report.Completed && len(a.Report.Statuses) > 0 && ctx.Err() == nil {
		err = errors.New("The catalog could not be applied") // as with a dependency cycle
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	w.Follow(a, a.codeWatches(request))
	return cat, nil
}

// codeWatches covers the manifests, modules and data that a compile may read.
func (a *Run) codeWatches(request Request) []resource.Watch {
	s, env := a.Settings, a.Machine.Environment
	roots := slices.Clone(env.ModulePath)
	configs := []string{s.String(setting.HieraConfig)}
	if request.Catalog != nil {
		configs = nil
	} else if request.Code == nil {
		roots = append(roots, env.Manifest)
	}
	if env.Dir != "" {
		configs = append(configs, filepath.Join(env.Dir, "hiera.yaml"))
		roots = append(roots, filepath.Join(env.Dir, "environment.conf"))
	}
	// A module may be a link, which a walk of its parent does not follow.
	for _, module := range env.Modules() {
		roots = append(roots, module.Dir)
	}
	for _, config := range configs {
		roots = append(roots, config)
		// A compile reports one that is there and cannot be read.
		if source, err := loader.ReadSource(config); err == nil {
			roots = append(roots, hiera.Places(source, s.String(setting.CodeDir), env.Name)...)
		}
	}
	own := []string{s.String(setting.VarDir), s.String(setting.StateDir), s.String(setting.PublicDir), s.String(setting.LogDir), s.String(setting.RunDir)}
	skip := func(dir string) bool {
		return strings.HasPrefix(filepath.Base(dir), ".") || slices.Contains(own, dir) || slices.Contains(roots, dir)
	}
	var watches []resource.Watch
	for _, root := range roots {
		absolute, err := filepath.Abs(root)
		if root != "" && err == nil {
			watches = append(watches, watch.Tree(absolute, skip)...)
		}
	}
	return watches
}

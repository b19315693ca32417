package facter

import (
	"runtime"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp/stdlib"
)

// fewestThreads keeps a machine with few cores busy, since many commands wait for a disk or a daemon.
const fewestThreads = 4

// thread resolves the facts of one file, in order. Only one thread runs at a
// time: it gives way while it waits for a command, or for an earlier file.
type thread struct {
	// place is the thread's number. A thread waits only for lower ones, so none waits for ever.
	place int
	facts []*fact
	// logged waits for all threads to end, so that messages keep their order.
	logged []diag.Entry
	done   chan struct{}
}

// threads is what the threads of one ResolveTogether share.
type threads struct {
	// turn is held by the thread that is running, which is current.
	turn    sync.Mutex
	current *thread
	byFile  map[*file]*thread
	// gaveWay tells the starter that the newest thread has had its first turn.
	gaveWay chan struct{}
	// environment is the one that facts begin with.
	environment []string
}

// ResolveTogether resolves some facts for Resolve to return, and runs the commands of different
// files at the same time. A fact still follows those before it in its file, and any that it reads.
func (r *Runtime) ResolveTogether(names []string) {
	process := stdlib.ProcessOf(r.vm)
	r.threads = &threads{byFile: map[*file]*thread{}, environment: slices.Clone(process.Environ())}
	process.Waiting = r.duringCommand
	defer func() { r.threads, process.Waiting = nil, nil }()

	all := r.divide(names)
	slots := make(chan struct{}, max(runtime.GOMAXPROCS(0), fewestThreads))
	for _, t := range all {
		slots <- struct{}{}
		gaveWay := make(chan struct{})
		go func() {
			r.runThread(t, gaveWay)
			<-slots
		}()
		// Facts that run no command are thus resolved in their usual order.
		<-gaveWay
	}
	for _, t := range all {
		<-t.done
	}
	for _, t := range all {
		for _, entry := range t.logged {
			r.config.Log.Log(entry)
		}
	}
}

// divide gives each file's facts to a thread.
func (r *Runtime) divide(names []string) []*thread {
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	var all []*thread
	for _, f := range r.named {
		if !wanted[f.name] || f.asked {
			continue
		}
		t := r.threads.byFile[f.files[0]]
		if t == nil {
			t = &thread{place: len(all), done: make(chan struct{})}
			r.threads.byFile[f.files[0]] = t
			all = append(all, t)
		}
		t.facts = append(t.facts, f)
	}
	return all
}

func (r *Runtime) runThread(t *thread, gaveWay chan struct{}) {
	defer close(t.done)
	shared := r.threads
	shared.turn.Lock()
	defer shared.giveWay()
	shared.current, shared.gaveWay = t, gaveWay
	for _, f := range t.facts {
		if r.blocker(f.name) == nil {
			_, _ = r.resolveInOrder(f) // The fact keeps its failure, for the code that reads it.
		}
	}
}

func (shared *threads) giveWay() {
	if shared.gaveWay != nil {
		close(shared.gaveWay)
		shared.gaveWay = nil
	}
	shared.turn.Unlock()
}

// mayPause is false while the running code has changed something that another thread's commands would inherit.
func (r *Runtime) mayPause() bool {
	process := stdlib.ProcessOf(r.vm)
	return r.vm.CanPause() && process.Dir == "" && slices.Equal(process.Environ(), r.threads.environment)
}

// pause lets other threads run, until resume is called.
func (r *Runtime) pause() (resume func()) {
	shared, own, attempting, changes := r.threads, r.threads.current, r.attemptState, r.changes()
	resumeVM := r.vm.Pause()
	restoreDeadline := stdlib.ProcessOf(r.vm).SuspendDeadline()
	shared.giveWay()
	return func() {
		shared.turn.Lock()
		shared.current, r.attemptState = own, attempting
		r.othersChanges += r.changes() - changes
		restoreDeadline()
		resumeVM()
	}
}

func (r *Runtime) duringCommand() (ended func()) {
	if !r.mayPause() {
		return func() {}
	}
	return r.pause()
}

// awaitFileOf comes before a fact is read. If it is an earlier file's, all of that file comes first, as it would in turn.
func (r *Runtime) awaitFileOf(f *fact) {
	if r.threads == nil || len(f.files) == 0 {
		return
	}
	owner := r.threads.byFile[f.files[0]]
	if owner == nil || owner.place >= r.threads.current.place || !r.mayPause() {
		return
	}
	select {
	case <-owner.done:
	default:
		resume := r.pause()
		<-owner.done
		resume()
	}
}

package child

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

//go:embed lib
var library embed.FS

// bootstrap runs lib/boot.rb, which arrives first on descriptor 3. The
// standard streams are not used for the protocol, because plugins print.
const bootstrap = `IO.new(3,"rb").then{|i|RubyVM::InstructionSequence.compile(i.gets("\0").chop,"<bunraku>/boot.rb").eval;Bunraku.main(i)}`

// grace is how long Ruby has to answer a signal, and to exit when told to.
const grace = 5 * time.Second

// librarySource returns boot.rb, and then each other file's name and text,
// all ended by NUL, with an empty name last.
var librarySource = sync.OnceValue(func() []byte {
	out, _ := library.ReadFile("lib/boot.rb") // embedded files cannot fail to read
	out = append(out, 0)
	return append(appendSources(out, library), 0)
})

// appendSources appends the name and text of each file beneath lib.
func appendSources(out []byte, files embed.FS) []byte {
	_ = fs.WalkDir(files, "lib", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && path != "lib/boot.rb" {
			text, _ := files.ReadFile(path)
			out = fmt.Appendf(out, "%s\x00%s\x00", strings.TrimSuffix(path[len("lib/"):], ".rb"), text)
		}
		return nil
	})
	return out
}

// child is one Ruby process.
type child struct {
	process  *host.Process
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	printed  *os.File
	// crash receives the first line of Ruby's crash report, or "", when its output ends.
	crash chan string
	// worker is the id of the process that runs plugins. For a pool that is a fork of the one started.
	worker int
	// detach keeps the end of a Runtime's context from stopping the process, if it has not yet.
	detach func() bool
}

// start gives the Runtime a child: one of its pool's, or else a new one.
func (r *Runtime) start(p Plugin) error {
	r.kept = keptValues{}
	if r.config.Context.Err() != nil {
		return context.Cause(r.config.Context)
	}
	pool := r.config.Pool
	if pool != nil {
		r.child = pool.take()
	}
	isNew := r.child == nil
	if isNew {
		if err := r.spawn(p); err != nil {
			return err
		}
	}
	c := r.child
	c.detach = context.AfterFunc(r.config.Context, func() { r.stop(c) })
	if isNew && pool != nil {
		c.awaitWorker(time.Time{}) // a child that has ended is noticed by the call that follows
	}
	return nil
}

// stop ends a child whose context has ended. A signal waits for a change that is under
// way, which may be a package manager's. A time limit does not, since that may be what hangs.
func (r *Runtime) stop(c *child) {
	if !errors.Is(r.config.Context.Err(), context.DeadlineExceeded) {
		r.changing.Lock()
		defer r.changing.Unlock()
	}
	c.process.Stop()
}

func (r *Runtime) spawn(p Plugin) error {
	var ours, theirs [3]*os.File // requests, replies, output
	defer closeAll(theirs[:])
	for i := range ours {
		var err error
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			closeAll(ours[:])
			return err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	ruby := r.config.Settings.String(setting.Ruby)
	process, err := host.Start(context.Background(), host.Command{
		Args:       []string{ruby, "--disable=gems,did_you_mean", "-W0", "-EUTF-8", "-e", bootstrap},
		KeepLocale: true, KeepUserEnv: true, Env: heapTuning(),
	}, host.Files{Stdout: theirs[2], Stderr: theirs[2], Extra: theirs[:2]})
	if err != nil {
		closeAll(ours[:])
		if errors.Is(err, host.ErrNoProgram) {
			return fmt.Errorf("%s needs Ruby, because %s, and there is no program '%s'; install Ruby, or name it in the setting ruby", p, p.Why, ruby)
		}
		return fmt.Errorf("%s needs Ruby, because %s: %w", p, p.Why, err)
	}
	c := &child{process: process, requests: ours[0], replies: ours[1], reader: bufio.NewReaderSize(ours[1], 64<<10),
		printed: ours[2], crash: make(chan string, 1), worker: process.PID()}
	r.child = c
	go c.relay(r.config.Output)
	go c.watch()
	closeAll(theirs[:])
	// A child that has ended already is noticed by the call that follows.
	_, _ = c.requests.Write(librarySource())
	_ = r.send(c, r.greeting().SetField("tuning", value.Strings(heapTuning())))
	return nil
}

// heapTuning is the variables that start Ruby with room for some types. It would otherwise collect garbage twenty
// times as it loads them. The user's own value wins. Ruby takes ours out again, so that no command inherits them.
func heapTuning() []string {
	const name = "RUBY_GC_HEAP_INIT_SLOTS"
	if _, isSet := os.LookupEnv(name); isSet {
		return nil
	}
	return []string{name + "=100000"}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// greeting is Engine.config in Ruby.
func (r *Runtime) greeting() *value.Hash {
	env := r.config.Environment
	var modules value.Array
	for _, module := range env.Modules() {
		modules = append(modules, value.Strings([]string{module.Name, module.Dir}))
	}
	return value.NewHash(8).
		SetField("version", value.String(r.config.Settings.Release().Version)).
		SetField("mode", value.String(r.config.Mode)).
		SetField("level", value.String(r.config.Settings.String(setting.LogLevel))).
		SetField("timeout", value.String(r.timeout().String())).
		SetField("environment", value.String(env.Name)).
		SetField("modulepath", value.Strings(env.ModulePath)).
		SetField("modules", modules).
		SetField("forks", value.Bool(r.config.Pool != nil)).
		SetField("libdirs", value.Strings(r.config.Modules.LibDirs()))
}

// relay passes on what plugins print. Of a crash report, which runs to
// hundreds of lines, it keeps only the first, for the error.
func (c *child) relay(out io.Writer) {
	report := ""
	lines := bufio.NewReader(c.printed)
	for {
		line, err := lines.ReadString('\n')
		switch {
		case report != "":
		case strings.Contains(line, ": [BUG] "):
			report = strings.TrimSpace(line)
		case line != "":
			_, _ = io.WriteString(out, line)
		}
		if err != nil {
			c.crash <- report
			return
		}
	}
}

// watch ends reading soon after the process does, even if something that a
// plugin forked still holds the pipes.
func (c *child) watch() {
	<-c.process.Done()
	time.AfterFunc(250*time.Millisecond, func() { closeAll([]*os.File{c.replies, c.requests, c.printed}) })
}

func (c *child) close() {
	defer c.detach()
	_ = c.requests.Close()
	awaitOrStop(c.process)
	<-c.crash
}

// awaitOrStop gives a process some time to end by itself.
func awaitOrStop(process *host.Process) {
	select {
	case <-process.Done():
	case <-time.After(grace):
		process.Stop()
	}
}

// explainEnd says how a child that stopped answering ended.
func (c *child) explainEnd(p Plugin) error {
	awaitOrStop(c.process)
	result, err := c.process.Wait()
	if err != nil {
		return fmt.Errorf("Ruby was stopped while running %s: %w", p, err)
	}
	failure := &Failure{Fault: true, Message: fmt.Sprintf("Ruby exited with status %d while running %s", result.Status, p)}
	if result.Signal != 0 {
		failure.Message = fmt.Sprintf("Ruby was ended by a signal (%s) while running %s", result.Signal, p)
	}
	if place, cause, crashed := strings.Cut(<-c.crash, ": [BUG] "); crashed {
		failure.Message = fmt.Sprintf("Ruby crashed (%s) while running %s", cause, p)
		if colon := strings.LastIndexByte(place, ':'); colon > 0 {
			failure.File = place[:colon]
			failure.Line, _ = strconv.Atoi(place[colon+1:])
		}
	}
	return failure.Report(false)
}

// Package demo makes a small fleet to show the console with. Real agents run against a real
// server, within this process, and each manages files in a folder of its own.
//
//	demo.go    the server, and one node's run
//	story.go   the nodes, and what happens to them in a day
//	releases/  the code, and what each later release changes in it
package demo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"bunraku/internal/agent"
	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/server"
	"bunraku/internal/server/jobs"
	"bunraku/internal/settings"
)

// Options says where a Fleet lives.
type Options struct {
	// Dir is an empty folder, which gets all that the server and the nodes write.
	Dir string
	// ConsoleAddress is by default any free port on loopback.
	ConsoleAddress string
	// Errors gets those that the server logs once the day is over.
	Errors io.Writer
	// Engine may be nil.
	Engine jobs.Engine
}

// Fleet is a running server, whose nodes have made their runs.
type Fleet struct {
	*server.Server
	// URL is the console's.
	URL string
	// Stop stops the server.
	Stop func() error

	dir string
	// behind is how far the server's records are dated back, as a time.Duration.
	behind atomic.Int64
}

// folders keeps a server or a node out of the machine's own folders.
func folders(dir string) map[string]string {
	flags := map[string]string{"key_type": "ec", "runinterval": "2h"}
	for _, name := range []string{"confdir", "vardir", "codedir", "logdir", "rundir", "publicdir", "ssldir", "vendormoduledir"} {
		flags[name] = filepath.Join(dir, name)
	}
	return flags
}

// Start returns once the day's runs are made. The caller then calls Stop.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{dir: options.Dir}
	flags := folders(filepath.Join(f.dir, "server"))
	flags["codedir"], flags["basemodulepath"], flags["code_settle_time"] = f.path("code"), f.path("code/modules"), "0"
	flags["certname"], flags["bindaddress"], flags["serverport"] = "127.0.0.1", "127.0.0.1", "0"
	flags["autosign"], flags["console_address"] = f.path("autosign.conf"), cmp.Or(options.ConsoleAddress, "127.0.0.1:0")
	if err := f.prepare(); err != nil {
		return nil, err
	}
	config, err := server.Load(flags)
	if err != nil {
		return nil, err
	}
	config.Engine = options.Engine
	config.RecordClock = func() time.Time { return time.Now().Add(-time.Duration(f.behind.Load())) }
	// The day's failures are meant, so nothing is logged until it is over.
	var level slog.LevelVar
	level.Set(slog.LevelError + 1)
	if f.Server, err = server.Listen(ctx, config, slog.New(slog.NewTextHandler(options.Errors, &slog.HandlerOptions{Level: &level}))); err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- f.Serve(serving) }()
	f.Stop = func() error {
		stop()
		return <-stopped
	}
	base, err := config.ConsoleURL()
	if err == nil {
		_, port, _ := net.SplitHostPort(f.ConsoleAddress) // The listener wrote it.
		base.Host = net.JoinHostPort(base.Hostname(), port)
		f.URL, err = base.String(), f.playDay(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, f.Stop())
	}
	level.Set(slog.LevelError)
	return f, nil
}

func (f *Fleet) path(parts ...string) string {
	return filepath.Join(f.dir, filepath.Join(parts...))
}

func (f *Fleet) write(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(f.path(path)), 0o755), os.WriteFile(f.path(path), []byte(content), 0o644))
}

// silence takes an agent's log, which its report has too.
type silence struct{}

func (silence) Log(diag.Entry) {}

// run makes one run of a node. One that fails is no error, as long as it reports.
func (f *Fleet) run(ctx context.Context, n node, noop bool) error {
	flags := folders(f.path("agents", n.host))
	flags["server"], flags["serverport"], _ = net.SplitHostPort(f.Address) // The listener wrote it.
	flags["certname"], flags["environment"], flags["noop"] = n.name(), n.environment, strconv.FormatBool(noop)
	flags["show_diff"], flags["waitforcert"], flags["cloud_metadata"] = "true", "0", "false"
	// Every node is this machine, so what tells them apart comes as external facts.
	flags["pluginfactsource"] = "puppet:///modules/machines/" + n.host
	s, err := settings.Load(settings.Options{Section: settings.Agent, Flags: flags})
	if err == nil {
		_, err = agent.Once(ctx, s, agent.Request{}, apply.Output{Log: silence{}, Level: diag.Info, Stdout: io.Discard})
	}
	return err
}

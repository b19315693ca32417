package bunraku

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// remoteTaskCommand is what an orchestrating bunraku runs on each host.
func (a *app) remoteTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:    remote.ServeCommand,
		Hidden: true,
		Args:   cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return remote.Serve(args, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// newPool returns a pool that can use this machine, and ask on its terminal for a passphrase.
// Pause keeps the screen still meanwhile.
func newPool(o remote.Options, s *settings.Settings, pause func(during func())) *remote.Pool {
	o.LocalDir = filepath.Join(s.String(setting.VarDir), "remote")
	if term.IsTerminal(int(os.Stdin.Fd())) {
		o.Passphrase = func(path string) (passphrase []byte, err error) {
			pause(func() { passphrase, err = askSecret("Passphrase for " + path) })
			return passphrase, err
		}
	}
	return remote.NewPool(o)
}

// askSecret reads a line from the terminal without showing it.
func askSecret(question string) ([]byte, error) {
	fmt.Fprintf(os.Stderr, "%s: ", question)
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}

// errInterrupted ends a workflow at a signal.
var errInterrupted = errors.New("interrupted: the steps under way go on at their hosts")

// untilSignal returns a context that ends at the first signal. A second one kills the process.
func untilSignal(parent context.Context) (context.Context, func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	signalled, release := signal.NotifyContext(parent, signals...)
	ctx, cancel := context.WithCancelCause(parent)
	context.AfterFunc(signalled, func() {
		release()
		cancel(errInterrupted)
	})
	return ctx, release
}

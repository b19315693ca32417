package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"bunraku/internal/host"
)

// localLink reaches this machine through a child process. Its tasks outlive us, as a host's do.
type localLink struct {
	program string
	where   places
}

func (p *Pool) openLocal() (link, error) {
	if p.options.LocalDir == "" {
		return nil, errors.New("nothing may run on the orchestrating machine itself")
	}
	program, err := p.builds.path(OwnPlatform)
	return localLink{program, places{State: p.options.LocalDir, Home: host.ExpandHome("~")}}, err
}

func (localLink) alive() bool      { return true }
func (localLink) close()           {}
func (l localLink) places() places { return l.where }

func (l localLink) converse(ctx context.Context, talk conversation) error {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer in.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		theirIn.Close()
		return err
	}
	defer out.Close()
	command := host.Command{Args: []string{l.program, ServeCommand}, KeepLocale: true, KeepUserEnv: true}
	child, err := host.Start(ctx, command, host.Files{Stdin: theirIn, Stdout: theirOut})
	theirIn.Close()
	theirOut.Close()
	if err != nil {
		return err
	}
	said := talk(in, out)
	in.Close()
	_, _ = io.Copy(io.Discard, out)
	result, err := child.Wait()
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("%s ended with status %d", command, result.Status)
	}
	if err != nil {
		return err
	}
	return said
}

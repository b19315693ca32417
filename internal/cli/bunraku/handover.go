package bunraku

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/handover"
	"bunraku/internal/settings"
)

// handOver returns the server of --server. It refuses the flags for SSH, and
// the given settings, since the server and its workers use their own.
func (a *app) handOver(cmd *cobra.Command, local ...string) (_ *handover.Server, _ *settings.Settings, err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if strings.HasPrefix(f.Name, "ssh-") || f.Name == "no-sudo" || f.Name == "build" {
			err = fmt.Errorf("with --server, the workers connect to the hosts: give --%s to 'bunraku-server worker'", f.Name)
		}
	})
	for _, name := range local {
		if _, given := a.flags[name]; given {
			err = fmt.Errorf("with --server, the server uses its own code, so no %s can be given; choose with --environment", name)
		}
	}
	if a.flags["server"] == "" {
		err = errors.New("--server is empty")
	}
	if err != nil {
		return nil, nil, err
	}
	a.lenient = true
	s, err := a.settings(settings.User)
	if err != nil {
		return nil, nil, err
	}
	server, err := operatorClient(s, a.logger(s))
	return &handover.Server{Client: server}, s, err
}

func operatorClient(s *settings.Settings, log diag.Logger) (*client.Client, error) {
	id, err := client.SSL{Settings: s, Log: log}.Load()
	if err != nil {
		return nil, fmt.Errorf("--server needs an operator's certificate, from 'bunraku-server ca generate NAME --ca-client': %w", err)
	}
	return client.New(s, id, log), nil
}

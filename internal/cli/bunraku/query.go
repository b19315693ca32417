package bunraku

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

func (a *app) queryCommand() *cobra.Command {
	const details = "It asks the server in --server or puppet.conf, with an operator's certificate or one in its query_allowlist."
	return cli.QueryCommand("bunraku", details, func(cmd *cobra.Command, q value.Value) ([]byte, error) {
		a.lenient = true
		s, err := a.settings(settings.User)
		if err != nil {
			return nil, err
		}
		return askServer(cmd.Context(), s, a.logger(s), q)
	})
}

// askServer returns the JSON array that answers a query.
func askServer(ctx context.Context, s *settings.Settings, log diag.Logger, query value.Value) ([]byte, error) {
	id, err := client.SSL{Settings: s, Log: log}.Load()
	if err != nil {
		return nil, fmt.Errorf("a query needs an operator's certificate, from 'bunraku-server ca generate NAME --ca-client': %w", err)
	}
	server := client.New(s, id, log)
	defer server.Close()
	if _, err := server.SelectServer(ctx); err != nil {
		return nil, err
	}
	return server.Query(ctx, query)
}

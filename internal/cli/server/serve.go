package server

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bunraku/internal/server"
	"bunraku/internal/server/durable"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: "Runs the server in the foreground, and logs to standard error. On its first start it makes its\n" +
			"database, and takes over the Puppet CA in cadir or makes a new one.\n\n" +
			"SIGTERM lets requests finish and then stops it. SIGHUP makes it read all code afresh.\n\n" +
			"The usual settings are --bindaddress, --serverport, --autosign, --dns_alt_names and --metrics_address.",
		Example: "  bunraku-server serve --certname puppet.example.com --autosign /etc/puppet/autosign.conf",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd) },
	}
}

func (a *app) serve(cmd *cobra.Command) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	log := newLog(cmd.ErrOrStderr(), config.Settings)
	for _, warning := range config.Settings.Warnings() {
		log.Warn(warning.Error())
	}
	if config.Settings.String(setting.TemporalAddress) != "" {
		engine, err := durable.New(config.Settings, log)
		if err != nil {
			return err
		}
		defer engine.Close()
		config.Engine = engine
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal does not wait
	s, err := server.Listen(ctx, config, log)
	if err != nil {
		return err
	}
	go func() {
		for {
			select {
			case <-hangups:
				log.Info("reading all code afresh")
				s.Environments.Reload()
			case <-ctx.Done():
				return
			}
		}
	}()
	return s.Serve(ctx)
}

func newLog(out io.Writer, s *settings.Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelError}
	switch s.String(setting.LogLevel) {
	case "debug", "info":
		options.Level = slog.LevelDebug
	case "notice":
		options.Level = slog.LevelInfo
	case "warning":
		options.Level = slog.LevelWarn
	}
	if s.String(setting.LogFormat) == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

package server

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"os/user"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/server/console"
	"bunraku/internal/server/console/demo"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

// maxLoginName keeps a name fit for a list and a log.
const maxLoginName = 100

func (a *app) consoleCommand() *cobra.Command {
	var all bool
	revoke := &cobra.Command{
		Use:     "revoke [ID|NAME]...",
		Short:   "End logins, and links that have not been used",
		Long:    "Ends the login with an ID, or all of a name's. Every replica refuses them from its next request.",
		Example: "  bunraku-server console revoke ada\n  bunraku-server console revoke --all",
		RunE:    a.withStore(false, func(s session, args []string) error { return revokeLogins(s, args, all) }),
	}
	revoke.Flags().BoolVar(&all, "all", false, "end every login")
	return cli.Group("console", "Let people see the fleet in a browser",
		&cobra.Command{
			Use:   "login [NAME]",
			Short: "Print a link that starts a login",
			Long: "Prints a link that works once, within ten minutes. It starts a login that lasts for console_login_ttl.\n" +
				"The name is for lists and the log, and is yours unless you give another.",
			Example: "  bunraku-server console login ada",
			Args:    cobra.MaximumNArgs(1),
			RunE:    a.withStore(false, printLoginLink),
		},
		a.formatted(&cobra.Command{
			Use: "list", Short: "List logins, and links that have not been used", Example: "  bunraku-server console list",
			Args: cobra.NoArgs, RunE: a.withStore(false, listLogins),
		}),
		revoke,
		&cobra.Command{
			Use:   "demo",
			Short: "Show the console with an example fleet",
			Long: "Starts a server on loopback, has a dozen example nodes make a day's runs against it, and prints a link to\n" +
				"its console. It needs no root. All that it writes is in a temporary folder, which Ctrl-C removes.\n\n" +
				"Of the settings it takes only --console_address.",
			Example: "  bunraku-server console demo",
			Args:    cobra.NoArgs,
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.runDemo(cmd) },
		})
}

// loginName returns the name that was given, or that of whoever runs the command.
func loginName(args []string) (string, error) {
	name := os.Getenv("SUDO_USER")
	if len(args) > 0 {
		name = strings.TrimSpace(args[0])
	} else if name == "" {
		current, err := user.Current()
		if err != nil {
			return "", fmt.Errorf("give a name for the login, since yours is not known: %w", err)
		}
		name = current.Username
	}
	if name == "" || len(name) > maxLoginName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return "", fmt.Errorf("a login's name must be 1 to %d bytes of printable text, not %.100q", maxLoginName, name)
	}
	return name, nil
}

func printLoginLink(s session, args []string) error {
	base, err := s.config.ConsoleURL()
	if err != nil {
		return err
	}
	name, err := loginName(args)
	if err != nil {
		return err
	}
	link, err := console.NewLoginLink(s.Context(), s.db, base.String(), name)
	if err == nil {
		_, err = fmt.Fprintln(s.OutOrStdout(), link)
	}
	return err
}

func listLogins(s session, _ []string) error {
	logins, err := s.db.Logins(s.Context(), time.Now())
	if err != nil {
		return err
	}
	return printList(s, logins, "ID NAME STATE CREATED EXPIRES", func(l store.Login) []string {
		state := "link"
		if l.Started {
			state = "login"
		}
		return []string{l.ID, l.Name, state, when(l.Created), when(l.Expires)}
	})
}

func revokeLogins(s session, args []string, all bool) error {
	if all == (len(args) > 0) {
		return errors.New("give the IDs or names to revoke, or else --all")
	}
	logins, err := s.db.Logins(s.Context(), time.Now())
	if err != nil {
		return err
	}
	for _, l := range logins {
		if !all && !slices.Contains(args, l.ID) && !slices.Contains(args, l.Name) {
			continue
		}
		if err := s.db.RevokeLogin(s.Context(), l.ID); err != nil {
			return err
		}
		fmt.Fprintf(s.OutOrStdout(), "Revoked %s of %s\n", l.ID, l.Name)
	}
	for _, arg := range args {
		if !slices.ContainsFunc(logins, func(l store.Login) bool { return l.ID == arg || l.Name == arg }) {
			err = errors.Join(err, fmt.Errorf("no login has the ID or name %q; 'bunraku-server console list' shows them", arg))
		}
	}
	return err
}

func (a *app) runDemo(cmd *cobra.Command) error {
	for name := range a.flags {
		if name != "console_address" {
			return fmt.Errorf("the demo has its own settings, so it does not take --%s", name)
		}
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "bunraku-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd.PrintErrln("Making a day of runs in", dir)
	fleet, err := demo.Start(ctx, demo.Options{Dir: dir, ConsoleAddress: a.flags["console_address"], Errors: cmd.ErrOrStderr()})
	if ctx.Err() != nil && err != nil {
		return nil
	} else if err != nil {
		return err
	}
	link, err := console.NewLoginLink(ctx, fleet.Store, fleet.URL, "demo")
	if err == nil {
		cmd.PrintErrf("For another link: bunraku-server console login --vardir %s --console_url %s\n", fleet.Settings.String(setting.VarDir), fleet.URL)
		cmd.PrintErrln("Open this one within ten minutes. Ctrl-C stops the server and removes the folder.")
		fmt.Fprintln(cmd.OutOrStdout(), link)
		<-ctx.Done()
	}
	return errors.Join(err, fleet.Stop())
}

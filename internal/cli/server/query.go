package server

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/server/queryapi"
	"bunraku/internal/value"
)

func (a *app) queryCommand() *cobra.Command {
	const details = "It reads the database, or the PuppetDB that puppetdb.conf names."
	return cli.QueryCommand("bunraku-server", details, func(cmd *cobra.Command, q value.Value) (rows []byte, err error) {
		err = a.withStore(false, func(s session, _ []string) error {
			queries, err := s.queries()
			if err != nil {
				return err
			}
			s.warnOfUnconverted()
			rows, err = queries.Ask(s.Context(), q, false)
			return err
		})(cmd, nil)
		return rows, err
	})
}

func (s session) queries() (*queryapi.Service, error) {
	return s.config.Queries(s.db, newLog(s.ErrOrStderr(), s.config.Settings))
}

func (s session) warnOfUnconverted() {
	waiting, _ := s.db.HasUnconvertedReports(s.Context()) // the command's own reading reports a fault
	if waiting {
		s.PrintErrln("Warning: the oldest reports are left out until the server has converted them from the earlier release's form")
	}
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [URL]",
		Short: "Copy a PuppetDB's nodes, facts, catalogs and exported resources",
		Long: "Copies each node of the PuppetDB at a URL, or of the one that puppetdb.conf names, with this machine's\n" +
			"certificate from ssldir. What the server has of a node stays if it is as new, so it is safe to repeat.\n" +
			"Reports are not copied. PuppetDB has no Sensitive attributes, so an export lacks them until its node next runs.",
		Example: "  bunraku-server import https://puppetdb.example.com:8081",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.withStore(true, func(s session, args []string) error { return importNodes(s, append(args, "")[0]) }),
	}
}

func importNodes(s session, url string) error {
	remote, err := s.config.PuppetDB(url, newLog(s.ErrOrStderr(), s.config.Settings))
	if err != nil {
		return err
	} else if remote == nil {
		return errors.New("give the URL of a PuppetDB, since puppetdb.conf names none")
	}
	defer remote.Close()
	results, err := remote.Import(s.Context(), s.db)
	if err != nil {
		return err
	}
	var nodes, inactive, resources, exports int
	for _, r := range results {
		if r.Err != nil {
			err = errors.Join(err, fmt.Errorf("cannot import %s: %w", diag.PrintableLine(r.Node), r.Err))
			continue
		}
		nodes, resources, exports = nodes+1, resources+r.Resources, exports+r.Exports
		if r.Inactive {
			inactive++
		}
	}
	s.Printf("Imported %d of %d nodes (%d inactive), with %d resources (%d exported)\n", nodes, len(results), inactive, resources, exports)
	return err
}

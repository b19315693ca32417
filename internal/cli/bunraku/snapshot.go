package bunraku

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/review/fleet"
)

func (a *app) snapshotCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "snapshot FILE --server NAME",
		Short: "Save what a server knows of its nodes, to review code without it",
		Long: "Save the facts, trusted data, classification and exports of a server's nodes, for the flag --snapshot of\n" +
			"check, diff, explain and lookup. The repository is compiled for them, and the answers to its queries are saved too.",
		Example: "  bunraku snapshot fleet.json --server puppet.example.com\n  bunraku diff main --snapshot fleet.json",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.snapshot(cmd, args[0], dir) },
	}
	cmd.Flags().StringVar(&dir, "repo", ".", "the `folder` of the control repository whose queries are to be answered")
	return cmd
}

func (a *app) snapshot(cmd *cobra.Command, path, dir string) error {
	if a.flags["server"] == "" {
		return errors.New("name the server with --server")
	}
	ctx, release := interruptible(cmd.Context())
	defer release()
	repo, log, err := a.openRepo(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	server, err := operatorClient(repo.Site.Settings, log)
	if err != nil {
		return err
	}
	recorder, err := fleet.Record(ctx, server)
	if err != nil {
		return err
	}
	around := review.Surroundings{Fleet: recorder.Fleet, Environment: repo.Site.Environment.Name}
	err = review.Each(ctx, len(recorder.Members), func(i int) error {
		member := recorder.Members[i]
		if member.Environment != around.Environment {
			return nil
		}
		return repo.Compile(ctx, around.Member(member.Name), false, diag.LoggerFunc(func(diag.Entry) {}), func(c *review.Compiled) {
			if c.Err != nil {
				log.Log(diag.Entry{Level: diag.Warning, Message: member.Name + " does not compile, so answers to its queries may be missing; 'bunraku check' says why"})
			}
		})
	})
	if err == nil {
		err = recorder.Save(path)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Saved %s and %s in %s\n", review.Count(len(recorder.Members), "node"), review.Count(recorder.Queries(), "query answer"), path)
	return err
}

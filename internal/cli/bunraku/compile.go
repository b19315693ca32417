package bunraku

import (
	"context"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

func (a *app) compileCommand() *cobra.Command {
	var node nodeFlags
	cmd := &cobra.Command{
		Use:   "compile [MANIFEST]",
		Short: "Print a node's catalog",
		Long: "Compile a manifest, a folder of manifests, or else the environment's own, and print the\n" +
			"catalog in Puppet's JSON format. Sensitive values are in the clear. Nothing is applied.",
		Example: "  bunraku compile site.pp --modulepath modules --facts web01.json --certname web01.example.com",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.flags["manifest"] = args[0]
			}
			_, session, err := a.session(cmd.Context(), node)
			if err != nil {
				return err
			}
			defer session.Close()
			compiled, err := session.Compile(nil)
			if err != nil {
				return err
			}
			wire, err := compiled.Encode()
			if err == nil {
				_, err = cli.Data(cmd).Write(append(wire, '\n'))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&node.factsFile, "facts", "", "a JSON or YAML `file` of the node's facts, in place of this machine's")
	return cmd
}

// nodeFlags are the flags that describe the node which code is evaluated for.
type nodeFlags struct {
	name, factsFile string
	// overLocal lays the file's facts over this machine's, which they otherwise replace.
	overLocal bool
}

func (a *app) session(ctx context.Context, f nodeFlags) (*compile.Site, *compile.Session, error) {
	site, log, err := a.site(settings.User)
	if err != nil {
		return nil, nil, err
	}
	var given *value.Hash
	if f.factsFile != "" {
		if given, err = compile.ReadFacts(f.factsFile); err != nil {
			return nil, nil, err
		}
	}
	node := compile.Node{Facts: facts.FromHash(given)}
	if given == nil || f.overLocal {
		if node, err = site.LocalNode(ctx, facts.Options{}, log); err != nil {
			return nil, nil, err
		}
		node.Facts = node.Facts.With(given)
	}
	node.Name = f.name
	session, err := site.Session(ctx, node, log)
	return site, session, err
}

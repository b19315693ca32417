package bunraku

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"bunraku/internal/catalog"
	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/orchestrate/application"
	"bunraku/internal/settings"
)

func (a *app) appCommand() *cobra.Command {
	var format string
	show := &cobra.Command{
		Use:   "show [MANIFEST]",
		Short: "Show an environment's applications, and the order of their nodes",
		Long: "Evaluates the site of a manifest, a folder of manifests, or else the environment's own, with no facts.\n" +
			"The JSON is Puppet's environment catalog. No node is contacted.",
		Example: "  bunraku app show site.pp --modulepath modules\n" +
			"  bunraku app show --environment staging --format dot | dot -Tsvg > applications.svg",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "text" && format != "json" && format != "dot" {
				return fmt.Errorf("--format must be text, json or dot, not %q", format)
			}
			if len(args) > 0 {
				a.flags["manifest"] = args[0]
			}
			s, err := a.settings(settings.User)
			if err != nil {
				return err
			}
			_, env, err := a.environmentCatalog(cmd.Context(), s)
			if err != nil {
				return err
			}
			shown, err := showApplications(env, format)
			if err == nil {
				_, err = fmt.Fprint(cli.Data(cmd), shown)
			}
			return err
		},
	}
	show.Flags().StringVar(&format, "format", "text", "text, json or dot")
	group := cli.Group("app", "Show applications that span nodes", show)
	group.Long = "Reads the applications and the site of Puppet code. 'bunraku job' runs them."
	group.Example = show.Example
	return group
}

func (a *app) environmentCatalog(ctx context.Context, s *settings.Settings) (*compile.Site, *catalog.Environment, error) {
	log := a.logger(s)
	site, err := compile.NewSite(s, log)
	if err != nil {
		return nil, nil, err
	}
	env, err := site.EnvironmentCatalog(ctx, nil, log)
	return site, env, err
}

func showApplications(env *catalog.Environment, format string) (string, error) {
	order, err := application.NewOrder(env)
	switch {
	case err != nil:
		return "", err
	case format == "text":
		return order.Text(), nil
	case format == "dot":
		return order.Dot(), nil
	}
	wire, err := env.Encode()
	return string(wire) + "\n", err
}

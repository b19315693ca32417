package bunraku

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

type factsFlags struct {
	facts.Options
	format            string
	legacy, valueOnly bool
}

func (a *app) factsCommand() *cobra.Command {
	var f factsFlags
	show := func(cmd *cobra.Command, queries []string) error { return a.showFacts(cmd, f, queries) }
	cmd := &cobra.Command{
		Use:   "facts [QUERY...]",
		Short: "Print this machine's facts",
		Long: "Print all facts, or those that the queries name, with the external and Ruby facts of the\n" +
			"environment's modules. A query is a name, or a path such as os.release.major.",
		Example: "  bunraku facts\n  bunraku facts show networking.ip --value-only",
		Args:    cobra.ArbitraryArgs,
		RunE:    show,
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "show [QUERY...]",
		Short:   "Print facts, as the bare command does",
		Example: "  bunraku facts show os.name --value-only",
		RunE:    show,
	}, &cobra.Command{
		Use:     "find",
		Short:   "Print facts as a node sends them, for --facts",
		Example: "  bunraku facts find > web01.json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.findFacts(cmd, f) },
	})
	flags := cmd.PersistentFlags()
	addRenderFlags(flags, &f.format, "console", "the `format`: console, json or yaml")
	flags.BoolVar(&f.legacy, "show-legacy", false, "print flat facts such as osfamily too")
	flags.BoolVar(&f.valueOnly, "value-only", false, "print only the value of the one query")
	flags.StringVar(&f.ConfigFile, "config-file", "", "Facter's configuration `file`")
	flags.StringArrayVar(&f.CustomDirs, "custom-dir", nil, "a `folder` of Ruby facts")
	flags.StringArrayVar(&f.ExternalDirs, "external-dir", nil, "a `folder` of external facts")
	flags.BoolVar(&f.NoBlock, "no-block", false, "ignore the blocklist of facter.conf")
	flags.BoolVar(&f.NoCache, "no-cache", false, "ignore the ttls of facter.conf")
	return cmd
}

func (a *app) withFacts(cmd *cobra.Command, f factsFlags, choose func(*settings.Settings, *facts.Set) value.Value) error {
	a.lenient = true
	site, log, err := a.site(settings.User)
	if err != nil {
		return err
	}
	node, err := site.LocalNode(cmd.Context(), f.Options, log)
	if err != nil {
		return err
	}
	defer node.Close()
	chosen := choose(site.Settings, node.Facts)
	if err := node.Facts.Err(); err != nil {
		return err
	}
	return render(cli.Data(cmd), f.format, chosen)
}

func (a *app) showFacts(cmd *cobra.Command, f factsFlags, queries []string) error {
	if f.valueOnly && len(queries) != 1 {
		return errors.New("--value-only needs exactly one query")
	}
	f.NoClientFacts = true
	a.flags["include_legacy_facts"] = strconv.FormatBool(f.legacy || len(queries) > 0)
	return a.withFacts(cmd, f, func(_ *settings.Settings, set *facts.Set) value.Value {
		answer := func(query string) value.Value {
			if v := set.Query(query); v != value.Undef {
				return v
			}
			return value.String("") // as Puppet prints a fact that has no value
		}
		if len(queries) == 0 {
			return set.All()
		} else if f.valueOnly {
			return answer(queries[0])
		}
		answers := value.NewHash(len(queries))
		for _, query := range queries {
			answers.SetField(query, answer(query))
		}
		return answers
	})
}

func (a *app) findFacts(cmd *cobra.Command, f factsFlags) error {
	return a.withFacts(cmd, f, func(s *settings.Settings, set *facts.Set) value.Value {
		return value.NewHash(3).SetField("name", value.String(s.String(setting.Certname))).SetField("values", set.All()).
			SetField("timestamp", value.String(time.Now().Format("2006-01-02T15:04:05.000000000-07:00")))
	})
}

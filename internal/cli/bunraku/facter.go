package bunraku

import (
	"github.com/spf13/cobra"

	"bunraku/internal/orchestrate/adhoc/onhost"
)

// facterCommand answers a Ruby task that runs the program facter, on a host that has none.
func (a *app) facterCommand() *cobra.Command {
	var asJSON, asYAML, legacy bool
	cmd := &cobra.Command{
		Use:    onhost.FacterCommand + " [QUERY...]",
		Hidden: true,
		RunE: func(cmd *cobra.Command, queries []string) error {
			f := factsFlags{format: "console", legacy: legacy}
			switch {
			case asJSON:
				f.format = "json"
			case asYAML:
				f.format = "yaml"
			}
			f.valueOnly = f.format == "console" && len(queries) == 1
			return a.showFacts(cmd, f, queries)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&asJSON, "json", "j", false, "print JSON")
	flags.BoolVarP(&asYAML, "yaml", "y", false, "print YAML")
	flags.BoolVar(&legacy, "show-legacy", false, "print flat facts too")
	flags.BoolP("puppet", "p", false, "add the modules' facts, as is always done")
	return cmd
}

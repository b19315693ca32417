package bunraku

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/apply"
	"bunraku/internal/cli"
	"bunraku/internal/resource/reference"
)

func (a *app) describeCommand() *cobra.Command {
	var detail reference.Detail
	var list bool
	cmd := &cobra.Command{
		Use:     "describe [TYPE...]",
		Short:   "Explain resource types, native or from modules",
		Example: "  bunraku describe --list\n  bunraku describe file\n  bunraku describe package --short --providers",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 && !list {
				return cmd.Help()
			}
			return a.inspect(cmd.Context(), func(in *apply.Inspector) error {
				if list {
					return listTypes(cmd, in)
				}
				return describeTypes(cmd, in, names, detail)
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&list, "list", "l", false, "list every type")
	flags.BoolVarP(&detail.Short, "short", "s", false, "only name the attributes")
	flags.BoolVarP(&detail.Providers, "providers", "p", false, "explain each provider")
	flags.BoolVarP(&detail.Meta, "meta", "m", false, "include the metaparameters")
	return cmd
}

func describeTypes(cmd *cobra.Command, in *apply.Inspector, names []string, detail reference.Detail) error {
	for _, name := range names {
		schema, err := in.Schema(cmd.Context(), name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(cli.Data(cmd), reference.Describe(schema, detail)); err != nil {
			return err
		}
	}
	return nil
}

func listTypes(cmd *cobra.Command, in *apply.Inspector) error {
	text := "These are the types known to " + cmd.Root().Name() + ":\n"
	for _, name := range in.TypeNames() {
		var summary string
		if schema, err := in.Schema(cmd.Context(), name); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			summary = "cannot be loaded: " + reason
		} else {
			summary = reference.Summary(schema)
		}
		text += fmt.Sprintf("%-15s - %s\n", name, summary)
	}
	_, err := io.WriteString(cli.Data(cmd), text)
	return err
}

package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/orchestrate/blueprint"
	"bunraku/internal/settings"
)

func (a *app) blueprintCommand() *cobra.Command {
	var f blueprintFlags
	var format string
	var verdict cli.Format
	var fetch bool
	load := func(cmd *cobra.Command, path string) (*blueprint.Blueprint, error) {
		a.lenient = true
		s, err := a.settings(settings.User)
		if err != nil {
			return nil, err
		}
		_, b, err := f.read(cmd, s, path, nil, fetch)
		return b, err
	}
	validate := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a blueprint",
		Long: "Checks a blueprint and its imports without using the network, prints every error with its file and line, " +
			"and exits 1 if there is one. An input that has no value is not an error.",
		Example: "  bunraku blueprint validate blueprint.yaml --inputs production.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if verdict.IsJSON() {
				return f.printVerdict(cmd, func() (*blueprint.Blueprint, error) { return load(cmd, args[0]) })
			}
			b, err := load(cmd, args[0])
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), args[0], "is valid")
			for _, input := range b.Inputs {
				if input.Value == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "The input %q has no value yet\n", input.Name)
				}
			}
			return nil
		},
	}
	graph := &cobra.Command{
		Use:     "graph FILE",
		Short:   "Draw a blueprint's topology",
		Long:    "Prints the nodes of a valid blueprint, each after those that it depends on, and their relationships.",
		Example: "  bunraku blueprint graph blueprint.yaml --format dot | dot -Tsvg > topology.svg",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := load(cmd, args[0])
			if err != nil {
				return err
			}
			drawing, err := b.Draw(format)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), drawing)
			}
			return err
		},
	}
	verdict.Add(validate.Flags())
	graph.Flags().StringVar(&format, "format", "text", "text, dot or mermaid")
	group := cli.Group("blueprint", "Check and draw Cloudify blueprints", validate, graph)
	group.Long = "Reads Cloudify blueprints that use the Puppet plugin. 'bunraku deploy' installs them."
	group.Example = validate.Example
	f.add(group.PersistentFlags())
	group.PersistentFlags().BoolVar(&fetch, "fetch-imports", false, "fetch the imports that are neither local nor built in")
	return group
}

// blueprintFlags give a blueprint its inputs.
type blueprintFlags struct {
	files, values []string
	// faults, if set, is given them in place of standard error.
	faults func(blueprint.Fault)
}

// printVerdict prints what load finds as JSON.
func (f *blueprintFlags) printVerdict(cmd *cobra.Command, load func() (*blueprint.Blueprint, error)) error {
	type fault struct {
		Level   string `json:"level"`
		File    string `json:"file"`
		Line    int32  `json:"line"`
		Column  int32  `json:"column"`
		Message string `json:"message"`
		Hint    string `json:"hint,omitempty"`
	}
	verdict := struct {
		Valid   bool     `json:"valid"`
		Faults  []fault  `json:"faults"`
		Missing []string `json:"inputs_without_value"`
	}{Faults: []fault{}, Missing: []string{}}
	f.faults = func(found blueprint.Fault) {
		e, level := found.Error, map[bool]string{false: "error", true: "warning"}[found.Warning]
		verdict.Faults = append(verdict.Faults, fault{level, e.Pos.File(), e.Pos.Line, e.Pos.Column, e.Message, e.Hint})
	}
	b, err := load()
	if err != nil && len(verdict.Faults) == 0 {
		return err
	}
	if verdict.Valid = b != nil; verdict.Valid {
		for _, input := range b.Inputs {
			if input.Value == nil {
				verdict.Missing = append(verdict.Missing, input.Name)
			}
		}
	}
	return cmp.Or(cli.PrintJSON(cmd.OutOrStdout(), verdict), err)
}

func (f *blueprintFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.files, "inputs", "i", nil, "a YAML `FILE` of values for inputs; may be repeated, and the last wins")
	flags.StringArrayVar(&f.values, "input", nil, "one input, as `NAME=VALUE`, which wins over the files; may be repeated")
}

// read reads a blueprint with the flags' inputs after earlier ones. It prints
// faults on standard error, which keeps them out of a drawing.
func (f *blueprintFlags) read(cmd *cobra.Command, s *settings.Settings, path string, inputs []blueprint.Given, online bool) (*blueprint.Source, *blueprint.Blueprint, error) {
	for _, file := range f.files {
		given, err := blueprint.ReadInputs(file)
		if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, given)
	}
	for _, text := range f.values {
		name, v, found := strings.Cut(text, "=")
		if !found || name == "" {
			return nil, nil, errors.New("--input takes NAME=VALUE")
		}
		inputs = append(inputs, blueprint.Given{Input: name, Text: v})
	}
	var fetch blueprint.Fetcher
	if online {
		fetch = func(address string, read func(io.Reader) error) error {
			client, err := download.New(s.DownloadOptions())
			if err != nil {
				return err
			}
			return client.Get(cmd.Context(), address, func(r *download.Response) error { return read(r.Body) })
		}
	}
	source, b, faults := blueprint.Read(path, inputs, fetch)
	for _, fault := range faults {
		switch {
		case f.faults != nil:
			f.faults(fault)
		case fault.Warning:
			cmd.PrintErrln("Warning:", diag.Render(fault.Error))
		default:
			cmd.PrintErrln("Error:", diag.Render(fault.Error))
		}
	}
	if b == nil {
		return nil, nil, cli.Exit(1)
	}
	return source, b, nil
}

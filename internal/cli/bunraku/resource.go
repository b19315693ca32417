package bunraku

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/cli"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

type resourceFlags struct {
	toYAML, types, fail bool
	params              []string
}

func (a *app) resourceCommand() *cobra.Command {
	var f resourceFlags
	cmd := &cobra.Command{
		Use:   "resource TYPE [NAME [ATTRIBUTE=VALUE...]]",
		Short: "List, show or change resources without a manifest",
		Long: "Print the machine's resources of a type, or one of them, as Puppet code.\n" +
			"Given attributes, change that resource first.",
		Example: "  bunraku resource user\n  bunraku resource file /etc/hosts\n  bunraku resource package curl ensure=installed",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.inspect(cmd.Context(), func(in *apply.Inspector) error { return f.run(cmd, in, args) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.toYAML, "to_yaml", "y", false, "print YAML, as Hiera and create_resources take it")
	flags.BoolVarP(&f.types, "types", "t", false, "list the names of the types")
	flags.BoolVarP(&f.fail, "fail", "f", false, "exit with 1 if the change fails")
	flags.StringArrayVarP(&f.params, "param", "p", nil, "also print this parameter")
	return cmd
}

func (a *app) inspect(ctx context.Context, work func(*apply.Inspector) error) error {
	s, err := a.settings(settings.User)
	if err != nil {
		return err
	}
	output, finish, err := a.output(s)
	if err != nil {
		return err
	}
	defer finish()
	output.Progress = nil // what is printed afterwards would land on its line
	in, err := apply.NewInspector(ctx, s, output)
	if err != nil {
		return err
	}
	defer in.Close()
	return work(in)
}

func (f resourceFlags) run(cmd *cobra.Command, in *apply.Inspector, args []string) error {
	if f.types {
		_, err := fmt.Fprintln(cli.Data(cmd), strings.Join(in.TypeNames(), "\n"))
		return err
	}
	if len(args) == 0 {
		return errors.New("You must specify the type to display")
	}
	schema, err := in.Schema(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	decl, err := parseDeclaration(args)
	if err != nil {
		return err
	}
	found, failed, err := findOrChange(cmd.Context(), in, decl, len(args))
	if err != nil {
		return err
	}
	for _, r := range found {
		f.addParameters(r, decl, schema)
		tidyForPrinting(r)
	}
	if f.toYAML {
		_, err = cli.Data(cmd).Write(resourcesAsYAML(schema.Name, found))
	} else {
		_, err = io.WriteString(cli.Data(cmd), resourcesAsCode(found))
	}
	if err == nil && failed && f.fail {
		return cli.Exit(1)
	}
	return err
}

func parseDeclaration(args []string) (*catalog.Resource, error) {
	if len(args) == 1 {
		return apply.NewDeclaration(args[0], ""), nil
	}
	decl := apply.NewDeclaration(args[0], args[1])
	for _, arg := range args[2:] {
		name, text, _ := strings.Cut(arg, "=")
		if name == "" || text == "" {
			return nil, fmt.Errorf("Invalid parameter setting %s", arg)
		}
		decl.Set(name, value.String(text))
	}
	return decl, nil
}

func findOrChange(ctx context.Context, in *apply.Inspector, decl *catalog.Resource, words int) (found []*catalog.Resource, failed bool, err error) {
	var one *catalog.Resource
	switch words {
	case 1:
		found, err = in.List(ctx, decl.Type)
		return found, false, err
	case 2:
		one, err = in.Show(ctx, decl.Type, decl.Title)
	default:
		one, failed, err = in.Change(ctx, decl)
	}
	return []*catalog.Resource{one}, failed, err
}

// addParameters adds what --param asks for: the value given, or else the default.
func (f resourceFlags) addParameters(r, decl *catalog.Resource, schema *resource.Schema) {
	for _, name := range f.params {
		if a := schema.Attribute(name); a != nil && !a.IsProperty() && r.Param(name) == nil {
			if v, given := decl.Get(name); given {
				r.Set(name, v)
			} else if a.Default != nil {
				r.Set(name, a.Default)
			}
		}
	}
}

// tidyForPrinting drops empty values, and sorts the rest by name with ensure first.
func tidyForPrinting(r *catalog.Resource) {
	r.Params = slices.DeleteFunc(r.Params, func(p catalog.Param) bool {
		text := p.Value.String()
		return slices.Contains([]string{"", "[]", "{}"}, text) || r.Type == "File" && p.Name == "target" && text == "notlink"
	})
	key := func(p catalog.Param) string {
		if p.Name == "ensure" {
			return ""
		}
		return p.Name
	}
	slices.SortFunc(r.Params, func(a, b catalog.Param) int { return cmp.Compare(key(a), key(b)) })
}

func resourcesAsCode(found []*catalog.Resource) string {
	var out strings.Builder
	for _, r := range found {
		width := 0
		for _, p := range r.Params {
			width = max(width, len(p.Name))
		}
		fmt.Fprintf(&out, "%s { %s:\n", strings.ToLower(r.Type), value.Quote(r.Title))
		for _, p := range r.Params {
			fmt.Fprintf(&out, "  %-*s => %s,\n", width, p.Name, resource.Display(p.Value))
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func resourcesAsYAML(typeName string, found []*catalog.Resource) []byte {
	byTitle := value.NewHash(len(found))
	for _, r := range found {
		attributes := value.NewHash(len(r.Params))
		for _, p := range r.Params {
			attributes.SetField(p.Name, p.Value)
		}
		byTitle.SetField(r.Title, attributes)
	}
	return yaml.Append(nil, value.NewHash(1).SetField(typeName, byTitle))
}

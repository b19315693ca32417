package bunraku

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/limit"
	"bunraku/internal/value"
)

func (a *app) eppCommand() *cobra.Command {
	return cli.Group("epp", "Render and check EPP templates", a.eppRenderCommand(), a.eppValidateCommand())
}

type eppRenderFlags struct {
	source, values, valuesFile string
	node                       nodeFlags
	header, noHeader           bool
}

func (a *app) eppRenderCommand() *cobra.Command {
	f := eppRenderFlags{node: nodeFlags{overLocal: true}}
	cmd := &cobra.Command{
		Use:   "render [TEMPLATE... | -e SOURCE]",
		Short: "Print what templates give",
		Long: "Render each TEMPLATE, which is MODULE/NAME or a path; without one, standard input.\n" +
			"Templates see this machine's facts, and the variables that --values assigns.",
		Example: "  bunraku epp render motd/motd.epp --values '{ owner => \"ops\" }'\n" +
			"  bunraku epp render -e '<%= $facts[\"kernel\"] %>'",
		RunE: func(cmd *cobra.Command, args []string) error { return a.eppRender(cmd, args, f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.source, "e", "e", "", "render this `source`")
	flags.StringVar(&f.values, "values", "", "Puppet `code` that ends in a hash of arguments, or in undef")
	flags.StringVar(&f.valuesFile, "values_file", "", "a .pp or .yaml `file` of arguments, which --values overrides")
	flags.StringVar(&f.node.factsFile, "facts", "", "a JSON or YAML `file` of facts, which override this machine's")
	flags.StringVar(&f.node.name, "node", "", "the `name` of a node, whose facts --facts gives")
	flags.BoolVar(&f.header, "header", true, "print each template's name when there are several")
	flags.BoolVar(&f.noHeader, "no-header", false, "join the results with nothing between them")
	return cmd
}

func (a *app) eppRender(cmd *cobra.Command, names []string, f eppRenderFlags) error {
	site, session, err := a.session(cmd.Context(), f.node)
	if err != nil {
		return err
	}
	defer session.Close()
	args, err := f.arguments(session)
	if err != nil {
		return err
	}
	templates, err := f.templates(cmd, site, names)
	if err != nil {
		return err
	}
	var out strings.Builder
	for i, template := range templates {
		if len(templates) > 1 && f.header && !f.noHeader {
			out.WriteString(strings.Repeat("\n", min(i, 1)) + "--- " + names[i] + "\n")
		}
		text, err := session.Render(template, args)
		if err != nil {
			return err
		}
		out.WriteString(text)
	}
	_, err = fmt.Fprintln(cli.Data(cmd), strings.TrimSuffix(out.String(), "\n"))
	return err
}

func (f eppRenderFlags) arguments(session *compile.Session) (args *value.Hash, err error) {
	if f.valuesFile != "" {
		if args, err = session.ValuesFile(f.valuesFile); err != nil {
			return nil, err
		}
	}
	given, err := session.Values(&diag.Source{Name: "values-hash", Text: f.values})
	if given != nil {
		args = args.Merge(given)
	}
	return args, err
}

func (f eppRenderFlags) templates(cmd *cobra.Command, site *compile.Site, names []string) ([]*syntax.Template, error) {
	if cmd.Flags().Changed("e") {
		template, err := syntax.ParseTemplate(&diag.Source{Text: f.source})
		return []*syntax.Template{template}, err
	}
	if len(names) == 0 {
		template, err := templateOnStdin(cmd)
		return []*syntax.Template{template}, err
	}
	templates := make([]*syntax.Template, len(names))
	for i, name := range names {
		var err error
		if templates[i], err = namedTemplate(site, name); err != nil {
			return nil, err
		}
	}
	return templates, nil
}

func namedTemplate(site *compile.Site, name string) (*syntax.Template, error) {
	template, err := site.Template(name)
	if template == nil && err == nil {
		return nil, diag.Errorf(diag.Pos{}, "Could not find template '%s'", name).Suggest(name, site.Loader.TemplateNames(name))
	}
	return template, err
}

func templateOnStdin(cmd *cobra.Command) (*syntax.Template, error) {
	if file, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(file) {
		return nil, errors.New("No input to process given on command line or stdin")
	}
	text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), int64(limit.Size.Value())+1))
	if err != nil {
		return nil, err
	}
	return syntax.ParseTemplate(&diag.Source{Name: "<stdin>", Text: string(text)})
}

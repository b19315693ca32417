package bunraku

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/overlay"
	"bunraku/internal/overlay/jinja"
	"bunraku/internal/overlay/py"
	"bunraku/internal/settings"
)

type templateFlags struct {
	job                    overlay.Job
	vars, overrides        []string
	dest                   string
	diff, check            bool
	noListExtend, noRender bool
}

func (a *app) templateCommand() *cobra.Command {
	t := &templateFlags{job: overlay.Job{Options: overlay.DefaultOptions(), Syntax: jinja.DefaultSyntax(), Vars: &py.Dict{}}}
	cmd := &cobra.Command{
		Use:   "template [SRC] --type ini|json|yaml",
		Short: "Render a Jinja template and merge overrides into it",
		Long: "Renders SRC, parses the result as INI, JSON or YAML, merges the overrides into it, and prints it\n" +
			"or writes it to --dest. SRC may be - for standard input; without it the document starts empty.",
		Example: "  bunraku template api.conf.j2 --type ini --vars vars.yaml --overrides site.yaml --dest /etc/api.conf",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Of the settings, only the limits apply.
			a.lenient = true
			if _, err := a.settings(settings.User); err != nil {
				return err
			}
			return t.run(cmd, args)
		},
	}
	flags, job := cmd.Flags(), &t.job
	flags.StringVar((*string)(&job.Format), "type", "", "the file's format: ini, json or yaml")
	flags.StringArrayVar(&t.vars, "vars", nil, "a JSON or YAML `file` of variables; a later one replaces whole names")
	flags.StringArrayVar(&t.overrides, "overrides", nil, "a JSON or YAML `file` of overrides; several apply in turn")
	flags.StringVar(&t.dest, "dest", "", "the `path` to write; a final / appends the name of SRC")
	flags.BoolVar(&t.diff, "diff", false, "print only the keys added, removed and changed, as JSON, with passwords redacted")
	flags.BoolVar(&t.check, "check", false, "write nothing")
	flags.BoolVar(&job.ListExtend, "list-extend", true, "append a list to a list")
	flags.BoolVar(&t.noListExtend, "no-list-extend", false, "replace a list with a list")
	flags.BoolVar(&job.Multilines, "yml-multilines", false, "keep a string with newlines whole")
	flags.BoolVar(&job.IgnoreNone, "ignore-none-type", true, "if false, a null is an INI option without a value, and blank lines stay")
	flags.StringVar(&job.DefaultSection, "default-section", job.DefaultSection, "the INI section for overrides that name none")
	flags.BoolVar(&t.noRender, "no-render", false, "take SRC as it is, without Jinja")
	flags.StringVar(&job.Syntax.BlockStart, "block-start-string", job.Syntax.BlockStart, "what opens a statement")
	flags.StringVar(&job.Syntax.BlockEnd, "block-end-string", job.Syntax.BlockEnd, "what closes a statement")
	flags.StringVar(&job.Syntax.VariableStart, "variable-start-string", job.Syntax.VariableStart, "what opens an expression")
	flags.StringVar(&job.Syntax.VariableEnd, "variable-end-string", job.Syntax.VariableEnd, "what closes an expression")
	return cmd
}

func (t *templateFlags) run(cmd *cobra.Command, args []string) error {
	t.job.ListExtend, t.job.Render = t.job.ListExtend && !t.noListExtend, !t.noRender
	if err := t.job.Check(); err != nil {
		return err
	}
	if err := t.readInputs(cmd.InOrStdin(), args); err != nil {
		return err
	}
	text, err := t.job.Run()
	if err != nil {
		return err
	}
	dest, err := t.destination()
	if err != nil {
		return err
	}
	old, err := os.ReadFile(dest)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return fmt.Errorf("cannot read the destination: %w", err)
	}
	output, err := t.output(string(old), text)
	if err != nil {
		return err
	}
	if dest != "" && !t.check && (absent || string(old) != text) {
		if err := host.WriteFile(dest, []byte(text), host.WriteOptions{FollowLink: true}); err != nil {
			return err
		}
	}
	_, err = io.WriteString(cli.Data(cmd), output)
	return err
}

func (t *templateFlags) output(old, text string) (string, error) {
	if !t.diff {
		if t.dest != "" {
			return "", nil
		}
		return text, nil
	}
	output, err := t.job.DiffJSON(old, text)
	return output + "\n", err
}

func (t *templateFlags) readInputs(stdin io.Reader, args []string) (err error) {
	if len(args) == 1 && args[0] == "-" {
		content, err := io.ReadAll(stdin)
		if err != nil {
			return fmt.Errorf("cannot read standard input: %w", err)
		}
		t.job.Source = &diag.Source{Text: string(content)}
	} else if len(args) == 1 {
		if t.job.Source, err = overlay.ReadSource(args[0]); err != nil {
			return err
		}
	}
	for _, path := range t.vars {
		data, err := overlay.ReadData(path)
		if err != nil {
			return err
		}
		if names, ok := data.(*py.Dict); ok {
			t.job.Vars.Update(names)
		} else if !py.IsNone(data) {
			return diag.Errorf(diag.At(path, 0), "variables must be a mapping, not a value of type %s", data.TypeName())
		}
	}
	for _, path := range t.overrides {
		data, err := overlay.ReadData(path)
		if err != nil {
			return err
		}
		t.job.Overrides = append(t.job.Overrides, overlay.Override{Name: "the overrides of " + path, Data: data})
	}
	return nil
}

// destination returns the path to write, or "" to print.
func (t *templateFlags) destination() (string, error) {
	dest := t.dest
	if rest, ok := strings.CutPrefix(dest, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		dest = home + "/" + rest
	}
	if !strings.HasSuffix(dest, "/") {
		return dest, nil
	}
	if t.job.Source == nil || t.job.Source.Name == "" {
		return "", errors.New("--dest names a folder, and there is no source file to take a name from")
	}
	return dest + filepath.Base(t.job.Source.Name), nil
}

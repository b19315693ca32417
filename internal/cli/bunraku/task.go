package bunraku

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/adhoc"
	"bunraku/internal/orchestrate/task"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

func (a *app) taskCommand() *cobra.Command {
	return cli.Group("task", "Run and list the tasks of modules", a.taskRunCommand(), a.taskShowCommand())
}

func (a *app) taskRunCommand() *cobra.Command {
	var f targetFlags
	var params string
	var noop bool
	cmd := &cobra.Command{
		Use:   "run TASK [NAME=VALUE...]",
		Short: "Run a module's task on many hosts",
		Long: "Check the parameters against their types, and run the task. A value is read as JSON if it\n" +
			"then fits its type, and otherwise as a string." + aboutTargets,
		Example: "  bunraku task run service action=restart name=nginx --targets web --run-as root\n" +
			"  bunraku task run postgresql::sql --params @query.json --rerun failure",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.actOnTargets(cmd, &f, func(w *workspace) (adhoc.Action, error) {
				t, err := w.findTask(args[0])
				if err != nil {
					return nil, err
				}
				given, err := taskArguments(cmd, params, args[1:])
				if err != nil {
					return nil, err
				}
				parameters, err := t.Bind(given, w.findType)
				if err != nil {
					return nil, err
				}
				return adhoc.Task(t, parameters, noop)
			})
		},
	}
	f.add(cmd.Flags())
	cmd.Flags().StringVar(&params, "params", "", "the parameters as a `JSON` object, @FILE or - for standard input")
	cmd.Flags().BoolVar(&noop, "noop", false, "tell the task to change nothing; an error unless it supports that")
	return cmd
}

func (w *workspace) findTask(name string) (*task.Task, error) {
	t, err := w.modules.Find(name)
	if err != nil {
		return nil, err
	}
	for _, warning := range t.Warnings {
		w.warn(warning)
	}
	return t, nil
}

func taskArguments(cmd *cobra.Command, params string, words []string) (task.Arguments, error) {
	given := task.Arguments{Words: words}
	if !cmd.Flags().Changed("params") {
		return given, nil
	}
	text, err := argumentText(cmd, params)
	if err != nil {
		return given, err
	}
	document, err := json.ParseString(text)
	fault, isMalformed := errors.AsType[*diag.Error](err)
	if isMalformed {
		// Its message and its source line may quote a secret.
		return given, fmt.Errorf("--params is not valid JSON, at line %d, column %d", fault.Pos.Line, fault.Pos.Column)
	}
	given.Values, _ = document.(*value.Hash)
	if given.Values == nil {
		return given, errors.New("--params must be a JSON object")
	}
	return given, nil
}

func (a *app) taskShowCommand() *cobra.Command {
	var f projectFlags
	var filter string
	cmd := &cobra.Command{
		Use:     "show [TASK]",
		Short:   "List the tasks, or describe one",
		Example: "  bunraku task show\n  bunraku task show service",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := a.openWorkspace(cmd, f)
			if err != nil {
				return err
			}
			defer w.close()
			if len(args) == 0 {
				return w.listTasks(f.format, filter)
			}
			return w.describeTask(f.format, args[0])
		},
	}
	f.add(cmd.Flags())
	cmd.Flags().StringVar(&filter, "filter", "", "list only the tasks with this `TEXT` in their names")
	return cmd
}

func (w *workspace) listTasks(format cli.Format, filter string) error {
	tasks, err := w.modules.List(filter)
	if err != nil {
		return err
	}
	rows := value.Array{}
	table := tabwriter.NewWriter(cli.Text(w.cmd), 0, 0, 2, ' ', 0)
	for _, t := range tasks {
		if t.Err != nil {
			w.warn(t.Err.Error())
		} else if !t.Private {
			rows = append(rows, value.Strings([]string{t.Name, t.Description}))
			summary, _, _ := strings.Cut(t.Description, "\n")
			fmt.Fprintf(table, "%s\t%s\n", t.Name, summary)
		}
	}
	if format.IsJSON() {
		listing := value.NewHash(2).SetField("tasks", rows).SetField("modulepath", value.Strings(w.environment.ModulePath))
		return render(cli.Data(w.cmd), "console", listing)
	}
	if len(rows) == 0 {
		fmt.Fprintf(table, "No tasks were found in %s\n", strings.Join(w.environment.ModulePath, ":"))
	}
	return table.Flush()
}

func (w *workspace) describeTask(format cli.Format, name string) error {
	t, err := w.findTask(name)
	if err != nil {
		return err
	}
	if format.IsJSON() {
		described := value.NewHash(3).SetField("name", value.String(t.Name)).SetField("metadata", t.Raw).SetField("module_dir", value.String(t.Dir()))
		return render(cli.Data(w.cmd), "console", described)
	}
	var page strings.Builder
	fmt.Fprintf(&page, "%s\n%s\nUsage\n  %s\n", t.Name, indent("  ", t.Description), w.taskUsage(t))
	if len(t.Parameters) > 0 {
		page.WriteString("\nParameters\n")
	}
	for _, p := range t.Parameters {
		fmt.Fprintf(&page, "  %s  %s\n%s", p.Name, p.Type, indent("    ", p.Description))
		if p.Default != value.Undef {
			text, _ := json.Append(nil, p.Default) // It was read from JSON.
			fmt.Fprintf(&page, "    Default: %s\n", text)
		}
		if p.Sensitive {
			page.WriteString("    Sensitive\n")
		}
	}
	_, err = fmt.Fprintf(cli.Text(w.cmd), "%s\nModule\n  %s\n", page.String(), t.Dir())
	return err
}

func (w *workspace) taskUsage(t *task.Task) string {
	usage := "bunraku task run " + t.Name + " --targets TARGETS"
	for _, p := range t.Parameters {
		if p.IsRequired(w.findType) {
			usage += " " + p.Name + "=VALUE"
		} else {
			usage += " [" + p.Name + "=VALUE]"
		}
	}
	if t.SupportsNoop {
		usage += " [--noop]"
	}
	return usage
}

// indent returns text with a prefix before each line, and a newline after each.
func indent(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(prefix + strings.TrimRight(line, "\r\n") + "\n")
	}
	return out.String()
}

package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/orchestrate/adhoc"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/task"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/json"
)

// workspace is the project and the modules of a command, script, task or upload.
// It implements inventory.Plugins.
type workspace struct {
	cmd      *cobra.Command
	settings *settings.Settings
	screen   *console
	log      diag.Logger
	project  *adhoc.Project
	// environment has only a ModulePath.
	environment *settings.Environment
	modules     task.Modules
	// session finds type aliases. It is nil until a parameter has one.
	session *compile.Session
	// pool is nil for a command that runs nothing.
	pool *remote.Pool
}

// openWorkspace returns a workspace, which the caller closes.
func (a *app) openWorkspace(cmd *cobra.Command, f projectFlags) (*workspace, error) {
	a.lenient = true
	s, err := a.settings(settings.User)
	if err != nil {
		return nil, err
	}
	stderr := newStream(os.Stderr, s)
	w := &workspace{cmd: cmd, settings: s, screen: &console{stdout: stderr, stderr: stderr}, modules: task.Modules{}}
	w.log = a.filtered(s, w.screen)
	w.project, err = adhoc.OpenProject(f.project)
	if err != nil {
		return nil, err
	}
	return w, w.findModules(f.modulePath)
}

// findModules takes the modules of a modulepath or, given "", the project's and then the environment's.
func (w *workspace) findModules(modulePath string) error {
	w.environment = &settings.Environment{Name: w.settings.String(setting.Environment)}
	for _, dir := range filepath.SplitList(modulePath) {
		w.environment.ModulePath = append(w.environment.ModulePath, cli.AbsolutePath(dir))
	}
	if modulePath == "" {
		configured, err := w.settings.Environment()
		if err != nil {
			return err
		}
		w.environment.ModulePath = slices.Concat(w.project.ModulePath, configured.ModulePath)
	}
	for _, module := range w.environment.Modules() {
		w.modules[module.Name] = module.Dir
	}
	if w.project.Name != "" {
		w.modules[w.project.Name] = w.project.Dir
	}
	return w.environment.CheckModulePath()
}

func (w *workspace) close() {
	if w.session != nil {
		_ = w.session.Close() // It has evaluated only types.
	}
	if w.pool != nil {
		w.pool.Close()
	}
}

func (w *workspace) warn(message string) {
	w.log.Log(diag.Entry{Level: diag.Warning, Message: message})
}

func (w *workspace) rerunFile() string {
	return cmp.Or(w.project.RerunFile, filepath.Join(w.settings.String(setting.VarDir), "rerun.json"))
}

// findType is a datatype.Resolver for the modules' type aliases.
func (w *workspace) findType(name string) (*datatype.Type, error) {
	if w.session == nil {
		node := compile.Node{Facts: facts.FromHash(value.NewHash(0)), Name: remote.Localhost}
		session, err := compile.SiteAt(w.settings, w.environment).Session(w.cmd.Context(), node, w.log)
		if err != nil {
			return nil, err
		}
		w.session = session
	}
	found, err := w.session.Scope().Resolver()(name)
	if err == nil && found == nil {
		err = fmt.Errorf("no module on the modulepath has the type %s", name)
	}
	return found, err
}

// Prompt implements inventory.Plugins.
func (w *workspace) Prompt(message string) (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return "", fmt.Errorf("cannot ask %q, since standard input is not a terminal", message)
	}
	var answer []byte
	var err error
	w.screen.pause(func() { answer, err = askSecret(diag.PrintableLine(message)) })
	return string(answer), err
}

// Query implements inventory.Plugins.
func (w *workspace) Query(query value.Value) (value.Array, error) {
	answer, err := askServer(w.cmd.Context(), w.settings, w.log, query)
	if err != nil {
		return nil, err
	}
	reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
	document, err := reader.Parse(&diag.Source{Text: string(answer)})
	rows, isList := document.(value.Array)
	if !isList {
		return nil, errors.Join(errors.New("the server's answer is not a list of rows"), err)
	}
	return rows, nil
}

// Module implements inventory.Plugins.
func (w *workspace) Module(name string, options *value.Hash) (value.Value, error) {
	plugins := adhoc.TaskPlugins{Runner: adhoc.Runner{Pool: w.pool}, Project: w.project, Modules: w.modules, Aliases: w.findType}
	return plugins.Ask(w.cmd.Context(), name, options)
}

// actOnTargets does what a command asks on the targets of its flags, and prints the results.
func (a *app) actOnTargets(cmd *cobra.Command, f *targetFlags, prepare func(*workspace) (adhoc.Action, error)) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	w, err := a.openWorkspace(cmd, f.projectFlags)
	if err != nil {
		return err
	}
	defer w.close()
	action, err := prepare(w)
	if err != nil {
		return err
	}
	// A setting of noop must never be passed over by an action that cannot honour it.
	kind, _ := action.Name()
	if kind != "task" && w.settings.SetByFlag(setting.Noop) && w.settings.Bool(setting.Noop) {
		return errors.New("only a task can be run with --noop")
	}
	// The other flags reach each target through the inventory.
	w.pool = newPool(remote.Options{KnownHosts: f.ssh.KnownHosts, Config: f.ssh.Config, Builds: f.ssh.Builds}, w.settings, w.screen.pause)
	targets, err := f.choose(w)
	if err != nil {
		return err
	}
	ctx, release := untilSignal(cmd.Context())
	defer release()
	runner := adhoc.Runner{
		Pool: w.pool, Concurrency: cmp.Or(f.concurrency, w.project.Concurrency), Timeout: f.timeout,
		Note:     func(target, line string) { w.log.Log(diag.Entry{Level: diag.Info, Source: target, Message: line}) },
		Finished: w.showProgress(len(targets)),
	}
	start := time.Now()
	results := runner.Run(ctx, action, targets)
	w.screen.pause(func() {})
	if w.project.SaveRerun && !f.noSaveRerun && len(results) > 0 {
		if err := adhoc.SaveRerun(w.rerunFile(), results); err != nil {
			w.warn("cannot record this run, so --rerun would repeat an earlier one: " + err.Error())
		}
	}
	return printReport(cmd, f.format, adhoc.Report{Action: action, Results: results, Elapsed: time.Since(start)})
}

// showProgress returns what counts the results on a terminal, and logs each for --verbose.
func (w *workspace) showProgress(total int) func(adhoc.Result) {
	var counting sync.Mutex
	done, failed := 0, 0
	return func(result adhoc.Result) {
		w.log.Log(diag.Entry{Level: diag.Info, Source: result.Target, Message: result.Status()})
		counting.Lock()
		defer counting.Unlock()
		done++
		if result.Failed() {
			failed++
		}
		if isTerminal(os.Stderr) {
			w.screen.setStatus(fmt.Sprintf("%d of %d done, %d failed", done, total, failed))
		}
	}
}

func printReport(cmd *cobra.Command, format cli.Format, report adhoc.Report) (err error) {
	if format.IsJSON() {
		err = render(cli.Data(cmd), "console", report.Data())
	} else {
		_, err = fmt.Fprint(cli.Text(cmd), report.Text())
	}
	if err == nil && slices.ContainsFunc(report.Results, adhoc.Result.Failed) {
		return cli.Exit(1)
	}
	return err
}

package bunraku

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

func (a *app) compileCommand() *cobra.Command {
	var node nodeFlags
	cmd := &cobra.Command{
		Use:   "compile [MANIFEST]",
		Short: "Print a node's catalog",
		Long: "Compile a manifest, a folder of manifests, or else the environment's own, and print the\n" +
			"catalog in Puppet's JSON format. Sensitive values are in the clear. Nothing is applied.",
		Example: "  bunraku compile site.pp --modulepath modules --facts web01.json --certname web01.example.com",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.flags["manifest"] = args[0]
			}
			return a.compile(cmd.Context(), node, cli.Data(cmd))
		},
	}
	cmd.Flags().StringVar(&node.factsFile, "facts", "", "a JSON or YAML `file` of the node's facts, in place of this machine's")
	return cmd
}

// compile writes a node's catalog. With the setting profile it then logs where
// the time went, even if the compile failed.
func (a *app) compile(ctx context.Context, node nodeFlags, out io.Writer) error {
	phases := stopwatch{last: time.Now()}
	site, session, err := a.session(ctx, node)
	if err != nil {
		return err
	}
	defer session.Close()
	phases.lap("settings_and_facts")
	if site.Settings.Bool(setting.Profile) {
		defer func() { phases.log(a.logger(site.Settings), session) }()
	}
	compiled, err := session.Compile(nil)
	phases.lap("evaluation")
	if err != nil {
		return err
	}
	wire, err := compiled.Encode()
	if err != nil {
		return err
	}
	_, err = out.Write(append(wire, '\n'))
	phases.lap("catalog_output")
	return err
}

// stopwatch times the phases of a compile, one after the other.
type stopwatch struct {
	last  time.Time
	lines []string
}

func (w *stopwatch) lap(name string) {
	now := time.Now()
	w.lines = append(w.lines, fmt.Sprintf("PROFILE [compile] %d %s: took %.4f seconds", len(w.lines)+1, name, now.Sub(w.last).Seconds()))
	w.last = now
}

func (w *stopwatch) log(log diag.Logger, session *compile.Session) {
	for _, line := range w.lines {
		log.Log(diag.Entry{Level: diag.Notice, Message: line})
	}
	for _, line := range session.Plugins().Profile() {
		log.Log(diag.Entry{Level: diag.Notice, Message: "PROFILE [ruby] " + line})
	}
}

// nodeFlags are the flags that describe the node which code is evaluated for.
type nodeFlags struct {
	name, factsFile string
	// overLocal lays the file's facts over this machine's, unless the name is another node's.
	overLocal bool
}

func (a *app) session(ctx context.Context, f nodeFlags) (*compile.Site, *compile.Session, error) {
	site, log, err := a.site(settings.User)
	if err != nil {
		return nil, nil, err
	}
	var given *value.Hash
	if f.factsFile != "" {
		if given, err = compile.ReadFacts(f.factsFile); err != nil {
			return nil, nil, err
		}
	}
	isOther := f.name != "" && f.name != site.Settings.String(setting.Certname)
	if isOther && given == nil {
		return nil, nil, fmt.Errorf("No facts available for target node: %s. Give them with --facts", f.name)
	}
	node := compile.Node{Facts: facts.FromHash(given)}
	if given == nil || f.overLocal && !isOther {
		if node, err = site.LocalNode(ctx, facts.Options{}, log); err != nil {
			return nil, nil, err
		}
		node.Facts = node.Facts.With(given)
	}
	node.Name = f.name
	session, err := site.Session(ctx, node, log)
	return site, session, err
}

package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

func (a *app) configCommand() *cobra.Command {
	var section, format string
	show := &cobra.Command{
		Use:     "print [SETTING...]",
		Short:   "Print settings",
		Long:    "Print the value of one setting, or 'name = value' for several or all. Among all, passwords and keys are redacted.",
		Example: "  bunraku config print modulepath --environment staging",
		RunE:    func(cmd *cobra.Command, names []string) error { return a.printSettings(cmd, section, format, names) },
	}
	addRenderFlags(show.Flags(), &format, "", "the `format`: json or yaml")
	set := &cobra.Command{
		Use:     "set SETTING VALUE",
		Short:   "Set a setting in puppet.conf",
		Example: "  bunraku config set server puppet.example.com --section agent",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.editConf(func(conf *diag.Source) (string, error) { return settings.SetInConf(conf, section, args[0], args[1]) })
		},
	}
	remove := &cobra.Command{
		Use:     "delete SETTING",
		Short:   "Delete a setting from puppet.conf",
		Example: "  bunraku config delete server --section agent",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.editConf(func(conf *diag.Source) (string, error) {
				text, found, err := settings.DeleteFromConf(conf, section, args[0])
				if err == nil && !found {
					fmt.Fprintf(cmd.ErrOrStderr(), "Warning: No setting found in configuration file for section '%s' setting name '%s'\n", section, args[0])
					return conf.Text, nil
				}
				return text, err
			})
		},
	}
	cmd := cli.Group("config", "Print and change settings", show, set, remove)
	cmd.PersistentFlags().StringVar(&section, "section", settings.Main, "the `section` of puppet.conf: main, user, agent or server")
	return cmd
}

func (a *app) printSettings(cmd *cobra.Command, section, format string, names []string) error {
	if err := settings.CheckSection(section); err != nil {
		return err
	}
	a.lenient = true
	s, err := a.settings(section)
	if err != nil {
		return err
	}
	log := a.logger(s)
	all := len(names) == 0 || slices.Equal(names, []string{"all"})
	if all {
		names = setting.Names()
	}
	site, err := compile.NewSite(s, log)
	if err != nil {
		// An agent's environment need not be on its own machine.
		log.Log(diag.Entry{Level: diag.Warning, Message: err.Error()})
		site = &compile.Site{Settings: s, Environment: &settings.Environment{ModulePath: s.List(setting.BaseModulePath)}}
	}
	values := value.NewHash(len(names))
	var lines []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		v, ok := site.Setting(name)
		if !ok {
			return diag.Errorf(diag.Pos{}, "Unknown setting '%s'", name).Suggest(name, setting.Names())
		}
		if all && holdsSecret(name, v.String()) {
			v = value.String(value.Redacted)
		}
		values.SetField(name, v)
		if lines = append(lines, name+" = "+rubyfmt.String(v)); len(names) == 1 {
			lines[0] = rubyfmt.String(v)
		}
	}
	if cmp.Or(format, "console") != "console" {
		return render(cli.Data(cmd), format, values)
	}
	_, err = fmt.Fprintln(cli.Data(cmd), strings.Join(lines, "\n"))
	return err
}

// holdsSecret reports whether a setting is to be printed only when it is named.
func holdsSecret(name, text string) bool {
	if strings.HasSuffix(name, "password") || name == "forge_authorization" {
		return text != "" && text != "none"
	}
	return strings.Contains(text, "://") && strings.ContainsAny(text, "@?")
}

func (a *app) editConf(edit func(*diag.Source) (string, error)) error {
	path, err := settings.ConfigPath(settings.Options{Flags: a.flags, AsPuppet: a.asPuppet})
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, err := edit(&diag.Source{Name: path, Text: string(old)})
	if err != nil || text == string(old) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return host.WriteFile(path, []byte(text), host.WriteOptions{FollowLink: true})
}

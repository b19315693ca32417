package bunraku

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/limit"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

func (a *app) parserCommand() *cobra.Command {
	return cli.Group("parser", "Check manifests without evaluating them", &cobra.Command{
		Use:     "validate [MANIFEST | FOLDER]...",
		Short:   "Check the syntax of manifests",
		Example: "  bunraku parser validate site.pp modules/ntp/manifests",
		Long: "Checks each manifest, or every .pp below a folder, and exits 1 if any has an error. Without arguments " +
			"it reads standard input or, at a terminal, the environment's main manifest.",
		RunE: func(_ *cobra.Command, paths []string) error { return a.validate(paths, false) },
	})
}

func (a *app) eppValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate [TEMPLATE]...",
		Short:   "Check the syntax of EPP templates",
		Example: "  bunraku epp validate ntp/ntp.conf.epp",
		Long: "Checks each template, given as a path or as MODULE/NAME, and exits 1 if any has an error. " +
			"Without arguments it reads standard input.",
		RunE: func(_ *cobra.Command, paths []string) error { return a.validate(paths, true) },
	}
	cmd.Flags().Bool("continue_on_error", true, "has no effect: every template is checked")
	return cmd
}

// validator checks files one by one, and logs what is wrong with each.
type validator struct {
	log       diag.Logger
	strict    string
	templates bool
	failed    bool
}

func (a *app) validate(paths []string, templates bool) error {
	s, err := a.settings(settings.User)
	if err != nil {
		return err
	}
	env, err := s.Environment()
	if err != nil {
		return err
	}
	v := &validator{log: a.logger(s), strict: s.String(setting.Strict), templates: templates}
	switch {
	case len(paths) > 0:
	case !isTerminal(os.Stdin):
		text, err := io.ReadAll(io.LimitReader(os.Stdin, int64(limit.Size.Value())+1))
		v.check(&diag.Source{Text: string(text)}, err)
	case templates || env.Manifest == "":
		return errors.New("No input to validate was given on the command line or standard input")
	default:
		v.log.Log(diag.Entry{Level: diag.Notice, Message: "No manifest specified. Validating the default manifest " + env.Manifest})
		paths = []string{env.Manifest}
	}
	for _, path := range paths {
		v.checkPath(loader.New(env), path)
	}
	if v.failed {
		return cli.Exit(1)
	}
	return nil
}

func (v *validator) checkPath(code *loader.Loader, path string) {
	if _, err := os.Stat(path); err != nil {
		inModule, ok := code.TemplatePath(path)
		if !ok || !v.templates {
			v.report(diag.Err, fmt.Errorf("One or more file(s) specified did not exist: %w", err))
			return
		}
		path = inModule
	}
	path, err := filepath.Abs(path)
	paths := []string{path}
	if err == nil && !v.templates {
		paths, err = loader.ManifestPaths(path)
	}
	v.report(diag.Err, err)
	for _, path := range paths {
		v.check(loader.ReadSource(path))
	}
}

func (v *validator) check(source *diag.Source, err error) {
	var warnings, strict []*diag.Error
	if err == nil && v.templates {
		var template *syntax.Template
		if template, err = syntax.ParseTemplate(source); err == nil {
			warnings, strict = template.Warnings, template.Strict
		}
	} else if err == nil {
		var program *syntax.Program
		if program, err = syntax.Parse(source); err == nil {
			warnings, strict = program.Warnings, program.Strict
		}
	}
	v.report(diag.Err, err)
	for _, warning := range warnings {
		v.report(diag.Warning, warning)
	}
	for _, fault := range strict {
		switch v.strict {
		case "error":
			v.report(diag.Err, fault)
		case "warning":
			v.report(diag.Warning, fault)
		}
	}
}

func (v *validator) report(level diag.Level, err error) {
	if err != nil {
		v.failed = v.failed || level == diag.Err
		v.log.Log(diag.Entry{Level: level, Message: diag.Render(err)})
	}
}

package pkg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// The values of ensure that are not versions.
const (
	present = "present"
	absent  = "absent"
	purged  = "purged"
	latest  = "latest"
	// disabled is only for a module of dnf.
	disabled = "disabled"
)

// spec is what a declaration asks of a provider.
type spec struct {
	name, command, source, responseFile string
	// want is the value of ensure that is enforced.
	want, mark                                       string
	installOptions, uninstallOptions                 []string
	keepConfig, allowCDROM, allowVirtual, sideBySide bool
	// release is what follows the slash of apt's NAME/RELEASE.
	release string
	// virtualIfUnreal lets a package stand for a name that it provides, if no package of apt's has that name.
	virtualIfUnreal bool
	// profile and enableOnly belong to a module of dnf.
	profile    string
	enableOnly bool
}

// exact reports whether ensure is a version or a range.
func (s *spec) exact() bool {
	return !slices.Contains([]string{present, absent, purged, latest}, s.want)
}

func (s *spec) unwanted() bool { return s.want == absent || s.want == purged }

// request is one call of a provider.
type request struct {
	*spec
	tools provider.Tools
	log   func(diag.Level, string)
	// stop is cancelled when the run is told to stop.
	stop context.Context
	// shared is nil if what other packages were told does not hold for this request.
	shared *sharedAnswers
}

// pack is one declared package.
type pack struct {
	spec
	*provider.Choice
	of   *packageType
	ctx  resource.Context
	decl *resource.Declaration
	// accepted has every value of ensure, in the order that they are tried.
	accepted []string

	prefetched *status
	// realName is that of the package which a virtual name has led to.
	realName string
}

func (t *packageType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	p := &pack{of: t, ctx: ctx, decl: d, accepted: d.Strings("ensure")}
	p.spec = spec{
		name: d.String("name"), source: d.String("source"), responseFile: d.String("responsefile"),
		want: d.String("ensure"), keepConfig: d.String("configfiles") == "keep", allowCDROM: d.Bool("allowcdrom"),
	}
	if name := d.Value("name"); name.Kind() != value.KindString {
		d.Fail("name", "Name must be a String not %s", name.Kind())
	}
	if d.Value("ensure") == value.Bool(false) || len(p.accepted) == 0 {
		d.Fail("ensure", "Invalid value %s. To remove a package, use absent.", resource.Inspect(d.Value("ensure")))
	}
	provider.RefuseOption(d, "name")
	provider.RefuseOption(d, "source")
	d.Bool("enable_only")
	for _, setting := range d.Strings("environment") {
		if strings.Index(setting, "=") < 1 {
			d.Fail("environment", "Invalid environment setting '%s'", setting)
		}
	}
	providers := t.system
	if d.Has("provider") {
		providers = t.all
	}
	p.Choice = provider.Choose(providers, d, p.settle)
	return p, d.Err()
}

// settle reads the attributes that only some providers have.
func (p *pack) settle(name string) {
	d := p.decl
	d.Restrict(p.ctx, name)
	p.command, p.mark, p.sideBySide = d.String("command"), d.String("mark"), d.Bool("install_only")
	if p.command == "default" {
		p.command = ""
	}
	p.installOptions, p.uninstallOptions = options(d, "install_options"), options(d, "uninstall_options")
	p.allowVirtual = d.Bool("allow_virtual") || !d.Has("allow_virtual") && name != "apt" && name != "dpkg"
	switch name {
	case "apt":
		p.readAptName()
	case dnfModule:
		p.readModuleName()
	}
	p.realName = p.name
	for _, want := range p.accepted {
		provider.NeedFeature(d, p.of.schema, name, featureFor(want), "ensure", want)
	}
	if p.mark != "" && p.unwanted() {
		d.Invalid(`You cannot use "mark" property while "ensure" is one of ["absent", "purged"]`)
	}
}

// readAptName takes NAME=VERSION and NAME/RELEASE apart, which apt-get understands and dpkg does not.
func (p *pack) readAptName() {
	p.virtualIfUnreal = !p.decl.Has("allow_virtual") && !p.unwanted()
	if strings.HasPrefix(p.name, "/") || strings.HasPrefix(p.name, ".") {
		return
	}
	name, version, hasVersion := strings.Cut(p.name, "=")
	p.name, p.release, _ = strings.Cut(name, "/")
	if hasVersion && !p.unwanted() && !p.exact() {
		p.want, p.accepted = version, []string{version}
	}
}

func featureFor(want string) string {
	switch want {
	case present, absent:
		return ""
	case purged:
		return "purgeable"
	case latest:
		return "upgradeable"
	case disabled:
		return "disableable"
	}
	return "versionable"
}

// options turns install_options into arguments. Like Puppet it puts a text
// that has a space in double quotes, which reach the tool.
func options(d *resource.Declaration, attribute string) []string {
	if !d.Has(attribute) {
		return nil
	}
	quote := func(v value.Value) string {
		if text := v.String(); strings.Contains(text, " ") {
			return `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
		}
		return v.String()
	}
	var args []string
	for _, item := range value.Flatten(d.Value(attribute)) {
		switch item := item.(type) {
		case value.String:
			args = append(args, quote(item))
		case *value.Hash:
			pairs := slices.Clone(item.Pairs())
			slices.SortFunc(pairs, func(a, b value.Pair) int { return strings.Compare(quote(a.Key), quote(b.Key)) })
			for _, pair := range pairs {
				args = append(args, quote(pair.Key)+"="+quote(pair.Value))
			}
		default:
			d.Fail(attribute, "Expected either a string or hash of options")
		}
	}
	return args
}

func (p *pack) Name() string { return p.decl.String("name") }

func (p *pack) Key() []string { return []string{p.Name(), p.command} }

func (p *pack) AutoRelations() ([]resource.Relation, error) {
	files := []string{p.responseFile, p.decl.String("adminfile")}
	if filepath.IsAbs(p.source) {
		files = append(files, p.source)
	}
	return provider.Requires("File", files...), nil
}

// Refresh does nothing: only providers that modules ship can reinstall.
func (p *pack) Refresh() error { return nil }

func (p *pack) request() request {
	tools := p.of.tools.Hiding(p.decl, "ensure", "source", "install_options", "uninstall_options", "environment")
	r := request{
		spec: &p.spec, tools: tools.With(p.decl.Strings("environment")...), stop: p.of.run.Context,
		log: func(level diag.Level, message string) { p.ctx.Log(level, "", message) },
	}
	if !p.decl.Has("environment") {
		r.shared = p.of.shared
	}
	return r
}

func (p *pack) Read() (resource.State, error) {
	if _, err := p.Provider(); err != nil {
		return nil, err
	}
	if p.Chosen() == dnfModule {
		return p.readModule()
	}
	return p.read(p.request())
}

func (p *pack) read(r request) (*state, error) {
	s := &state{pack: p, r: r, manager: p.of.managers[p.Chosen()]}
	if p.prefetched != nil {
		s.have = *p.prefetched
		return s, nil
	}
	var err error
	s.have, err = s.manager.query(r)
	return s, err
}

// Probe reads ahead for apt and dpkg, where that asks nothing of the network.
func (p *pack) Probe() bool {
	if name := p.Chosen(); name != "apt" && name != "dpkg" {
		return false
	}
	r, silent := p.request(), true
	r.tools, r.log = r.tools.Quiet(), func(diag.Level, string) { silent = false }
	return resource.InSync(p.read(r)) && silent
}

// Watches implements resource.Watched, for apt and dpkg. The others are left to full runs.
func (p *pack) Watches() []resource.Watch {
	if p.Chosen() != "apt" && p.Chosen() != "dpkg" {
		return nil
	}
	return []resource.Watch{{Path: dpkgDir() + "/status"}}
}

// target finds the program of a provider whose packages may each name their own.
type target struct {
	provider string
	programs []string
}

func (t target) find(declared string) (string, error) {
	if declared != "" {
		if info, err := os.Stat(declared); err != nil || info.IsDir() {
			return "", fmt.Errorf("Provider %s package command '%s' does not exist %w", t.provider, declared, errNoCommand)
		}
		return declared, nil
	}
	for _, program := range t.programs {
		if path, found := host.FindProgram(program); found {
			return path, nil
		}
	}
	return "", fmt.Errorf("Provider %s package command is not functional %w", t.provider, errNoCommand)
}

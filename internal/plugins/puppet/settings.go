package puppet

import (
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

var (
	settingsClass    = interp.BuiltinClass("Puppet::Settings", interp.ObjectClass)
	sectionClass     = interp.BuiltinClass("Puppet::Settings::Values", interp.ObjectClass)
	environmentClass = interp.BuiltinClass("", interp.ObjectClass)
	moduleClass      = interp.BuiltinClass("Puppet::Module", interp.ObjectClass)
	filesModule      = interp.BuiltinModule("Puppet::Parser::Files")
)

// moduleObject is a module of the environment.
type moduleObject struct{ *settings.Module }

func (*moduleObject) Class() *interp.Class { return moduleClass }

func settingsLibrary() interp.Library {
	environmentName := func(c *interp.Call) string { return runtimeOf(c).config.Environment.Name }
	return interp.Library{Definitions: []interp.Definition{
		{Class: Module, Constants: map[string]interp.Constant{"PUPPETVERSION": version}, ClassMethods: interp.Methods{
			"[]":       readSetting,
			"settings": returning(settingsClass),
			"version":  func(c *interp.Call) (interp.Object, error) { return version(c.VM), nil },
		}},
		{Class: settingsClass, Methods: interp.Methods{"[]": readSetting, "value": readSetting, "values": findSection}},
		{Class: sectionClass, Methods: interp.Methods{"interpolate": readInSection, "lookup": readInSection}},
		{Class: environmentClass, Methods: interp.Methods{
			"name":   func(c *interp.Call) (interp.Object, error) { return interp.Symbol(environmentName(c)), nil },
			"to_s":   func(c *interp.Call) (interp.Object, error) { return interp.NewString(environmentName(c)), nil },
			"module": findModule,
		}},
		{Class: moduleClass, ClassMethods: interp.Methods{"find": findModule}, Methods: interp.Methods{
			"name": func(c *interp.Call) (interp.Object, error) {
				return interp.NewString(interp.SelfAs[*moduleObject](c).Name), nil
			},
			"path": func(c *interp.Call) (interp.Object, error) {
				return interp.NewString(interp.SelfAs[*moduleObject](c).Dir), nil
			},
		}},
		{Class: filesModule, ClassMethods: interp.Methods{"find_template": findIn("templates"), "find_file": findIn("files")}},
	}}
}

func version(vm *interp.VM) interp.Object {
	r := vm.Host().(host)
	if r.version == "" {
		r.version = settings.PuppetVersion
		if major, err := r.config.Setting("puppet_version"); err == nil {
			r.version = settings.ReleaseOf(major.String()).Version
		}
	}
	return interp.NewString(r.version)
}

func readSetting(c *interp.Call) (interp.Object, error) {
	r, name := runtimeOf(c), c.NameArg(0)
	v, err := r.config.Setting(name)
	if err == nil && v != value.Undef && (name == "strict" || name == "default_file_terminus") {
		return interp.Symbol(v.String()), nil
	}
	return r.entering(v, err)
}

// settingsSection is the settings as one section of puppet.conf leaves them.
type settingsSection struct{ name string }

func (*settingsSection) Class() *interp.Class { return sectionClass }

// findSection ignores the environment that it is given, as the child does.
func findSection(c *interp.Call) (interp.Object, error) {
	c.Arg(0)
	return &settingsSection{c.NameArg(1)}, nil
}

func readInSection(c *interp.Call) (interp.Object, error) {
	r := runtimeOf(c)
	return r.entering(r.config.SettingIn(c.NameArg(0), interp.SelfAs[*settingsSection](c).name))
}

// findModule ignores the environment that it is given, since a compile has only one.
func findModule(c *interp.Call) (interp.Object, error) {
	c.ArgOr(1, interp.Nil)
	module, found := runtimeOf(c).config.Environment.Module(c.NameArg(0))
	if !found {
		return interp.Nil, nil
	}
	return &moduleObject{module}, nil
}

// findIn returns a method that finds "module/name" in a folder of the module, or an absolute path.
func findIn(folder string) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		c.ArgOr(1, interp.Nil)
		path := c.Text(0)
		if !filepath.IsAbs(path) {
			name, rest, nested := strings.Cut(path, "/")
			module, found := runtimeOf(c).config.Environment.Module(name)
			if !found || !nested {
				return interp.Nil, nil
			}
			path = module.Dir + "/" + folder + "/" + strings.TrimPrefix(rest, "/")
		}
		if _, err := os.Stat(path); err != nil {
			return interp.Nil, nil
		}
		return interp.NewString(path), nil
	}
}

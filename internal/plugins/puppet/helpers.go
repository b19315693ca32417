package puppet

import (
	"strings"

	"bunraku/internal/lang/funcs"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

var (
	packageModule    = interp.BuiltinModule("Puppet::Util::Package")
	jsonModule       = interp.BuiltinModule("Puppet::Util::Json")
	jsonParseError   = interp.BuiltinClass("Puppet::Util::Json::ParseError", interp.StandardError)
	yamlModule       = interp.BuiltinModule("Puppet::Util::Yaml")
	yamlLoadError    = interp.BuiltinClass("Puppet::Util::Yaml::YamlLoadError", Error)
	fileSystemModule = interp.BuiltinModule("Puppet::FileSystem")
	facterModule     = interp.BuiltinModule("Facter")
)

func helperLibrary() interp.Library {
	library := interp.Library{Definitions: []interp.Definition{
		{Class: UtilModule, Functions: interp.Methods{
			"absolute_path?":         isAbsolutePath,
			"deterministic_rand_int": seededNumber,
			"deterministic_rand": func(c *interp.Call) (interp.Object, error) {
				n, err := seededNumber(c)
				if err != nil {
					return nil, err
				}
				return c.ToString(n), nil
			},
		}},
		{Class: packageModule, Functions: interp.Methods{"versioncmp": compareVersions}},
		{Class: yamlModule, ClassMethods: interp.Methods{"safe_load": loadYAML}},
		{Class: fileSystemModule, ClassMethods: interp.Methods{
			"exist?": ofFile("exist?"), "directory?": ofFile("directory?"), "file?": ofFile("file?"),
			"read": ofFile("read"), "read_preserve_line_endings": ofFile("read"), "binread": ofFile("binread"),
		}},
		{Class: jsonModule, ClassMethods: interp.Methods{"load": loadJSON}},
	}}
	return library.WithClasses(jsonParseError, yamlLoadError)
}

func isAbsolutePath(c *interp.Call) (interp.Object, error) {
	path := c.Text(0)
	if c.ArgOr(1, interp.Symbol("posix")) != interp.Symbol("windows") {
		return interp.Bool(strings.HasPrefix(path, "/")), nil
	}
	return c.Send(c.CompilePattern(interp.NewString(`\A(?:[a-zA-Z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)`), 0), "match?", c.Arg(0))
}

func seededNumber(c *interp.Call) (interp.Object, error) {
	random, err := c.Send(c.TopConstant("Random"), "new", c.Arg(0))
	if err != nil {
		return nil, err
	}
	return c.Send(random, "rand", c.Arg(1))
}

func compareVersions(c *interp.Call) (interp.Object, error) {
	if !rubyfmt.IsASCII(c.Text(0) + c.Text(1)) {
		c.Unknown()
	}
	return interp.Int(funcs.CompareVersions(c.Text(0), c.Text(1))), nil
}

func loadJSON(c *interp.Call) (interp.Object, error) {
	data, err := c.Send(c.TopConstant("JSON"), "parse", interp.ArgAs[*interp.String](c, 0))
	if interp.Rescue(err, interp.StandardError) != nil {
		return nil, c.RaiseUnworded(jsonParseError)
	}
	return data, err
}

// loadYAML allows aliases, and gives false for an empty document.
func loadYAML(c *interp.Call) (interp.Object, error) {
	// The last argument names the file in an error.
	c.ArgOr(2, interp.Nil)
	options := interp.NewHash()
	options.Set(c.VM, interp.Symbol("permitted_classes"), c.ArgOr(1, interp.ArrayOf()))
	options.Set(c.VM, interp.Symbol("aliases"), interp.Bool(true))
	data, err := c.SendKeywords(c.TopConstant("YAML"), "safe_load", options, c.Arg(0))
	switch {
	case err != nil:
		return nil, c.RaiseUnworded(yamlLoadError)
	case interp.IsNil(data):
		return interp.Bool(false), nil
	}
	return data, nil
}

// ofFile returns a method that is File's of a name, on one path.
func ofFile(name string) interp.Native {
	return func(c *interp.Call) (interp.Object, error) { return c.Send(c.TopConstant("File"), name, c.Arg(0)) }
}

// FacterLibrary gives a function the facts of the node that is being compiled.
func FacterLibrary() interp.Library {
	return interp.Library{Definitions: []interp.Definition{{Class: facterModule, ClassMethods: interp.Methods{"value": factValue}}}}
}

func factValue(c *interp.Call) (interp.Object, error) {
	facts, name := runtimeOf(c).config.Facts(), strings.ToLower(c.NameArg(0))
	if facts == nil || strings.Contains(name, ".") {
		c.Unknown()
	}
	v, found := facts.Fact(name)
	if !found {
		v = value.Undef
	}
	return runtimeOf(c).entering(v, resource.FactsErr(facts))
}

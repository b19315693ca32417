package puppet

import (
	"slices"
	"strings"
	"sync"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/core"
	"bunraku/internal/ruby/interp/stdlib"
)

// The modules to which other packages may add.
var (
	Module     = interp.BuiltinModule("Puppet")
	UtilModule = interp.BuiltinModule("Puppet::Util")
)

var (
	// Error is Puppet::Error.
	Error             = interp.BuiltinClass("Puppet::Error", interp.RuntimeError)
	parseError        = interp.BuiltinClass("Puppet::ParseError", Error)
	resourceError     = interp.BuiltinClass("Puppet::ResourceError", Error)
	devError          = interp.BuiltinClass("Puppet::DevError", Error)
	errorWithIssue    = interp.BuiltinClass("Puppet::ParseErrorWithIssue", parseError)
	preformattedError = interp.BuiltinClass("Puppet::PreformattedError", errorWithIssue)
	// ExecutionFailure is Puppet::ExecutionFailure.
	ExecutionFailure = interp.BuiltinClass("Puppet::ExecutionFailure", Error)
	dataBinding      = interp.BuiltinClass("Puppet::DataBinding", interp.ObjectClass)
	lookupError      = interp.BuiltinClass("Puppet::DataBinding::LookupError", Error)

	extensionsModule = interp.BuiltinModule("PuppetX")
	parserModule     = interp.BuiltinModule("Puppet::Parser")
	popsModule       = interp.BuiltinModule("Puppet::Pops")
	loadPathClass    = interp.BuiltinClass("", interp.ObjectClass)
)

// World returns Ruby's core and libraries with Puppet's API, but for Facter. It is built when a module's Ruby is first run.
var World = sync.OnceValue(func() *interp.World { return interp.NewWorld(libraries()...) })

var compileWorld = sync.OnceValue(func() *interp.World { return World().With(FacterLibrary()) })

func libraries() []interp.Library {
	return slices.Concat([]interp.Library{core.Library()}, stdlib.Libraries(), []interp.Library{
		baseLibrary(), functionLibrary(), dispatchLibrary(), legacyLibrary(), templateLibrary(), scopeLibrary(), catalogLibrary(),
		contextLibrary(), valueLibrary(), typeLibrary(), defaultsLibrary(), logLibrary(), settingsLibrary(), helperLibrary(),
	})
}

// requirable names what a file may require at its top for the sake of a branch that is seldom taken.
// To require one does nothing here, and to use one of its constants that is missing declines.
const requirable = `puppet puppet/error puppet/parser/functions puppet/parser/files puppet/functions puppet/pops puppet/util
	puppet/util/package puppet/util/json puppet/util/yaml puppet/util/execution puppet/util/errors puppet/version puppet_x
	puppet/file_serving/content puppet/network/http_pool facter semantic_puppet
	English cgi csv erb fileutils find forwardable logger net/http net/https open-uri open3 ostruct pp resolv rubygems
	singleton socket tempfile timeout tmpdir zlib`

func baseLibrary() interp.Library {
	library := interp.Library{Features: strings.Fields(requirable), Definitions: []interp.Definition{
		{Class: Module, Open: true},
		{Class: UtilModule, Open: true},
		{Class: extensionsModule, Open: true},
		{Class: parserModule, Open: true},
		{Class: Error, Methods: interp.Methods{"initialize": initializeError}},
		{Class: interp.ObjectClass, Functions: interp.Methods{"_": translate}, Constants: map[string]interp.Constant{
			"$LOAD_PATH": newLoadPath, "$:": newLoadPath,
		}},
		{Class: loadPathClass, Methods: interp.Methods{
			"unshift": extendLoadPath, "push": extendLoadPath, "<<": extendLoadPath, "include?": loadPathIncludes,
		}},
	}}
	return library.WithClasses(parseError, resourceError, devError, errorWithIssue, preformattedError, ExecutionFailure,
		dataBinding, lookupError, popsModule)
}

// initializeError takes a message, and the error that led to it. A file and a line are left to Ruby.
func initializeError(c *interp.Call) (interp.Object, error) {
	message := c.ArgOr(0, interp.Nil)
	text, isText := message.(*interp.String)
	if isText && strings.ToValidUTF8(text.Text(), "") != text.Text() {
		c.Unknown()
	}
	takesPlace := interp.IsA(c.Self, parseError) || interp.IsA(c.Self, resourceError) || interp.IsA(c.Self, devError)
	if c.Has(1) && !takesPlace {
		c.Arg(1)
	}
	interp.SelfAs[*interp.Exception](c).SetMessage(message)
	return interp.Nil, nil
}

// translate is gettext's _. Messages are not translated.
func translate(c *interp.Call) (interp.Object, error) {
	return interp.ArgAs[*interp.String](c, 0).Copy(), nil
}

// statelessObject is an object of the API that has no state of its own.
type statelessObject struct{ class *interp.Class }

func (h *statelessObject) Class() *interp.Class { return h.class }

// returning makes a method that takes nothing and gives a handle.
func returning(class *interp.Class) interp.Native {
	return func(*interp.Call) (interp.Object, error) { return &statelessObject{class}, nil }
}

// textOrNil returns nil for "".
func textOrNil(text string) interp.Object {
	if text == "" {
		return interp.Nil
	}
	return interp.NewString(text)
}

package facter

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/stdlib"
)

var (
	executionModule  = interp.BuiltinModule("Facter::Core::Execution")
	executionFailure = interp.BuiltinClass("Facter::Core::Execution::ExecutionFailure", interp.StandardError)
)

func executionLibrary() interp.Library {
	shared := func() interp.Methods {
		return interp.Methods{
			"which":    which,
			"with_env": withEnv,
			"exec":     func(c *interp.Call) (interp.Object, error) { return execute(c, interp.NewHash(), interp.Nil) },
			"search_paths": func(c *interp.Call) (interp.Object, error) {
				return interp.Strings(searchPath(c, "/sbin", "/usr/sbin")), nil
			},
			"absolute_path?": func(c *interp.Call) (interp.Object, error) { return interp.Bool(filepath.IsAbs(c.Text(0))), nil },
		}
	}
	return interp.Library{Definitions: []interp.Definition{
		{Class: resolutionClass, ClassMethods: shared()},
		{Class: executionModule, ClassMethods: shared()},
		{Class: executionModule, ClassMethods: interp.Methods{
			"execute": func(c *interp.Call) (interp.Object, error) {
				options := optionsAt(c, 1)
				onFail, given := options.Get(interp.Symbol("on_fail"))
				if !given {
					onFail = raiseOnFailure
				}
				return execute(c, options, onFail)
			},
			"expand_command": func(c *interp.Call) (interp.Object, error) { return textOrNil(expandCommand(c, c.Text(0))), nil },
		}},
	}}.WithClasses(executionFailure)
}

const raiseOnFailure = interp.Symbol("raise")

func textOrNil(text string) interp.Object {
	if text == "" {
		return interp.Nil
	}
	return interp.NewString(text)
}

// searchPath returns PATH and then some more folders, each once.
func searchPath(c *interp.Call, more ...string) []string {
	path, _ := stdlib.ProcessOf(c.VM).Getenv("PATH")
	var dirs []string
	for _, dir := range append(filepath.SplitList(strings.TrimRight(path, ":")), more...) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// findProgram returns "" if there is none.
func findProgram(c *interp.Call, name string) string {
	if filepath.IsAbs(name) {
		if host.IsExecutable(name) {
			return name
		}
		return ""
	}
	for _, dir := range searchPath(c, "/usr/sbin", "/sbin") {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(dir) {
			path = filepath.Join(stdlib.WorkingDir(c.VM), path)
		}
		if host.IsExecutable(path) {
			return path
		}
	}
	return ""
}

func which(c *interp.Call) (interp.Object, error) {
	return textOrNil(findProgram(c, c.ToS(c.Arg(0)))), nil
}

func withEnv(c *interp.Call) (interp.Object, error) {
	settings := interp.NewHash()
	for name, v := range interp.ArgAs[*interp.Hash](c, 0).All() {
		if !interp.IsNil(v) {
			v = c.ToString(v)
		}
		settings.Set(c.VM, name, v)
	}
	return stdlib.ProcessOf(c.VM).WithEnv(c.VM, settings, func() (interp.Object, error) { return c.Yield() })
}

// firstWord finds a command's program, which may be in quotes, and the rest.
var firstWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^[\s\v]*(?:"(.+?)"|'(.+?)'|([^\s\v]+))(.*)`)
})

// expandCommand returns the command with its program's full path, or "" if there is no such program.
func expandCommand(c *interp.Call, command string) string {
	parts := firstWord().FindStringSubmatch(command)
	if parts == nil {
		return ""
	}
	path := findProgram(c, parts[1]+parts[2]+parts[3])
	if path == "" {
		return ""
	}
	if strings.Contains(path, " ") {
		path = "'" + path + "'"
	}
	return path + parts[4]
}

// execute runs the first argument in the C locale. An exit status other than 0 is no failure; a missing program or a timeout is.
func execute(c *interp.Call, options *interp.Hash, onFail interp.Object) (interp.Object, error) {
	fail := func(message string) (interp.Object, error) {
		if onFail == raiseOnFailure {
			return nil, c.Raise(executionFailure, message)
		}
		return onFail, nil
	}
	line := c.Text(0)
	if option(options, "expand") != interp.Bool(false) {
		line = expandCommand(c, line)
	}
	if line == "" {
		return fail("Could not execute '" + c.Text(0) + "': command not found")
	}
	limit := interp.Nil
	for _, name := range []string{"timeout", "time_limit", "limit"} {
		if !interp.Truthy(limit) {
			limit = option(options, name)
		}
	}
	result, err := stdlib.Run(c.VM, host.Command{Args: stdlib.Spawn(line), Env: []string{"LC_ALL=C", "LANG=C"}, Timeout: stdlib.Seconds(limit)})
	switch {
	case errors.Is(err, host.ErrTimeout):
		return fail("Timeout encountered after " + c.ToS(limit) + "s: " + line)
	case err != nil:
		return nil, err
	}
	return c.Send(interp.NewString(result.Stdout), "strip")
}

package exec

import (
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema { return schema() }

var schema = sync.OnceValue(func() *resource.Schema {
	const (
		words  = "Variant[String, Array[String]]"
		guards = "Variant[String, Array[" + words + "]]"
	)
	return &resource.Schema{
		Name: "exec",
		Doc: "Runs a command: on every run, unless `creates`, `onlyif`, `unless` or `refreshonly` holds it back, and " +
			"again when refreshed. It comes after the files that it runs, its `cwd` and its `user`.",
		SharedNames: true,
		Providers: []resource.ProviderInfo{
			{Name: "posix", Doc: "Checks that the first word is a program, then runs the command.", Features: []string{"umask"}},
			{Name: "shell", Doc: "Hands the command to /bin/sh, so it may begin with anything.", Features: []string{"umask"}},
			{Name: "windows", Doc: "Runs programs on Windows.", Unsupported: true},
		},
		Attributes: []resource.Attribute{
			{Name: "command", Role: resource.Namevar, Type: words, RedactedByType: true, Doc: "A command line, or a program " +
				"and its arguments, which no shell reads. The program needs an absolute path unless `path` is set."},
			{Name: "returns", Role: resource.Property, Type: "Variant[Integer, String, Array[Variant[Integer, String]]]",
				Default: value.String("0"), Doc: "The exit statuses that mean success."},
			{Name: "path", Type: words, Doc: "The folders in which to find programs, as a list or separated by colons."},
			{Name: "user", Type: "Variant[String, Integer]", Doc: "The user to run as. HOME is not set."},
			{Name: "group", Type: "Variant[String, Integer]", Doc: "The group to run as; by default, the user's own."},
			{Name: "cwd", Type: "String", Doc: "The folder to run in."},
			{Name: "logoutput", Values: []string{"true", "false", "on_failure"}, Default: value.String("on_failure"),
				Doc: "When to log what the command prints."},
			{Name: "refresh", Type: words, RedactedByType: true, Doc: "The command to run when refreshed, in place of `command`."},
			{Name: "environment", Type: words, Doc: "Variables to set, each as `NAME=value`."},
			{Name: "umask", Type: "String", Doc: "The umask, in octal."},
			{Name: "timeout", Type: "Variant[Numeric, String]", Default: value.Int(300),
				Doc: "The seconds after which each command is ended, with its children. 0 is no limit."},
			{Name: "tries", Type: "Integer[1]", Default: value.Int(1), Doc: "How many times to run the command until it succeeds."},
			{Name: "try_sleep", Type: "Numeric", Default: value.Int(0), Doc: "The seconds to wait between tries."},
			{Name: "refreshonly", Values: []string{"true", "false"}, Doc: "True runs the command only when refreshed."},
			{Name: "creates", Type: words, Doc: "Paths; the command does not run if any of them exists."},
			{Name: "unless", Type: guards, RedactedByType: true,
				Doc: "Commands that must all fail for the command to run. They run in noop too."},
			{Name: "onlyif", Type: guards, RedactedByType: true,
				Doc: "Commands that must all succeed for the command to run. They run in noop too."},
			{Name: "provider", Type: "String", Doc: "`posix`, the default, or `shell`."},
		},
	}
})

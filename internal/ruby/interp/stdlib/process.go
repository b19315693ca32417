package stdlib

import (
	"os"
	"runtime"

	"bunraku/internal/ruby/interp"
)

var (
	processModule  = interp.BuiltinModule("Process")
	rbConfigModule = interp.BuiltinModule("RbConfig")
	// configClass stands for RbConfig::CONFIG, of which only a few entries can be known.
	configClass = interp.BuiltinClass("(RbConfig::CONFIG)", interp.ObjectClass)
)

// processLibrary describes the Ruby that Debian builds for this machine, since no other is at hand.
func processLibrary() interp.Library {
	number := func(get func() int) interp.Native {
		return func(*call) (object, error) { return interp.Int(get()), nil }
	}
	return interp.Library{Features: []string{"rbconfig"}, Definitions: definitions{
		{Class: processModule, Functions: methods{
			"pid": number(os.Getpid), "uid": number(os.Getuid), "euid": number(os.Geteuid), "gid": number(os.Getgid), "egid": number(os.Getegid),
		}},
		{Class: interp.ObjectClass, Constants: constants{
			"RUBY_PLATFORM": func(*interp.VM) object { return frozen(processorName() + "-linux-gnu") },
		}},
		{Class: rbConfigModule, Constants: constants{"CONFIG": func(*interp.VM) object { return config{} }}},
		{Class: configClass, Methods: aliased(methods{"[] fetch": configEntry, "class": func(*call) (object, error) { return interp.HashClass, nil }})},
	}}
}

type config struct{}

// Class implements interp.Object.
func (config) Class() *interp.Class { return configClass }

func processorName() string {
	switch runtime.GOOS + "/" + runtime.GOARCH {
	case "linux/amd64":
		return "x86_64"
	case "linux/arm64":
		return "aarch64"
	}
	interp.Decline("the name of Ruby's platform")
	return ""
}

func configEntry(c *call) (object, error) {
	entry, known := map[string]string{"host_cpu": processorName(), "host_os": "linux-gnu", "EXEEXT": ""}[c.Text(0)]
	if !known {
		interp.Decline("how Ruby was built")
	}
	return interp.NewString(entry), nil
}

package stdlib

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/regexp"
)

var (
	socketClass     = interp.BuiltinClass("Socket", interp.ObjectClass)
	socketError     = interp.BuiltinClass("SocketError", interp.StandardError)
	resolvClass     = interp.BuiltinClass("Resolv", interp.ObjectClass)
	resolvError     = interp.BuiltinClass("Resolv::ResolvError", interp.StandardError)
	resolvTimeout   = interp.BuiltinClass("Resolv::ResolvTimeout", TimeoutError)
	resolvIPv4Class = interp.BuiltinClass("Resolv::IPv4", interp.ObjectClass)
	resolvIPv6Class = interp.BuiltinClass("Resolv::IPv6", interp.ObjectClass)
)

// socketLibrary has nothing that opens a socket. Code may still require those libraries, and declines when it uses them.
func socketLibrary() interp.Library {
	return interp.Library{
		Features: []string{"socket", "resolv", "net/http", "net/https", "open-uri"},
		Definitions: definitions{
			{Class: socketClass, ClassMethods: methods{"gethostname": hostName}, Constants: constants{
				"AF_UNSPEC": constant(interp.Int(unix.AF_UNSPEC)),
				"AF_INET":   constant(interp.Int(unix.AF_INET)),
				"AF_INET6":  constant(interp.Int(unix.AF_INET6)),
			}},
			{Class: resolvIPv4Class, Constants: constants{"Regex": patternConstant(ipv4Source, 0)}},
			{Class: resolvIPv6Class, Constants: constants{"Regex": patternConstant(ipv6Source, regexp.Extended)}},
		},
	}.WithClasses(socketError, resolvClass, resolvError, resolvTimeout)
}

func hostName(*call) (object, error) {
	name, err := os.Hostname()
	interp.Exactly(err)
	return interp.NewBytes(name), nil
}

func patternConstant(source func() string, flags regexp.Flags) interp.Constant {
	return func(*interp.VM) object {
		pattern, err := regexp.CompileFlags(source(), flags)
		interp.Exactly(err)
		return &interp.Regexp{Regexp: pattern}
	}
}

// Code can print these patterns, so even their white space is as in Ruby.

func ipv4Source() string {
	choices := []string{"0", "1(?:[0-9][0-9]?)?", "2(?:[0-4][0-9]?|5[0-5]?|[6-9])?", "[3-9][0-9]?"}
	octet := "((?x-mi:" + strings.Join(choices, "\n               |") + "))"
	return `\A` + strings.Repeat(octet+`\.`, 3) + octet + `\z`
}

func ipv6Source() string {
	const (
		newLine = "\n      "
		group   = "[0-9A-Fa-f]{1,4}"
		groups  = "((?:" + group + "(?::" + group + ")*)?)"
		dotted  = `(\d+)\.(\d+)\.(\d+)\.(\d+)`
	)
	var forms []string
	for _, lines := range [][]string{
		{"(?:" + group + ":){7}", "   " + group},
		{groups + " ::", groups},
		{"((?:" + group + ":){6,6})", dotted},
		{groups + " ::", "((?:" + group + ":)*)", dotted},
		{"[Ff][Ee]80", "(?::" + group + "){7}", `%[0-9A-Za-z\-]+`},
		{"[Ff][Ee]80:", "(?:", "  " + groups + " ::", "  " + groups, "  |", "  :" + groups, ")?", ":" + group + `%[0-9A-Za-z.\-]+`},
	} {
		forms = append(forms, `(?:(?x-mi:\A`+newLine+strings.Join(lines, newLine)+newLine+`\z))`)
	}
	return newLine + strings.Join(forms, " |"+newLine) + newLine
}

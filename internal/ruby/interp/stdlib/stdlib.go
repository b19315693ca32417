// Package stdlib has the parts of Ruby 3.1's standard library that modules'
// functions, facts and templates use. Each method gives Ruby's result or declines.
// Nothing here writes a file or uses the network.
//
//	stdlib.go                    Libraries, and the helpers that build tables of methods
//	json.go, json_generate.go    JSON and PSON
//	yaml.go, yaml_dump.go        YAML and Psych
//	yaml_document.go             parsing each text once, and what is left to Ruby
//	digest.go                    Digest, OpenSSL's digests, HMAC and PBKDF2, and Zlib.crc32
//	crypt.go                     String#crypt
//	certificate.go               OpenSSL's certificates and RSA keys
//	base64.go, securerandom.go, shellwords.go, set.go
//	ipaddr.go, ipaddr_parse.go   IPAddr
//	socket.go                    the constants of Socket and Resolv
//	uri.go, escape.go            URI, and its escaping with that of CGI and ERB::Util
//	time.go, time_parse.go, date.go   Time and Date
//	gem.go                       Gem::Version and Gem::Requirement
//	path.go, file.go, stat.go    File's functions on names, on contents and on status
//	dir.go, glob.go, pathname.go Dir and Pathname
//	dir_linux.go, dir_other.go   a directory's entries, in the file system's order
//	stream.go                    open files and StringIO
//	errno.go, env.go, etc.go     Errno, ENV and Etc
//	process.go                   Process, RbConfig and RUBY_PLATFORM
//	command.go, timeout.go       backticks, system, Open3 and Timeout
package stdlib

import (
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
)

// Libraries returns every library of this package. They need the core's beside them.
func Libraries() []interp.Library {
	return []interp.Library{
		jsonLibrary(), yamlLibrary(), digestLibrary(), cryptLibrary(), certificateLibrary(), base64Library(),
		secureRandomLibrary(), shellwordsLibrary(), setLibrary(), ipaddrLibrary(), socketLibrary(), uriLibrary(),
		escapeLibrary(), timeLibrary(), dateLibrary(), gemLibrary(), pathLibrary(), fileLibrary(), statLibrary(),
		dirLibrary(), pathnameLibrary(), streamLibrary(), errnoLibrary(), envLibrary(), etcLibrary(),
		processLibrary(), commandLibrary(), timeoutLibrary(),
	}
}

type (
	call        = interp.Call
	object      = interp.Object
	methods     = interp.Methods
	constants   = map[string]interp.Constant
	definitions = []interp.Definition
)

// aliased returns a table in which each key of several names, with spaces between them, is several keys.
func aliased(table methods) methods {
	all := make(methods, len(table))
	for names, native := range table {
		for name := range strings.SplitSeq(names, " ") {
			all[name] = native
		}
	}
	return all
}

// method makes a method of the objects of one Go type.
func method[T object](body func(c *call, self T) (object, error)) interp.Native {
	return func(c *call) (object, error) { return body(c, interp.SelfAs[T](c)) }
}

// getter makes a method that has no arguments and cannot fail.
func getter[T object](get func(self T) object) interp.Native {
	return func(c *call) (object, error) { return get(interp.SelfAs[T](c)), nil }
}

func textGetter[T object](get func(self T) string) interp.Native {
	return getter(func(self T) object { return interp.NewString(get(self)) })
}

func intGetter[T object](get func(self T) int) interp.Native {
	return getter(func(self T) object { return interp.Int(get(self)) })
}

func predicate[T object](holds func(self T) bool) interp.Native {
	return getter(func(self T) object { return interp.Bool(holds(self)) })
}

// textFunction makes a function from one string's bytes to text.
func textFunction(convert func(string) string) interp.Native {
	return func(c *call) (object, error) { return newText(c, convert(c.Text(0))), nil }
}

func returnSelf(c *call) (object, error) { return c.Self, nil }

// newText returns a string whose length depends on what the code passed.
func newText(c *call, text string) *interp.String {
	c.AllowBytes(len(text))
	return interp.NewString(text)
}

// validText returns a string argument, and declines if it is not text in UTF-8.
func validText(c *call, i int) string { return checkedText(interp.ArgAs[*interp.String](c, i)) }

func checkedText(s *interp.String) string {
	if !utf8.ValidString(s.Text()) || !s.Equal(interp.NewString(s.Text())) {
		interp.Decline("a string that is not text in UTF-8")
	}
	return s.Text()
}

// textOrNil returns nil for a string that is absent.
func textOrNil(text string, present bool) object {
	if !present {
		return interp.Nil
	}
	return interp.NewString(text)
}

func frozen(text string) *interp.String {
	s := interp.NewString(text)
	s.Freeze()
	return s
}

func textConstant(text string) interp.Constant {
	return func(*interp.VM) object { return frozen(text) }
}

func constant(v object) interp.Constant { return func(*interp.VM) object { return v } }

// yieldEach gives each item to the block, and then returns result. Without a block it returns an enumerator.
func yieldEach(c *call, items []object, result object) (object, error) {
	if !c.HasBlock() {
		return enumerator(c)
	}
	for _, item := range items {
		if _, err := c.Yield(item); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// enumerator is what an iterating method returns when it has no block.
func enumerator(c *call) (object, error) {
	return c.Send(c.Self, "enum_for", append([]object{interp.Symbol(c.Name)}, c.Rest(0)...)...)
}

func optionalInt(options *interp.Options, name string) (int, bool) {
	v, _ := options.Get(name)
	n, isInt := v.(interp.Int)
	if !isInt && !interp.IsNil(v) {
		interp.Decline("this value of the option %s", name)
	}
	return int(n), isInt
}

func optionalText(options *interp.Options, name string) (string, bool) {
	v, given := options.Get(name)
	if !given {
		return "", false
	}
	s, isString := v.(*interp.String)
	if !isString {
		interp.Decline("this value of the option %s", name)
	}
	return s.Text(), true
}

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// consistsOf reports whether text has no characters but those of a set.
func consistsOf(text, set string) bool { return strings.Trim(text, set) == "" }

func isNumeral(text string) bool { return text != "" && consistsOf(text, digits) }

// Package setting declares every setting once: its name, kind, default and meaning.
// Package settings holds the values that one command has for them.
//
//	definition.go  what a setting is, and finding one by a name that a user gave
//	key.go         the typed keys by which code reads a setting
//	text.go        how each kind reads its text
//	limits.go      the settings that adjust package limit
//	folders.go, code.go, run.go, agent.go, server.go  the tables, by subject
//	other.go       Puppet's settings that we refuse, or only accept
//
// Code names a setting by its key, as in s.Bool(setting.Noop),
// so a misspelt name or a wrong kind does not compile.
package setting

import (
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

// Kind says how a setting's text is read.
type Kind uint8

// The kinds of setting.
const (
	Text     Kind = iota
	Boolean       // true or false; its flags are --name and --no-name
	Integer       // a whole number
	Duration      // seconds, or a number with s, m, h, d or y, or "unlimited"
	Path          // a file or folder, made absolute
	PathList      // paths separated by colons
	List          // words separated by commas
)

func (k Kind) String() string {
	return [...]string{"text", "boolean", "integer", "duration", "path", "paths", "list"}[k]
}

// Support says what setting a setting does.
type Support uint8

// The levels of support.
const (
	// Active settings change what commands do.
	Active Support = iota
	// Inert settings are accepted and can be read back. In Puppet they tune its
	// internals, or programs other than these commands.
	Inert
	// Unsupported settings would change the result, so any value but the
	// default, or one of Choices, is an error.
	Unsupported
)

// Unlimited is the Duration that never runs out.
const Unlimited = time.Duration(math.MaxInt64)

// Definition describes one setting.
type Definition struct {
	Name string
	Kind Kind
	// Default is text that may name other settings. It is empty for those
	// whose default depends on the machine.
	Default string
	Doc     string
	// Choices lists the values allowed, if only some are.
	Choices []string
	// Most, if set, confines an Integer to the range from 1 to it.
	Most    int
	Support Support
	// Verbatim settings are not interpolated.
	Verbatim bool
}

// declared grows only while the tables are initialized.
var declared []*Definition

var definitions = sync.OnceValue(func() []*Definition {
	return slices.SortedFunc(slices.Values(declared), func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
})

// Definitions returns every setting, sorted by name. The caller must not change them.
func Definitions() []*Definition { return definitions() }

// Names returns the name of every setting, sorted.
func Names() []string {
	names := make([]string, len(Definitions()))
	for i, d := range Definitions() {
		names[i] = d.Name
	}
	return names
}

// Lookup returns the setting with a name.
func Lookup(name string) (*Definition, bool) {
	all := Definitions()
	i, ok := slices.BinarySearchFunc(all, name, func(d *Definition, name string) int { return strings.Compare(d.Name, name) })
	if !ok {
		return nil, false
	}
	return all[i], true
}

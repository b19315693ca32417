package settings

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

var definitions = sync.OnceValue(func() []Definition {
	all := slices.Concat(folderSettings(), codeSettings(), releaseSettings(), runSettings(), agentSettings(), serverSettings(), limitSettings(), unsupportedSettings(), inertSettings())
	slices.SortFunc(all, func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
	return all
})

// Definitions returns every setting, sorted by name. The caller must not change them.
func Definitions() []Definition { return definitions() }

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
	i, ok := slices.BinarySearchFunc(all, name, func(d Definition, name string) int { return strings.Compare(d.Name, name) })
	if !ok {
		return nil, false
	}
	return &all[i], true
}

// Check says why text, already interpolated, is not a value of the setting.
func (d *Definition) Check(text string) error {
	text = d.normalize(text)
	expected := ""
	switch {
	case text == "" && d.Default == "" && d.Kind != Boolean:
	case d.Kind == Boolean && text != "true" && text != "false":
		expected = "true or false"
	case d.Kind == Integer:
		if n, err := strconv.Atoi(text); err != nil {
			expected = "a whole number"
		} else if d.Most != 0 && (n < 1 || n > d.Most) {
			expected = "a number from 1 to " + strconv.Itoa(d.Most)
		}
	case d.Kind == Duration:
		if _, ok := parseDuration(text); !ok {
			expected = "a duration such as 30, 30s, 5m, 2h, 1d or 1y"
		}
	case d.Support != Unsupported && d.Choices != nil && !slices.Contains(d.Choices, text):
		expected = "one of " + strings.Join(d.Choices, ", ")
	case d.Name == "certname" && text != strings.ToLower(text):
		return fmt.Errorf("Certificate names must be lower case, and '%s' is not", text)
	}
	if expected != "" {
		return fmt.Errorf("Invalid value '%s' for setting %s: expected %s", text, d.Name, expected)
	}
	return nil
}

func (d *Definition) checkSupport(text string) error {
	if d.Support != Unsupported || text == d.Default || slices.Contains(d.Choices, text) {
		return nil
	}
	return fmt.Errorf("The setting %s = %s is not supported. %s", d.Name, text, d.Doc)
}

func (d *Definition) normalize(text string) string {
	switch d.Kind {
	case Boolean:
		return strings.ToLower(text)
	case Path:
		return absolute(text, "")
	case PathList:
		paths := splitList(text, ":")
		for i, path := range paths {
			paths[i] = absolute(path, "")
		}
		return strings.Join(paths, ":")
	}
	return text
}

// absolute expands "~" and resolves a relative path against base, or against
// the working folder if base is empty.
func absolute(path, base string) string {
	if path == "" {
		return ""
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			path = home + path[1:]
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseDuration(text string) (time.Duration, bool) {
	if text == "unlimited" {
		return Unlimited, true
	}
	const day = 24 * time.Hour
	unit, digits := time.Second, text
	if n := len(text) - 1; n > 0 {
		if i := strings.IndexByte("smhdy", text[n]); i >= 0 {
			unit, digits = [...]time.Duration{time.Second, time.Minute, time.Hour, day, 365 * day}[i], text[:n]
		}
	}
	count, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return 0, false
	}
	if time.Duration(count) > Unlimited/unit {
		return Unlimited, true
	}
	return time.Duration(count) * unit, true
}

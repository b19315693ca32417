package selinux

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	configDir = "/etc/selinux"
	// special are the characters that make a rule's path a pattern.
	special = `.^$?*+|[({`
)

// Policy is the file contexts of one policy, as file_contexts(5) describes
// them. It is safe for concurrent use.
type Policy struct {
	// rules are in rising order of precedence.
	rules []rule
	// aliases has the administrator's table, and then the distribution's.
	aliases [][]alias
	// sources has each file that was sought, as it was then, or nil.
	sources map[string]fs.FileInfo
}

type rule struct {
	// prefix is text with which every matching path begins.
	prefix string
	// kind is the flag for a kind of file, or "" for all.
	kind    string
	label   string
	isExact bool
	pattern func() (*regexp.Regexp, error)
}

// alias says that what is beneath one folder is labelled as if beneath another.
type alias struct{ from, to string }

// Load reads the machine's policy. One that has no file contexts labels nothing.
func Load() (*Policy, error) { return LoadFrom(configDir) }

// LoadFrom is Load for another folder than /etc/selinux.
func LoadFrom(dir string) (*Policy, error) {
	p := &Policy{sources: map[string]fs.FileInfo{}}
	config, err := p.read(dir + "/config")
	name := "targeted"
	for _, words := range config {
		declared, found := strings.CutPrefix(words[0], "SELINUXTYPE=")
		if found {
			name = declared
		}
	}
	base := filepath.Join(dir, name, "contexts/files/file_contexts")
	var exact []rule
	for _, suffix := range []string{"", ".homedirs", ".local"} {
		lines, unread := p.read(base + suffix)
		err = errors.Join(err, unread)
		for _, words := range lines {
			r := newRule(words)
			if r.isExact {
				exact = append(exact, r)
			} else {
				p.rules = append(p.rules, r)
			}
		}
	}
	p.rules = append(p.rules, exact...)
	for _, suffix := range []string{".subs", ".subs_dist"} {
		lines, unread := p.read(base + suffix)
		err = errors.Join(err, unread)
		var table []alias
		for _, words := range lines {
			table = append(table, alias{words[0], words[len(words)-1]})
		}
		p.aliases = append(p.aliases, table)
	}
	return p, err
}

// read returns the words of each line that is no comment. A missing file has none.
func (p *Policy) read(path string) ([][]string, error) {
	p.sources[path], _ = os.Stat(path)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the SELinux policy: %w", err)
	}
	var lines [][]string
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) > 0 && words[0][0] != '#' {
			lines = append(lines, words)
		}
	}
	return lines, nil
}

// IsCurrent reports whether no file of the policy has changed since it was read, as semanage changes them.
func (p *Policy) IsCurrent() bool {
	for path, then := range p.sources {
		now, _ := os.Stat(path)
		if now == nil && then == nil {
			continue
		}
		if now == nil || then == nil || !os.SameFile(now, then) || !now.ModTime().Equal(then.ModTime()) || now.Size() != then.Size() {
			return false
		}
	}
	return true
}

func newRule(words []string) rule {
	expression := words[0]
	r := rule{label: words[len(words)-1]}
	if len(words) > 2 {
		r.kind = words[1]
	}
	r.prefix, r.isExact = literalPrefix(expression)
	// A policy has thousands of rules, of which a run needs few.
	r.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile("(?s)^" + expression + "$") })
	return r
}

// literalPrefix returns the plain text that starts a pattern, and whether the pattern has no special character.
func literalPrefix(expression string) (prefix string, isExact bool) {
	end := strings.IndexAny(expression, special+`\`)
	if end < 0 {
		return expression, true
	}
	if end > 0 && strings.ContainsAny(expression[end:end+1], "?*{") {
		end-- // The character before is optional.
	}
	for i := 0; i < len(expression); i++ {
		if expression[i] == '\\' {
			i++
		} else if strings.IndexByte(special, expression[i]) >= 0 {
			return expression[:end], false
		}
	}
	return expression[:end], true
}

// Lookup returns the label for a kind of file at a path, or the zero Label if
// the policy leaves that path alone. Links among the folders above it are followed.
func (p *Policy) Lookup(path string, kind fs.FileMode) (Label, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Label{}, err
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	for _, table := range p.aliases {
		path = unaliased(table, path)
	}
	flag := flagFor(kind)
	for i := len(p.rules) - 1; i >= 0; i-- {
		r := &p.rules[i]
		if !strings.HasPrefix(path, r.prefix) || r.kind != "" && r.kind != flag {
			continue
		}
		pattern, err := r.pattern()
		if err != nil {
			return Label{}, fmt.Errorf("cannot find the SELinux policy's label for %s: %w", path, err)
		}
		if pattern.MatchString(path) {
			return Parse(r.label), nil
		}
	}
	return Label{}, nil
}

func unaliased(table []alias, path string) string {
	for _, a := range slices.Backward(table) {
		rest, found := strings.CutPrefix(path, a.from)
		if found && (rest == "" || rest[0] == '/') {
			return filepath.Join(a.to, rest)
		}
	}
	return path
}

func flagFor(kind fs.FileMode) string {
	switch kind.Type() {
	case fs.ModeDir:
		return "-d"
	case fs.ModeSymlink:
		return "-l"
	case fs.ModeNamedPipe:
		return "-p"
	case fs.ModeSocket:
		return "-s"
	case fs.ModeDevice:
		return "-b"
	case fs.ModeDevice | fs.ModeCharDevice:
		return "-c"
	}
	return "--"
}

// Package settings reads puppet.conf and directory environments, and says
// where things are kept.
//
//	setting/        what each setting is, and the keys that name them
//	settings.go     Load, precedence and $interpolation
//	read.go         reading a setting by its key
//	process.go      what the settings ask of the whole process, and of downloads
//	layout.go       default folders: root's, a user's, and Puppet's own
//	installed.go    where a Puppet that is installed beside us keeps things
//	conf.go         the format of puppet.conf and environment.conf
//	section.go      the settings of another section
//	edit.go         changing puppet.conf
//	environment.go  directory environments and their modules
//	hostname.go     the machine's name, which is the default certname
//	version.go      our version
//	release.go      Puppet 7 or 8: which we stand in for, and how they differ
//
// A Settings is immutable and safe for concurrent use. Load checks every value
// that a user gave, so the accessors return no error.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

// The sections of puppet.conf. Main applies to every command, and one of the
// others overrides it: User for apply, compile and facts, Server for lookup.
const (
	Main   = "main"
	User   = "user"
	Agent  = "agent"
	Server = "server"
)

// Options says how to load settings. The zero value suits any local command.
type Options struct {
	// Section is the section that overrides Main. The default is User.
	Section string
	// Flags holds the command line's settings by name, as text.
	Flags map[string]string
	// AsPuppet makes every default Puppet's, for a binary called as "puppet".
	AsPuppet bool
	// Lenient accepts unsupported settings, for commands that compile and apply nothing.
	Lenient bool
}

// Settings is the configuration of one command.
type Settings struct {
	section  string
	asPuppet bool
	lenient  bool
	layout   map[string]string
	file     map[string]assignment
	flags    map[string]string
	warnings []error
	certname func() string
	// installed finds the Puppet on this machine. It is nil where the machine is ignored.
	installed func() installation
	// release, if set, is that of the agent which a server compiles for.
	release *Release
}

// Load reads puppet.conf, lays the flags over it, and checks the result.
func Load(opts Options) (*Settings, error) {
	layout := defaultLayout(thisMachine(), opts.AsPuppet)
	// Debian keeps certificates apart from confdir. A configuration of one's own must not reach the machine's.
	if _, own := opts.Flags["confdir"]; own && !opts.AsPuppet {
		delete(layout, "ssldir")
	}
	s, err := load(opts, layout)
	if err == nil {
		s.installed = sync.OnceValue(func() installation { return findInstallation(versionFiles()) })
	}
	return s, err
}

// ConfigPath returns the path of puppet.conf without reading it, so that a file
// that does not load can still be repaired.
func ConfigPath(opts Options) (string, error) {
	s := &Settings{section: Main, layout: defaultLayout(thisMachine(), opts.AsPuppet), flags: opts.Flags, certname: defaultCertname}
	return s.resolve("config", nil)
}

func defaultCertname() string { return strings.ToLower(Hostname("/").FQDN()) }

// Isolated returns settings that ignore the machine's configuration and keep
// everything beneath dir, in conf, code, var, log and run.
func Isolated(dir string, flags map[string]string) (*Settings, error) {
	return load(Options{Flags: flags}, layoutBeneath(dir))
}

func load(opts Options, layout map[string]string) (*Settings, error) {
	s := &Settings{
		section: opts.Section, asPuppet: opts.AsPuppet, lenient: opts.Lenient, layout: layout, flags: maps.Clone(opts.Flags),
		certname: sync.OnceValue(defaultCertname),
	}
	if s.section == "" {
		s.section = User
	}
	if err := s.readConfig(); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	return s, nil
}

func unknown(name string, pos diag.Pos) error {
	return diag.Errorf(pos, "Unknown setting '%s'", name).Suggest(name, setting.Names())
}

func (s *Settings) readConfig() error {
	path, err := s.resolve("config", nil)
	if err != nil {
		return err
	}
	conf, err := readConf(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := conf.checkSections(); err != nil {
		return err
	}
	section := s.section
	if section == Server || section == "master" { // the older name
		if section = Server; !conf.has(Server) {
			section = "master"
		}
	}
	s.file = conf.section(Main)
	maps.Copy(s.file, conf.section(section))
	for _, name := range slices.Sorted(maps.Keys(s.file)) {
		if warning := misplaced(s.file[name]); warning != nil {
			s.warnings = append(s.warnings, warning)
			delete(s.file, name)
		}
	}
	return nil
}

// misplaced says why Puppet would ignore a line of puppet.conf, if it would.
func misplaced(a assignment) error {
	if _, ok := setting.Lookup(a.name); !ok {
		return unknown(a.name, a.pos)
	}
	switch a.name {
	case "modulepath", "manifest", "config_version":
		return diag.Errorf(a.pos, "Setting '%s' has no effect in puppet.conf; it belongs in environment.conf", a.name)
	}
	return nil
}

func (s *Settings) check() error {
	for _, name := range slices.Sorted(maps.Keys(s.flags)) {
		if _, ok := setting.Lookup(name); !ok {
			return unknown(name, diag.Pos{})
		}
	}
	for _, d := range setting.Definitions() {
		if !s.IsSet(d) {
			continue
		}
		var pos diag.Pos
		if !s.SetByFlag(d) {
			pos = s.file[d.Name].pos
		}
		text, err := s.resolve(d.Name, nil)
		if err == nil {
			err = d.Check(text)
		}
		if err == nil && !s.lenient {
			err = d.CheckSupport(text)
		}
		if err != nil {
			return diag.Locate(err, pos)
		}
	}
	return nil
}

// With returns a copy of s with more flags laid over it.
func (s *Settings) With(flags map[string]string) (*Settings, error) {
	out := *s
	out.flags = make(map[string]string, len(s.flags)+len(flags))
	maps.Copy(out.flags, s.flags)
	maps.Copy(out.flags, flags)
	if err := out.check(); err != nil {
		return nil, err
	}
	return &out, nil
}

// Strict makes lenient settings refuse what is unsupported, but for some that
// the caller has seen to. It lays those over s, with their default values.
func (s *Settings) Strict(handled map[string]string) (*Settings, error) {
	strict := *s
	strict.lenient = false
	return strict.With(handled)
}

// Unsupported yields the error of each setting that only lenient settings accept.
func (s *Settings) Unsupported() iter.Seq2[*setting.Definition, error] {
	return func(yield func(*setting.Definition, error) bool) {
		for _, d := range setting.Definitions() {
			if !s.IsSet(d) {
				continue
			}
			err := d.CheckSupport(s.String(d))
			if err != nil && !yield(d, diag.Locate(err, s.file[d.Name].pos)) {
				return
			}
		}
	}
}

// Warnings returns the lines of puppet.conf that have no effect, for the log.
func (s *Settings) Warnings() []error { return s.warnings }

// AsPuppet reports whether the binary was called as "puppet".
func (s *Settings) AsPuppet() bool { return s.asPuppet }

func (s *Settings) raw(d *setting.Definition) string {
	if text, ok := s.flags[d.Name]; ok {
		return text
	}
	if a, ok := s.file[d.Name]; ok {
		return a.text
	}
	if text, ok := s.layout[d.Name]; ok {
		return text
	}
	if _, varies := puppet8.Defaults[d.Name]; varies {
		return cmp.Or(s.Release().Defaults[d.Name], d.Default)
	}
	switch d.Name {
	case "puppet_version":
		return s.defaultRelease().Major
	case "certname":
		return s.certname()
	case "hiera_config":
		if dir, err := s.resolve("codedir", []string{d.Name}); err == nil && exists(filepath.Join(dir, "hiera.yaml")) {
			return "$codedir/hiera.yaml"
		}
	}
	return d.Default
}

// resolve returns a setting's text, interpolated and with paths made absolute.
// pending names the settings that wait for this one.
func (s *Settings) resolve(name string, pending []string) (string, error) {
	if name == "run_mode" {
		return s.section, nil
	}
	d, ok := setting.Lookup(name)
	if !ok {
		return "", fmt.Errorf("Could not find value for $%s", name)
	}
	if slices.Contains(pending, name) {
		return "", fmt.Errorf("Setting '%s' refers to itself: $%s", name, strings.Join(append(pending, name), " -> $"))
	}
	text := s.raw(d)
	if d.Verbatim {
		return text, nil
	}
	text, err := interpolate(text, func(other string) (string, error) { return s.resolve(other, append(pending, name)) })
	return d.Normalize(text), err
}

// interpolate replaces each $name and ${name} in text.
func interpolate(text string, find func(string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if !found {
			return out.String() + text, nil
		}
		out.WriteString(before)
		name, rest := variableAt(after)
		replacement := "$"
		if name != "" {
			var err error
			if replacement, err = find(name); err != nil {
				return "", err
			}
		}
		out.WriteString(replacement)
		text = rest
	}
}

func variableAt(text string) (name, rest string) {
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		if n := wordLength(inner); n > 0 && strings.HasPrefix(inner[n:], "}") {
			return inner[:n], inner[n+1:]
		}
		return "", text
	}
	n := wordLength(text)
	return text[:n], text[n:]
}

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

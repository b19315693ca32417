package forge

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value/datatype"
)

// Kind says where a module of a Puppetfile comes from.
type Kind string

// The kinds, as a Puppetfile's option type names them.
const (
	FromForge   Kind = "forge"
	FromGit     Kind = "git"
	FromSVN     Kind = "svn"
	FromTarball Kind = "tarball"
	// Local is a module that is only to be left alone.
	Local Kind = "local"
)

// Puppetfile is a list of modules, in r10k's language.
type Puppetfile struct {
	// Path is absolute.
	Path string
	// Forge is the URL that the file names, if any.
	Forge string
	// ModuleDirs lists the folders that are the file's to fill.
	ModuleDirs []string
	Modules    []*Entry
	Warnings   []error
}

// Entry is one module of a Puppetfile.
type Entry struct {
	Name Name
	// Dir is the absolute path of the module's own folder.
	Dir  string
	Kind Kind
	Pos  diag.Pos

	source string
	// version is a Forge's version, a git ref, a revision or an archive's sum, and
	// versionKey is the option that gave it.
	version, versionKey    string
	latest, controlBranch  bool
	defaultBranch          string
	username, password     string
	keepSpec, hasOwnFolder bool
	// decidesSpec says that the entry has the option exclude_spec.
	decidesSpec bool
}

// LockPath returns the path of the lock file. Puppetfile.lock is librarian-puppet's.
func (p *Puppetfile) LockPath() string { return p.Path + ".lock.json" }

func (p *Puppetfile) base() string { return filepath.Dir(p.Path) }

func (p *Puppetfile) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.base(), path)
}

// at has no text, so that an error does not quote a line with a password.
func (p *Puppetfile) at(line int) diag.Pos { return diag.At(p.Path, line) }

// ReadPuppetfile reads a Puppetfile, or the one in a folder.
func ReadPuppetfile(ctx context.Context, path string) (*Puppetfile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "Puppetfile")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
	}
	calls, err := evaluateCalls(ctx, path, string(text))
	declined, isLocated := errors.AsType[*diag.Error](err)
	if isLocated && errors.Is(err, errNeedsRuby) {
		calls, err = evaluateInRuby(ctx, path, declined)
	}
	if err != nil {
		return nil, err
	}
	p := &Puppetfile{Path: path}
	return p, p.interpret(calls)
}

func (p *Puppetfile) interpret(calls []call) error {
	moduleDir := p.abs("modules")
	for _, c := range calls {
		var err error
		switch {
		case len(c.Args) == 0 || c.Args[0].Text == "":
			err = fmt.Errorf("%s needs a string", c.Name)
		case c.Name == "mod":
			err = p.add(c, moduleDir)
		case len(c.Args) > 1 || len(c.Options) > 0:
			err = fmt.Errorf("%s takes one string", c.Name)
		case c.Name == "forge":
			p.Forge = c.Args[0].Text
		default:
			moduleDir = p.abs(c.Args[0].Text)
		}
		if err != nil {
			return diag.Locate(err, p.at(c.Line))
		}
	}
	p.claim(moduleDir)
	return nil
}

func (p *Puppetfile) claim(dir string) {
	if !slices.Contains(p.ModuleDirs, dir) && !isWithin(p.base(), dir) {
		p.ModuleDirs = append(p.ModuleDirs, dir)
	}
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func (p *Puppetfile) add(c call, parent string) (err error) {
	e := &Entry{Kind: FromForge, Pos: p.at(c.Line)}
	if e.Name, err = parseEntryName(c.Args[0].Text); err != nil {
		return err
	}
	if len(c.Args) > 2 || len(c.Args) == 2 && len(c.Options) > 0 {
		return errors.New("mod takes a name, and then either a version or options")
	}
	if len(c.Args) == 2 {
		c.Options = []option{{"version", c.Args[1]}}
	}
	for _, o := range c.Options {
		if o.Key != "install_path" {
			err = p.set(e, o)
		} else if parent, e.hasOwnFolder = p.abs(o.Value.Text), true; !isWithin(parent, p.base()) {
			err = fmt.Errorf("the install_path %s is outside %s", parent, p.base())
		}
		if err != nil {
			return err
		}
	}
	if e.Dir = filepath.Join(parent, e.Name.Module); !e.hasOwnFolder {
		p.claim(parent)
	}
	if isWithin(p.Path, e.Dir) {
		return fmt.Errorf("%s would replace the Puppetfile's own folder", e.Name)
	}
	for _, other := range p.Modules {
		if other.Name.Module == e.Name.Module {
			return fmt.Errorf("the module %s is already on line %d", e.Name.Module, other.Pos.Line)
		}
		if isWithin(e.Dir, other.Dir) || isWithin(other.Dir, e.Dir) {
			return fmt.Errorf("the folders of %s and %s would be one within the other", e.Name, other.Name)
		}
	}
	p.Modules = append(p.Modules, e)
	return e.check()
}

const wordBytes = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits + "_"

// parseEntryName allows more than a Forge does, since only a folder is named.
func parseEntryName(text string) (Name, error) {
	words := strings.Split(strings.ReplaceAll(text, "/", "-"), "-")
	isOdd := func(word string) bool { return word == "" || strings.TrimLeft(word, wordBytes) != "" }
	if len(words) > 2 || slices.ContainsFunc(words, isOdd) {
		return Name{}, fmt.Errorf("%q is not a module's name, such as stdlib or puppetlabs-stdlib", text)
	}
	if len(words) == 1 {
		return Name{Module: words[0]}, nil
	}
	return Name{words[0], words[1]}, nil
}

func (p *Puppetfile) set(e *Entry, o option) error {
	text := o.Value.Text
	switch o.Key {
	case "git", "svn":
		e.Kind, e.source = Kind(o.Key), text
	case "source":
		e.source = text
	case "type":
		if e.Kind = Kind(text); !slices.Contains([]Kind{FromForge, FromGit, FromSVN, FromTarball, Local}, e.Kind) {
			return fmt.Errorf("the type %q is none of forge, git, svn, tarball and local", text)
		}
	case "local":
		if o.Value.isTrue() {
			e.Kind = Local
		}
	case "version", "ref", "tag", "commit", "branch", "rev", "revision":
		p.setVersion(e, o)
	case "default_branch":
		e.defaultBranch = text
	case "username":
		e.username = text
	case "password":
		e.password = text
	case "exclude_spec":
		e.keepSpec, e.decidesSpec = !o.Value.isTrue(), true
	default:
		message := fmt.Sprintf("Ignoring the unknown option %q of %s", o.Key, e.Name)
		p.Warnings = append(p.Warnings, (&diag.Error{Pos: e.Pos, Message: message}).Suggest(o.Key, strings.Fields(
			"git svn source type local version ref tag commit branch rev revision default_branch username password exclude_spec install_path")))
	}
	return nil
}

// setVersion lets the later of two options win, as r10k does.
func (p *Puppetfile) setVersion(e *Entry, o option) {
	if o.Value == (literal{}) {
		return
	}
	if e.versionKey != "" {
		message := fmt.Sprintf("%s has both %s and %s; using the %[3]s", e.Name, e.versionKey, o.Key)
		p.Warnings = append(p.Warnings, &diag.Error{Pos: e.Pos, Message: message})
	}
	e.versionKey, e.version = o.Key, ""
	e.latest = o.Value == literal{Text: "latest", Symbol: true}
	e.controlBranch = o.Value == literal{Text: "control_branch", Symbol: true}
	if !e.latest && !e.controlBranch {
		e.version = o.Value.Text
	}
}

func (e *Entry) check() error {
	switch {
	case e.Kind == Local:
		return nil
	case e.latest && e.Kind != FromForge, e.controlBranch && e.Kind != FromGit:
		return fmt.Errorf("%s comes from %s, but :latest is for a Forge and :control_branch is for git", e.Name, e.Kind)
	case e.Kind == FromForge:
		return e.checkForge()
	case e.source == "":
		return fmt.Errorf("%s has no source", e.Name)
	case slices.ContainsFunc([]string{e.source, e.version, e.defaultBranch}, func(s string) bool { return strings.HasPrefix(s, "-") }):
		return fmt.Errorf("the source and the version of %s must not begin with a dash", e.Name)
	case e.Kind == FromTarball && e.version != "" && !isHex(e.version, 64):
		return fmt.Errorf("the version of the tarball %s must be its SHA-256 sum", e.Name)
	case e.Kind == FromSVN && cmp.Or(e.version, "HEAD") != "HEAD":
		if _, err := strconv.ParseUint(e.version, 10, 63); err != nil {
			return fmt.Errorf("the revision of %s must be a number", e.Name)
		}
	}
	return nil
}

func (e *Entry) checkForge() error {
	if e.Name.Owner == "" {
		return fmt.Errorf("%s needs a source, or an owner on the Forge as in puppetlabs-%[1]s", e.Name)
	}
	if cmp.Or(e.versionKey, "version") != "version" {
		return fmt.Errorf("%s has a %s, but no repository", e.Name, e.versionKey)
	}
	if _, err := datatype.ParseSemVer(e.version); err != nil && e.version != "" {
		return fmt.Errorf("the version %q of %s is neither of the form 1.2.3 nor :latest", e.version, e.Name)
	}
	e.source = "" // as r10k ignores it
	return nil
}

func isHex(text string, length int) bool {
	_, err := hex.DecodeString(text)
	return err == nil && len(text) == length
}

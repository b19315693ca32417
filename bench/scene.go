package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// scene is the folder in which a growthCase lays out its work. It has site.pp, modules, conf and out.
// Its methods keep the first error, so that a case need not check any.
type scene struct {
	bench *bench
	dir   string
	timed side
	// beforeEach, if set, is called before every run of the timed command.
	beforeEach func()
	// restores put back the machine's own files.
	restores []func() error
	err      error
}

func (b *bench) newScene(dir string) *scene {
	s := &scene{bench: b, dir: dir}
	s.check(os.MkdirAll(s.path("out"), 0o755))
	s.time(unchanged, s.apply()...)
	return s
}

func (s *scene) check(err error) { s.err = cmp.Or(s.err, err) }

func (s *scene) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scene) write(name, content string) { s.check(write(s.path(name), content)) }

// manifest writes site.pp, in which $out is the folder out.
func (s *scene) manifest(code string) { s.write("site.pp", "$out = '"+s.path("out")+"'\n"+code) }

func (s *scene) modules(names ...string) { s.check(s.bench.linkModules(s.dir, names...)) }

// extend adds text to one of the machine's own files, until the scene is cleared.
func (s *scene) extend(path, text string) {
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.restores = append(s.restores, func() error { return os.Remove(path) })
	case err != nil:
		s.check(err)
		return
	default:
		s.restores = append(s.restores, func() error { return write(path, string(old)) })
	}
	s.check(write(path, string(old)+text))
}

// apply returns the arguments that apply site.pp.
func (s *scene) apply(flags ...string) []string {
	return append([]string{"apply", s.path("site.pp"), "--detailed-exitcodes"}, flags...)
}

// command returns a command of bunraku's that uses the scene's folders, and must end with a status.
func (s *scene) command(status int, args []string) side {
	folders := []string{"--modulepath", s.path("modules"), "--confdir", s.path("conf"), "--codedir", s.path("code"), "--vardir", s.path("var")}
	return side{status: status, args: slices.Concat([]string{s.bench.binary}, args, folders)}
}

// time chooses the command that is timed.
func (s *scene) time(status int, args ...string) { s.timed = s.command(status, args) }

// run runs a command at once.
func (s *scene) run(status int, args ...string) {
	if s.err == nil {
		_, s.err = s.command(status, args).run(false)
	}
}

// timeChanges times an apply that has work to do, which reset gives it each time.
func (s *scene) timeChanges(reset func()) {
	s.beforeEach = reset
	s.time(changed, s.apply()...)
}

func (s *scene) emptyOut() { s.check(emptying(s.path("out"))()) }

func (s *scene) clear() error {
	err := os.RemoveAll(s.dir)
	for _, restore := range slices.Backward(s.restores) {
		err = errors.Join(err, restore())
	}
	return err
}

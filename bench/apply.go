package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The detailed exit statuses of a run.
const (
	unchanged = 0
	changed   = 2
	failed    = 4
)

// applying returns a run of dir/site.pp, with state of its own.
func (b *bench) applying(program, dir, state string, status int) side {
	modules := dir + "/modules"
	return side{status: status, args: []string{
		program, "apply", dir + "/site.pp", "--detailed-exitcodes", "--modulepath", modules,
		"--confdir", dir + "/conf", "--codedir", dir + "/code", "--vardir", filepath.Join(dir, state),
	}}
}

// applyContest has both programs apply a manifest that manages dir/out.
func (b *bench) applyContest(dir, manifest string, status int) (contest, error) {
	c := contest{
		ours:   b.applying(b.binary, dir, "ours", status),
		peer:   b.applying("puppet", dir, "puppet", status),
		result: func(outcome) (string, error) { return tree(dir + "/out") },
	}
	return c, errors.Join(write(dir+"/site.pp", "$out = '"+dir+"/out'\n"+manifest), os.MkdirAll(dir+"/out", 0o755))
}

// tree returns the names, modes and contents of the files in a folder.
func tree(dir string) (string, error) {
	var out strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, readErr := os.ReadFile(filepath.Join(dir, name))
		info, statErr := entry.Info()
		if err := errors.Join(readErr, statErr); err != nil {
			return err
		}
		fmt.Fprintf(&out, "%s %s %q\n", name, info.Mode(), content)
		return nil
	})
	return out.String(), err
}

func emptying(dir string) func() error {
	return func() error { return errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)) }
}

// repeated returns format filled in with each number from 1 to n.
func repeated(n int, format string) string {
	var out strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&out, format+"\n", i)
	}
	return out.String()
}

func files(n int) string {
	return repeated(n, `file { "${out}/file%[1]d": content => "setting = %[1]d\n", owner => 'root', group => 'root', mode => '0644' }`)
}

// converged times runs over a machine that a first run, with state of its own, has put in order.
func (b *bench) converged(dir, manifest string) (string, error) {
	c, err := b.applyContest(dir, manifest, unchanged)
	if err != nil {
		return "", err
	}
	if _, err := b.applying(b.binary, dir, "first", changed).run(false); err != nil {
		return "", err
	}
	return b.measure(c)
}

// The manifest reads facts, which bunraku would otherwise not resolve.
func (b *bench) emptyApply(dir string) (string, error) {
	c, err := b.applyContest(dir, `notice($facts['os']['family'], $facts['networking']['hostname'], $facts['processors']['count'])`, unchanged)
	if err != nil {
		return "", err
	}
	c.result = func(o outcome) (string, error) {
		first, _, _ := strings.Cut(o.stdout, "\n")
		_, facts, _ := strings.Cut(strings.TrimSuffix(first, "\x1b[0m"), "Scope(Class[main]): ")
		if facts == "" {
			return "", fmt.Errorf("no facts in %q", o.stdout)
		}
		return facts, nil
	}
	return b.measure(c)
}

func (b *bench) unchangedFiles(dir string) (string, error) { return b.converged(dir, files(1000)) }

func (b *bench) createdFiles(dir string) (string, error) {
	c, err := b.applyContest(dir, files(1000), changed)
	if err != nil {
		return "", err
	}
	c.reset = emptying(dir + "/out")
	return b.measure(c)
}

func (b *bench) linkModules(dir string, names ...string) error {
	err := os.MkdirAll(dir+"/modules", 0o755)
	for _, name := range names {
		err = errors.Join(err, os.Symlink(filepath.Join(b.modules, name), filepath.Join(dir, "modules", name)))
	}
	return err
}

func (b *bench) unchangedSystem(dir string) (string, error) {
	listing, err := side{args: []string{"dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"}}.run(false)
	if err := errors.Join(err, b.linkModules(dir, "stdlib", "inifile")); err != nil {
		return "", err
	}
	var packages []string
	for line := range strings.Lines(listing.stdout) {
		if name, installed := strings.CutPrefix(strings.TrimSpace(line), "installed "); installed && len(packages) < 100 {
			packages = append(packages, "package { '"+name+"': ensure => installed }\n")
		}
	}
	return b.converged(dir, strings.Join(packages, "")+
		repeated(100, `user { 'bench%[1]d': ensure => present, comment => 'User %[1]d', shell => '/bin/sh' }`)+iniSettings(300))
}

func iniSettings(n int) string {
	return repeated(n, `ini_setting { 'key%[1]d': ensure => present, path => "${out}/app.ini", section => 'main', setting => 'key%[1]d', value => '%[1]d' }`)
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bunraku/internal/host"
)

const deployedBranches, deployedModules = 20, 50

// deployCode times a deployment of Debian's modules from local git repositories. A fresh
// one starts with no cache and no environments.
func (b *bench) deployCode(fresh bool) func(dir string) (string, error) {
	return func(dir string) (string, error) {
		if err := b.writeRepositories(dir); err != nil {
			return "", err
		}
		// Both sides work in one folder of their own, which holds the cache and the environments.
		ours, peer := filepath.Join(dir, "ours"), filepath.Join(dir, "peer")
		for _, home := range []string{ours, peer} {
			config := fmt.Sprintf("cachedir: %s/cache\nsources:\n  main:\n    remote: file://%s/control\n    basedir: %[1]s/environments\n", home, dir)
			if err := write(home+".yaml", config); err != nil {
				return "", err
			}
		}
		// Our shared modules are immutable, and so must be released before they can be removed.
		const wipe = "chattr -R -f -i ours/environments/.bunraku; rm -rf ours peer"
		defer func() { _ = shell(dir, wipe) }()
		c := contest{
			ours: side{args: []string{b.binary, "code", "deploy", "-c", ours + ".yaml", "--confdir", dir + "/conf", "--vardir", ours}},
			peer: side{args: []string{"g10k", "-quiet", "-config", peer + ".yaml"}},
			result: func(o outcome) (string, error) {
				if strings.Contains(o.stdout, " unchanged") {
					return digestEnvironments(ours + "/environments")
				}
				return digestEnvironments(peer + "/environments")
			},
		}
		if fresh {
			// Neither side should pay for writing out what the other left.
			c.reset = func() error { return shell(dir, wipe+" && sync -f .") }
		}
		return b.measure(c)
	}
}

func shell(dir, script string) error {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// writeRepositories makes a repository of each module, and a control repository. In each of its
// branches, four modules in five are pinned to a tag, the others follow a branch, and one has a version of its own.
func (b *bench) writeRepositories(dir string) error {
	entries, err := os.ReadDir(b.modules)
	if err != nil || len(entries) == 0 {
		return errors.Join(err, errors.New("-modules has none"))
	}
	for i := range deployedModules {
		source := host.ShellQuote(filepath.Join(b.modules, entries[i%len(entries)].Name()))
		err := shell(dir, fmt.Sprintf(`set -e; cp -RL %s m%d; cd m%[2]d; rm -f .gitattributes; git init -qb main; git add -A; git commit -qm one; git tag v1
			echo two >CHANGES; git add -A; git commit -qm two; git tag v2`, source, i))
		if err != nil {
			return err
		}
	}
	if err := shell(dir, "git init -qb b0 control"); err != nil {
		return err
	}
	for branch := range deployedBranches {
		var puppetfile strings.Builder
		for i := range deployedModules {
			version := ":tag => 'v1'"
			if i%5 == 4 {
				version = ":branch => 'main'"
			} else if i == branch {
				version = ":tag => 'v2'"
			}
			fmt.Fprintf(&puppetfile, "mod 'm%d',\n  :git => 'file://%s/m%[1]d',\n  %[3]s\n", i, dir, version)
		}
		err := errors.Join(
			write(dir+"/control/Puppetfile", puppetfile.String()),
			write(dir+"/control/manifests/site.pp", fmt.Sprintf("notify { 'b%d': }\n", branch)),
			shell(dir+"/control", fmt.Sprintf("git checkout -qB b%d && git add -A && git commit -qm change", branch)))
		if err != nil {
			return err
		}
	}
	return nil
}

// digestEnvironments returns a line with the sum of each module of each environment.
func digestEnvironments(dir string) (string, error) {
	modules, err := filepath.Glob(dir + "/b*/modules/m*")
	if err != nil || len(modules) != deployedBranches*deployedModules {
		return "", errors.Join(err, fmt.Errorf("%s has %d modules", dir, len(modules)))
	}
	var lines strings.Builder
	for _, module := range modules {
		sum, err := host.DigestTree(module, ".latest_commit")
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&lines, strings.TrimPrefix(module, dir), sum)
	}
	return lines.String(), nil
}

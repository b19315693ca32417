package environments

import (
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// story is a control repository with every kind of entry and of branch name.
const story = `cd control
	put Puppetfile "mod 'me/forged', '1.2.3'
		mod 'ntp', git: '$TOP/ntp', branch: :control_branch, default_branch: 'master'
		mod 'tagged', git: '$TOP/ntp', tag: 'v1', exclude_spec: true
		mod 'pinned', git: '$TOP/ntp', commit: '$(git -C ../ntp rev-parse HEAD)'
		mod 'data', git: '$TOP/ntp', ref: 'v1', install_path: 'hieradata'
		mod 'mine', local: true
		mod 'dropped', git: '$TOP/ntp'"
	put modules/committed/manifests/init.pp 'class committed {}'; put gone 'to be deleted'
	put 'scripts/a b' '#!/bin/sh'; chmod +x scripts/*; ln -s /nowhere/keys keys; ln -s modules/ntp/manifests linked
	put .gitattributes 'scripts export-ignore'; commit
	for name in env/one feature-x.1 tmp_x filtered; do git branch $name; done
	git checkout -qb bare; git rm -q Puppetfile linked; commit; git checkout -q production
	cd ../ntp; git checkout -qb env/one; put manifests/one.pp one; commit; git checkout -q master`

// additions is what a site puts in its production environment by hand.
const additions = `; put stray/deep/file 1; put keep/private/key 2; chmod 700 keep/private; put site/a/b.pem 3; put site/a/c.txt 4
	put modules/unknown/file 5; put modules/mine/file 6; put modules/committed/extra 7; put manifests/site.pp edited`

const laterCommits = `cd control; git branch -qD feature-x.1; git rm -q gone; sed -i '/dropped/d; /forged/s/1[.]2[.]3/1.3.0/' Puppetfile; commit
	cd ../ntp; put manifests/init.pp 'class ntp { }'; commit`

func TestTheTreeIsR10ks(t *testing.T) {
	testenv.Program(t, "r10k")
	for name, c := range map[string]struct{ source, rest, production string }{
		"defaults": {"", "", "production"},
		"names": {
			`prefix: true, strip_component: 'env/', ignore_branch_prefixes: [tmp_, bare], invalid_branches: error, filter_command: 'test "$R10K_BRANCH" != filtered'`,
			"deploy: {exclude_spec: true, purge_levels: [deployment, environment, puppetfile], purge_allowlist: [keep, site, '**/*.pem']}", "main_production",
		},
		"no purging": {`prefix: own, strip_component: '/^(env|tmp)./', ignore_branch_prefixes: [fi, b], invalid_branches: correct`, "deploy: {purge_levels: []}", "own_production"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.sh(story)
			s.configure(c.source, c.rest)
			s.sh(`sed 's,/envs,/theirs,' r10k.yaml >theirs.yaml`)
			both := func() {
				t.Helper()
				s.sh(`r10k deploy environment --modules --config theirs.yaml`)
				outcomes, err := s.try(Options{})
				check(t, err)
				for _, o := range outcomes {
					same(t, o.Error, "")
				}
				sameTrees(t, s, "envs")
			}
			both()
			s.sh(`cd envs/` + c.production + additions + `; cd $TOP/theirs/` + c.production + additions + `; cd $TOP; cp -a theirs taken`)
			s.sh(laterCommits)
			both()
			s.deploy(Options{}, "")
			signature := `grep -h signature */.r10k-deploy.json`
			same(t, s.sh(`cd envs; `+signature), s.sh(`cd theirs; `+signature))

			// We also take over the environments that r10k made.
			s.sh(`sed -i 's,/envs,/taken,' r10k.yaml`)
			_, err := s.try(Options{})
			check(t, err)
			sameTrees(t, s, "taken")
		})
	}
}

func sameTrees(t *testing.T, s *site, ours string) {
	t.Helper()
	lines := map[string]int{}
	for line := range strings.SplitSeq(s.tree(ours), "\n") {
		lines[line]++
	}
	for line := range strings.SplitSeq(s.tree("theirs"), "\n") {
		lines[line]--
	}
	for line, count := range lines {
		if count != 0 {
			t.Errorf("%s has %+d of %q, beside r10k's", ours, count, line)
		}
	}
}

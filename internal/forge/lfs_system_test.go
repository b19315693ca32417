//go:build system

package forge

import (
	"os"
	"os/exec"
	"testing"

	"bunraku/internal/testenv"
)

func TestSystemAFileInGitLFSGetsItsContent(t *testing.T) {
	testenv.Disposable(t)
	c, upstream := newControl(t), t.TempDir()
	shell(t, upstream, `git init -qb main; echo '*.bin filter=lfs' >.gitattributes; sum=$(printf payload | sha256sum | cut -c-64)
		store=.git/lfs/objects/$(echo $sum | cut -c1-2)/$(echo $sum | cut -c3-4); mkdir -p $store files; printf payload >$store/$sum
		printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 7\n' $sum >files/a.bin; commit`)
	c.write("Puppetfile", "mod 'demo', git: '"+upstream+"'")
	if _, err := exec.LookPath("git-lfs"); err != nil {
		c.fails(SyncOptions{}, "files/a.bin is in Git LFS", "not installed")
	}
	testenv.Unpacked(t, "git-lfs", "git-lfs")
	shell(t, upstream, "git config --system lfs.fetchexclude files")
	c.fails(SyncOptions{}, "other content")
	shell(t, upstream, "git config --system --unset lfs.fetchexclude")
	for _, options := range []SyncOptions{{}, {Offline: true, Locked: true}} {
		check(t, os.RemoveAll(c.dir))
		c.sync(options, "installed modules/demo")
		same(t, c.read("modules/demo/files/a.bin"), "payload")
	}
}

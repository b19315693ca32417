package code

import (
	"hash/maphash"
	"os/exec"
	"testing"
)

func TestEveryWayOfChangingWhatATreeHoldsIsNoticed(t *testing.T) {
	const setUp = `mkdir -p env/.git opt/1/m opt/2/m far/dir && echo 1 | tee opt/1/m/f opt/2/m/f far/file env/plain far/dir/f
		ln -s 1 opt/current && ln -s ../opt/current/m env/m && ln -s "$PWD/far/file" env/file && ln -s ../far/dir env/dir
		ln -s ../far/later env/dangling && ln -s loop env/loop && ln -s env root`
	for script, noticed := range map[string]bool{
		"echo 2 >env/plain":                            true,
		"echo 2 >opt/1/m/f":                            true,
		"echo 2 >far/file":                             true,
		"echo 2 >far/new && mv far/new far/file":       true,
		"ln -s 2 opt/new && mv -T opt/new opt/current": true,
		"rm opt/current":                               true,
		"mv opt/1 opt/0 && mv opt/2 opt/1":             true,
		"mv far gone":                                  true,
		"mkdir far/later":                              true,
		"ln -sfn opt root":                             true,
		"touch missing":                                true,
		"rm root && ln -s env root":                    true,
		"touch env/.git/index far/other opt/2/m/f x":   false,
		"cat env/m/f env/file && touch opt/1/beside":   false,
	} {
		dir := t.TempDir()
		shell := func(line string) {
			cmd := exec.Command("sh", "-ec", line)
			cmd.Dir = dir
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", line, err, output)
			}
		}
		shell(setUp)
		watched := watch([]root{{path: dir + "/root"}, {path: dir + "/missing"}}, maphash.MakeSeed())
		before := watched.changed(false)
		if shell(script); before || watched.changed(false) != noticed {
			t.Errorf("%s: changed is %v before, and %v after", script, before, watched.changed(false))
		}
		watched.close()
	}
}

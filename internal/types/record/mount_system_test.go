//go:build system

package record

import (
	"os"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

func TestSystemANewDeviceIsMountedOrNothingChanges(t *testing.T) {
	testenv.Disposable(t)
	r := newRig(t, NewMount, "")
	point := r.dir + "/point"
	for _, name := range []string{"point", "old", "new"} {
		if err := os.Mkdir(r.dir+"/"+name, 0o755); err != nil {
			t.Fatal(err)
		}
		r.write(r.dir+"/"+name+"/which", name)
	}
	t.Cleanup(func() { _ = syscall.Unmount(point, 0) })
	bind := func(device string) []any {
		return []any{"ensure", "mounted", "device", r.dir + "/" + device, "fstype", "none", "options", "bind", "target", r.path}
	}
	r.MustApply(point, bind("old")...)
	line := must(readFile(r.path))

	busy := must(os.Open(point + "/which"))
	r.expectFailure("needs "+point+" to be unmounted", point, bind("new")...)
	r.expect(r.path, line)
	// Another spelling of the same folder needs no unmount.
	r.MustApply(point, bind("./old")...)
	r.MustApply(point, bind("old")...)
	busy.Close()

	r.expectFailure("does not exist", point, bind("missing")...)
	r.expect(r.path, line)
	r.expect(point+"/which", "old")

	r.MustApply(point, bind("new")...)
	r.expect(point+"/which", "new")

	r.write(r.path, line)
	r.expectFailure("mounted from another device", point, bind("old")...)
}

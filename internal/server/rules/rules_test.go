package rules

import (
	"net/netip"
	"os"
	"testing"
)

// Whatever else a mount's section says, a line that denies a node by its own name keeps it out.
func FuzzADenyByNameHolds(f *testing.F) {
	f.Add("allow *, web.test\r\nallow /web/ 127.0.0.1 # all\ndeny 10.*")
	f.Add("allow /(/")
	f.Fuzz(func(t *testing.T, more string) {
		conf := t.TempDir() + "/fileserver.conf"
		if err := os.WriteFile(conf, []byte(more+"\n[m]\ndeny web.test\n"+more), 0o644); err != nil {
			t.Fatal(err)
		}
		if allowed, _ := MountAllows(conf, "m", "web.test", netip.MustParseAddr("127.0.0.1")); allowed {
			t.Error("it is allowed")
		}
	})
}

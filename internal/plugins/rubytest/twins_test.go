package rubytest

import (
	"os"
	"path/filepath"
	"testing"

	"bunraku/internal/testenv"
)

// An agent's synced plugins are in no module of their own name either.
func TestHostTwinGoesByItsCodeAndNotByItsModulesName(t *testing.T) {
	n := newNode(t, nil)
	n.flags["twins"] = "true"
	if err := os.CopyFS(n.lib(""), os.DirFS(filepath.Join(testenv.Modulepath(t), "host_core/lib"))); err != nil {
		t.Fatal(err)
	}
	n.write("hosts", "127.0.0.1 localhost\n")
	log := n.apply(`host { 'web': ip => '192.0.2.1', target => 'DIR/modules/m/lib/hosts' }`)
	got, err := os.ReadFile(n.lib("hosts"))
	if string(got) != "127.0.0.1\tlocalhost\n192.0.2.1\tweb\n" {
		t.Errorf("got %q, %v\n%s", got, err, log)
	}
}

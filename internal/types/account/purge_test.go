package account

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/types/record"
)

func TestAPurgeTakesAKeyWhoseNameIsDeclaredOnlyElsewhere(t *testing.T) {
	dir, me := t.TempDir(), ""
	for _, name := range []string{"/one", "/two"} {
		if err := os.WriteFile(dir+name, []byte("ssh-rsa OLD ann\nssh-rsa NEW ann\nssh-rsa X stray\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := host.LookupUser(strconv.Itoa(os.Getuid())); err == nil {
		me = found.Name
	}
	keys := resourcetest.New(t, record.NewAuthorizedKey)
	keys.Run.Settings, _ = settings.Isolated(t.TempDir(), nil)
	declared, _ := keys.Declare("ann", "user", me, "target", dir+"/one", "type", "rsa", "key", "NEW")
	users := resourcetest.New(t, NewUser)
	users.Run.Catalog = keys
	purger, _ := users.Declare(me, "purge_ssh_keys", []string{dir + "/one", dir + "/two"})
	generated, err := purger.(resource.Generator).Generate()
	if err != nil {
		t.Fatal(err)
	}
	instances := []resource.Instance{declared}
	var titles []string
	for _, g := range generated {
		instance, _ := keys.Add(g.Decl)
		instances, titles = append(instances, instance), append(titles, g.Decl.Title)
	}
	if want := []string{"stray", dir + "/two:ann", dir + "/two:stray"}; !slices.Equal(titles, want) {
		t.Errorf("generated %q, want %q", titles, want)
	}
	for _, instance := range instances {
		if _, err := keys.Converge(instance); err != nil {
			t.Error(err)
		}
	}
	for name, want := range map[string]string{"/one": "ssh-rsa NEW ann\n", "/two": "\n"} {
		if got, _ := os.ReadFile(dir + name); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

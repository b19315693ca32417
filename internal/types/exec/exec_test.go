package exec

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/value"
)

func TestCommandsRunAsTheirChecksAllow(t *testing.T) {
	list := func(words ...string) value.Value { return value.Strings(words) }
	for _, c := range []struct {
		attributes []any
		log, err   string
	}{
		{[]any{"onlyif", "echo onlyif >>log", "unless", "echo unless >>log; false"}, "unless onlyif ran", ""},
		{[]any{"unless", list("false", "true", "echo no >>log")}, "", ""},
		{[]any{"onlyif", value.Array{list("test", "a b", "=", "a b")}}, "ran", ""},
		{[]any{"creates", list("/no/such", "/"), "onlyif", "echo no >>log"}, "", ""},
		{[]any{"refreshonly", true, "onlyif", "echo no >>log"}, "", ""},
		{[]any{"returns", 1, "tries", 3}, "ran ran ran", "'echo ran >>log' returned 0 instead of one of [1]"},
		{[]any{"onlyif", "sh -c no-such-program"}, "", "no-such-program"},
		{[]any{"unless", "sleep 3600", "timeout", 0.01}, "", ""},
		{[]any{"command", "sleep 3600", "timeout", "0.01"}, "", "Command exceeded timeout"},
		{[]any{"command", "cd . && echo no >>log"}, "", "Could not find command 'cd'"},
		{[]any{"command", "cd . && echo $A $(umask) >>log", "provider", "shell", "environment", "A=b=c", "umask", "027"}, "b=c 0027", ""},
		{[]any{"umask", 18}, "", "The umask specification is invalid: 18"},
		{[]any{"tries", 0}, "", "Tries must be an integer >= 1"},
		{[]any{"creates", "here"}, "", "creates must be a fully qualified path"},
		{[]any{"command", value.Array{}}, "", "empty list"},
	} {
		dir := t.TempDir()
		_, err := resourcetest.New(t, New).Apply("echo ran >>log", append(c.attributes, "path", "/usr/bin:/bin", "cwd", dir)...)
		log, _ := os.ReadFile(dir + "/log")
		if got := strings.Join(strings.Fields(string(log)), " "); got != c.log || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%v: logged %q, then %v", c.attributes, got, err)
		}
	}
}

func TestRefreshRunsItsOwnCommand(t *testing.T) {
	dir := t.TempDir()
	e, err := resourcetest.New(t, New).Declare("/bin/false", "refreshonly", true, "refresh", "/bin/echo yes >log", "cwd", dir)
	if err == nil {
		err = e.(resource.Refresher).Refresh()
	}
	if log, _ := os.ReadFile(dir + "/log"); err != nil || string(log) != "yes\n" {
		t.Errorf("logged %q, then %v", log, err)
	}
}

func TestOneSensitivePartHidesEveryCommandAndOutput(t *testing.T) {
	secret := func(text string) value.Value { return value.NewSensitive(value.String(text)) }
	for _, attributes := range [][]any{
		{"command", secret("/bin/echo hunter2; exit 1")},
		{"command", secret("/bin/sh -c hunter2")},
		{"command", secret("/no/hunter2")},
		{"command", secret("hunter2")},
		{"command", value.Array{value.String("/bin/echo"), secret("hunter2")}, "logoutput", true},
		{"command", "/bin/echo hunter2", "onlyif", secret("/bin/echo hunter2"), "logoutput", true},
		{"unless", secret("/bin/sleep 3600 # hunter2"), "timeout", 0.01},
		{"environment", value.Array{value.String("A=1"), secret("A=hunter2")}},
	} {
		h := resourcetest.New(t, New)
		_, err := h.Apply("/bin/echo", attributes...)
		if said := fmt.Sprint(err, h.Logged()); strings.Contains(said, "hunter2") || !strings.Contains(said, "redacted]") {
			t.Errorf("%v: %s", attributes, said)
		}
	}
}

func TestExecFollowsItsFilesAndUser(t *testing.T) {
	e, err := resourcetest.New(t, New).Declare("\"/a b\" x\n/second y", "cwd", "/dir", "unless", value.Array{value.Strings([]string{"/guard", "/not"})})
	if err != nil {
		t.Fatal(err)
	}
	e.(*exec).user = "alice"
	relations, _ := e.(resource.AutoRelator).AutoRelations()
	var got []string
	for _, r := range relations {
		got = append(got, r.Target.Label())
	}
	if !slices.Equal(got, []string{"File[/dir]", "File[/a b]", "File[/second]", "File[/guard]", "User[alice]"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFailedRefreshCommandIsAFailure(t *testing.T) {
	instance, _ := resourcetest.New(t, New).Declare("/bin/true", "refresh", "/bin/false")
	if err := instance.(resource.Refresher).Refresh(); err == nil || !strings.Contains(err.Error(), "'/bin/false' returned 1") {
		t.Errorf("got %v", err)
	}
}

func TestALongOutputIsLoggedByItsEnds(t *testing.T) {
	h := resourcetest.New(t, New)
	if _, err := h.Apply("seq 2000000", "path", "/bin:/usr/bin", "logoutput", true); err != nil {
		t.Fatal(err)
	}
	if logged := h.Logged(); len(logged) > 51_000 || !slices.Contains(logged, "notice: 1") || logged[len(logged)-1] != "notice: 2000000" {
		t.Errorf("%d lines were logged", len(logged))
	}
}

package record

import (
	"os"
	"slices"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
)

// newCrontab puts a stand-in for crontab on the PATH, which cannot read while "locked" exists.
func newCrontab(t *testing.T, text string) *rig {
	r := newRig(t, NewCron, text)
	r.write(r.dir+"/crontab", "#!/bin/sh\ncd "+r.dir+`
if [ "$1" = - ]; then cat >file; elif [ -e locked ]; then echo 'Permission denied' >&2; exit 1; else cat file; fi`)
	t.Setenv("PATH", r.dir+":"+os.Getenv("PATH"))
	return r
}

func TestAnUnreadableCrontabIsNotOverwritten(t *testing.T) {
	r := newCrontab(t, "@daily precious\n")
	r.write(r.dir+"/locked", "")
	r.expectFailure("Could not read crontab", "job", "command", "x")
	r.expect(r.path, "@daily precious\n")
}

func TestAJobKeepsWhatSurroundsIt(t *testing.T) {
	const before, after = "MAILTO = me\n", "LATER=1\n0  0 * * *   by-hand\n# Puppet Name: dangling\n"
	r := newCrontab(t, before+"# Puppet Name: job\n# note\nA=1\n@daily new --old\n"+after)
	r.MustApply("job", "command", " new\n", "minute", []string{"05", "1-9/2"}, "weekday", "Sun", "environment", []string{})
	r.expect(r.path, before+"# note\n# Puppet Name: job\n05,1-9/2 * * * 0 new\n"+after)
	r.MustApply("job", "ensure", "absent")
	r.expect(r.path, before+"# note\n"+after)
}

func TestANameWithoutItsJobClaimsNoOther(t *testing.T) {
	const name, job, byHand = "# Puppet Name: job\n", "0 1 * * * /bin/rotate\n", "30 4 * * 0 /bin/backup\n"
	for _, between := range []string{"#" + job, "\n", "# off for now: @daily /bin/backup -n\n", "A=1\n# my backup\n"} {
		r := newCrontab(t, name+between+byHand)
		// It may do nothing, or fail; either way the job stays.
		_, _ = r.Apply("job", "ensure", "absent")
		r.expect(r.path, name+between+byHand)
		r.MustApply("job", "command", "/bin/rotate", "hour", 1, "minute", 0)
		r.expect(r.path, between+byHand+name+job)
	}
	r := newCrontab(t, name+"# a note\n"+byHand)
	r.expectFailure("cannot tell which job this is", "job", "hour", 5)

	r = newCrontab(t, "# Puppet Name: lost\n"+name+job+byHand)
	r.MustApply("job", "ensure", "absent")
	r.expect(r.path, byHand)
}

func TestBadJobsAreRefused(t *testing.T) {
	r := newCrontab(t, "")
	r.expectFailure("24 is not a valid hour", "job", "hour", 24)
	r.expectFailure("1,2 is not a valid minute", "job", "minute", "1,2")
	r.expectFailure("both a special schedule and a value for hour", "job", "special", "daily", "hour", 1)
	r.expectFailure("Invalid environment setting", "job", "environment", "A=1\n@daily x")
	r.expectFailure("must each be one line", "job", "command", "x\n@daily y")
	r.expectFailure("no command specified", "job", "hour", 1)
	r.expectFailure("The user does not exist", "job", "command", "x", "user", "bknobody")
	r.expect(r.path, "")
}

func TestAPurgeTakesTwinsAndSparesADeclaredJob(t *testing.T) {
	r := newCrontab(t, "@daily twin\n5 * * * * declared\n@daily twin\n")
	r.Current().(*kind).stores = func() ([]store, error) {
		stores, err := allCrontabs(r.Run)
		return stores[:1], err
	}
	declared, _ := r.Declare("mine", "command", "declared", "minute", 5)
	found, err := r.Current().(resource.Lister).List()
	if err != nil {
		t.Fatal(err)
	}
	var titles []string
	for _, decl := range found {
		if titles = append(titles, decl.Title); decl.Title != "mine" {
			decl.Set("ensure", resource.Absent)
			instance, _ := r.Add(decl)
			r.write(r.path, "# edited\n"+must(readFile(r.path)))
			must(r.Converge(instance))
		}
	}
	if want := []string{"unmanaged:twin-1", "mine", "unmanaged:twin-3"}; !slices.Equal(titles, want) {
		t.Errorf("listed %q, want %q", titles, want)
	}
	if changes := must(r.Converge(declared)); len(changes) > 0 {
		t.Errorf("got %q", resourcetest.Messages(changes))
	}
	r.expect(r.path, "# edited\n# edited\n5 * * * * declared\n")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

package record

import (
	"testing"

	"bunraku/internal/resource"
)

func TestARecordIsKnownByWhatSetsItApart(t *testing.T) {
	const localhost, swap = "127.0.0.1 localhost\n::1 localhost ip6\n", "/dev/a none swap sw 0 0\n"
	for name, c := range map[string]struct {
		newType       newType
		before, after string
		title         string
		attributes    []any
	}{
		"both families":      {NewHost, localhost, localhost, "localhost", []any{"ip", "127.0.0.1"}},
		"IPv6 line changes":  {NewHost, localhost, "127.0.0.1 localhost\n::2\tlocalhost\tip6\n", "localhost", []any{"ip", "::2"}},
		"IPv4 is added":      {NewHost, "::2 web\n", "::2 web\n192.0.2.1\tweb\n", "web", []any{"ip", "192.0.2.1"}},
		"loopback stays":     {NewHost, "127.0.0.1 me\n", "127.0.0.1 me\n::1\tme\n", "me", []any{"ip", "::1"}},
		"one family goes":    {NewHost, localhost, "::1 localhost ip6\n", "localhost", []any{"ensure", "absent", "ip", "127.0.0.1"}},
		"no address":         {NewHost, localhost, localhost, "localhost", []any{"ensure", "present"}},
		"host twice":         {NewHost, "::9 web\n::1 web w\n::8 web\n", "::1\tweb\tw\n", "web", []any{"ip", "::1"}},
		"alias twice":        {NewMailalias, "a: b\nc: d\na: b\n", "a: b\nc: d\n", "a", []any{"recipient", "b"}},
		"host key twice":     {NewSSHKey, "h ssh-rsa A\nh ssh-rsa B why\n", "h ssh-rsa B why\n", "h@rsa", []any{"key", "B"}},
		"every type of key":  {NewSSHKey, "h ssh-rsa A\nhh ssh-rsa B\nh ssh-ed25519 C\n", "hh ssh-rsa B\n", "h", []any{"ensure", "absent"}},
		"more swap":          {NewMount, swap, swap + "/b\tnone\tswap\tsw\t0\t0\n", "none", []any{"ensure", "present", "device", "/b", "fstype", "swap", "options", "sw"}},
		"swap spelt another": {NewMount, swap, swap, "swap", []any{"ensure", "present", "device", "/dev/a", "fstype", "swap"}},
		"one swap goes":      {NewMount, swap + "/b none swap sw\n", swap, "none", []any{"ensure", "absent", "device", "/b"}},
		"mount twice":        {NewMount, "/a /bk x\n/b /bk x\n/b /bk x remount\n", "/b\t/bk\tx\tro,nodev\t0\t0\n/b /bk x remount\n", "/bk", []any{"device", "/b", "options", []string{"ro", "nodev"}}},
		"alias past comment": {NewMailalias, "a: b\nc: d,\n# why\n e\n", "a: b\n# why\n", "c", []any{"ensure", "absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.newType, c.before)
			r.MustApply(c.title, c.attributes...)
			r.expect(r.path, c.after)
		})
	}
}

func TestARecipientIsQuotedOnce(t *testing.T) {
	for declared, written := range map[string]string{
		`"|/bin/a -q b"`: `"|/bin/a -q b"`, `|/bin/a -q b,c`: `"|/bin/a -q b,c"`, `|"/bin/a -q b"`: `|"/bin/a -q b"`,
		`|/bin/a -q "b c"`: `"|/bin/a -q \"b c\""`, `"a b"@example.com`: `"a b"@example.com`, `\root`: `\root`,
		"a, b@example.com": "a,b@example.com", ":include:/etc/list": ":include: /etc/list", `a,:include:/l`: `a,:include:/l`,
	} {
		r := newRig(t, NewMailalias, "")
		r.MustApply("x", "recipient", declared)
		r.expect(r.path, "x: "+written+"\n")
	}
}

func TestWhatWouldNotReadBackIsRefused(t *testing.T) {
	hosts, mounts := newRig(t, NewHost, ""), newRig(t, NewMount, "/a none swap sw\n/b none swap sw\n")
	hosts.expectFailure("host_aliases does not fit", "web", "ip", "::2", "host_aliases", "a#b")
	hosts.expectFailure("comment takes one value", "web", "ip", "::2", "comment", []string{"a", "b"})
	hosts.expect(hosts.path, "")
	mounts.expectFailure("does not fit", "/bk", "ensure", "present", "device", "/c", "fstype", "x", "options", "#ro")
	mounts.expectFailure("declare the device", "none", "options", "pri=1")
	mounts.expect(mounts.path, "/a none swap sw\n/b none swap sw\n")
}

func TestARepositoryEndsUpOnceWithItsWholeLists(t *testing.T) {
	var r *rig
	r = newRig(t, func(run *resource.Run) resource.Type { return newYumrepo(run, r.dir) }, "")
	r.write(r.dir+"/yum.conf", "[main]\nreposdir="+r.dir+"\n")
	r.write(r.dir+"/a.repo", "[x] # first\nmine=1\ncost=1\n[y]\n[x]\ncost=2\nexclude=a,\n b\n")
	r.write(r.dir+"/b.repo", "[x]\ncost=3\n[z]\n")
	r.MustApply("x", "gpgkey", []string{"file:///1", "file:///2"}, "exclude", []string{"a", "b"})
	r.expect(r.dir+"/a.repo", "[y]\n[x] # first\nmine=1\ncost=2\nexclude=a,\n b\ngpgkey=file:///1 file:///2\n")
	r.expect(r.dir+"/b.repo", "[z]\n")
}

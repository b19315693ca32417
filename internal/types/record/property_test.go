package record

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/resource"
)

// sample says how to generate files of one format. In its texts "_" is any
// spacing, and "%d" a small number. The managed record is called "mine".
type sample struct {
	newRig func(t *testing.T) *rig
	title  string
	// others are records and comments that a run must leave, and own the forms of the managed record.
	others, own []string
	// present declares the record, which then has the line written; absent removes it.
	present, absent []any
	written         string
}

func plainRig(newType newType) func(*testing.T) *rig {
	return func(t *testing.T) *rig { return newRig(t, newType, "") }
}

func samples() map[string]sample {
	return map[string]sample{
		"host": {
			newRig: plainRig(NewHost), title: "mine",
			others:  []string{"192.0.2.%d_other%d_mine", "2001:db8::%d_mine_six", "#_192.0.2.1_mine", "broken", "_::1_localhost_#_caf\xe9"},
			own:     []string{"192.0.2.%d_mine", "_192.0.2.%d_mine_alias_#_note"},
			present: []any{"ip", "192.0.2.1", "host_aliases", "m", "comment", ""}, absent: []any{"ip", "192.0.2.1"},
			written: "192.0.2.1\tmine\tm",
		},
		"mailalias": {
			newRig: plainRig(NewMailalias), title: "mine",
			others:  []string{"other%d:_mine,_b", "list:_a,\n_\"|mine: x\"", "#_mine: old", "mine2::include:/mine"},
			own:     []string{"mine:_old%d", "mine_:_a,\n_b"},
			present: []any{"recipient", []string{"a", "|/bin/x -y"}}, written: `mine: a,"|/bin/x -y"`,
		},
		"sshkey": {
			newRig: plainRig(NewSSHKey), title: "mine@rsa",
			others:  []string{"other%d_ssh-rsa_K%d", "mine_ssh-ed25519_K%d", "@revoked_mine_ssh-rsa_K%d", "#mine_ssh-rsa_K", "|1|aa|bb_ssh-rsa_K"},
			own:     []string{"mine_ssh-rsa_K%d", "mine,m_ssh-rsa_K%d_note"},
			present: []any{"key", "NEW", "host_aliases", "x"}, written: "mine,x ssh-rsa NEW",
		},
		"ssh_authorized_key": {
			newRig: plainRig(NewAuthorizedKey), title: "mine",
			others:  []string{"ssh-rsa_K%d_other", "ssh-rsa_K%d", "command=\"echo mine\"_ssh-ed25519_K%d_not mine", "#_ssh-rsa_K_mine"},
			own:     []string{"ssh-rsa_K%d_mine", "no-pty_ssh-ed25519_K%d_mine_"},
			present: []any{"type", "rsa", "key", "NEW"}, written: "ssh-rsa NEW mine",
		},
		"mount": {
			newRig: plainRig(NewMount), title: "/bk/mine",
			others:  []string{"/dev/o%d_/bk/mine/%d_ext4_defaults", "/dev/s%d_none_swap_sw_0_0", "#/dev/a_/bk/mine_xfs", "/bk/mine_/bk/b_none_bind"},
			own:     []string{"/dev/a%d_/bk/mine_xfs_ro_0_2", "_LABEL=x_/bk/mine/_ext4"},
			present: []any{"ensure", "present", "device", "/dev/new", "fstype", "ext4", "options", "rw"},
			written: "/dev/new\t/bk/mine\text4\trw\t0\t0",
		},
		"cron": {
			newRig: func(t *testing.T) *rig { return newCrontab(t, "") }, title: "mine",
			others:  []string{"%d_*_*_*_*_/bin/by-hand", "MAILTO_=_mine", "#_note", "# Puppet Name: other%d\nA=1\n@daily_/bin/other"},
			own:     []string{"# Puppet Name: mine\n%d_1_*_*_*_/bin/old", "#_Puppet Name: mine\nB=%d\n@reboot_/bin/old"},
			present: []any{"command", "/bin/new", "special", "daily", "environment", "absent"},
			written: "# Puppet Name: mine\n@daily /bin/new",
		},
		"yumrepo": {
			newRig: func(t *testing.T) (r *rig) {
				r = newRig(t, func(run *resource.Run) resource.Type { return newYumrepo(run, r.dir) }, "")
				r.path = r.dir + "/yum.conf"
				return r
			},
			title:   "mine",
			others:  []string{"[other%d]_#_mine\nbaseurl_=_http://a\n_http://mine", "[mine2]\ncost=%d", ";_[mine]"},
			own:     []string{"[mine]\ncost_=_%d", "[mine]\nbaseurl=http://a\n_http://b\ncost=%d"},
			present: []any{"cost", 50, "baseurl", "absent"}, written: "[mine]\ncost=50",
		},
	}
}

func expand(random *rand.Rand, text string) string {
	for strings.Contains(text, "_") {
		text = strings.Replace(text, "_", []string{" ", "\t", "   ", " \t"}[random.IntN(4)], 1)
	}
	for strings.Contains(text, "%d") {
		text = strings.Replace(text, "%d", fmt.Sprint(1+random.IntN(3)), 1)
	}
	return text + "\n"
}

// generate returns a file, and that file without the managed record.
func (s sample) generate(random *rand.Rand) (whole, others string) {
	for range random.IntN(9) {
		if random.IntN(3) == 0 {
			whole += expand(random, s.own[random.IntN(len(s.own))])
			continue
		}
		text := expand(random, slices.Concat(s.others, []string{""})[random.IntN(len(s.others)+1)])
		whole, others = whole+text, others+text
	}
	return whole, others
}

func TestARunChangesOnlyItsRecordAndASecondRunNothing(t *testing.T) {
	const seeds = 16
	for name, s := range samples() {
		t.Run(name, func(t *testing.T) {
			r := s.newRig(t)
			var place []any
			if name == "ssh_authorized_key" {
				place = []any{"target", r.path, "user", currentUser()}
			}
			for seed := range uint64(seeds) {
				random := rand.New(rand.NewPCG(seed, 1))
				whole, others := s.generate(random)
				saved := func(text string) string { return text }
				if seed%4 == 0 && name != "cron" && whole != "" {
					saved = func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
				}
				mark := []string{"", "", byteOrderMark}[seed%3]
				r.write(r.path, mark+saved(whole))
				attributes, wanted := s.present, 1
				if seed%5 == 0 {
					attributes, wanted = append([]any{"ensure", "absent"}, s.absent...), 0
				}
				r.MustApply(s.title, slices.Concat(attributes, place)...)
				got := strings.TrimPrefix(string(must(os.ReadFile(r.path))), mark)
				before, after, found := strings.Cut(got, saved(s.written))
				if found {
					// The rest of its line is a comment that the record had.
					_, after, _ = strings.Cut(after, "\n")
				}
				rest := before + after
				if found != (wanted == 1) || rest != saved(others) && strings.TrimSpace(rest+others) != "" {
					t.Errorf("seed %d: %q\nbecame %q", seed, saved(whole), got)
				}
			}
		})
	}
}

package inventory

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// outside answers prompts and queries, and notes them and the warnings.
type outside struct {
	notes []string
	rows  []string
}

func (o *outside) Prompt(message string) (string, error) {
	o.notes = append(o.notes, message)
	return "typed", nil
}

func (o *outside) Query(value.Value) (value.Array, error) {
	if len(o.rows) == 0 {
		return nil, errors.New("no server")
	}
	rows, err := json.ParseString(o.rows[0])
	o.rows = o.rows[1:]
	return value.Flatten(rows), err
}

func (o *outside) Module(string, *value.Hash) (value.Value, error) {
	return nil, errors.New("no module")
}

func (o *outside) choose(text, words string) ([]*Target, error) {
	warn := func(message string) { o.notes = append(o.notes, message) }
	inv, err := Parse(&diag.Source{Name: "inventory.yaml", Text: text}, Options{Dir: "/project", Plugins: o, Warn: warn})
	if err != nil {
		return nil, err
	}
	return inv.Select([]string{words})
}

func (o *outside) expect(t *testing.T, text, words, want string) []*Target {
	t.Helper()
	targets, err := o.choose(text, words)
	var got []string
	for _, target := range targets {
		got = append(got, fmt.Sprintf("%s=%s:%s", target.Name, target.Transport, target.SSH))
	}
	if err != nil || strings.Join(got, " ") != want {
		t.Fatalf("%s gave %q, %v, not %q", words, got, err, want)
	}
	return targets
}

const fleet = `
config: {ssh: {user: top, port: 1}}
features: [everywhere]
groups:
  - name: first
    config: {ssh: {user: first, port: 2, private-key: keys/a}}
    targets: [shared, db]
    groups:
      - name: child
        config: {ssh: {user: child}}
        features: [young]
        targets: [kid]
  - name: second
    config: {ssh: {user: second, run-as: root}}
    targets:
      - shared
      - kid
      - {name: db1, alias: db, uri: 10.0.0.1, config: {ssh: {port: 3}}}
      - ssh://me:p%40ss@own:4
`

func TestTheNearestSettingWins(t *testing.T) {
	targets := new(outside).expect(t, fleet, "all,unlisted",
		"shared=ssh:first@shared:2 db1=ssh:first@10.0.0.1:3 kid=ssh:child@kid:2 ssh://me@own:4=ssh:me@own:4 unlisted=ssh:top@unlisted:1")
	kid, own := targets[2], targets[3]
	if kid.RunAs != "root" || kid.SSH.Key != "/project/keys/a" || strings.Join(kid.Features, " ") != "everywhere young" {
		t.Errorf("the groups did not add up: %+v", kid)
	}
	if own.SSH.Password != "p@ss" || own.SSH.Login.SudoPassword != "p@ss" {
		t.Errorf("the password of the URI was lost: %+v", own.SSH.Login)
	}
}

func TestWordsChooseTargets(t *testing.T) {
	for words, want := range map[string]string{
		"db, db1\nchild":  "db1=ssh:first@10.0.0.1:3 kid=ssh:child@kid:2",
		"{K,x}*,DB?":      "kid=ssh:child@kid:2 db1=ssh:first@10.0.0.1:3",
		"ch*":             "kid=ssh:child@kid:2",
		"[::1]:22":        "[::1]:22=ssh:top@[::1]:22",
		"localhost":       "localhost=local:localhost",
		"ssh://localhost": "ssh://localhost=ssh:top@localhost:1",
	} {
		new(outside).expect(t, fleet, words, want)
	}
	new(outside).expect(t, "targets: [{uri: localhost, config: {transport: ssh}}]", "all", "localhost=ssh:localhost")
}

func TestANodeThatIsNamedLikeAGroupIsOneTarget(t *testing.T) {
	inv, err := Parse(&diag.Source{Text: fleet}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	targets, err := inv.Targets([]string{"all"})
	if err != nil || len(targets) != 1 || targets[0].SSH.Address != "all" {
		t.Errorf("got %v, %v", targets, err)
	}
}

func TestAReferenceIsAskedOnceAndOnlyIfItIsUsed(t *testing.T) {
	t.Setenv("INVENTORY_USER", "fromenv")
	o := new(outside)
	targets := o.expect(t, `
config:
  ssh: {password: {_plugin: prompt, message: used}, user: {_plugin: env_var, var: INVENTORY_USER}}
  winrm: {password: {_plugin: prompt, message: other transport}}
groups:
  - {name: some, targets: [a, b], config: {ssh: {port: {_plugin: env_var, var: INVENTORY_UNSET, default: 7}}}}
  - {name: others, targets: [c], config: {ssh: {password: {_plugin: prompt, message: other group}}}}
`, "some", "a=ssh:fromenv@a:7 b=ssh:fromenv@b:7")
	if fmt.Sprint(o.notes) != "[used]" || targets[1].SSH.Password != "typed" {
		t.Errorf("asked %q", o.notes)
	}
}

func TestAQueryMapsFactsToTargets(t *testing.T) {
	o := &outside{rows: []string{
		`[{"certname": "b"}, {"certname": "a"}, {"certname": "b"}]`,
		`[{"certname": "a", "name": "net", "value": {"ips": ["10.0.0.1"]}}, {"certname": "b", "name": "net", "value": {"ips": ["10.0.0.2"]}}]`,
	}}
	o.expect(t, "targets: {_plugin: puppetdb, query: 'nodes {}', target_mapping: {name: certname, uri: facts.net.ips.0}}",
		"all", "a=ssh:10.0.0.1 b=ssh:10.0.0.2")
}

func TestFaultsNameTheirCauseAndNoPassword(t *testing.T) {
	for text, want := range map[string]string{
		"[a]":                                                  "must hold a mapping",
		"nodes: [a]":                                           "version 1",
		"groups: [{targets: [a]}]":                             "a group of all has no name",
		"groups: [{name: g}, {name: g}]":                       "two groups named g",
		"groups: [{name: a, targets: [a]}]":                    "names both a group and a target",
		"targets: [{alias: a}]":                                "neither a name nor a uri",
		"targets: [{name: a}]":                                 "the target a: it needs a uri",
		"targets: [1]":                                         "must be a string or a mapping",
		"targets: ['u:planted%@a']":                            "must be written %25",
		"targets: ['u:planted@a:x']":                           "is not a number",
		"targets: ['-oProxyCommand=x']":                        "is not the name or address of a host",
		"targets: {_plugin: env_var, var: INVENTORY_UNSET}":    "INVENTORY_UNSET is not set",
		"targets: [{uri: a, alias: x}, {uri: b, alias: x}]":    "x is an alias of both a and b",
		"{targets: [a], config: {ssh: {password: 0123}}}":      "config.ssh.password must be a string",
		"{targets: [a], config: {ssh: {run-as-command: [x]}}}": "config.ssh.run-as-command is not supported",
		"{targets: [a], config: {ssh: {host-key-check: 'x'}}}": "must be true or false",
	} {
		_, err := new(outside).choose(text, "all")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "planted") {
			t.Errorf("%s gave %v, not %q", text, err, want)
		}
	}
}

func TestWhatHasNoEffectDrawsOneWarning(t *testing.T) {
	o := new(outside)
	o.expect(t, "{targets: [a, b], confg: {}, config: {ssh: {tty: true}}}", "all", "a=ssh:a b=ssh:b")
	want := "inventory.yaml: the group all has the unknown key 'confg'\ninventory.yaml: config.ssh.tty has no effect"
	if strings.Join(o.notes, "\n") != want {
		t.Errorf("got %q", o.notes)
	}
}

func FuzzEachTargetIsChosenOnce(f *testing.F) {
	f.Add(fleet, "all,k*,{a,b},[x")
	f.Add("{targets: [{name: d, uri: 'https://u:p@d/x', config: {transport: remote}}], features: {_plugin: prompt}}", "d")
	f.Fuzz(func(t *testing.T, text, words string) {
		targets, _ := new(outside).choose(text, words[:min(len(words), 60)])
		seen := map[string]bool{}
		for _, target := range targets {
			if seen[target.Name] {
				t.Fatalf("%s is there twice", target.Name)
			}
			seen[target.Name] = true
		}
	})
}

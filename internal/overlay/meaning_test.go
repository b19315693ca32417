package overlay

import (
	"fmt"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

func TestWhatNoOverrideNamesKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct{ text, overrides, want string }{
		{"[s]\nk = a ; b\n", "", "[s]\nk = a ; b\n\n"},
		{"[s]\nid * : back = tdb\na:b=c\n", "", "[s]\nid * : back = tdb\na:b = c\n\n"},
		{"[s]\nurl: a=b\nk :v\n", "", "[s]\nurl = a=b\nk = v\n\n"},
		{"[s]\nid * : back = tdb\n", "s: {'id * : back': ad}", "[s]\nid * : back = ad\n\n"},
		{"[p]\nk=1\n[s]\n[p]\nk=1\n[p]\nj=2\n", "", "[p]\nk = 1\n\n[s]\n\n[p]\nk = 1\n\n[p]\nj = 2\n\n"},
		{"[p]\n#c\nk=1\n[s]\n[p]\n#c\nj=2\n", "", "[p]\n#c\nk = 1\n#c\nj = 2\n\n[s]\n\n"},
		{"[DEFAULT]\nk=1\n[DEFAULT]\nk=2\n", "", "[DEFAULT]\nk = 1\nk = 2\n\n"},
		{"[p]\nk=1\n[p]\nk=2\n", "p: {k: 3}", "several sections named 'p', so an override for it is ambiguous"},
	} {
		got, err := run(INI, c.text, c.overrides)
		if got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with %q gave %q, %v", c.text, c.overrides, got, err)
		}
	}
}

func TestKeysOfOverridesAreTemplates(t *testing.T) {
	for overrides, want := range map[string]string{
		`{"s{{ 1 }}": {"k{{ 2 }}": v}}`:               "[s1]\nk2 = v\n\n",
		`s: {k: !!set {"{{ 'a' }}"}}`:                 "[s]\nk = a\n\n",
		`s: !unsafe {"{{ k }}": v}`:                   "[s]\n{{ k }} = v\n\n",
		`s: {!unsafe "{{ k }}": v}`:                   "[s]\n{{ k }} = v\n\n",
		`{"{{ 's' }}": {a: 1}, s: {b: 2}}`:            "[s]\na = 1\nb = 2\n\n",
		`{"{{ 's' }}": {a: 1}, "{{ 's'  }}": {a: 2}}`: "two keys both give 'a'",
		`{"{{ nope }}": 1}`:                           "'nope' is undefined",
	} {
		if got, err := run(INI, "", overrides); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %q, %v", overrides, got, err)
		}
	}
}

func yamlData(text string) py.Value { return must(py.ReadYAML(&diag.Source{Text: text})) }

func TestACustomDefaultSectionComesBeforeOtherNewOnes(t *testing.T) {
	job := Job{Options: DefaultOptions(), Source: &diag.Source{Text: "[old]\n"}, Overrides: []Override{{Data: yamlData("{new: {a: 1}, b: 2}")}}}
	job.Format, job.DefaultSection = INI, "global"
	if got, err := job.Run(); got != "[old]\n\n[global]\nb = 2\n\n[new]\na = 1\n\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestADiffShowsNoPassword(t *testing.T) {
	for _, c := range []struct {
		format             Format
		before, now, shows string
	}{
		{INI, "[db]\npassword = hunter1\n", "[db]\npassword = hunter2\n", `"password"`},
		{INI, "", "[Interface]\nPrivateKey = hunter2\nPort = 51820\n", "51820"},
		{INI, "[s]\nurl = amqp://u:hunter1@a,u:hunter1@b/\n", "[s]\nurl = mysql://u:hun/ter@hunter3@db/x\n", "@db/x"},
		{INI, "[s]\ndsn = host=a password=hunter1\n", "[s]\ndsn = Server=b;Pwd='x hunter3';Port=1\n", "Port=1"},
		{INI, "[s]\ncmd = login -p hunter1\n", "[s]\ncmd = login -p hunter2\n", "login -p"},
		{JSON, `{"a": {"b": {"api-token": "hunter1"}}}`, `{"a": {"b": {"secrets": ["hunter3"], "n": 7}}}`, "7"},
		{YAML, "- {name: bob, password: hunter1}", "- '-----BEGIN PRIVATE KEY----- hunter3'", "bob"},
	} {
		job := Job{Options: DefaultOptions(), Vars: yamlData("db_password: hunter2").(*py.Dict)}
		job.Format = c.format
		got, err := job.DiffJSON(c.before, c.now)
		if err != nil || strings.Contains(got, "hun") || !strings.Contains(got, c.shows) {
			t.Errorf("%q to %q gave %s, %v", c.before, c.now, got, err)
		}
	}
}

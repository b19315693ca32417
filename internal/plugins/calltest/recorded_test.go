package calltest

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
	valuejson "bunraku/internal/value/json"
)

const nodeFacts = `{"fqdn": "Web.example.com", "operatingsystem": "Debian", "operatingsystemmajrelease": "12", "list": [1, 2],
		"memorysize": "1.94 GiB",
		"os": {"name": "Debian", "release": {"major": "12"}}, "a.b": {"c": 1},
		"interfaces": "eth0,lo", "ipaddress": "192.0.2.10", "ipaddress_lo": "127.0.0.1", "network_eth0": "192.0.2.0",
		"networking": {"fqdn": "Web.example.com", "interfaces": {"eth0": {"ip": "192.0.2.10", "network": "192.0.2.0"}, "lo": {}}}}`

// recordedCall is what Puppet 7.23 gave for some code.
type recordedCall struct {
	Code  string
	Value string `json:",omitempty"`
	Fails bool   `json:",omitempty"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuiltInFunctionsGiveWhatPuppetGave(t *testing.T) { checkRecorded(t, "builtin", t.TempDir()) }

func TestStdlib8GivesWhatPuppetGave(t *testing.T) { checkRecorded(t, "stdlib8", testenv.Modulepath(t)) }

// The folder holds stdlib 9.7.0 and inifile 6.2.0.
func TestStdlib9GivesWhatPuppetGave(t *testing.T) {
	checkRecorded(t, "stdlib9", testenv.OptIn(t, "BUNRAKU_TEST_NEWEST_MODULEPATH"))
}

// checkRecorded lets a few calls go to Ruby, such as those that run a command. One that fails may need it to word the error.
func checkRecorded(t *testing.T, name, modulepath string) {
	evaluate := evaluator(t, modulepath)
	recorded, err := os.ReadFile("testdata/" + name + ".jsonl")
	must(t, err)
	var declined []recordedCall
	for line := range strings.Lines(string(recorded)) {
		var want recordedCall
		must(t, json.Unmarshal([]byte(line), &want))
		got, err := evaluate(want.Code)
		if needsRuby(err) && !want.Fails {
			declined = append(declined, want)
			continue
		}
		want.check(t, got, err)
	}
	if len(declined) == 0 {
		return
	}
	calls := strings.Count(string(recorded), "\n")
	t.Logf("%d of %d calls need Ruby", len(declined), calls)
	if len(declined) > calls/50 {
		t.Errorf("too many calls need Ruby: %v", declined)
	}
	evaluate = evaluatorWith(t, map[string]string{"modulepath": modulepath, "ruby": testenv.Program(t, "ruby")})
	for _, want := range declined {
		got, err := evaluate(want.Code)
		want.check(t, got, err)
	}
}

func needsRuby(err error) bool {
	return err != nil && strings.Contains(err.Error(), "needs Ruby") && !strings.Contains(err.Error(), interp.Fault)
}

func (want recordedCall) check(t *testing.T, got string, err error) {
	t.Helper()
	if got != want.Value || (err != nil) != want.Fails || err != nil && strings.Contains(err.Error(), interp.Fault) {
		t.Errorf("%s\n got %q, %v\nwant %q", want.Code, got, err, want.Value)
	}
}

// evaluator runs code with no Ruby to fall back on.
func evaluator(t *testing.T, modulepath string) func(code string) (string, error) {
	return evaluatorWith(t, map[string]string{"modulepath": modulepath, "ruby": "/no/ruby"})
}

func evaluatorWith(t *testing.T, flags map[string]string) func(code string) (string, error) {
	log := diag.LoggerFunc(func(diag.Entry) {})
	s, err := settings.Isolated(t.TempDir(), flags)
	must(t, err)
	site, err := compile.NewSite(s, log)
	must(t, err)
	given, err := valuejson.ParseString(nodeFacts)
	must(t, err)
	return func(code string) (string, error) {
		session, err := site.Session(t.Context(), compile.Node{Facts: facts.FromHash(given.(*value.Hash))}, log)
		must(t, err)
		defer session.Close()
		values, err := session.Values(&diag.Source{Text: "{result => " + code + "}"})
		text, _ := values.Field("result")
		return text.String(), err
	}
}

package compile

import (
	"os"
	"strings"
	"testing"

	"bunraku/internal/value/json"
)

func TestFactsAreFoundInWhatEachToolPrintsOrRefused(t *testing.T) {
	const linux = `{"kernel":"Linux"}`
	for _, test := range [][2]string{
		{linux, linux},
		{`{}`, `{}`},
		{`{"name":"x","role":{"os":"any"}}`, `{"name":"x","role":{"os":"any"}}`},
		{`{"kernel":"Linux","name":"x","facts":{"a":1}}`, `{"kernel":"Linux","name":"x","facts":{"a":1}}`},
		{`{"name":"n","values":` + linux + `}`, linux},
		{`{"name":"n","environment":"e","exported_resources":[],"facts":` + linux + `}`, linux},
		{`[{"certname":"n","facts":` + linux + `,"trusted":{"a":1}}]`, `{"kernel":"Linux","trusted":{"a":1}}`},
		{`{"certname":"n","facts":{"href":"/x","data":[{"name":"kernel","value":"Linux"}]}}`, linux},
		{`[{"certname":"n","name":"kernel","value":"Linux"}]`, linux},
		{`[{"certname":"a","name":"kernel","value":"Linux"},{"certname":"b","name":"kernel","value":"Linux"}]`, "not the facts of one node"},
		{`[{"certname":"a","facts":{}},{"certname":"b","facts":{}}]`, "not the facts of one node"},
		{`[]`, "empty list"},
		{`{"name":"n","facts":null}`, "none of its facts"},
		{`{"certname":"n","facts_timestamp":"t"}`, "none of its facts"},
		{`{"name":"n","resources":[],"edges":[]}`, "is a catalog"},
		{`{"ansible_facts":{}}`, "Ansible"},
		{`{"items":[{"target":"n","value":{"os":{"family":"Debian"}}}]}`, "under 'items'"},
		{`{"name":"n","parameters":` + linux + `}`, "under 'parameters'"},
		{`1`, "does not hold a hash"},
	} {
		path := t.TempDir() + "/n.json"
		if err := os.WriteFile(path, []byte(test[0]), 0o644); err != nil {
			t.Fatal(err)
		}
		all, err := ReadFacts(path)
		if err != nil {
			if test[1][0] == '{' || !strings.Contains(err.Error(), test[1]) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: %v", test[0], err)
			}
			continue
		}
		if got, _ := json.Append(nil, all); string(got) != test[1] {
			t.Errorf("%s gave %s", test[0], got)
		}
	}
}

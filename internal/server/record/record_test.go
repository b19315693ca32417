package record

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

const compiledCatalog = `{"name":"a","version":%d,"resources":[
	{"type":"Class","title":"Web"},
	{"type":"File","title":"conf","parameters":{"path":"/etc/web","content":"hunter2","notify":[["Service[w]"]],"before":"Exec[absent]"},"sensitive_parameters":["content"]},
	{"type":"Service","title":"web","parameters":{"alias":["w"],"require":"File[/etc/web/]","pattern":{"__ptype":"Regexp","__pvalue":"^w"}}}],
	"edges":[{"source":"Class[Web]","target":"File[conf]"}]}`

func compiledAt(version int, exports ...string) Catalog {
	encoded := fmt.Appendf(nil, compiledCatalog, version)
	compiled, err := catalog.Decode(&diag.Source{Text: string(encoded)})
	if err != nil {
		panic(err)
	}
	return NewCatalog(Stamp{Node: "a", Produced: noon}, compiled, encoded, exports)
}

func TestACompileBecomesACommandWithEdgesAndNoSecret(t *testing.T) {
	command, err := compiledAt(1, `{"type":"Host","title":"a","parameters":{"ip":{"__ptype":"Sensitive","__pvalue":"hunter2"}}}`).Command()
	if err != nil || strings.Contains(string(command.Body), "hunter2") {
		t.Fatalf("%s: %v", command.Body, err)
	}
	parsed, err := ParseCatalog(string(command.Body), noon)
	if err != nil {
		t.Fatal(err)
	}
	resources, _ := parsed.Resources()
	var got []string
	for _, r := range resources {
		got = append(got, fmt.Sprint(r.Title, " ", r.Exported, " ", r.EdgesJSON()))
	}
	want := `a true []|Web false []|conf false [["contains","Class","Web"]]|web false [["notifies","File","conf"],["required-by","File","conf"]]`
	if strings.Join(got, "|") != want || !strings.Contains(resources[3].Parameters, `"pattern":"/^w/"`) {
		t.Errorf("got %q with %s, want %s", got, resources[3].Parameters, want)
	}
}

func TestAFingerprintIgnoresTheVersionButNoExport(t *testing.T) {
	if compiledAt(1).Fingerprint != compiledAt(2).Fingerprint || compiledAt(1).Fingerprint == compiledAt(1, `{}`).Fingerprint {
		t.Error("the fingerprint follows the wrong things")
	}
}

const agentReport = `{"host":"a","time":"2027-01-01T13:00:00.5+01:00","status":"failed","configuration_version":17,"environment":"production",
	"logs":[{"level":"notice","message":"fine"},{"level":"err","source":"/File[/a]","message":"no room"}],
	"metrics":{"time":{"values":[["file","File",1],["total","Total",2.25]]}},
	"resource_statuses":{
		"File[/q]":{"resource_type":"File","title":"/q","skipped":false,"events":[]},
		"File[/a]":{"resource_type":"File","title":"/a","containment_path":["Stage[main]","Web","Site[x]","File[/a]"],"skipped":false,
			"events":[{"status":"failure","property":"owner","previous_value":0,"desired_value":["a","b"]},{"status":"success","previous_value":null}]},
		"Exec[b]":{"resource_type":"Exec","title":"b","skipped":true,"events":[]}}}`

func TestAReportSaysTheSameAsItsCommand(t *testing.T) {
	own, err := ReadReport(Stamp{Produced: noon}, agentReport)
	if err != nil {
		t.Fatal(err)
	}
	commanded, err := ParseReport(string(own.Command().Body), noon)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []Report{own, commanded} {
		got := fmt.Sprintln(r.Node, r.Version, FormatTime(r.End), r.Error)
		for _, e := range r.Events {
			got += fmt.Sprintln(e.ResourceTitle, e.Status, e.Class, e.Old, e.New)
		}
		want := "a 17 2027-01-01T12:00:02.750Z /File[/a]: no room\n" + `/a failure Web "0" "[\"a\", \"b\"]"` + "\n" + `/a success Web "" ""` + "\nb skipped  null null\n"
		if got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	if _, err := ReadReport(Stamp{}, `{"host":"a","Host":"b"}`); err == nil {
		t.Error("a report of two hosts passed")
	}
}

func TestSecretsThatAreNotMarkedAreHiddenToo(t *testing.T) {
	for parameters, want := range map[string]string{
		`{"password":"hunter2","shell":"sh"}`:                           `{"shell":"sh"}`,
		`{"a":["db://app:hun@ter2@db/x?key=hunter2 next"]}`:             `{"a":["db://app:[redacted]@db/x?[redacted] next"]}`,
		`{"a":"get https://hunter2@git/x\nthen"}`:                       `{"a":"get https://[redacted]@git/x\nthen"}`,
		`{"source":"https://files/x?hunter2"}`:                          `{"source":"https://files/x?[redacted]"}`,
		`{"a":"ssh://git@host:22/x","b":"http://web:80/a@b?full=true"}`: `{"a":"ssh://git@host:22/x","b":"http://web:80/a@b?full=true"}`,
	} {
		var r Resource
		r.setParameters(withoutUnmarkedSecrets("User", newObject(parameters).members))
		if r.Parameters != want {
			t.Errorf("%s became %s, want %s", parameters, r.Parameters, want)
		}
	}
}

func TestASmallReportCannotGrowWithoutBound(t *testing.T) {
	nested := strings.Repeat(`{"__ptype":"Hash","__pvalue":[`, 60) + `"k"` + strings.Repeat(`,1]}`, 60)
	status := `{"title":"` + strings.Repeat("x", 1<<20) + `","events":[{"desired_value":` + nested + `}` + strings.Repeat(",{}", 1000) + `]}`
	r, err := ReadReport(Stamp{}, `{"resource_statuses":{"a":`+status+`}}`)
	if err != nil || len(r.Events) != 63 || len(r.Events[0].New) > 8*maxKey {
		t.Errorf("it has %d events: %v", len(r.Events), err)
	}
}

// FuzzCommands checks that whatever is taken can be written again as JSON.
func FuzzCommands(f *testing.F) {
	command, _ := compiledAt(1).Command()
	report, _ := ReadReport(Stamp{Produced: noon}, agentReport)
	for _, seed := range []string{string(command.Body), string(report.Command().Body), agentReport, string(Facts{Stamp: command.Stamp}.Command().Body)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		check := func(err error, command func() Command) {
			if err == nil && !json.Valid(command().Body) {
				t.Errorf("%q became %s", body, command().Body)
			}
		}
		facts, err := ParseFacts(body, noon)
		check(err, facts.Command)
		report, err := ParseReport(body, noon)
		check(err, report.Command)
		report, err = ReadReport(Stamp{}, body)
		check(err, report.Command)
		parsed, err := ParseCatalog(body, noon)
		check(err, func() Command {
			command, _ := parsed.Command() // parsing has checked its resources
			return command
		})
	})
}

package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

// populate stores the nodes a, b and c, and d, which is deactivated.
func (f fleet) populate() {
	f.sendFacts("a", noon, `{"rack":4,"os":{"name":"Debian","ids":[1,{"x.y":true}]},"roles":["web","ssh"],"big":9007199254740993}`)
	f.sendFacts("b", noon, `{"rack":"4","os":{"name":"Rocky","ids":[]},"roles":["ssh"],"none":null,"big":9007199254740992}`)
	f.sendFacts("c", noon, `{"rack":12.5,"trusted":{"certname":"c"},"_puppet_inventory_1":{"packages":[["zsh","5","apt"]]}}`)
	f.sendFacts("d", noon, `{"rack":4.0}`)
	ssh := resource("Service", "ssh", `{"enable":true}`)
	edge := `{"source":{"type":"Class","title":"Web"},"relationship":"notifies","target":{"type":"Service","title":"ssh"}}`
	must(f.T, f.trySendCatalog("a", noon, edge, ssh, resource("Class", "Web", `{"port":80,"tls":{"on":true}}`), exported(resource("Host", "a", `{"ip":"1"}`))))
	f.sendCatalog("b", noon, ssh, exported(resource("Host", "b", `{"ip":"2"}`)))
	f.sendCatalog("c", noon, ssh)
	f.sendCatalog("d", noon, ssh, exported(resource("Host", "d", `{"ip":"2"}`)))
	f.sendReport("a", noon.Add(-time.Hour), "failed", "failure")
	f.sendReport("a", noon, "changed", "success")
	f.sendReport("b", noon.Add(-time.Minute), "unchanged")
	must(f.T, f.Deactivate(f.Context(), "d", noon.Add(time.Hour)))
}

// findings has, for each entity, filters and the nodes that they find.
var findings = map[string]map[string]string{
	"inventory": {
		`facts.rack = 4.0`: "a", `facts.rack = "4"`: "b", `facts.rack > 4`: "c", `facts.rack < 4`: "b", `facts.rack ~ "^4$"`: "ab", `facts.rack in [4, 12.5]`: "ac",
		`facts.big = 9007199254740993`: "a", `facts.big < 9007199254740993`: "b", `facts.os.name != "Rocky"`: "ac", `facts.os.name !~ "^R"`: "a",
		`facts.os.ids[1]."x.y" = true`: "a", `facts.roles[0] != "web"`: "b", `facts.roles = ["ssh"]`: "ab", `facts.roles = "ssh"`: "",
		`facts.none is null`: "b", `facts.os is not null`: "ab", `facts.os.match("n.*") = "Rocky"`: "b", `facts.os.match("n") = "Rocky"`: "",
		`facts.os ~ '"name": "Deb'`: "a", `trusted.certname = "c"`: "c", `facts.rack = 4 and node_state = "any"`: "ad",
	},
	"facts": {
		`name = "rack" and value = 4`: "a", `name = "rack" and value < 5`: "a", `name = "rack" and !(value < 5)`: "bc", `value = ["ssh"]`: "b",
		`fact_contents { value = "web" }`: "a", `name = "rack" and value in resources[parameters.ip] { }`: "",
	},
	"fact_contents": {
		`path = ["roles", 1]`: "a", `path ~> ["role", ".*"] and value = "ssh"`: "ab", `path ~> ["os", "ids", 1, "x"]`: "a", `value is null`: "b",
	},
	"nodes": {
		`resources { type = "Class" and title = "Web" }`: "a", `!resources { exported = true }`: "c", `latest_report_status != "changed"`: "b",
		`report_timestamp >= "2027-01-01T13:00:00+01:00"`: "a", `report_timestamp is null`: "c", `node_state = "inactive"`: "d", `certname ~ "(?i)^[A-B]\\y"`: "ab",
		`certname in resources[title] { type = "Host" }`: "ab", `certname in fact_contents[value] { name = "trusted" }`: "c", `events { status = "failure" }`: "a",
		`certname in nodes[certname] { order by certname desc limit 2 }`: "c", `run_error = "oh no"`: "ab", `package_inventory { package_name = "zsh" }`: "c",
	},
	"resources": {
		`title = "ssh"`: "abc", `parameters.tls.on = true`: "a", `parameters.match("p.*") > 79`: "a", `type = "Host" and tag = "T2"`: "ab",
		`type = "Host" and exported = true and parameters.ip = "2"`: "b", `type = "Host" and exported = true and (tag = "t1" or parameters.ip = "2")`: "ab",
		`type = "Host" and exported = true and tag = "t3"`: "", `type = "Host" and exported = true and tag != "t3"`: "ab", `tag in ["t9", "t1"] and certname = "c"`: "c",
	},
	"edges":   {`relationship = "notifies" and source_title = "Web" and target_type = "Service"`: "a"},
	"reports": {`latest_report? = true`: "ab", `latest_report? = false`: "a", `events { containing_class = "Web" }`: "aa", `end_time = "2027-01-01T11:59:00Z"`: "b"},
	"events":  {`new_value = "0644" and reports { status = "failed" }`: "a", `containment_path = "Web" and latest_report? = true`: "a"},
}

var answers = map[string]string{
	`inventory[facts.os, facts.os.ids[0], facts.no] { certname = "a" }`: `[{'facts.os':{'name':'Debian','ids':[1,{'x.y':true}]},'facts.os.ids[0]':1,'facts.no':null}]`,
	`inventory[facts] { certname = "d" and node_state = "any" }`:        `[{'facts':{'rack':4.0}}]`,
	`facts[value] { name = "rack" order by value desc offset 1 }`:       `[{'value':4},{'value':'4'}]`,
	`facts[sum(value), min(value), count()] { name = "rack" }`:          `[{'sum':16.5,'min':4,'count':3}]`,
	`reports[max(end_time), max(status)] { }`:                           `[{'max':'2027-01-01T12:00:00.000Z','max_2':'unchanged'}]`,
	`resources[count()] { }`:                                            `[{'count':6}]`,
	`resources[count()] { certname ~ "a|b" and exported = false }`:      `[{'count':3}]`,
	`resources[count()] { certname = "nobody" }`:                        `[{'count':0}]`,
	`fact_paths[type] { name = "rack" order by type }`:                  `[{'type':'float'},{'type':'integer'},{'type':'string'}]`,
	`environments { }`: `[{'name':'production'}]`,
	`packages { }`:     `[{'package_name':'zsh','version':'5','provider':'apt'}]`,

	`inventory[facts.os.name, count()] { facts.rack = 4 or certname = "a" group by facts.os.name }`:                                `[{'facts.os.name':'Debian','count':1}]`,
	`facts[count()] { name = "rack" and value = 4 and node_state = "any" group by value }`:                                         `[{'count':2}]`,
	`reports[to_string(end_time, "FMDay Dy, DD MON YYYY HH12:MI am \"W\"IW")] { certname = "b" }`:                                  `[{'to_string':'Friday Fri, 01 JAN 2027 11:59 am W53'}]`,
	`["from", "resources", ["extract", ["type", ["function", "count"]], ["group_by", "type"]], ["order_by", [["count", "desc"]]]]`: `[{'type':'Service','count':3},{'type':'Host','count':2},{'type':'Class','count':1}]`,
	`["from", "nodes", ["extract", "certname", ["not", [">", ["fact", "big"], 0]]]]`:                                               `[{'certname':'c'}]`,
}

func checkQueries(f fleet) {
	f.populate()
	for entity, filters := range findings {
		for filter, want := range filters {
			f.expectNodes(entity, filter, want)
		}
	}
	// So many alternatives become lists.
	absent := strings.Repeat(`certname = "x" or `, 20)
	f.expectNodes("nodes", absent+`certname = "c" or latest_report_status = "changed"`, "ac")
	f.expectNodes("nodes", "!("+absent+`certname ~ "^b")`, "ac")
	f.expectNodes("nodes", absent+`node_state = "inactive"`, "d")
	for text, want := range answers {
		f.expect(text, want)
	}
	answer := f.answer(`reports[logs, metrics, resource_events] { status = "failed" }`)
	for _, want := range []string{`"message":"oh no"`, `"data":[{"name":"total","value":1.5,"category":"time"}]`, `"containing_class":"Web"`, `/events","data":[{"status":"failure"`} {
		if !strings.Contains(answer, want) {
			f.Errorf("%s lacks %s", answer, want)
		}
	}
}

func checkFaults(f fleet) {
	f.populate()
	for text, want := range map[string]string{
		`widgets {}`: "no entity", `resources[export] {}`: `no field "export"`, `nodes { certname.a = 1 }`: "takes no dots", `nodes { certname = 1 }`: "takes a string",
		`nodes { certname > "a" }`: "not allowed", `nodes { certname ~ "(" }`: "not a valid regular", `reports { end_time > "today" }`: "takes a time",
		`resources[title, count()] {}`: "must be in group by", `resources[tag] {}`: "only be used in a filter", `inventory { order by facts.a }`: "dotted path",
		`nodes { certname in facts[name, value] {} }`: "must extract 1", `nodes { certname in resources[line] {} }`: "another type", `nodes[sum(certname)] {}`: "cannot take",
		`nodes { fact_paths {} }`: "no implicit relationship", `reports { logs = "a" }`: "not allowed",
	} {
		f.expectFault(text, QueryLimits{}, want)
	}
	const hostile = `'); DROP TABLE nodes; -- ?1 $1 %s`
	for _, text := range []string{`nodes { certname = "X" }`, `inventory { facts."X" = "X" }`, `resources { title in ["X"] }`} {
		f.expect(strings.ReplaceAll(text, "X", hostile), "[]")
	}
	f.expectNodes("nodes", "", "abc")
}

func checkLimits(f fleet) {
	f.populate()
	f.expectFault("facts {}", QueryLimits{MaxSize: 100}, "max_answer_size of 100 bytes")
	f.expectFault("facts {}", QueryLimits{Timeout: time.Nanosecond}, "query_timeout")
	// While every connection for queries is busy, a node's run goes on, and a query waits only for its time.
	for range f.askers.Stats().MaxOpenConnections {
		busy, err := f.askers.Conn(f.Context())
		must(f.T, err)
		f.Cleanup(func() { busy.Close() })
	}
	f.sendCatalog("b", noon, resource("File", "new", "{}"))
	_, err := f.Ask(f.Context(), Question{Request: querysql.Request{Query: query.From("nodes")}, ForCompile: true})
	must(f.T, err)
	f.expectFault("nodes {}", QueryLimits{Timeout: 10 * time.Millisecond}, "query_timeout")
}

func checkLargestQueries(f fleet) {
	f.populate()
	// What the parser allows, the databases must take.
	f.expectNodes("nodes", strings.Repeat(`certname = "x" or `, 3000)+`certname = "b"`, "b")
	f.expectNodes("nodes", `certname in [`+strings.Repeat(`"x", `, 50_000)+`"b"]`, "b")
	f.expectNodes("nodes", strings.Repeat("nodes { ", query.MaxSubqueryDepth)+`certname = "b"`+strings.Repeat("}", query.MaxSubqueryDepth), "b")
	f.expectFault(`resources { line in [`+strings.Repeat("1,", 40_000)+`1] }`, QueryLimits{}, "limit of 32000 values")
}

func checkSecrets(f fleet) {
	const secret = `{"__ptype":"Sensitive","__pvalue":"hunter2"}`
	parameters := `{"a":"hunter2","b":` + secret + `,"c":[{"d":` + secret + `}],"e":{"__ptype":"Deferred","name":"f","arguments":[` + secret + `]},` +
		`"g":{"__ptype":"Hash","__pvalue":[` + secret + `,` + secret + `]}},"sensitive_parameters":["a"]`
	f.sendCatalog("a", noon, exported(resource("User", "u", parameters)))
	f.sendFacts("a", noon, `{"f":`+secret+`}`)
	before := f.answer("catalogs {}") + f.answer("resources {}") + f.answer("inventory {}")
	if strings.Contains(before, "hunter2") || !strings.Contains(before, `"c":[{"d":"Sensitive [value redacted]"}]`) {
		f.Errorf("the answers are %s", before)
	}
	f.expectNodes("resources", `parameters ~ "hunter" or parameters.a = "hunter2"`, "")
	// No hash tells a guesser whether the secret is right.
	f.sendCatalog("a", noon, exported(resource("User", "u", strings.ReplaceAll(parameters, "hunter2", "changed"))))
	after := f.answer("catalogs {}") + f.answer("resources {}") + f.answer("inventory {}")
	if after != before {
		f.Errorf("a secret changed the answers to %s", after)
	}
	exports, err := f.Collectable(f.Context(), "User", "b", query.Is("tag", "t1"))
	if err != nil || len(exports) != 1 || strings.Count(string(exports[0].JSON), "changed") != 6 {
		f.Errorf("a collector gets %s: %v", exports, err)
	}
}

func checkOddText(f fleet) {
	long := ""
	for i := range 200 {
		long += hashOf(fmt.Sprint(i)) // too long for an index, even when it is compressed
	}
	values := value.NewHash(3).SetField("nul\x00", value.String("a\x00b")).SetField(long, value.Int(1)).SetField("bytes", value.String("\xff"))
	facts, err := record.NewFacts(record.Stamp{Node: "a", Received: noon, Produced: noon}, values, nil)
	must(f.T, err)
	must(f.T, f.SaveFacts(f.Context(), facts))
	stored, err := f.Facts(f.Context(), "a")
	if want := `{"nul\u0000":"a\u0000b","` + long + `":1,"bytes":"` + "\xff" + `"}`; string(stored) != want {
		f.Errorf("a compile would get %.200q: %v", stored, err)
	}
	f.expectNodes("fact_contents", `value = "a\u0000b" or value = "\ufffd"`, "aa")
	f.sendCatalog("a", noon, resource("Exec", long, `{"n":1e999999,"s":"\ud800"}`), resource("Exec", long+"x", "{}"))
	f.expectNodes("resources", `type = "Exec" and title = "`+long+`" and parameters.n ~ "e9"`, "a")
}

// FuzzQueries checks that whatever the parser takes is answered, or refused as the query's fault.
func FuzzQueries(f *testing.F) {
	for entity, filters := range findings {
		for filter := range filters {
			f.Add(entity + "{" + filter + "}")
		}
	}
	for text := range answers {
		f.Add(text)
	}
	s, err := Open(f.Context(), f.TempDir()+"/db")
	if err != nil {
		f.Fatal(err)
	}
	defer s.Close()
	var populated sync.Once
	f.Fuzz(func(t *testing.T, text string) {
		populated.Do(fleet{t, s}.populate)
		answer, err := fleet{t, s}.try(text, QueryLimits{})
		_, isFault := errors.AsType[*query.Error](err)
		if !isFault && (err != nil || !json.Valid([]byte(answer))) {
			t.Errorf("%s: %v", answer, err)
		}
	})
}

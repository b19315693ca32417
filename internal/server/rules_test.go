package server_test

import (
	"net/http"
	"testing"
)

func TestAllowAndDenyInFileserverConfHold(t *testing.T) {
	const conf = "[open]\r\npath DIR/f\r\nallow *\r\n[db]\npath DIR/f\nallow *.db.test, boss.test\ndeny old.db.test # retired\n" +
		"[most]\npath DIR/f\ndeny /^web/\n[near]\npath DIR/f\nallow 127.0.0.0/8\n[far]\npath DIR/f\nallow 192.0.2.*\n[plugins]\ndeny *\nallow boss.test\n"
	s := start(t, texts{"f/x": "text", "conf/fileserver.conf": conf}, nil)
	for node, statuses := range map[string][]int{
		"a.db.test": {200, 200, 200, 200, 403}, "old.db.test": {200, 403, 200, 200, 403}, "web.test": {200, 403, 403, 200, 403}, "boss.test": {200, 200, 200, 200, 403},
	} {
		a := s.enrol(node)
		for i, mount := range []string{"open", "db", "most", "near", "far"} {
			a.do("GET /puppet/v3/file_content/"+mount+"/x"+inProd, "", statuses[i])
			a.do("GET /puppet/v3/file_metadatas//"+mount+inProd, "", statuses[i])
		}
		a.do("GET /puppet/v3/file_metadatas/plugins"+inProd, "", map[bool]int{true: 200, false: 403}[node == "boss.test"])
	}
}

const authConf = `authorization { version: 1, rules: [
	{ name: all, sort-order: 999, match-request { path: "/", type: path }, deny: "*" }
	{ name: files, sort-order: 500, match-request { path: "/puppet/v3/file_", type: path, method: [get, post] }, allow: "*", deny: banned.test }
	{ name: keys, sort-order: 400, match-request { path: "^/puppet/v3/file_(content|metadatas?)/modules/keys/", type: regex }
	  allow: ["*.db.test", { extensions { pp_role: [vault, bank] } }] }
	{ name: own, sort-order: 300, match-request { path: "^/puppet/v3/file_content/modules/keys/(.+)\\.key$", type: regex }, allow: "$1" }
	{ name: closed, sort-order: 100, match-request { path: "/puppet/v3/", type: path, query-params { environment: secret } }, allow: "/^boss/" }
	{ name: wide, sort-order: 500, match-request { path: "/puppet/v3/node/", type: path }, allow-unauthenticated: true }
	{ name: foreman, sort-order: 500, match-request { path: "/puppet/v3/environment_classes", type: path }, allow: a.db.test }
] }`

func TestAuthConfClosesButOpensOnlyTheClasses(t *testing.T) {
	s := start(t, texts{
		"conf/puppetserver/conf.d/auth.conf": authConf, env + "modules/m/files/x": "", env + "modules/keys/files/x": "", env + "modules/keys/files/web.test.key": "",
		"code/environments/secret/modules/m/files/x": "",
	}, nil)
	web, db := s.enrol("web.test"), s.enrol("a.db.test")
	for _, path := range []string{"file_content/modules/keys/x", "file_content//modules//keys/./x", "file_metadatas/modules/keys"} {
		web.do("GET /puppet/v3/"+path+inProd, "", 403, "'keys' of auth.conf")
		db.do("GET /puppet/v3/"+path+inProd, "", 200)
	}
	web.do("GET /puppet/v3/file_content/modules/m/x"+inProd, "", 200)
	s.enrol("banned.test").do("GET /puppet/v3/file_content/modules/m/x"+inProd, "", 403)
	web.do("GET /puppet/v3/file_content/modules/keys/web.test.key"+inProd, "", 200)
	db.do("GET /puppet/v3/file_content/modules/keys/web.test.key"+inProd, "", 403)
	web.do("POST /puppet/v3/file_content/modules/m/x", "environment=secret", 403, "'closed'")
	web.do("POST /puppet/v3/catalog/web.test", form("secret", factsOf("web.test", "{}")), 403, "'closed'")
	s.enrol("boss.test").do("POST /puppet/v3/file_content/modules/m/x", "environment=secret", 200)
	web.do("GET /puppet/v3/node/a.db.test"+inProd, "", 403)
	web.do("GET /puppet/v3/environment_classes"+inProd, "", 403)
	db.do("GET /puppet/v3/environment_classes"+inProd, "", 200)
	web.catalog("{}", 200)

	s.write(texts{"conf/puppetserver/conf.d/auth.conf": `authorization.rules: [{name: bad, match-request {path: "(", type: regex}}]`})
	s.command("serve", 1, "auth.conf: the rule 'bad'")

	// The unit's copy takes the file's place, even if it is empty.
	t.Setenv("RUNTIME_DIRECTORY", s.dir+"/run")
	for text, status := range map[string]int{authConf: 403, "": 200} {
		s.write(texts{"run/auth.conf": text})
		s.replica().agent("web.test", web.cert).do("GET /puppet/v3/file_content/modules/keys/x"+inProd, "", status)
	}
}

func TestEnvironmentClasses(t *testing.T) {
	s := start(t, texts{
		manifest: "define d {} class top {}", env + "modules/m/manifests/bad.pp": "class {",
		env + "modules/m/manifests/init.pp": "class m (\n  /* é */ Array[String] $a = ['x', 'y'], # one\n  $b = $facts['é,)'] ) {}",
	}, nil)
	s.enrol("a.test").do("GET /puppet/v3/environment_classes"+inProd, "", 403)
	operator := s.operator()
	operator.do("GET /puppet/v3/environment_classes?environment=none", "", 404)
	const list = "/puppet/v3/environment_classes" + inProd
	operator.do("GET "+list, "", 200, `site.pp","classes":[{"name":"top","params":[]}]}`, `bad.pp","error":"`, `"name":"production"`,
		`[{"name":"a","type":"Array[String]","default_literal":["x","y"],"default_source":"['x', 'y']"},{"name":"b","default_source":"$facts['é,)']"}]`)
	reply, _, err := operator.try("GET "+list, "")
	s.must(err)
	again := func() int {
		request, _ := http.NewRequest(http.MethodGet, "https://"+s.address+list, nil)
		request.Header.Set("If-None-Match", reply.Header.Get("ETag"))
		answer, err := operator.client.Do(request)
		s.must(err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	unchanged := again()
	s.write(texts{manifest: "class other {}"})
	if changed := again(); unchanged != 304 || changed != 200 {
		t.Errorf("%d before a change, and %d after", unchanged, changed)
	}
}

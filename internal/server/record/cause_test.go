package record

import (
	"slices"
	"testing"
)

func TestAnErrorIsTakenApart(t *testing.T) {
	for message, want := range map[string]Cause{
		"Syntax error at '}' (file: /a (old)/site.pp, line: 3, column: 1) on node db": {Message: "Syntax error at '}'", File: "/a (old)/site.pp", Line: 3},
		"X is declared at (file: /a.pp, line: 1); again (file: /b.pp, line: 2)":       {Message: "X is declared at (file: /a.pp, line: 1); again", File: "/b.pp", Line: 2},
		"X is declared at (file: /b.pp, line: 1); again (file: /b.pp, line: 2)":       {Message: "X is declared at (line: 1); again", File: "/b.pp", Line: 2},
		"mariadb lacks /ssl/db.pem on db":                                             {Message: "mariadb lacks /ssl/<node>.pem on <node>"},
		"":                                                                            {},
	} {
		if got := CauseOfError("", "db", message); got != want {
			t.Errorf("%q gives %+v, want %+v", message, got, want)
		}
	}
}

func TestOnlyWhatVariesByChanceIsLeftOutOfAKey(t *testing.T) {
	alike := func(a, b string) bool { return slices.Equal(Cause{Message: a}.Key(), Cause{Message: b}.Key()) }
	if !alike("cannot write a20270101-4711-x8f.lock (line: 1)", "cannot write a20270102-93310-q1.lock (line: 22)") || alike("returned 404", "returned 500") {
		t.Error("temporary names must not count, and statuses must")
	}
}

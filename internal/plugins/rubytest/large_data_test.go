package rubytest

import (
	"fmt"
	"strings"
	"testing"
)

func entries(count int, entry string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "  u%d: %s\n", i, entry)
	}
	return text.String()
}

func withData(t *testing.T, higher, lower string) *node {
	t.Helper()
	return interpreted(t, map[string]string{
		"../hiera.yaml":  "version: 5\nhierarchy: [{name: a, paths: [a.yaml, b.yaml]}]",
		"../data/a.yaml": higher,
		"../data/b.yaml": lower,
	})
}

func TestADottedLookupFailsForAnyEntryAsAWholeOneDoes(t *testing.T) {
	for last, phrase := range map[string]string{
		`"%{v}!"`:                 ": found x\n",
		`"%{v} %{nonsense('a')}"`: "Unknown interpolation method",
		`"a %{alias('m::one')}"`:  "'alias' interpolation is only permitted",
		`:symbol`:                 "has wrong type",
	} {
		t.Run("", func(t *testing.T) {
			data := "m::one: 1\nm::users:\n" + entries(30, `"%{v}"`) + "  alias: \"%{alias('m::one')}\"\n  last: " + last
			want(t, withData(t, data, "{}").apply(`$v = x notice(found, lookup('m::users.u7'))`), phrase)
		})
	}
}

func TestALargeMergeFollowsItsStrategyAndItsScope(t *testing.T) {
	n := withData(t, "m::users:\n"+entries(600, "{a: 1}"), "m::users:\n  u1: {b: '%{title}'}")
	log := n.apply(`define d { notice($title, [deep, deep, hash].map |$how| { lookup('m::users', Hash, $how)[u1] }) }
		d { Integer[1, 30].map |$i| { "t${i}" }: }`)
	want(t, log, "t1 [{b => t1, a => 1}, {b => t1, a => 1}, {a => 1}]", "t30 [{b => t30, a => 1}, {b => t30, a => 1}, {a => 1}]")
}

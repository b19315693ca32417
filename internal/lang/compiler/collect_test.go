package compiler_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomCollectors returns a manifest with NEVER at the end of each query.
func randomCollectors(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	tag := func() string { return pick("a", "b", "'C'", "c", "'d::a'", "e") }
	message := func() string { return pick("'x'", "'X'", "'y'", "1", "1.0", "1.5", "2", "true", "undef") }
	held := func() string {
		return pick(message(), message(), "["+message()+", "+message()+"]", "[/x/]", "[Integer]")
	}
	test := func() string {
		return pick("tag == "+tag(), "tag == "+tag(), "message == "+message(), "message != "+message(), fmt.Sprintf("title == 'R%d'", r.IntN(8)))
	}
	var code strings.Builder
	collector := func() string {
		return fmt.Sprintf("%s <| (%s)NEVER |> %s\n", pick("Notify", "Outer"), pick(test(), test(), test()+pick(" and ", " or ")+test()),
			pick("", "", "{ tag +> "+tag()+" }", "{ message => "+held()+" }"))
	}
	// What a define does comes between two rounds of the collectors.
	late := pick("", collector(), "tag("+tag()+")", "Notify['blank'] { "+pick("tag => "+tag(), "message => "+held())+" }")
	fmt.Fprintf(&code, "define later($first) { if $first { @notify { 'blank': } later { 'second': first => false } } else { %s } }\n", late)
	code.WriteString("later { 'first': first => true }\n")
	fmt.Fprintf(&code, "define outer($message = %s) { @notify { \"in ${title}\": message => $message } }\n", message())
	for i := range 8 {
		fmt.Fprintf(&code, "%s%s { 'r%d': tag => %s, message => %s }\n", pick("@", "@", ""), pick("notify", "outer"), i, tag(), held())
	}
	for range 8 {
		code.WriteString(collector())
	}
	return code.String()
}

func TestIndexedCollectorsFindWhatAScanFinds(t *testing.T) {
	r, w := rand.New(rand.NewPCG(1, 2)), newWorld(t)
	for range 500 {
		code := randomCollectors(r)
		var results [2]string
		// No index can answer for !=, so the second form tests every resource.
		for i, never := range []string{"", " or loglevel != undef"} {
			compiled, err := w.compile(strings.ReplaceAll(code, "NEVER", never))
			// A collector may have set what the override then cannot.
			if err != nil && strings.Contains(err.Error(), "is already set") {
				continue
			}
			if err != nil {
				t.Fatal(err, code)
			}
			for _, found := range compiled.Resources {
				message, _ := found.Get("message")
				results[i] += fmt.Sprintln(found.Ref(), found.Tags, message)
			}
		}
		if results[0] != results[1] {
			t.Fatalf("%s\nwith an index:\n%s\nwithout:\n%s", code, results[0], results[1])
		}
	}
}

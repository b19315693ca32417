package rawjson

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestKeysSortAsJsonbDoes(t *testing.T) {
	// Each group is of equal values, and the groups ascend.
	groups := [][]string{
		{`null`}, {`""`}, {`"4"`}, {`"a"`, `"\u0061"`}, {`"ab"`}, {`-1e30`}, {`-3.5`}, {`0`, `-0.0`}, {`4`, `4.0`, `0.4e1`}, {`12`},
		{`9007199254740992`}, {`9007199254740993`}, {`9223372036854775806`}, {`9223372036854775807`}, {`1e30`}, {`false`}, {`true`},
		{`[9]`}, {`[1,2]`, `[1.0, 2]`}, {`{"z":1}`}, {`{"a":1,"b":2}`, `{"b":2,"a":1}`},
	}
	var previous []byte
	for _, group := range groups {
		key := AppendKey(nil, group[0])
		if bytes.Compare(previous, key) >= 0 {
			t.Errorf("%s sorts too early", group[0])
		}
		for _, same := range group[1:] {
			if !bytes.Equal(key, AppendKey(nil, same)) {
				t.Errorf("%s differs from %s", same, group[0])
			}
		}
		previous = key
	}
}

func TestContainmentIgnoresOrderAndExtras(t *testing.T) {
	const whole = `{"a":[1,"x",{"b":2,"c":3}],"d":4}`
	for part, want := range map[string]bool{`{}`: true, `{"a":[{"c":3.0},1]}`: true, `{"a":1}`: false, `{"d":"4"}`: false, `{"e":null}`: false, `[]`: false} {
		if Contains(whole, part) != want {
			t.Errorf("%s: want %v", part, want)
		}
	}
}

func TestDigitsAreAnIndexOrAKey(t *testing.T) {
	const text = `{"a":[5,{"1":"one"}],"s":"{\"x\":1}"}`
	for path, want := range map[string]string{"a.0": "5", "a.1.1": `"one"`, "a.2": "", "a.x": "", "s.x": "", "a.0.0": ""} {
		if got := Dig(text, strings.Split(path, ".")...); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestRewritingLeavesOnlyWhatBothDatabasesRead(t *testing.T) {
	got := Style{Sorted: true}.Append(nil, "{\"bb\": [\"\\u0000\\ud800 \xff\\/\", 1e999999, 1E-999999], \"c\": 4.0 }")
	if want := `{"c":4.0,"bb":["�� �/","1e999999",0e+00]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := Check(strings.Repeat("[", 1<<20)); err == nil || !strings.Contains(err.Error(), "max_nesting") {
		t.Errorf("a deep text gave %v", err)
	}
}

func FuzzRewriting(f *testing.F) {
	f.Add(`{"a":[1,2.5e3,"\u00e9\"",null,{"b":true}], "":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if Check(text) != nil {
			return
		}
		once := Style{Sorted: true}.Append(nil, strings.TrimSpace(text))
		if !json.Valid(once) || !utf8.Valid(once) || !Contains(string(once), string(once)) {
			t.Errorf("%q became %q", text, once)
		}
	})
}

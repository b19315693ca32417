package inifile

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// file returns an INI file, and the same without the lines of the setting k in the sections named s.
func (g generator) file(values ...string) (whole, others string) {
	ending := g.pick("\n", "\n", "\r\n")
	whole = g.pick("", "", "\ufeff")
	others = whole
	add := func(text string, own bool) {
		text = strings.ReplaceAll(text+"\n", "\n", ending)
		whole += text
		if !own {
			others += text
		}
	}
	sections := []string{"s", g.pick("s", "t"), g.pick("t", "s2")}
	for _, i := range g.Perm(len(sections)) {
		add("["+sections[i]+"]"+g.pick("", "", " ", " ; why", "# k = 0"), false)
		for range g.IntN(5) {
			name := g.pick("k", "k", "kk", "k 2", "K", "#k", "; k")
			text := g.pick(values...)
			if isComment(name) {
				text = "1"
			}
			add(g.pick("", "", " ", "\t")+name+g.pick("=", " = ", "\t=  ")+text, name == "k" && sections[i] == "s")
			if g.IntN(3) == 0 {
				add(g.pick("", " ", "# \xff", "flag", "[x]y = 1"), false)
			}
		}
	}
	return whole, others
}

// withoutOwn reads a file by other rules than the twin's, which the generator's files allow.
func withoutOwn(text string) string {
	var kept strings.Builder
	inSection, own := false, false
	for line := range strings.Lines(text) {
		bare := strings.TrimPrefix(line, "\ufeff")
		if strings.HasPrefix(bare, "[s") || strings.HasPrefix(bare, "[t") {
			inSection = strings.HasPrefix(bare, "[s]")
		}
		name, _, _ := strings.Cut(line, "=")
		own = inSection && strings.TrimSpace(name) == "k" || own && strings.Contains(line, "/more")
		if !own {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func TestASettingChangesOnlyItsLinesAndThenNothing(t *testing.T) {
	g, changed := generator{rand.New(rand.NewPCG(1, 1))}, 0
	h, path := harness(t, Release{Emptied: KeepsSection}.NewSetting, "")
	for range 300 {
		before, others := g.file("1", "v", "v ", "a ; b", `"x"`, "/x\n      /more", "x \\\n/more")
		attributes := set(g.pick("v", "", "a = b", "/y\n   /more"), "ensure", g.pick("present", "present", "absent"))
		after, err := applied(t, h, path, before, append(attributes, "section", "s", "setting", "k")...)
		if err == nil && withoutOwn(after) != others {
			t.Fatalf("%q changed\n%q to\n%q", attributes, before, after)
		}
		if after != before {
			changed++
		}
	}
	if changed < 100 {
		t.Errorf("only %d files were changed", changed)
	}
}

func TestASubsettingChangesOnlyItsItemsAndThenNothing(t *testing.T) {
	g, changed := generator{rand.New(rand.NewPCG(2, 1))}, 0
	h, path := harness(t, Release{}.NewSubsetting, "")
	otherWords := func(text string) []string {
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(space+`"'=`, r) })
		return slices.DeleteFunc(words, func(word string) bool { return word == "k" || strings.HasPrefix(word, "-own") || word[0] == '/' })
	}
	for range 300 {
		before, others := g.file("-a", "-own /1  -b", `"-a -own=/1" # why`, `'-own'`, "-a ; -b", `""`, `-x="y z" -b`)
		attributes := set(g.pick("/1", "/2", ""), "subsetting", "-own", "subsetting_key_val_separator", g.pick("", "=", " "),
			"ensure", g.pick("present", "present", "absent"), "use_exact_match", g.pick("true", "false", "false"),
			"insert_type", g.pick("start", "end", "after"), "insert_value", "-a", "quote_char", g.pick("", "'"))
		after, _ := applied(t, h, path, before, append(attributes, "section", "s", "setting", "k")...)
		if withoutOwn(after) != others || !slices.Equal(otherWords(before), otherWords(after)) {
			t.Fatalf("%q changed\n%q to\n%q", attributes, before, after)
		}
		if after != before {
			changed++
		}
	}
	if changed < 100 {
		t.Errorf("only %d files were changed", changed)
	}
}

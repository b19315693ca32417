package core

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
)

// TestExamples requires Ruby's result of each line in testdata/examples, and that the lines call every method.
func TestExamples(t *testing.T) {
	// These only hide an inherited method.
	hiding := []string{"Struct#instance_variables", "Enumerator::Lazy.new"}
	uncalled := map[string]bool{}
	library := Library()
	for _, d := range library.Definitions {
		noteCalls(uncalled, d.Class.Name()+"#", d.Methods)
		noteCalls(uncalled, d.Class.Name()+".", d.ClassMethods)
		noteCalls(uncalled, d.Class.Name()+".", d.Functions)
	}
	comparison := interptest.Comparison{World: interp.NewWorld(library)}
	files, _ := filepath.Glob("testdata/examples/*.txt")
	var snippets []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		snippets = append(snippets, interptest.Lines(string(text))...)
	}
	comparison.Agree(t, snippets...)
	for _, name := range slices.Sorted(maps.Keys(uncalled)) {
		if !slices.Contains(hiding, name) {
			t.Errorf("no example calls %s", name)
		}
	}
}

// noteCalls puts each method into a set, and has it take itself out when it is called.
func noteCalls(uncalled map[string]bool, prefix string, all interp.Methods) {
	for name, native := range all {
		uncalled[prefix+name] = true
		all[name] = func(c *Call) (Object, error) {
			delete(uncalled, prefix+name)
			return native(c)
		}
	}
}

// TestRespondTo asks a value of each class about the methods of all of them.
func TestRespondTo(t *testing.T) {
	receivers := values(`nil ¦ true ¦ 1 ¦ 1.5 ¦ "a" ¦ :a ¦ [] ¦ {} ¦ (1..2) ¦ /a/ ¦ "a".match(/a/) ¦ [].each ¦ Struct.new(:a).new ¦ Object.new`)
	names := map[string]bool{"unwrap": true, "call": true, "to_str": true, "to_path": true}
	for _, class := range describedClasses() {
		for name := range world.Owners(class) {
			names[name] = true
		}
	}
	var snippets []string
	for _, receiver := range receivers {
		for name := range names {
			snippets = append(snippets, fmt.Sprintf("(%s).respond_to?(:%q)", receiver, name))
		}
	}
	interptest.Comparison{World: world}.AgreeOrDecline(t, snippets...)
	interptest.Comparison{World: world}.Agree(t, values(`"a".respond_to?(:each) ¦ [].respond_to?(:each) ¦ nil.respond_to?(:unwrap) ¦ 1.respond_to?(:to_str)`)...)
}

// TestTraps has code for which a simpler implementation would give another answer than Ruby's. It may decline.
func TestTraps(t *testing.T) {
	interptest.Comparison{World: world}.AgreeOrDecline(t, interptest.Lines(`
		k = Struct.new(:a); [{k.new(1) => 1}[k.new(1)], [k.new(1), k.new(1)].uniq.size]
		k = Struct.new(:a); [[k.new(1)] - [k.new(1)], k.new(1).hash == k.new(1).hash]
		k = Struct.new(:a); s = k.new(1).freeze; s.a = 2
		k = Struct.new(:a); s = k.new(1); t = s.dup; t.a = 2; [s, t, k === s, s === k.new(1), s <=> k.new(1)]
		a, b = *Struct.new(:a, :b).new(1, 2); c, d = Struct.new(:a, :b).new(1, 2); [a, b, c, d]
		Marshal.dump(1) == Marshal.dump(1)
		"#{Marshal.dump(1)}"
		[Marshal.dump("a")].include?(Marshal.dump("a"))
		"\x04\bi\x06".b == Marshal.dump(1)
		(0.chr + "a")[1].encoding == Encoding::BINARY
		1.to_s.encoding == Encoding::UTF_8
		1.to_s << 200
		a = [1, 2]; a.push(*a); a.unshift(*a); a.insert(1, *a); a[1, 2] = a; a.concat(a, a)
		a = [1, 2, 3]; b = a.first(2); c = a[0, 2]; a.pop; a << 9; b << 7; c << 8; [a, b, c]
		a = [1]; e = a.each; a << 2; [e.next, e.next, (e.next rescue :end), a << 3, (e.next rescue :end)]
		a = [1, 2, 3, 4]; a.each { |n| a.delete(n) }; a
		h = {a: 1}; h.each { h[:b] = 2 }
		h = {a: 1, b: 2}; h.each { |k, _| h.delete(:b); h[k] = 0 }
		k = [1]; h = {k => 1}; k << 2; [h[[1]], h[k], h.keys]
		s = +"k"; h = {s => 1}; s << "!"; [h, h.keys[0].frozen?]
		[[1, 2], [3, 4]].each.with_index.map { |(a, b), i| [1, 2].each.find { |n| n > i } + a + b }
		e = Enumerator.new { |y| begin; y << 1; y << 2; ensure; $ended = true; end }; [e.first, $ended]
		[3, 1, 2].sort_by { 0 } + (1..40).sort_by { |n| n % 3 } + (1..40).max_by(3) { |n| n % 3 }
		[1, 2.0].minmax + [[2, 2.0].max, [2.0, 2].min]
		"a".gsub("a") { "b" =~ /b/; "c" } + $~[0]
		"ab".sub("a") { $~.regexp.source + $~.post_match }
		k = Class.new { def eql?(_) = true }; [([k.new] - [k.new]).size, [k.new].eql?([k.new])]
		nil.to_s << "a"`)...)
}

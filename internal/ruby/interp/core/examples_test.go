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

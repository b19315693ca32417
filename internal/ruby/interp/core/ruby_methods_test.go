package core

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite ruby_methods.txt from real Ruby")

// puppetLibraries are those that add methods to core classes, and that are loaded wherever Puppet is.
const puppetLibraries = `%w[json yaml set shellwords pp time date timeout ipaddr openssl pathname securerandom].each { |name| require name }`

// addedByPuppet are the methods that Puppet and its gems give to core classes.
var addedByPuppet = map[string]string{
	"Object":  "N_ Nn_ _ class_def daemonize meta_def meta_eval meta_undef n_ np_ ns_ p_ s_ to_pson",
	"Integer": "prime? prime_division",
	"String":  "to_pson_raw to_pson_raw_object",
}

// leftToKernel are the methods that a class defines again in Ruby, to the effect that the interpreter's Kernel has.
var leftToKernel = map[string]string{
	"String":    "freeze hash",
	"Array":     "hash",
	"Hash":      "hash",
	"Float":     "hash",
	"Range":     "hash",
	"Regexp":    "hash",
	"Numeric":   "clone dup",
	"Exception": "respond_to?",
}

// TestRubyMethods holds the embedded table to real Ruby.
func TestRubyMethods(t *testing.T) {
	// A method of a module that the interpreter does not model counts for the first class that includes it.
	script := puppetLibraries + `
def answer(name)
  mod = Object.const_get(name)
  own = mod.public_instance_methods(false) + mod.protected_instance_methods(false)
  own |= mod.instance_methods - mod.superclass.instance_methods - [Kernel, Comparable, Enumerable].select { |m| mod < m }.flat_map(&:instance_methods) if mod.is_a?(Class) && mod.superclass
  # These must not reach the initialize that does nothing.
  own << :initialize if [String, Array, Hash, Range, Regexp, Enumerator, Random].include?(mod)
  own.join(' ')
end`
	var classes []string
	for _, class := range describedClasses() {
		classes = append(classes, class.Name())
	}
	var table strings.Builder
	for i, answer := range testenv.AskRuby(t, script+"\nprivate :answer", classes) {
		names := slices.DeleteFunc(strings.Fields(answer+" "+addedByPuppet[classes[i]]), func(name string) bool {
			return slices.Contains(strings.Fields(leftToKernel[classes[i]]), name)
		})
		slices.Sort(names)
		fmt.Fprintln(&table, strings.Join(slices.Concat(classes[i:i+1], names, []string{"."}), " "))
	}
	if *update {
		err := os.WriteFile("ruby_methods.txt", []byte(table.String()), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range strings.Lines(table.String()) {
		if !strings.Contains("\n"+rubyMethods, "\n"+line) {
			t.Errorf("ruby_methods.txt lacks the line %s", line)
		}
	}
}

// TestMethodsExistInRuby finds a method that is misspelt, or that belongs to another version of Ruby.
func TestMethodsExistInRuby(t *testing.T) {
	var questions []string
	for _, class := range world.Classes() {
		for name, owner := range world.Owners(class) {
			if owner == class {
				questions = append(questions, class.Name()+" "+name)
			}
		}
	}
	const script = `
def answer(question)
  name, method = question.split
  mod = Object.const_get(name)
  (mod.method_defined?(method) || mod.private_method_defined?(method) || mod == Kernel && Object.method_defined?(method)).to_s
end`
	for i, answer := range testenv.AskRuby(t, script, questions) {
		if answer != "true" {
			t.Errorf("Ruby has no method %s: %s", questions[i], answer)
		}
	}
}

var world = interp.NewWorld(Library())

// TestNoGenericMethodHidesAnOverride requires that where a class inherits a method, it does in Ruby too, or the search stops there.
func TestNoGenericMethodHidesAnOverride(t *testing.T) {
	var questions []string
	for _, class := range world.Classes() {
		if !slices.Contains(describedClasses(), class) {
			continue
		}
		for name, owner := range world.Owners(class) {
			if owner != class {
				questions = append(questions, class.Name()+" "+name+" "+owner.Name())
			}
		}
	}
	// The answer is the class in between that overrides the method, if there is one.
	const script = `
def answer(question)
  name, method, ours = question.split
  mod = Object.const_get(name)
  theirs = mod.method_defined?(method) ? mod.instance_method(method).owner : BasicObject
  mod.ancestors.index(theirs).to_i < mod.ancestors.index(Object.const_get(ours)) && mod.ancestors.include?(theirs) ? theirs.name : ''
end`
	listed := map[string]string{}
	for _, d := range rubyMethodDefinitions() {
		listed[d.Class.Name()] = d.RubyMethods + leftToKernel[d.Class.Name()] + " "
	}
	for i, overrider := range testenv.AskRuby(t, script, questions) {
		method := strings.Fields(questions[i])[1]
		// DidYouMean adds only to the messages of exceptions that the interpreter leaves unworded.
		if overrider != "" && overrider != "DidYouMean::Correctable" && !strings.Contains(listed[overrider], " "+method+" ") {
			t.Errorf("%s: Ruby has it from %s", questions[i], overrider)
		}
	}
}

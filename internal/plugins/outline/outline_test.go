package outline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// hostOf returns a Host that reads outlines or, with the setting twins off, one that asks the child.
func hostOf(t *testing.T, modulepath string, twins bool) (*plugins.Host, *loader.Loader) {
	s, err := settings.Load(settings.Options{Section: settings.User, Flags: map[string]string{
		"confdir": t.TempDir(), "codedir": t.TempDir(), "vardir": t.TempDir(), "modulepath": modulepath, "twins": fmt.Sprint(twins),
	}})
	if err != nil {
		t.Fatal(err)
	}
	env, err := s.Environment()
	if err != nil {
		t.Fatal(err)
	}
	files := loader.New(env)
	code := plugins.NewCode(s, env, files)
	code.Twins = nil
	host := plugins.NewHost(t.Context(), code, diag.LoggerFunc(func(diag.Entry) {}))
	t.Cleanup(host.Close)
	return host, files
}

func moduleOf(t *testing.T, files map[string]string) string {
	modulepath := t.TempDir()
	for name, text := range files {
		path := filepath.Join(modulepath, "m/lib/puppet", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return modulepath
}

// identity spells all that tells a type's resources apart.
func identity(schema *resource.Schema) string {
	out := fmt.Sprint(slices.Sorted(slices.Values(schema.Namevars())), schema.SharedNames)
	if schema.ParseTitle == nil {
		return out
	}
	for _, title := range []string{"a", "a:b", "/a/b/", "a in /b", "a@b/c", "a b"} {
		parts, err := schema.ParseTitle(title)
		if err != nil {
			out += " refused"
		} else {
			out += " " + value.Inspect(parts)
		}
	}
	return out
}

func TestTheOutlineIsTheChildsAndNeedsNoRuby(t *testing.T) {
	testenv.Program(t, "ruby")
	const twoKeys = "newparam(:a, namevar: true); newparam(:b) { isnamevar }; "
	for name, c := range map[string]struct {
		body      string
		needsRuby bool
	}{
		"a parameter called name":       {body: `ensurable; newparam(:name) { validate { |v| exit } }; newproperty(:p, array_matching: :all)`},
		"a property is no namevar":      {body: `newparam(:a, namevar: true); newproperty(:name) { isnamevar }`},
		"attributes made in a loop":     {body: `%w[name b].each { |n| newparam(n.to_sym, parent: Puppet::Parameter::Boolean) }`},
		"shared names":                  {body: `@isomorphic = false; newparam(:name)`},
		"shared names by a method":      {body: `def self.isomorphic? = false; newparam(:name)`},
		"a whole title":                 {body: `newparam(:name); def self.title_patterns = [[/(.*)/m, [[:name]]]]`},
		"patterns":                      {body: twoKeys + `def self.title_patterns = [[/^(\w):(\w)$/, [[:a], [:b]]], [/(\w+)/i, [[:a]]]]`},
		"a converter that does nothing": {body: twoKeys + `def self.title_patterns = [[/(.)/, [[:a, ->(x) { x }]]]]`},
		"a converter":                   {body: twoKeys + `def self.title_patterns = [[/(.)/, [[:a, ->(x) { x.upcase }]]]]`, needsRuby: true},
		"two namevars and no patterns":  {body: twoKeys, needsRuby: true},
		"a fact, and no node":           {body: `newparam(:name); newparam(:b) unless Facter.value(:kernel) == 'none'`, needsRuby: true},
		"a pattern for a run":           {body: `require 'uri'; newparam(:name) { newvalues(URI.regexp(%w[http])) }`},
		"that pattern in use":           {body: `require 'uri'; newparam(:name); newparam(:b) if 'a:b' =~ URI.regexp`, needsRuby: true},
		"a parent that makes namevars": {
			body: `newparam(:a, parent: Class.new(Puppet::Parameter) { def self.initvars = isnamevar })`, needsRuby: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			compare(t, moduleOf(t, map[string]string{"type/t.rb": "Puppet::Type.newtype(:t) do\n" + c.body + "\nend"}), c.needsRuby)
		})
	}
	t.Run("the Resource API", func(t *testing.T) {
		compare(t, moduleOf(t, map[string]string{"type/t.rb": `require 'puppet/resource_api'
			Puppet::ResourceApi.register_type(name: 't', title_patterns: [{ pattern: /^(?<b>.):(?<a>.)$/ }, { pattern: /(?<a>.*)/ }],
				attributes: { a: { type: 'String', behaviour: :namevar }, b: { type: 'String', behavior: :namevar }, c: { type: 'String' } })`,
		}), false)
	})
}

type kernelFact struct {
	resource.Facts
	kernel value.String
}

func (f kernelFact) Fact(string) (value.Value, bool) { return f.kernel, true }

func TestATypeThatReadsAFactHasAnOutlineForEachNode(t *testing.T) {
	host, _ := hostOf(t, moduleOf(t, map[string]string{
		"type/t.rb": `Puppet::Type.newtype(:t) { newparam(:name); newparam(Facter.value(:kernel).to_sym) }`,
	}), true)
	for _, kernel := range []value.String{"linux", "darwin"} {
		host.SetFacts(kernelFact{kernel: kernel})
		schema, err := host.Schema("t")
		if err != nil || schema.Attribute(string(kernel)) == nil || len(host.Uses()) > 0 {
			t.Errorf("on %s: %v, %v, and Ruby ran for %v", kernel, schema, err, host.Profile())
		}
	}
}

func compare(t *testing.T, modulepath string, needsRuby bool) {
	ours, _ := hostOf(t, modulepath, true)
	inRuby, _ := hostOf(t, modulepath, false)
	got, err := ours.Schema("t")
	if err != nil {
		t.Fatal(err)
	}
	agree(t, got, inRuby)
	if len(ours.Uses()) > 0 != needsRuby {
		t.Errorf("Ruby ran for %v", ours.Profile())
	}
}

func agree(t *testing.T, got *resource.Schema, inRuby *plugins.Host) {
	want, err := inRuby.Schema(got.Name)
	if err != nil {
		t.Errorf("%s: %v", got.Name, err)
		return
	}
	if identity(got) != identity(want) {
		t.Errorf("%s: got %s, want %s", got.Name, identity(got), identity(want))
	}
	for _, attribute := range got.Attributes {
		if !want.Accepts(attribute.Name) {
			t.Errorf("%s has no attribute %s", got.Name, attribute.Name)
		}
	}
}

func TestAnAttributeThatAProviderAddsIsAccepted(t *testing.T) {
	testenv.Program(t, "ruby")
	host, _ := hostOf(t, moduleOf(t, map[string]string{
		"type/t.rb":       `Puppet::Type.newtype(:t) { newparam(:name) }`,
		"provider/t/p.rb": `Puppet::Type.type(:t).provide(:p) { resource_type.newparam(:added) }`,
	}), true)
	schema, err := host.Schema("t")
	if err != nil {
		t.Fatal(err)
	}
	if !schema.Accepts("provider") || len(host.Uses()) > 0 {
		t.Errorf("provider is not known without Ruby: %v", host.Profile())
	}
	if !schema.Accepts("added") || schema.Accepts("missing") {
		t.Error("the provider's attributes are not the ones accepted")
	}
}

func TestRealModulesTypesHaveTheChildsOutline(t *testing.T) {
	testenv.Program(t, "ruby")
	modulepath := testenv.Modulepath(t)
	inRuby, files := hostOf(t, modulepath, false)
	names, read := files.ResourceTypeNames(), 0
	ours, _ := hostOf(t, modulepath, true)
	for _, name := range names {
		// OpenStack's modules have hundreds of these, all alike.
		if strings.HasSuffix(name, "_config") && name[0] != 'n' {
			continue
		}
		got, err := ours.Schema(name)
		if err == nil && got.HasOther != nil {
			read++
			agree(t, got, inRuby)
		}
	}
	t.Logf("%d types were read without Ruby, and these with it:\n%s", read, strings.Join(ours.Profile(), "\n"))
	if read < 4*len(ours.Uses()) {
		t.Error("too few types were read without Ruby")
	}
}

func TestATypeMayRequireAnother(t *testing.T) {
	compare(t, moduleOf(t, map[string]string{
		"type/t.rb": "require_relative 'u'\nPuppet::Type.type(:v)\nPuppet::Type.newtype(:t) { newparam(:name); newparam(to_s.tr(':', '_').downcase.to_sym) }",
		"type/v.rb": "Puppet::Type.newtype(:v) { newparam(:name) }",
		"type/u.rb": "Puppet::Type.newtype(:u) { newparam(:name); newparam(:other) }",
	}), false)
}

// Package outline reads from a Ruby resource type what a compile needs to know of it, in
// the interpreter: the names of its attributes, its namevars, and how it reads a title.
//
//	outline.go       Read, and what it asks of the type once its file has run
//	classic.go       Puppet::Type.newtype, and the words of a type and of its attributes
//	resource_api.go  Puppet::ResourceApi.register_type
//
// No provider is loaded, and no block that validates or changes a value is run. Code
// that this package does not know is declined, and the child then describes the type.
package outline

import (
	"context"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/regexp"
)

var world = sync.OnceValue(func() *interp.World {
	return puppet.World().With(puppet.FacterLibrary(), classicLibrary(), resourceAPILibrary())
})

// definedType is what a file has said of one type.
type definedType struct {
	name string
	// class is nil for a type of the Resource API.
	class      *interp.Class
	attributes []*definedAttribute
	// patterns are those of the Resource API. A class is asked for its own.
	patterns []child.TitlePattern
}

type definedAttribute struct {
	name              string
	property, namevar bool
}

// definitions is what the files of one VM have defined.
type definitions struct {
	types      []*definedType
	attributes map[*interp.Class]*definedAttribute
}

// Read returns a type's outline. Its providers may add attributes that this lacks.
// It depends on the node if the config's Facts is called.
// An error says why only the child can describe the type.
func Read(ctx context.Context, config puppet.Config, plugin *loader.Plugin, hasProviders bool) (*child.Outline, error) {
	// What a type logs as it loads, the node's run logs too.
	config.Log = diag.LoggerFunc(func(diag.Entry) {})
	runtime := puppet.NewIn(ctx, world(), config)
	vm := runtime.VM()
	var read *child.Outline
	err := vm.Attempt(func() error {
		_, err := vm.Load(runtime.RealPath(plugin))
		if err != nil {
			return err
		}
		// The file may have required those of other types.
		types := slices.DeleteFunc(interp.StateOf[definitions](vm).types, func(t *definedType) bool { return t.name != plugin.Name })
		if len(types) != 1 {
			interp.Decline("a file that does not define its type once")
		}
		read, err = types[0].outline(vm, hasProviders)
		return err
	})
	return read, err
}

func (t *definedType) outline(vm *interp.VM, hasProviders bool) (*child.Outline, error) {
	o := &child.Outline{Patterns: t.patterns}
	for _, a := range t.attributes {
		o.Attributes = append(o.Attributes, child.OutlineAttribute{Name: a.name, Role: a.role()})
	}
	if t.class == nil {
		return o, nil
	}
	if hasProviders && t.attribute("provider") == nil {
		o.Attributes = append(o.Attributes, child.OutlineAttribute{Name: "provider", Role: "parameter"})
	}
	for _, name := range []string{"key_attributes", "key_attribute_parameters", "parameters", "is_capability?"} {
		if vm.HasMethod(t.class.Singleton(), name) {
			interp.Decline("a type with its own %s", name)
		}
	}
	if interp.Truthy(vm.InstanceVariable(t.class, "@is_capability")) {
		interp.Decline("a capability")
	}
	isomorphic, err := vm.Send(t.class, "isomorphic?")
	if err != nil {
		return nil, err
	}
	o.SharedNames = !interp.Truthy(isomorphic)
	if !vm.HasMethod(t.class.Singleton(), "title_patterns") {
		// Without patterns of its own, a type with two namevars is an error, which the child words.
		o.ComputedTitle = len(t.namevars()) > 1
		return o, nil
	}
	patterns, err := vm.Send(t.class, "title_patterns")
	if err == nil {
		t.readPatterns(o, patterns)
	}
	return o, err
}

func (a *definedAttribute) role() string {
	switch {
	case a.property:
		return "property"
	case a.namevar || a.name == "name":
		return "namevar"
	}
	return "parameter"
}

func (t *definedType) attribute(name string) *definedAttribute {
	at := slices.IndexFunc(t.attributes, func(a *definedAttribute) bool { return a.name == name })
	if at < 0 {
		return nil
	}
	return t.attributes[at]
}

func (t *definedType) namevars() []string {
	var names []string
	for _, a := range t.attributes {
		if a.role() == "namevar" {
			names = append(names, a.name)
		}
	}
	return names
}

// readPatterns reads the result of title_patterns: [[pattern, [[namevar, converter], ...]], ...].
func (t *definedType) readPatterns(o *child.Outline, patterns interp.Object) {
	for i, entry := range itemsOf(patterns, 0) {
		parts := itemsOf(entry, 2)
		pattern, isPattern := parts[0].(*interp.Regexp)
		if !isPattern {
			interp.Decline("a title pattern that is not a Regexp")
		}
		read := child.TitlePattern{Source: pattern.Embedded()}
		for _, target := range itemsOf(parts[1], 0) {
			namevar := itemsOf(target, 1)
			read.Namevars = append(read.Namevars, nameOf(namevar[0]))
			o.ComputedTitle = o.ComputedTitle || len(namevar) > 1 && converts(namevar[1])
		}
		if i == 0 && !o.ComputedTitle && t.takesWholeTitle(pattern.Regexp) {
			return
		}
		o.Patterns = append(o.Patterns, read)
	}
}

func (t *definedType) takesWholeTitle(pattern *regexp.Regexp) bool {
	isWhole := pattern.Flags() == regexp.Multiline && slices.Contains([]string{`(.*)`, `\A(.*)\z`}, pattern.Source())
	return isWhole && len(t.namevars()) == 1
}

// converts reports whether a part of a title is changed on its way to the namevar. Many types give a block that does nothing.
func converts(converter interp.Object) bool {
	block, isBlock := converter.(*interp.Proc)
	return interp.Truthy(converter) && (!isBlock || !block.ReturnsItsArgument())
}

func itemsOf(v interp.Object, fewest int) []interp.Object {
	list, isArray := v.(*interp.Array)
	if !isArray || list.Len() < fewest {
		interp.Decline("title patterns of this shape")
	}
	return list.Items()
}

// nameOf returns the text of a symbol in lower case, which every reader of a name takes alike.
func nameOf(v interp.Object) string {
	name, isSymbol := v.(interp.Symbol)
	if !isSymbol || strings.ToLower(string(name)) != string(name) {
		interp.Decline("a name that is not a symbol in lower case")
	}
	return string(name)
}

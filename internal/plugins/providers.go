package plugins

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/lang/loader"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/value"
)

// extend returns a native type that also has the providers which modules add
// to it. A resource with one of those runs whole in Ruby.
func (h *Host) extend(run *resource.Run, native resource.Type) resource.Type {
	schema := native.Schema()
	if len(schema.Providers) == 0 {
		return native
	}
	added := h.addedProviders(schema)
	if len(added) == 0 {
		return native
	}
	extended := &extendedType{Type: native, host: h, run: run, added: added, ruby: map[string]*child.Type{}, listed: map[value.Ref]bool{}}
	if lister, lists := native.(resource.Lister); lists {
		return listingType{extended, lister}
	}
	return extended
}

// addedProviders returns the providers that modules add to a native type.
func (h *Host) addedProviders(schema *resource.Schema) []*loader.Plugin {
	// A module's provider replaces a core one of its name; those of a twin's own module are the twin.
	return slices.DeleteFunc(h.code.Loader.Providers(schema.Name), func(file *loader.Plugin) bool {
		return isBuiltIn(schema, file.Name) && !hasForm(schema.Name)
	})
}

func isBuiltIn(schema *resource.Schema, provider string) bool {
	own := schema.Provider(provider)
	return own != nil && !own.Unsupported
}

// hasForm reports whether the plugin API has a Ruby form of a native type.
func hasForm(typeName string) bool {
	return slices.Contains([]string{"exec", "group", "package", "service", "user"}, typeName)
}

type listingType struct {
	*extendedType
	native resource.Lister
}

// List keeps what the native type finds with that type, which knows what a purge must spare.
func (t listingType) List() ([]*catalog.Resource, error) {
	found, err := t.native.List()
	for _, decl := range found {
		t.listed[decl.Ref()] = true
	}
	return found, err
}

type extendedType struct {
	resource.Type
	host  *Host
	run   *resource.Run
	added []*loader.Plugin
	ruby  map[string]*child.Type // by provider
	// preferred is the added provider that is this node's default, or ""; nil until asked.
	preferred *string
	// listed holds what List found, which is declared after the catalog's own.
	listed map[value.Ref]bool
}

func (t *extendedType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	name, err := t.providerOf(decl)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.added, func(file *loader.Plugin) bool { return file.Name == name })
	if i < 0 || t.listed[decl.Ref()] {
		return t.Type.Declare(ctx, decl)
	}
	inRuby, err := t.through(t.added[i])
	if err != nil {
		return nil, err
	}
	if decl.Param("provider") == nil {
		decl = decl.Clone()
		decl.Set("provider", value.String(name))
	}
	return inRuby.Declare(ctx, decl)
}

func (t *extendedType) providerOf(decl *catalog.Resource) (string, error) {
	if declared, given := decl.Get("provider"); given {
		declared, _ = value.Reveal(declared)
		return append(value.Flatten(declared), value.Undef)[0].String(), nil
	}
	if t.preferred == nil {
		name, err := t.askPreferred()
		if err != nil {
			return "", err
		}
		t.preferred = &name
	}
	return *t.preferred, nil
}

// askPreferred starts Ruby only if some provider could be a default.
func (t *extendedType) askPreferred() (string, error) {
	var candidates []string
	var first *loader.Plugin
	for _, file := range t.added {
		if t.mayBeDefault(file) {
			candidates, first = append(candidates, file.Name), cmp.Or(first, file)
		}
	}
	if first == nil || !t.host.hasRubyForm(t.Schema().Name) {
		return "", nil
	}
	inRuby, err := t.through(first)
	if err != nil {
		return "", err
	}
	return inRuby.Preferred(candidates)
}

// mayBeDefault holds for any provider of accounts: Puppet's own claim no facts, so one that inherits from them wins.
func (t *extendedType) mayBeDefault(file *loader.Plugin) bool {
	if name := t.Schema().Name; name == "user" || name == "group" || isBuiltIn(t.Schema(), file.Name) {
		return true
	}
	text, _ := os.ReadFile(file.Path) // an unreadable one fails when it is named
	return bytes.Contains(text, []byte("defaultfor"))
}

// hasRubyForm reports whether there is a Ruby type for the providers to belong to.
func (h *Host) hasRubyForm(name string) bool {
	return hasForm(name) || h.code.Loader.ResourceType(name) != nil
}

func (t *extendedType) through(file *loader.Plugin) (*child.Type, error) {
	name := t.Schema().Name
	if !t.host.hasRubyForm(t.Schema().Name) {
		return nil, fmt.Errorf("bunraku cannot run a module's provider of the type %s: %s", name, file.Path)
	}
	if t.ruby[file.Name] == nil {
		t.host.run = t.run
		t.ruby[file.Name] = t.host.ruby.Host(t.run, t.host.inRuby(name+" provider", file), t.Schema())
	}
	return t.ruby[file.Name], nil
}

// serving returns the type whose instances use a provider.
func (t *extendedType) serving(provider string) resource.Type {
	if inRuby := t.ruby[provider]; inRuby != nil {
		return inRuby
	}
	return t.Type
}

func (t *extendedType) Prefetch(provider string, instances []resource.Instance) error {
	if prefetcher, ok := t.serving(provider).(resource.Prefetcher); ok {
		return prefetcher.Prefetch(provider, instances)
	}
	return nil
}

func (t *extendedType) Expect(question resource.Question, instances []resource.Instance) {
	if batcher, ok := t.Type.(resource.Batcher); ok {
		batcher.Expect(question, instances)
	}
}

func (t *extendedType) Finish(provider string) error {
	if finisher, ok := t.serving(provider).(resource.Finisher); ok {
		return finisher.Finish(provider)
	}
	return nil
}

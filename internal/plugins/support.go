package plugins

import (
	"fmt"
	"slices"

	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby/child"
)

// Support is what applying a kind of resource takes. It is zero if Go does it all, or if there is no such type.
type Support struct {
	// InRuby is the type or provider that the child would run, or nil.
	InRuby *child.Plugin
	// Refusal says why such a resource would fail, or is "".
	Refusal string
}

// Support loads nothing. The provider is "" for a resource that names none.
func (h *Host) Support(typeName, provider string) Support {
	native, plugin := h.implementation(typeName)
	if plugin != nil {
		return Support{InRuby: new(h.inRuby("type", plugin))}
	}
	if native == nil || provider == "" {
		return Support{}
	}
	schema := native.Schema()
	added := h.addedProviders(schema)
	i := slices.IndexFunc(added, func(file *loader.Plugin) bool { return file.Name == provider })
	known := schema.Provider(provider)
	switch {
	case i >= 0 && h.hasRubyForm(typeName):
		return Support{InRuby: new(h.inRuby(typeName+" provider", added[i]))}
	case i >= 0:
		return Support{Refusal: fmt.Sprintf("A module's provider of %s, such as %s, is not supported", typeName, provider)}
	case known != nil && known.Unsupported:
		return Support{Refusal: fmt.Sprintf("The %s provider %s is not supported", typeName, provider)}
	}
	return Support{}
}

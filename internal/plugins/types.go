package plugins

import (
	"bunraku/internal/lang/loader"
	"bunraku/internal/resource"
	"bunraku/internal/types"
)

// implementation returns what runs a type: Go code, else a module's Ruby, else neither.
func (h *Host) implementation(name string) (*types.Native, *loader.Plugin) {
	native, isNative := types.Find(name)
	if isNative && !native.Bundled {
		return &native, nil
	}
	if plugin := h.code.Loader.ResourceType(name); plugin != nil {
		// Puppet's packages bundle these, and the native types are their counterparts.
		if isNative && h.code.Environment.IsVendored(plugin.Path) {
			return &native, nil
		}
		if twin := h.code.Twins.Type(plugin); twin != nil {
			return twin, nil
		}
		return nil, plugin
	}
	if !isNative {
		return nil, nil
	}
	return &native, nil
}

// Schema implements compiler.Types.
func (h *Host) Schema(name string) (*resource.Schema, error) {
	native, plugin := h.implementation(name)
	switch {
	case native != nil:
		return native.Schema(), nil
	case plugin != nil:
		return h.ruby.Schema(h.inRuby("type", plugin))
	}
	return nil, nil
}

// Type returns a type for one run, or nil if there is none of that name.
func (h *Host) Type(run *resource.Run, name string) (resource.Type, error) {
	native, plugin := h.implementation(name)
	switch {
	case native != nil:
		return h.extend(run, native.New(run)), nil
	case plugin != nil:
		return h.resourceType(run, plugin)
	}
	return nil, nil
}

// Names returns the names of the modules' types and of the native ones.
func (h *Host) Names() []string {
	names := h.code.Loader.ResourceTypeNames()
	for _, native := range types.All() {
		names = append(names, native.Name)
	}
	return names
}

func (h *Host) resourceType(run *resource.Run, file *loader.Plugin) (resource.Type, error) {
	h.run = run
	t, err := h.ruby.Type(run, h.inRuby("type", file))
	if err != nil {
		return nil, err
	}
	return t, nil
}

// HasType reports whether Go or a module implements a type. It loads nothing.
func (h *Host) HasType(name string) bool {
	native, plugin := h.implementation(name)
	return native != nil || plugin != nil
}

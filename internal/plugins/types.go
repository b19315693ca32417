package plugins

import (
	"errors"

	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins/outline"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings/setting"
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
		return h.compileSchema(plugin)
	}
	return nil, nil
}

// compileSchema returns what a compile needs of a Ruby type's schema, without Ruby if it can.
func (h *Host) compileSchema(plugin *loader.Plugin) (*resource.Schema, error) {
	inChild := h.inRuby("type", plugin)
	if !h.code.Settings.Bool(setting.Twins) {
		return h.ruby.Schema(inChild)
	}
	read := h.outlineOf(plugin)
	if read.outline == nil {
		inChild.Why = read.why
		return h.ruby.Schema(inChild)
	}
	schema := h.ruby.SchemaOf(inChild, read.outline)
	schema.HasOther = func(name string) bool {
		inChild.Why = "only its providers could define " + name
		// If Ruby cannot say, the attribute is reported as unknown, which it nearly always is.
		whole, err := h.ruby.Schema(inChild)
		return err == nil && whole.Accepts(name)
	}
	return schema, nil
}

// readOutline is a type's outline, or else why it needs Ruby.
type readOutline struct {
	outline *child.Outline
	why     string
}

func (h *Host) outlineOf(plugin *loader.Plugin) readOutline {
	known, found := h.code.outlines.Load(plugin.Path)
	if found {
		return known.(readOutline)
	}
	hasProviders := len(h.code.Loader.Providers(plugin.Name)) > 0
	config, readsFacts := h.interpreterConfig(), false
	config.Facts = func() resource.Facts {
		readsFacts = true
		return h.Facts()
	}
	described, err := outline.Read(h.ctx, config, plugin, hasProviders)
	read := readOutline{outline: described}
	declined, isDeclined := errors.AsType[*interp.Declined](err)
	switch {
	case isDeclined:
		read = readOutline{why: reasonOf(declined)}
	case err != nil:
		// Ruby words the error. It may be only this compile's, as a timeout is, so it is not kept.
		return readOutline{why: "it fails as it loads"}
	}
	if !readsFacts {
		h.code.outlines.Store(plugin.Path, read)
	}
	return read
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

package child

import (
	"cmp"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Native is a resource type written in Go.
type Native struct {
	Schema func() *resource.Schema
	New    func(*resource.Run) resource.Type
	// Core marks a type that no module's copy replaces.
	Core bool
}

// answerNative takes a type's name and then, for a question about one
// resource, its title and parameters.
func (r *Runtime) answerNative(question string, args arguments) (value.Value, error) {
	native, found := r.config.Native(args.text(0))
	switch {
	case !found:
		return value.Undef, nil
	case question == "schema":
		return describeSchema(native), nil
	case question == "provider":
		return value.String(r.nativeProvider(native, args.at(1))), nil
	case question == "list":
		return listNative(r.nativeType(native))
	}
	one, _, err := r.declareOutside(r.nativeType(native), declaration(args.text(0), args.text(1), asHash(args.at(2))))
	switch {
	case err != nil:
		return nil, err
	case question == "survey":
		return survey(one, args.list(3).texts())
	case question == "target":
		return target(one, args.text(3))
	case question == "sync":
		return value.Undef, syncOutside(one, args.text(3))
	}
	if refresher, can := one.(resource.Refresher); can && question == "refresh" {
		return value.Undef, refresher.Refresh()
	}
	return nil, fmt.Errorf("bunraku's plugin API cannot %s a resource of the type %s", question, args.text(0))
}

func describeSchema(native Native) value.Value {
	schema := native.Schema()
	attributes, defaults, providers := value.NewHash(0), value.NewHash(0), value.NewHash(0)
	for _, a := range schema.Attributes {
		role := "parameter"
		if a.IsProperty() {
			role = "property"
		} else if a.Role == resource.Namevar {
			role = "namevar"
		}
		attributes.SetField(a.Name, value.Strings([]string{role, a.Feature}))
		if a.Default != nil {
			defaults.SetField(a.Name, a.Default)
		}
	}
	for _, provider := range schema.Providers {
		providers.SetField(provider.Name, value.Array{value.Strings(provider.Features), value.Bool(!provider.Unsupported)})
	}
	return value.NewHash(4).SetField("core", value.Bool(native.Core)).
		SetField("attributes", attributes).SetField("defaults", defaults).SetField("providers", providers)
}

// nativeType is new each time, so what it reads is not what the run prefetched.
func (r *Runtime) nativeType(native Native) resource.Type {
	if r.run != nil {
		// While a custom fact is resolved, only the other facts can be read.
		run := *r.run.Run
		run.Facts = r.facts
		return native.New(&run)
	}
	return native.New(&resource.Run{
		Context: r.config.Context, Settings: r.config.Settings, Environment: r.config.Environment,
		Facts: r.facts, Log: r.config.Log, Touched: func() {},
		// The type serves one question, so what it has read never goes stale.
		Epoch:    func() uint64 { return 0 },
		Transfer: func(string, int64) (advance func(int), done func()) { return func(int) {}, func() {} },
	})
}

// nativeProvider returns the named provider, or the default for undef, if it can work here.
func (r *Runtime) nativeProvider(native Native, name value.Value) string {
	kind := native.Schema().Name
	title := cmp.Or(map[string]string{"exec": "/probe"}[kind], "probe")
	_, provider, err := r.declareOutside(r.nativeType(native), declaration(kind, title, value.NewHash(1).SetField("provider", name)))
	if err != nil {
		return ""
	}
	return provider
}

func listNative(kind resource.Type) (value.Value, error) {
	lister, lists := kind.(resource.Lister)
	if !lists {
		return nil, fmt.Errorf("resources of the type %s cannot be listed", kind.Schema().Name)
	}
	decls, err := lister.List()
	found := make(value.Array, len(decls))
	for i, decl := range decls {
		found[i] = value.Array{value.String(decl.Title), parameters(decl)}
	}
	return found, err
}

func parameters(decl *catalog.Resource) *value.Hash {
	params := value.NewHash(len(decl.Params))
	for _, p := range decl.Params {
		params.SetField(p.Name, p.Value)
	}
	return params
}

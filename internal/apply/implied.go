package apply

import (
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/plugins"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types"
	"bunraku/internal/types/schedule"
	"bunraku/internal/value"
)

// WithImplied returns a catalog as a run sees it: with the resources that every
// catalog has, and the order that consuming a capability implies.
func WithImplied(session *compile.Session, cat *catalog.Catalog) *catalog.Catalog {
	return withConsumption(session.Plugins(), withBuiltIns(session.Site().Settings, cat))
}

// withBuiltIns adds the schedules and the filebucket that every catalog has.
func withBuiltIns(s *settings.Settings, cat *catalog.Catalog) *catalog.Catalog {
	var builtIn []*catalog.Resource
	if s.Bool(setting.DefaultSchedules) {
		builtIn = schedule.BuiltIn()
	}
	if _, known := types.Find("filebucket"); known {
		bucket := &catalog.Resource{Type: "Filebucket", Title: "puppet", Kind: catalog.KindPrimitive, Tags: []string{"filebucket", "puppet"}}
		bucket.Set("path", value.String(s.String(setting.ClientBucketDir)))
		builtIn = append(builtIn, bucket)
	}
	builtIn = slices.DeleteFunc(builtIn, func(b *catalog.Resource) bool {
		return slices.ContainsFunc(cat.Resources, func(r *catalog.Resource) bool { return r.Ref() == b.Ref() })
	})
	whole := *cat
	whole.Resources = slices.Concat(cat.Resources, builtIn)
	return &whole
}

// withConsumption has each class or define require the capabilities that it consumes.
// One with a parameter of its own called consume names no capability there.
func withConsumption(host *plugins.Host, cat *catalog.Catalog) *catalog.Catalog {
	for i, r := range cat.Resources {
		consumed, ok := r.Get("consume")
		if !ok || r.Kind == catalog.KindPrimitive {
			continue
		}
		needed := slices.DeleteFunc(value.Flatten(consumed), func(v value.Value) bool { return !isCapability(host, cat, v) })
		if len(needed) == 0 {
			continue
		}
		whole := *cat
		cat, whole.Resources = &whole, slices.Clone(cat.Resources)
		required, _ := r.Get("require")
		cat.Resources[i] = r.Clone()
		cat.Resources[i].Set("require", append(needed, value.Flatten(required)...))
	}
	return cat
}

func isCapability(host *plugins.Host, cat *catalog.Catalog, label value.Value) bool {
	ref, ok := catalog.ParseRef(label.String())
	if !ok || !slices.ContainsFunc(cat.Resources, func(r *catalog.Resource) bool { return r.Kind == catalog.KindPrimitive && r.Ref() == ref }) {
		return false
	}
	schema, _ := host.Schema(strings.ToLower(ref.Type)) // the transaction reports a type that does not load
	return schema != nil && schema.Capability
}

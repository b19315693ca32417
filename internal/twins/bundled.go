package twins

import (
	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/twins/release"
	"bunraku/internal/types"
	"bunraku/internal/types/record"
)

// bundledTwin returns the native type that stands in for one of the *_core modules' types.
func bundledTwin(name string, v release.Version) types.Native {
	native, _ := types.Find(name)
	if name == "host" {
		native.New = record.NewHostTwin
	}
	if name == "yumrepo" && v.Before("2.0.0") {
		newType := native.New
		native.New = func(run *resource.Run) resource.Type { return withoutTarget{newType(run).(recordType)} }
	}
	return native
}

// recordType is all that a type of records can do.
type recordType interface {
	resource.Type
	resource.Lister
}

// withoutTarget is yumrepo before 2.0, which accepts a target and ignores it.
// Obeying it would move the repositories of a machine that Puppet has converged.
type withoutTarget struct{ recordType }

func (t withoutTarget) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	decl = decl.Clone()
	decl.Delete("target")
	return t.recordType.Declare(ctx, decl)
}

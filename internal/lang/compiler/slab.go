package compiler

import (
	"bunraku/internal/catalog"
	"bunraku/internal/slab"
)

// slabs are those of one compile.
type slabs struct {
	resources  slab.Of[declared]
	attributes slab.Of[attribute]
	lists      slab.Of[*attribute]
	tags       slab.Of[string]
	bodies     slab.Of[body]
	finished   slab.Of[catalog.Resource]
	params     slab.Of[catalog.Param]
}

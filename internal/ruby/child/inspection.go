package child

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// RefusedForThisMachine reports whether the type looked at this machine, such as at its
// files, accounts or name service, in the step in which it refused a declaration.
func (t *Type) RefusedForThisMachine(decl *catalog.Resource) bool {
	id := slices.IndexFunc(t.runtime.run.members, func(m *runResource) bool { return m.Decl.Ref() == decl.Ref() })
	if id < 0 {
		return false
	}
	looked, err := t.runtime.call(t.plugin, nil, "inspection.refused_for_this_machine", value.Int(id))
	return err == nil && value.Truthy(looked)
}

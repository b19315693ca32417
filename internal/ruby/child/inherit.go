package child

import (
	"slices"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// InheritFrom implements resource.Inheritor. Without it the new instance would
// have a provider that was never prefetched, to which most resources look absent.
func (in *instance) InheritFrom(provisional resource.Instance) error {
	answer, err := in.call("provider")
	provider := asList(answer).text(0)
	batch := in.owner.prefetched[provider]
	if err != nil || provider == "" || batch == nil {
		return err
	}
	in.prefetchedBy = provider
	old, ours := provisional.(*instance)
	if !ours || old.prefetchedBy != provider {
		batch.ids = append(batch.ids, in.id)
		batch.child = nil // Read repeats the prefetch
		return nil
	}
	batch.ids[slices.Index(batch.ids, value.Value(old.id))] = in.id
	inherited, err := in.call("inherit", old.id)
	if !value.Truthy(inherited) {
		batch.child = nil
	}
	return err
}

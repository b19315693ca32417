package hiera

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

type strategyKind uint8

const (
	firstFound strategyKind = iota
	uniqueMerge
	hashMerge
	deepMerge
	// Hiera 3's "deeper" takes any option of the deep_merge gem, and in its
	// "deep" the lower level wins.
	unconstrainedDeep
	reverseDeep
)

func strategyNames() []string {
	return []string{"first", "unique", "hash", "deep", "unconstrained_deep", "reverse_deep"}
}

func (k strategyKind) String() string { return strategyNames()[k] }

// strategy says how the values of several levels become one. Nil is firstFound.
type strategy struct {
	kind    strategyKind
	options *value.Hash
	deep    deepOptions
}

func (how *strategy) is(kind strategyKind) bool {
	if how == nil {
		return kind == firstFound
	}
	return how.kind == kind
}

func lazyType(text string) func() *datatype.Type {
	return sync.OnceValue(func() *datatype.Type { return datatype.MustParse(text) })
}

var (
	hashOperand   = lazyType("Hash[String, Data]")
	uniqueOperand = lazyType("Variant[Scalar, Array[Data]]")
	plainOptions  = lazyType("Struct[{strategy => String}]")
	deepOptionsOf = lazyType(`Struct[{strategy => String, knockout_prefix => Optional[String], merge_debug => Optional[Boolean],
		merge_hash_arrays => Optional[Boolean], sort_merged_arrays => Optional[Boolean]}]`)
)

// parseStrategy reads a strategy's name, or a hash of it and its options. It
// returns nil if merge names none.
func parseStrategy(merge value.Value) (*strategy, error) {
	if merge == nil || !value.Truthy(merge) {
		return nil, nil
	}
	spec, isHash := merge.(*value.Hash)
	if isHash {
		if merge, _ = spec.Field("strategy"); merge == value.Undef {
			return nil, errors.New("The hash given as 'merge' must contain the name of a strategy in string form for the key 'strategy'")
		}
	}
	kind := slices.Index(strategyNames(), merge.String())
	if kind < 0 && merge.String() != "default" {
		return nil, diag.Errorf(diag.Pos{}, "Unknown merge strategy: '%s'", merge).Suggest(merge.String(), strategyNames()[:unconstrainedDeep])
	}
	how := &strategy{kind: strategyKind(max(kind, 0))}
	if spec.Len() < 2 {
		return how, nil
	}
	var err error
	if how.kind < deepMerge {
		err = assertType("The merge options", plainOptions(), spec)
	} else if how.kind == deepMerge {
		err = assertType("The merge options", deepOptionsOf(), spec)
	}
	if err != nil {
		return nil, err
	}
	how.options = spec.Clone()
	how.options.Delete(value.String("strategy"))
	how.deep, err = parseDeepOptions(spec)
	return how, err
}

// combine merges what count sources hold, the first having the highest
// priority. It nests: locations make a level, levels a layer, layers the answer.
func (s *search) combine(how *strategy, count int, source func(int) (Found, error)) (Found, error) {
	if count > 1 && !how.is(firstFound) {
		return s.mergeAll(how, count, source)
	}
	for i := range count {
		found, err := source(i)
		if items, ok := found.Value.(value.Array); ok && how.is(uniqueMerge) {
			found.Value = union(items, nil)
		}
		if err != nil || found.exists() {
			return found, err
		}
	}
	return Found{}, nil
}

func (s *search) mergeAll(how *strategy, count int, source func(int) (Found, error)) (Found, error) {
	defer s.explain.open(step{kind: mergeStep, how: how}).close()
	var all []Found
	for i := range count {
		found, err := source(i)
		if err != nil {
			return Found{}, err
		}
		if found.exists() {
			all = append(all, found)
		}
	}
	if len(all) == 0 {
		return Found{}, nil
	}
	result := all[0]
	var err error
	result.Value, err = s.mergeUnlessKnown(how, all)
	if err != nil {
		return Found{}, err
	}
	result.Merged = slices.Clip(result.Merged)
	for _, found := range all[1:] {
		result.Merged = append(append(result.Merged, found.Pos), found.Merged...)
	}
	s.explain.event("result", "", result.Value)
	return result, nil
}

// mergeFound may change the list.
func (s *session) mergeFound(how *strategy, all []Found) (value.Value, error) {
	if how.kind == deepMerge {
		// Puppet merges into a copy of each lower value, which a backend may have kept.
		for i := 1; i < len(all); i++ {
			all[i].Value = s.copier.Copy(all[i].Value)
		}
	}
	if how.kind == uniqueMerge {
		all[0].Value = value.Flatten(all[0].Value)
	}
	if merged := how.mergeAtOnce(all); merged != nil {
		return merged, nil
	}
	return how.mergeInTurn(all)
}

// mergeInTurn merges each value into what those before it gave.
func (how *strategy) mergeInTurn(all []Found) (value.Value, error) {
	result := all[0].Value
	for _, found := range all[1:] {
		var err error
		if result, err = how.merge(result, found.Value); err != nil {
			return nil, &diag.Error{Message: err.Error(), Cause: err, Hint: mergeHint(all[0].Pos, found.Pos)}
		}
	}
	return result, nil
}

func mergeHint(higher, lower diag.Pos) string {
	if higher.IsZero() || lower.IsZero() {
		return ""
	}
	return fmt.Sprintf("The values are set at %s and %s", higher.LineOnly(), lower.LineOnly())
}

func (how *strategy) merge(higher, lower value.Value) (value.Value, error) {
	switch how.kind {
	case uniqueMerge:
		if err := checkOperands(uniqueOperand(), higher, lower); err != nil {
			return nil, err
		}
		return union(value.Flatten(higher), value.Flatten(lower)), nil
	case hashMerge:
		if err := checkOperands(hashOperand(), higher, lower); err != nil {
			return nil, err
		}
		return lower.(*value.Hash).Merge(higher.(*value.Hash)), nil
	case reverseDeep:
		return how.deep.merge(lower, higher)
	}
	return how.deep.merge(higher, lower)
}

func checkOperands(t *datatype.Type, higher, lower value.Value) error {
	if err := assertType("The first element of the merge", t, higher); err != nil {
		return err
	}
	return assertType("The second element of the merge", t, lower)
}

// union returns the distinct items of a and then of b.
func union(a, b value.Array) value.Array {
	seen := value.NewHash(len(a) + len(b))
	for _, item := range slices.Concat(a, b) {
		seen.Set(item, value.Undef)
	}
	return seen.Keys()
}

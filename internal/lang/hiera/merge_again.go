package hiera

import (
	"slices"

	"bunraku/internal/value"
)

// mostMerges bounds the merges that are remembered, each of which stays in memory.
const mostMerges = 64

// lastMerge is a merge of collections, and what it gave.
type lastMerge struct {
	how    *strategy
	inputs value.Array
	result value.Value
}

// mergeUnlessKnown is mergeFound. Code often looks a merged hash up again for each of its entries.
func (s *session) mergeUnlessKnown(how *strategy, all []Found) (value.Value, error) {
	large := slices.IndexFunc(all, func(f Found) bool { return value.AddressOf(f.Value).Len() >= value.LargeCopy })
	if large < 0 || len(all) == 1 {
		return s.mergeFound(how, all)
	}
	at := value.AddressOf(all[large].Value)
	inputs := make(value.Array, len(all))
	for i, found := range all {
		inputs[i] = found.Value
	}
	last, known := s.merges[at]
	if known && last.how.kind == how.kind && value.Same(last.how.options, how.options) && slices.EqualFunc(last.inputs, inputs, value.Same) {
		return last.result, nil
	}
	result, err := s.mergeFound(how, all)
	if err != nil {
		return nil, err
	}
	if s.merges == nil || len(s.merges) == mostMerges {
		s.merges = map[value.Address]lastMerge{}
	}
	s.merges[at] = lastMerge{how, inputs, result}
	return result, nil
}

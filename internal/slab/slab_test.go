package slab

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAListFromASlabNeverOverwritesAnother(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var memory Of[int]
	lists := make([][]int, 500)
	for i := range lists {
		lists[i] = memory.Empty(r.IntN(length))
	}
	for i := range lists {
		lists[i] = append(lists[i], slices.Repeat([]int{i}, cap(lists[i])+r.IntN(2))...)
	}
	for i, list := range lists {
		if slices.ContainsFunc(list, func(item int) bool { return item != i }) {
			t.Fatalf("list %d holds %v", i, list)
		}
	}
}

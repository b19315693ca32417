package value

import (
	"strconv"
	"testing"
)

func TestACopyIsEqualAndHasNoCollectionOfTheOriginal(t *testing.T) {
	list, leaf := Array{Int(1)}, NewHash(0).SetField("a", Int(1))
	original := NewHash(0).SetField("list", list).SetField("leaves", Array{leaf, leaf, NewHash(0)})
	copied := new(Copier).Copy(original)
	seen := map[Address]bool{}
	var visit func(v Value)
	visit = func(v Value) {
		if at := AddressOf(v); at != (Address{}) {
			if seen[at] {
				t.Errorf("%s is shared", v)
			}
			seen[at] = true
		}
		items, _ := v.(Array)
		hash, _ := v.(*Hash)
		for _, item := range append(hash.Values(), items...) {
			visit(item)
		}
	}
	seen[AddressOf(original)], seen[AddressOf(list)], seen[AddressOf(leaf)] = true, true, true
	visit(copied)
	if !Same(copied, original) {
		t.Errorf("the copy is %s", copied)
	}
}

func TestOnlyALargeValueStopsBeingCopied(t *testing.T) {
	for size, want := range map[int]int{LargeCopy - 1: 100, LargeCopy: mostCopied / LargeCopy, mostCopied: 1} {
		hash := NewHash(size)
		for i := range size {
			hash.SetField(strconv.Itoa(i), Int(i))
		}
		var copier Copier
		distinct := map[Address]bool{}
		for range 100 {
			copied := copier.Copy(hash).(*Hash)
			if v, _ := copied.Field("7"); v != Int(7) || copied == hash {
				t.Fatalf("a copy of %d entries is wrong", size)
			}
			distinct[AddressOf(copied)] = true
		}
		if len(distinct) != want {
			t.Errorf("%d entries were copied %d times, want %d", size, len(distinct), want)
		}
	}
}

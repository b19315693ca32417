package value

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestExtendingAHashLeavesEveryEarlierOneAsItWas(t *testing.T) {
	key := func(i int) Value { return []Value{String(strconv.Itoa(i)), Int(i), Array{Int(i)}}[i%3] }
	entry := func(i int) *Hash {
		h := NewHash(1)
		h.Set(key(i), Int(i))
		return h
	}
	const count = 150
	stages := []*Hash{NewHash(0)}
	for i := range count {
		stages = append(stages, stages[i].Extend(entry(i)))
	}
	if stages[count].Extend(entry(7)) != nil {
		t.Error("a key was added twice")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for length, stage := range stages {
		extra := count + random.IntN(count)
		for _, h := range []*Hash{stage, stage.Clone(), stage.Merge(entry(extra))} {
			for i := range count {
				if v, found := h.Get(key(i)); found != (i < length) || found && v != Int(i) {
					t.Fatalf("the hash of %d entries has %v, %v under key %d", length, v, found, i)
				}
			}
		}
	}
}

package limit

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

func TestWorkIsChargedOnlyWithItsOwnMemory(t *testing.T) {
	const count, greedy = 6, 2
	var running, tries atomic.Int32
	var together, all sync.WaitGroup
	together.Add(count)
	for i := range count {
		all.Go(func() {
			meet := sync.OnceValue(func() bool {
				together.Done()
				together.Wait()
				return true
			})
			first := true
			err := ShareHeap(t.Context(), func() error {
				tries.Add(1)
				defer running.Add(-1)
				crowded := running.Add(1) > 1 || first
				first = !meet()
				if crowded || i == greedy {
					return fmt.Errorf("in Ruby: %s", Memory.Error())
				}
				return nil
			})
			if IsMemory(err) != (i == greedy) {
				t.Errorf("work %d: %v", i, err)
			}
		})
	}
	all.Wait()
	if tries.Load() != 2*count {
		t.Errorf("%d tries", tries.Load())
	}
}

func TestWorkThatWasAloneIsNotRepeated(t *testing.T) {
	tries := 0
	err := ShareHeap(t.Context(), func() error {
		tries++
		return Memory
	})
	if tries != 1 || !errors.Is(err, Memory) {
		t.Errorf("%d tries: %v", tries, err)
	}
}

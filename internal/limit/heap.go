package limit

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// wholeHeap is the weight of work that runs alone.
const wholeHeap = math.MaxInt32

// heap is shared by all the compiles of a process, as the bounds are.
var heap = struct {
	turns *semaphore.Weighted
	// begun and ended count the work that has had a turn.
	begun, ended atomic.Int64
}{turns: semaphore.NewWeighted(wholeHeap)}

// ShareHeap runs a compile beside others. Memory is judged by the growth of the heap, which
// does not say whose values it holds. So work that passes that limit in company is done
// again alone, and fails only if the memory was its own. Calls must not be nested.
func ShareHeap(ctx context.Context, work func() error) error {
	alone, err := takeTurn(ctx, 1, work)
	if alone || !IsMemory(err) {
		return err
	}
	_, err = takeTurn(ctx, wholeHeap, work)
	return err
}

func takeTurn(ctx context.Context, weight int64, work func() error) (alone bool, err error) {
	if err := heap.turns.Acquire(ctx, weight); err != nil {
		return true, err
	}
	defer heap.turns.Release(weight)
	defer heap.ended.Add(1)
	ended := heap.ended.Load()
	heap.begun.Add(1)
	err = work()
	return heap.begun.Load() == ended+1, err
}

// IsMemory reports whether work failed at Memory. An error that has passed through Ruby keeps only its text.
func IsMemory(err error) bool {
	return err != nil && (errors.Is(err, Memory) || strings.Contains(err.Error(), Memory.Error()))
}

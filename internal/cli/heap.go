package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"unsafe"
)

// spareHeap is how much garbage may gather before it is collected, however
// little is live. Most compiles end before they have made so much.
const spareHeap = 96 << 20

// TuneHeap has the collector run seldom while the heap is small, where Go's own
// pace would take a tenth of the time, and at that pace once it is large, where
// memory counts for more. The variable GOGC turns this off.
func TuneHeap() {
	if os.Getenv("GOGC") == "" {
		leastPercent.Store(100)
		pace(0)
		prepareHeap = sync.OnceFunc(useHugePages)
	}
}

var prepareHeap = func() {}

// ExpectCompile readies the heap and the stack for a compile.
func ExpectCompile() {
	prepareHeap()
	// Go copies a stack each time that it doubles, which takes long once the stack is deep.
	growStack[[128 << 10]byte](nil)
}

// growStack makes room on the stack for a Frame, and returns the address of the stack's top. It must be given nil.
// The room is for an argument, since Go moves a large variable to the heap.
//
//go:noinline
func growStack[Frame any](frame *Frame) uintptr {
	if frame != nil {
		receive(*frame)
	}
	return uintptr(unsafe.Pointer(&frame))
}

//go:noinline
func receive[Frame any](Frame) {}

// pace sets the next collection for a live heap of some size, and then does so again after each.
func pace(live uint64) {
	const smallestHeap = 4 << 20 // Go's own, which it scales by the same percentage
	percent := int(100 * spareHeap / max(live, smallestHeap))
	debug.SetGCPercent(min(max(percent, int(leastPercent.Load())), mostPercent))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64())
	}, struct{}{})
}

// mostPercent is the garbage that a small heap may gather, as a part of what is live.
var mostPercent = math.MaxInt

// TuneServerHeap is TuneHeap for a process that never ends before a collection. Its
// memory follows the size of its site, and what it uses again is still in the processor's cache.
func TuneServerHeap() {
	mostPercent = 700
	TuneHeap()
}

// leastPercent is the garbage that a large heap may gather, as a part of what is live.
var leastPercent atomic.Int64

// SpareMemory collects a large heap more often. It is for a run, which shares its machine with the work that the machine is for.
func SpareMemory() { leastPercent.Store(50) }

// SpendMemory collects a large heap less often. It is for a review, whose many compiles keep all of a site's code.
func SpendMemory() { leastPercent.Store(200) }

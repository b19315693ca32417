package limit

import (
	"runtime"
	"runtime/metrics"
)

// heapInterval is how many bytes code builds between two looks at the heap.
const heapInterval = 32 << 20

// Growth holds the values that some code builds to Memory. The zero Growth is ready for use.
type Growth struct {
	// built counts bytes since the last look at the heap. baseline is the heap at the first.
	built, baseline int
}

// Due counts bytes that are about to be built, and reports whether it is time to ask Passed.
func (g *Growth) Due(bytes int) bool {
	g.built += bytes
	return g.built >= heapInterval
}

// Passed reports whether the heap would have grown by more than Memory with so many more bytes.
func (g *Growth) Passed(bytes int) bool {
	g.built = 0
	if g.baseline == 0 {
		g.baseline = heapSize()
	}
	if !Memory.Passed(heapSize() + bytes - g.baseline) {
		return false
	}
	// Most of the heap may be garbage, so it is collected before it is believed.
	runtime.GC()
	return Memory.Passed(heapSize() + bytes - g.baseline)
}

func heapSize() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

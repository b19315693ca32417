package cli

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages has the kernel back the first part of the heap with pages of 2 MB. Where
// transparent huge pages wait to be asked for, as on Ubuntu, faults on small pages otherwise
// take a sixth of a compile.
//
// Go has no call for this. So one large block is allocated, advised and collected again,
// and the objects that follow take its place. Memory is resident only once they do.
func useHugePages() {
	block := make([]byte, spareHeap)
	// A kernel without huge pages refuses the advice, and nothing is lost.
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
	runtime.GC()
}

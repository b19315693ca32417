package cli

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// slowPage is longer than the small pages in a huge one take. A huge one takes a twentieth of it, unless
	// the machine is a virtual one that has handed its idle memory back to the host. Then it takes four times as long.
	slowPage = time.Millisecond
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
	began := time.Now()
	block[hugePage] = 1
	if time.Since(began) > slowPage {
		_ = unix.Madvise(block, unix.MADV_NOHUGEPAGE)
	}
	runtime.GC()
}

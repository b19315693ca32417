package cli

import (
	"iter"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// slowPage is longer than the small pages in a huge one take. A huge one takes a twentieth of it, unless
	// the machine is a virtual one that has handed its idle memory back to the host. Then it takes four times as long.
	slowPage = time.Millisecond
)

// useHugePages has the kernel back the heap that comes next with pages of 2 MB. Where
// transparent huge pages wait to be asked for, as on Ubuntu, faults on small pages otherwise
// take a fifth of a compile. Memory is resident only once objects reach it.
func useHugePages() {
	start, end := extendHeap()
	if end <= start {
		return
	}
	advise(start, end, unix.MADV_HUGEPAGE)
	began := time.Now()
	advise(start, start+1, unix.MADV_POPULATE_WRITE)
	if time.Since(began) > slowPage {
		advise(start, end, unix.MADV_NOHUGEPAGE)
	}
}

// advise changes no content, so nothing is lost if a kernel refuses.
func advise(start, end uintptr, advice int) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, uintptr(advice))
}

// extendHeap has Go map the memory that the next objects will get, and returns where that is.
//
// Go has no call for this. A large object would serve, but only a collection frees that, and the
// first collection takes a twentieth of a compile. A goroutine's stack comes from the
// same memory, and is free as soon as the goroutine ends, which Pull waits for.
func extendHeap() (start, end uintptr) {
	start = skipToHugePage()
	run, stop := iter.Pull(func(func(struct{}) bool) { end = growStack[[spareHeap / 2]byte](nil) })
	defer stop()
	run()
	return start, end
}

// skipped is never touched, and so is never resident.
var skipped []byte

// skipToHugePage uses up the heap as far as the next huge page, and returns that page's address.
func skipToHugePage() uintptr {
	// Go takes an object of this size from the end of a young heap, and smaller ones from gaps.
	const large = 256 << 10
	skipped = make([]byte, large)
	end := uintptr(unsafe.Pointer(&skipped[0])) + large
	skipped = make([]byte, -end%hugePage)
	return end + uintptr(len(skipped))
}

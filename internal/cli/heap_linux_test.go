package cli

import (
	"os"
	"os/exec"
	"runtime/debug"
	"testing"
	"unsafe"
)

// This rests on how Go lays out its heap. If a release changes that, compiles are slower but still right.
func TestTheNextObjectsGetTheMemoryThatWasMapped(t *testing.T) {
	const young = "BUNRAKU_TEST_YOUNG_HEAP"
	if os.Getenv(young) == "" {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), young+"=1")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	debug.SetGCPercent(-1)
	start, end := extendHeap()
	if start%hugePage != 0 || end < start+spareHeap/2 {
		t.Fatalf("the memory runs from %#x to %#x", start, end)
	}
	var kept [][]byte
	for range 20 {
		kept = append(kept, make([]byte, hugePage))
	}
	// The first may begin in a gap.
	for _, object := range kept[1:] {
		if at := uintptr(unsafe.Pointer(&object[0])); at < start || at > end {
			t.Errorf("an object is at %#x, outside %#x to %#x", at, start, end)
		}
	}
}

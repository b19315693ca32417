// Command profile runs one bunraku command, and writes its CPU profile to a file:
//
//	profile FILE compile site.pp --facts node.json
//
// One compile gives few samples, so give "go tool pprof" the files of many.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"

	"bunraku/internal/cli"
	"bunraku/internal/cli/bunraku"
)

// samplesPerSecond is ten times Go's own rate, since a compile takes only some hundredths of a second.
const samplesPerSecond = 1000

func main() {
	if len(os.Args) < 3 {
		fail("usage: profile FILE COMMAND [ARGUMENT]...")
	}
	file, err := os.Create(os.Args[1])
	if err != nil {
		fail(err.Error())
	}
	runtime.SetCPUProfileRate(samplesPerSecond)
	if err := pprof.StartCPUProfile(file); err != nil {
		fail(err.Error())
	}
	cli.TuneHeap()
	status := bunraku.Main(append([]string{"bunraku"}, os.Args[2:]...))
	pprof.StopCPUProfile()
	if err := file.Close(); err != nil {
		fail(err.Error())
	}
	os.Exit(status)
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(2)
}

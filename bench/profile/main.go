// Command profile runs one bunraku command, and writes its CPU profile to a file:
//
//	profile FILE compile site.pp --facts node.json
//
// The command serve is bunraku-server's, which SIGTERM ends.
// One compile gives few samples, so give "go tool pprof" the files of many.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"

	"bunraku/internal/cli"
	"bunraku/internal/cli/bunraku"
	"bunraku/internal/cli/server"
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
	status := run(os.Args[2:])
	pprof.StopCPUProfile()
	if err := file.Close(); err != nil {
		fail(err.Error())
	}
	os.Exit(status)
}

func run(args []string) int {
	if args[0] == "serve" {
		return server.Main(args, os.Stdout, os.Stderr)
	}
	return bunraku.Main(append([]string{"bunraku"}, args...))
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(2)
}

// Command bunraku compiles and applies Puppet code.
package main

import (
	"os"

	"bunraku/internal/cli"
	"bunraku/internal/cli/bunraku"
)

func main() {
	cli.TuneHeap()
	os.Exit(bunraku.Main(os.Args))
}

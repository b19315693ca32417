// Command bunraku-server serves catalogs, files and certificates to Puppet agents.
package main

import (
	"os"

	"bunraku/internal/cli"
	"bunraku/internal/cli/server"
)

func main() {
	cli.TuneServerHeap()
	cli.RelaxTimers()
	os.Exit(server.Main(os.Args[1:], os.Stdout, os.Stderr))
}

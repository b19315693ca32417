// Command bench times bunraku beside Puppet and Ansible, and prints the tables of docs/performance.md.
//
//	main.go     flags, and the tables
//	measure.go  whole processes in alternation: their time and memory
//	apply.go    runs that manage files, packages and users
//	compile.go  compiles, as whole processes and within a warm one
//	ansible.go  the workloads that Ansible can do too
//	check.go    a check of 200 nodes, beside two compiles
//	code.go     deploying environments, beside g10k
//	growth.go   how time and memory grow with ten times the work; scene.go is where a case lays that out
//	growth_*.go its cases: types and commands, those that use the machine's own files, reviews, and the language
//	drift.go    what recording a run costs, and how soon a watcher repairs
//	fleet.go    the server beside Puppet Server, and under a fleet's load, for docs/server.md
//	fleet_server.go, fleet_agent.go  starting and watching a server; its clients
//
// It creates users and packages, so it runs only on a machine that is declared disposable.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// bench holds the flags.
type bench struct {
	binary, dir, modules, nodes string
	only                        *regexp.Regexp
	rounds                      int
	scale                       float64
	fleet                       fleetFlags
}

func main() {
	b := &bench{only: regexp.MustCompile("")}
	flag.StringVar(&b.binary, "binary", "bunraku", "the binary to time")
	flag.StringVar(&b.dir, "dir", "", "a folder on a real disk, to work in")
	flag.StringVar(&b.modules, "modules", "", "a folder of Debian's Puppet modules")
	flag.StringVar(&b.nodes, "nodes", "", "a folder with the nodes small, medium and large")
	flag.TextVar(b.only, "only", b.only, "run the rows whose names match")
	flag.IntVar(&b.rounds, "rounds", 5, "how often each side runs")
	flag.Float64Var(&b.scale, "scale", 1, "what to multiply the sizes of the growth table by")
	b.fleet.add()
	flag.Parse()
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run() (err error) {
	if os.Getenv("BUNRAKU_TEST_DISPOSABLE") != "1" || os.Geteuid() != 0 {
		return errors.New("this changes the machine: run it as root on a disposable one, with BUNRAKU_TEST_DISPOSABLE=1")
	}
	if b.dir == "" || b.modules == "" || b.nodes == "" || b.rounds < 1 {
		return errors.New("-dir, -modules and -nodes are required, and -rounds must be at least 1")
	}
	for _, path := range []*string{&b.binary, &b.dir, &b.modules, &b.nodes} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if b.dir, err = os.MkdirTemp(b.dir, "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.fleet.codedir != "" {
		return b.catalogs(b.fleet.codedir, b.fleet.warmUp)
	} else if b.fleet.nodes > 0 {
		return b.load(b.fleet.nodes)
	}
	fmt.Println("| Work | bunraku | Cold cache | Peer | Ratio | bunraku's memory | Peer's memory |\n| --- | --- | --- | --- | --- | --- | --- |")
	err = b.each([]row{
		{"Empty apply", b.emptyApply},
		{"1,000 files, nothing to change", b.unchangedFiles},
		{"1,000 files, all created", b.createdFiles},
		{"100 packages, 100 users, 300 settings", b.unchangedSystem},
		{"Compile small", b.compile("small")},
		{"Compile medium", b.compile("medium")},
		{"Compile large", b.compile("large")},
		{"Compile medium again", b.recompile("medium")},
		{"Compile large again", b.recompile("large")},
		{"Check 200 nodes like medium, beside compiling two", b.check},
		{"One template, beside Ansible", b.template},
		{"100 files, nothing to change, beside Ansible", b.ansibleFiles(false)},
		{"100 files, all created, beside Ansible", b.ansibleFiles(true)},
		{"Deploy 20 branches of 50 modules, fresh, beside g10k", b.deployCode(true)},
		{"Deploy them again, unchanged, beside g10k", b.deployCode(false)},
	})
	err = errors.Join(err, b.growthTable())
	fmt.Println("\n| Work | Result |\n| --- | --- |")
	return errors.Join(err, b.each(b.driftRows()))
}

// row is one line of a table. Its function works in an empty folder, and returns the cells.
type row struct {
	name string
	run  func(dir string) (string, error)
}

func (b *bench) each(rows []row) (failures error) {
	for _, r := range rows {
		if !b.only.MatchString(r.name) {
			continue
		}
		dir, err := os.MkdirTemp(b.dir, "row")
		if err != nil {
			return err
		}
		if cells, err := r.run(dir); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
		} else {
			fmt.Printf("| %s | %s |\n", r.name, cells)
		}
	}
	return failures
}

func write(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

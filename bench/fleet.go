package main

import (
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/value"
)

const (
	// window is the time over which catalogs are counted.
	window = 15 * time.Second
	// crowd is how many nodes of the load test are in a run at once.
	crowd = 32
)

// fleetFlags ask for a table of the server, in place of the others. The server is -binary, with "-server" added.
type fleetFlags struct {
	codedir string
	warmUp  time.Duration
	nodes   int
}

func (f *fleetFlags) add() {
	flag.StringVar(&f.codedir, "catalogs", "", "time the server beside the Puppet Server at PUPPET_URL, which has this codedir")
	flag.DurationVar(&f.warmUp, "warm-up", 3*time.Minute, "how long Puppet Server compiles before it is timed")
	flag.IntVar(&f.nodes, "load", 0, "play so many nodes against the server")
}

// catalogs prints each server's catalogs a second. Codedir is that of a running Puppet Server.
func (b *bench) catalogs(codedir string, warmUp time.Duration) error {
	peer, err := puppetServer()
	if err != nil {
		return err
	}
	facts, err := b.deployMedium(codedir)
	if err != nil {
		return err
	}
	ours, stop, err := b.startServer(codedir)
	if err != nil {
		return err
	}
	defer stop()
	// Ours goes first, since Java goes on compiling itself after a load ends.
	ourCost, ourCatalog, err := ours.serveCatalogs(facts, min(warmUp, 3*time.Second))
	if err != nil {
		return err
	}
	peerCost, peerCatalog, err := peer.serveCatalogs(facts, warmUp)
	if err != nil {
		return err
	}
	fmt.Println("| Server | Catalogs a second | Processor time for each | Peak memory |\n| --- | --- | --- | --- |")
	fmt.Printf("| bunraku | %.1f | %s | %s |\n", ourCost.rate(), duration(ourCost.each()), megabytes(ourCost.memory))
	fmt.Printf("| Puppet Server | %.2f | %s | %s |\n", peerCost.rate(), duration(peerCost.each()), megabytes(peerCost.memory))
	fmt.Printf("| Ratio | %.1f× | %s | %s |\n", ourCost.rate()/peerCost.rate(), ratio(peerCost.each(), ourCost.each()), ratio(peerCost.memory, ourCost.memory))
	if ourCatalog != peerCatalog {
		return fmt.Errorf("the catalogs differ:\n%s", difference(peerCatalog, ourCatalog))
	}
	return nil
}

// serveCatalogs keeps two requests waiting for each processor. It returns the
// best window after the first, and the catalog's resources.
func (s server) serveCatalogs(facts []byte, warmUp time.Duration) (best cost, listed string, err error) {
	stranger, err := s.stranger()
	if err != nil {
		return best, "", err
	}
	config, err := enrol(stranger, certname)
	if err != nil {
		return best, "", err
	}
	node := newAgent(s.url, certname, config)
	line, body := node.askCatalog(facts)
	text, err := node.read(line, body)
	if err != nil {
		return best, "", err
	}
	for i, length := range []time.Duration{warmUp, window, window} {
		end := time.Now().Add(length)
		c, err := s.spend(2*runtime.NumCPU(), func(int) bool { return time.Now().Before(end) }, func(int) error {
			_, err := node.send(line, body)
			return err
		})
		if err != nil {
			return best, "", err
		}
		fmt.Fprintf(os.Stderr, "%s: %.2f catalogs a second for %s\n", s.url, c.rate(), length)
		memory := max(best.memory, c.memory)
		if i <= 1 || c.rate() > best.rate() {
			best = c
		}
		best.memory = memory
	}
	listed, err = resources(outcome{stdout: text})
	return best, listed, err
}

func (s server) stranger() (agent, error) {
	roots, err := trustOf(s.url)
	return newAgent(s.url, "", &tls.Config{RootCAs: roots}), err
}

// load enrols some nodes, and then plays one run of each, on a connection of its own.
func (b *bench) load(nodes int) error {
	codedir := b.dir + "/code"
	facts, err := b.deployMedium(codedir)
	if err != nil {
		return err
	}
	s, stop, err := b.startServer(codedir)
	if err != nil {
		return err
	}
	defer stop()
	stranger, err := s.stranger()
	if err != nil {
		return err
	}
	agents, each := make([]agent, nodes), func(n int) bool { return n < nodes }
	_, enrolling, err := together(crowd, each, func(n int) error {
		name := fmt.Sprintf("n%d.example.com", n)
		config, err := enrol(stranger, name)
		agents[n] = newAgent(s.url, name, config)
		return err
	})
	if err != nil {
		return err
	}
	quiet, err := quietReport(agents[0], facts)
	if err != nil {
		return err
	}
	var received atomic.Int64
	times := make([]time.Duration, nodes)
	c, err := s.spend(crowd, each, func(n int) error {
		start := time.Now()
		size, err := agents[n].run(facts, quiet)
		times[n] = time.Since(start)
		received.Add(size)
		return err
	})
	if err != nil {
		return err
	}
	table, err := b.serverCommand(codedir, "node", "list").Output()
	stored := strings.Count(string(table), " unchanged")
	if err != nil || stored != nodes {
		return errors.Join(err, fmt.Errorf("the database has the reports of %d nodes, of %d", stored, nodes))
	}
	slices.Sort(times)
	fmt.Printf("| Nodes | %d |\n| --- | --- |\n", nodes)
	fmt.Printf("| Enrolments a second | %.0f |\n| Runs a second | %.1f |\n", float64(nodes)/enrolling.Seconds(), c.rate())
	fmt.Printf("| Processor time for a run | %s |\n", duration(c.each()))
	fmt.Printf("| A run's requests, with %d runs at once: median, 99th percentile | %s, %s |\n", crowd, duration(median(times)), duration(times[nodes*99/100]))
	fmt.Printf("| Peak memory, with Ruby | %s |\n", megabytes(c.memory))
	fmt.Printf("| Sent and received for a run | %d kB, %d kB |\n", received.Load()/int64(nodes)/1000, (len(quiet)+2*len(facts))/1000)
	stop() // It moves SQLite's log into the database.
	database, err := os.Stat(b.dir + "/var/server/bunraku.db")
	if err == nil {
		fmt.Printf("| Database for a node with one report | %d kB |\n", database.Size()/int64(nodes)/1000)
	}
	return err
}

// run makes the requests of a run with nothing to change, and returns the size of their answers.
func (a agent) run(facts []byte, quiet string) (total int64, err error) {
	defer a.client.CloseIdleConnections()
	const listing, rest = "GET /puppet/v3/file_metadatas/", "?environment=production&checksum_type=sha256"
	const all = rest + "&recurse=true&max_files=-1&ignore=.svn&ignore=CVS&ignore=.git&ignore=.hg&links=follow"
	line, body := a.askCatalog(facts)
	for _, request := range [][2]string{
		{listing + "plugins" + rest + "&recurse=false&links=manage"}, {listing + "pluginfacts" + all + "&source_permissions=use"}, {listing + "plugins" + all},
		{line, body}, {"PUT /puppet/v3/report/" + a.name + "?environment=production", strings.Replace(quiet, certname, a.name, 1)},
	} {
		size, err := a.send(request[0], request[1])
		if total += size; err != nil {
			return total, err
		}
	}
	return total, nil
}

// quietReport returns the report of a run that finds each resource of a node's catalog in sync.
func quietReport(a agent, facts []byte) (string, error) {
	text, err := a.read(a.askCatalog(facts))
	if err != nil {
		return "", err
	}
	compiled, err := catalog.Decode(&diag.Source{Text: text})
	if err != nil {
		return "", err
	}
	r := &report.Report{Host: certname, Environment: "production", Time: time.Now(), Completed: true}
	containers := map[value.Ref]value.Ref{}
	for _, edge := range compiled.Edges {
		containers[edge.Target] = edge.Source
	}
	for _, resource := range compiled.Resources {
		if resource.Kind != catalog.KindPrimitive {
			continue
		}
		status := &report.Status{Resource: resource.Ref(), Pos: resource.Pos, Tags: resource.Tags, Time: time.Now(), Evaluated: true, EvaluationTime: time.Since(r.Time)}
		for ref, inside := resource.Ref(), true; inside; ref, inside = containers[ref] {
			status.Path = slices.Insert(status.Path, 0, ref.Label())
		}
		r.Statuses = append(r.Statuses, status)
	}
	encoded, err := r.JSON()
	return string(encoded), err
}

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

const certname = "foo.example.com"

//go:embed compile.rb
var puppetCompile string

func (b *bench) puppetCompiling(node, dir string, more ...string) (side, error) {
	args := append([]string{"ruby", dir + "/compile.rb", filepath.Join(b.nodes, node), b.modules, dir + "/puppet"}, more...)
	return side{args: args}, write(dir+"/compile.rb", puppetCompile)
}

func (b *bench) compile(node string) func(string) (string, error) {
	return func(dir string) (string, error) {
		peer, err := b.puppetCompiling(node, dir)
		if err != nil {
			return "", err
		}
		folder := filepath.Join(b.nodes, node)
		ours := side{args: []string{
			b.binary, "compile", folder + "/site.pp", "--modulepath", b.modules, "--facts", folder + "/facts.json", "--certname", certname,
			"--hiera_config", folder + "/hiera.yaml", "--confdir", dir + "/conf", "--codedir", dir + "/code", "--vardir", dir + "/ours",
		}}
		return b.measure(contest{ours: ours, peer: peer, result: resources})
	}
}

// resources returns a catalog's resources in order, one parameter a line.
func resources(o outcome) (string, error) {
	c, err := catalog.Decode(&diag.Source{Text: o.stdout})
	if err != nil {
		return "", err
	}
	var lines []string
	for _, r := range c.Resources {
		start := len(lines)
		lines = append(lines, fmt.Sprint(r.Ref().Label(), " ", slices.Sorted(slices.Values(r.Tags))))
		for _, p := range r.Params {
			lines = append(lines, fmt.Sprintf("%s %s => %q", r.Ref().Label(), p.Name, value.Identity(p.Value)))
		}
		slices.Sort(lines[start:])
	}
	return strings.Join(lines, "\n"), nil
}

// recompile times compiles within a process that has done one, on both sides.
// Ours run in this process, with the garbage collector set as the binary sets it.
func (b *bench) recompile(node string) func(string) (string, error) {
	return func(dir string) (string, error) {
		peer, err := b.puppetCompiling(node, dir, strconv.Itoa(b.rounds))
		if err != nil {
			return "", err
		}
		printed, err := peer.run(false)
		if err != nil {
			return "", err
		}
		var theirs []time.Duration
		for seconds := range strings.FieldsSeq(printed.stdout) {
			took, err := time.ParseDuration(seconds + "s")
			if err != nil {
				return "", err
			}
			theirs = append(theirs, took)
		}
		defer debug.SetGCPercent(debug.SetGCPercent(400))
		ours, err := b.compileHere(filepath.Join(b.nodes, node), dir)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s | | %s | %s | |", duration(median(ours)), duration(median(theirs)), ratio(median(theirs), median(ours))), nil
	}
}

func (b *bench) compileHere(folder, dir string) ([]time.Duration, error) {
	s, err := settings.Isolated(dir, map[string]string{
		"manifest": folder + "/site.pp", "modulepath": b.modules, "hiera_config": folder + "/hiera.yaml", "certname": certname,
	})
	if err != nil {
		return nil, err
	}
	quiet := diag.LoggerFunc(func(diag.Entry) {})
	site, siteErr := compile.NewSite(s, quiet)
	nodeFacts, factsErr := compile.ReadFacts(folder + "/facts.json")
	if err := errors.Join(siteErr, factsErr); err != nil {
		return nil, err
	}
	var times []time.Duration
	for range b.rounds + 1 {
		start := time.Now()
		session, err := site.Session(context.Background(), compile.Node{Facts: facts.FromHash(nodeFacts)}, quiet)
		if err != nil {
			return nil, err
		}
		compiled, err := session.Compile(nil)
		if err == nil {
			_, err = compiled.Encode()
		}
		if err := errors.Join(err, session.Close()); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	return times[1:], nil
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// growthCase is one kind of work, which is timed at a size and at ten times that.
type growthCase struct {
	name string
	// size is an amount that a large site really has. It should take at least 30 ms, or starting up hides the growth.
	size int
	// prepare lays out n units of the work. Unless it calls scene.time, what is timed is an apply that changes nothing.
	prepare func(s *scene, n int)
}

// growthCases gathers the tables. To add a case, add a row to one of them.
func growthCases() []growthCase {
	return slices.Concat(graphCases(), fileCases(), editCases(), systemCases(), rubyCases(), commandCases(), reviewCases(), languageCases(), hieraCases())
}

// expense is what one command took. Memory is in KiB.
type expense struct {
	took, cpu time.Duration
	memory    int
}

// growth is the result of one case.
type growth struct {
	name         string
	size         int
	small, large expense
}

// worst leaves the clock out, since that follows the disk and the machine's load.
func (g growth) worst() float64 {
	return max(float64(g.large.cpu)/float64(g.small.cpu), float64(g.large.memory)/float64(g.small.memory))
}

func (g growth) String() string {
	return fmt.Sprintf("| %s | %d | %s | %s | %s | %s | %s | %s | %s |", g.name, g.size,
		duration(g.small.cpu), duration(g.large.cpu), ratio(g.large.cpu, g.small.cpu), ratio(g.large.took, g.small.took),
		megabytes(g.small.memory), megabytes(g.large.memory), ratio(g.large.memory, g.small.memory))
}

// growthTable prints the cases that were asked for, the worst growth first.
func (b *bench) growthTable() (failures error) {
	var results []growth
	for _, c := range growthCases() {
		if !b.only.MatchString("Growth: " + c.name) {
			continue
		}
		result, err := b.grow(c)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		fmt.Fprintln(os.Stderr, result) // The table waits for the last case.
		results = append(results, result)
	}
	slices.SortStableFunc(results, func(a, b growth) int { return cmp.Compare(b.worst(), a.worst()) })
	fmt.Println("\n| Work | Size | CPU | at ten times | Growth | By the clock | Memory | at ten times | Growth |")
	fmt.Println("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, result := range results {
		fmt.Println(result)
	}
	return failures
}

func (b *bench) grow(c growthCase) (g growth, err error) {
	g = growth{name: c.name, size: max(int(float64(c.size)*b.scale), 1)}
	g.small, err = b.expenseOf(c, g.size)
	if err != nil {
		return g, err
	}
	g.large, err = b.expenseOf(c, 10*g.size)
	return g, err
}

// expenseOf watches the memory of a first run, which also fills the caches, and times the others.
func (b *bench) expenseOf(c growthCase, n int) (result expense, err error) {
	s := b.newScene(filepath.Join(b.dir, strconv.Itoa(n)))
	defer func() { err = errors.Join(err, s.clear()) }()
	c.prepare(s, n)
	var took, cpu []time.Duration
	for round := range b.rounds + 1 {
		if s.beforeEach != nil {
			s.beforeEach()
		}
		if s.err != nil {
			return expense{}, s.err
		}
		o, err := s.timed.run(round == 0)
		if err != nil {
			return expense{}, err
		}
		result.memory = max(result.memory, o.memory)
		took, cpu = append(took, o.took), append(cpu, o.cpu)
	}
	result.took, result.cpu = median(took[1:]), median(cpu[1:])
	return result, nil
}

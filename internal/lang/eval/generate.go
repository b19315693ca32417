package eval

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"bunraku/internal/host"
	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
)

func generate(c *fn.Call) (value.Value, error) {
	program := c.String(0)
	switch {
	case !filepath.IsAbs(program):
		return nil, errors.New("Generators must be fully qualified")
	case !isMadeOf(program, "-/_.+"):
		return nil, errors.New("Generators can only contain alphanumerics, file separators, and dashes")
	case strings.Contains(program, ".."):
		return nil, errors.New("Can not use generators with '..' in them.")
	}
	out, err := scopeOf(c).ev.generate(texts(c.Args))
	if err != nil {
		return nil, fmt.Errorf("Failed to execute generator %s: %w", program, err)
	}
	return value.String(out), nil
}

func (e *Evaluator) generate(args []string) (string, error) {
	run := func() (string, error) {
		return host.Output(e.ctx, host.Command{Args: args, Dir: filepath.Dir(args[0]), Combine: true})
	}
	if e.Generated == nil {
		return run()
	}
	command := fmt.Sprintf("%q", args)
	e.generated[command]++
	return e.Generated.output(generation{command, e.generated[command]}, run)
}

// mostGenerated bounds the bytes that a Generated keeps.
const mostGenerated = 16 << 20

// Generated lets compiles share the output of generate(), as if each had been the first. It is
// for catalogs that no node will get. The zero value is ready, and safe for concurrent use.
type Generated struct {
	mutex   sync.Mutex
	outputs map[generation]string
	bytes   int
}

// generation is one compile's first run of a command, or its second, and so on: a program may hand out numbers.
type generation struct {
	command string
	count   int
}

// output keeps no failure, which may be only that one compile was stopped.
func (g *Generated) output(id generation, run func() (string, error)) (string, error) {
	g.mutex.Lock()
	out, known := g.outputs[id]
	g.mutex.Unlock()
	if known {
		return out, nil
	}
	out, err := run()
	if err != nil {
		return "", err
	}
	return g.keep(id, out), nil
}

// keep returns the output of whichever compile was first.
func (g *Generated) keep(id generation, out string) string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	first, known := g.outputs[id]
	if known {
		return first
	}
	if g.outputs == nil {
		g.outputs = map[generation]string{}
	}
	size := len(id.command) + len(out)
	if g.bytes+size <= mostGenerated {
		g.outputs[id] = out
		g.bytes += size
	}
	return out
}

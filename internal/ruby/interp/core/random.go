package core

import (
	"crypto/rand"
	"encoding/binary"
	"math/big"
	"slices"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyops"
)

var randomClass = interp.BuiltinClass("Random", interp.ObjectClass)

// generator is a Random.
type generator struct {
	interp.Header
	seed  Object
	state *rubyops.Random
}

func (*generator) Class() *interp.Class { return randomClass }

// processRandom is the generator behind rand and srand.
type processRandom struct {
	*generator
	// chosen is set while the seed is one that code gave, so that a later call could foresee the numbers.
	chosen bool
}

func randomDefinitions() []interp.Definition {
	return []interp.Definition{
		{Class: interp.KernelModule, Functions: methods(table{"rand": kernelRand, "srand": seedProcess})},
		{Class: interp.ArrayClass, Methods: methods(table{
			"shuffle":  on(shuffle),
			"shuffle!": replacing(on(shuffle)),
			"sample":   plain(sample),
		})},
		{
			Class: randomClass,
			ClassMethods: methods(table{
				"new":      func(c *Call) (Object, error) { return newGenerator(c, c.ArgOr(0, nil)), nil },
				"new_seed": func(c *Call) (Object, error) { return newSeed(c), nil },
				"srand":    seedProcess,
				"rand":     func(c *Call) (Object, error) { return draw(c, sharedGenerator(c)), nil },
				"bytes":    func(c *Call) (Object, error) { return drawBytes(c, sharedGenerator(c)), nil },
			}),
			Methods: methods(table{
				"rand":  plain(draw),
				"bytes": plain(drawBytes),
				"seed":  plain(func(_ *Call, g *generator) Object { return g.seed }),
			}),
		},
	}
}

func newSeed(c *Call) Object {
	var bytes [16]byte
	rand.Read(bytes[:])
	return interp.Integer(new(big.Int).SetBytes(bytes[:]))
}

// newGenerator takes a new seed for Go's nil.
func newGenerator(c *Call, seed Object) *generator {
	if seed == nil {
		seed = newSeed(c)
	}
	n := new(big.Int).Abs(toBig(seed))
	// Ruby drops the highest word of a seed if that is 1.
	if n.BitLen() > 32 && n.BitLen()%32 == 1 {
		n.SetBit(n, n.BitLen()-1, 0)
		if (n.BitLen()+31)/32 != toBig(seed).BitLen()/32 || n.BitLen() <= 32 {
			interp.Decline("this seed for Random")
		}
	}
	return &generator{seed: seed, state: rubyops.NewRandom(n)}
}

func sharedGenerator(c *Call) *generator {
	process := interp.StateOf[processRandom](c.VM)
	if process.generator == nil {
		process.generator = newGenerator(c, nil)
	}
	if process.chosen {
		c.KeepState()
	}
	return process.generator
}

func seedProcess(c *Call) (Object, error) {
	previous := sharedGenerator(c).seed
	*interp.StateOf[processRandom](c.VM) = processRandom{newGenerator(c, c.ArgOr(0, nil)), c.Has(0)}
	if c.Has(0) {
		c.KeepState()
	}
	return previous, nil
}

func (g *generator) below(c *Call, n int) int {
	c.Modify(g)
	return int(g.state.Below(int64(n)))
}

func (g *generator) fraction(c *Call) Float {
	c.Modify(g)
	return Float(g.state.Float())
}

// draw is Random#rand.
func draw(c *Call, g *generator) Object { return g.draw(c, c.ArgOr(0, Float(1))) }

func (g *generator) draw(c *Call, limit Object) Object {
	switch limit := limit.(type) {
	case Int:
		if limit > 0 && isFixnum(limit) {
			return Int(g.below(c, int(limit)))
		}
	case Float:
		if limit > 0 && isFinite(float64(limit)) {
			return g.fraction(c) * limit
		}
	case *Range:
		size, _ := rangeSize(c, limit).(Int)
		if size > 0 && isFixnum(size) {
			return add(limit.From, Int(g.below(c, int(size))))
		}
	}
	c.Unknown()
	return nil
}

// kernelRand differs from Random#rand in taking any number as the integer of its size.
func kernelRand(c *Call) (Object, error) {
	g := sharedGenerator(c)
	limit := c.ArgOr(0, interp.Nil)
	f, isFloat := limit.(Float)
	if isFloat {
		limit = Int(indexOf(c, f))
	}
	switch {
	case !interp.Truthy(limit) || limit == Int(0):
		return g.fraction(c), nil
	case isInteger(limit) && toFloat(limit) < 0:
		limit = negated(limit)
	}
	return g.draw(c, limit), nil
}

func drawBytes(c *Call, g *generator) Object {
	count := sizeArg(c, 0)
	c.AllowBytes(count)
	var bytes []byte
	for len(bytes) < count {
		bytes = binary.LittleEndian.AppendUint32(bytes, uint32(g.below(c, 1<<32)))
	}
	return interp.NewBytes(string(bytes[:count]))
}

// generatorOption reads the keyword random.
func generatorOption(c *Call) *generator {
	chosen, found := c.Options().Get("random")
	if !found || chosen == randomClass {
		return sharedGenerator(c)
	}
	g, ok := chosen.(*generator)
	if !ok {
		c.Unknown()
	}
	return g
}

func shuffle(c *Call, a *Array) (Object, error) {
	g, shuffled := generatorOption(c), copyOf(c, a.Items())
	items := shuffled.Items()
	for i := len(items) - 1; i > 0; i-- {
		j := g.below(c, i+1)
		items[i], items[j] = items[j], items[i]
	}
	return shuffled, nil
}

func sample(c *Call, a *Array) Object {
	// Ruby picks up to this many by counting past those that are taken, and more by shuffling.
	const few = 10
	g := generatorOption(c)
	if !c.Has(0) {
		return a.At(g.below(c, max(a.Len(), 1)))
	}
	count := min(countArg(c, 0), a.Len())
	left := copyOf(c, a.Items()).Items()
	picked := make([]Object, count)
	for i := range picked {
		at := g.below(c, len(left))
		picked[i] = left[at]
		if count <= few {
			left = slices.Delete(left, at, at+1)
		} else {
			left[at] = left[0]
			left = left[1:]
		}
	}
	return interp.NewArray(picked)
}

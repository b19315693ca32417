package jinja

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // A UUID of version 5 is defined by it.
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"bunraku/internal/overlay/py"
)

func randomFilters() table {
	return table{
		"random":  {"start step seed", random},
		"shuffle": {"seed", shuffle},
		"to_uuid": {"namespace", toUUID},
	}
}

// generator returns Python's for a seed, or else one that differs on each call.
func generator(seed py.Value, seeded bool) *py.Random {
	if !seeded {
		seed = py.Str(rand.Text())
	}
	return py.NewRandom(seed)
}

func indexBelow(r *py.Random, n int) int { return int(r.Below(big.NewInt(int64(n))).Int64()) }

func random(c *call) py.Value {
	r := generator(c.option("seed"))
	bound := func(name string, fallback int64) *big.Int {
		if !c.flag(name, false) {
			return big.NewInt(fallback)
		}
		return c.integer(name)
	}
	end, isNumber := py.AsInt(py.Defined(c.v))
	if !isNumber {
		items := py.Items(c.v)
		if len(items) == 0 || c.flag("start", false) || c.flag("step", false) {
			py.Raise("random needs a whole number, or a list with items and no start or step")
		}
		return items[indexBelow(r, len(items))]
	}
	start, step := bound("start", 0), bound("step", 1)
	// The count is the distance over the step, rounded up.
	count := new(big.Int).Sub(end, start)
	count.Add(count, step).Sub(count, big.NewInt(int64(step.Sign()))).Quo(count, step)
	if count.Sign() <= 0 {
		py.Raise("random was given an empty range")
	}
	n := r.Below(count)
	return py.Int{Big: n.Mul(n, step).Add(n, start)}
}

func shuffle(c *call) py.Value {
	seed := c.or("seed", py.None)
	r, items := generator(seed, py.Truth(seed)), slices.Clone(py.Items(c.v))
	for i := len(items) - 1; i > 0; i-- {
		j := indexBelow(r, i+1)
		items[i], items[j] = items[j], items[i]
	}
	return py.NewList(items...)
}

// ansibleNamespace is the one that to_uuid uses unless it is given another.
const ansibleNamespace = "361e6d51-faec-444a-9079-341386da8e2e"

func toUUID(c *call) py.Value {
	bare := strings.NewReplacer("urn:uuid:", "", "-", "", "{", "", "}", "").Replace(c.text("namespace", ansibleNamespace))
	namespace, err := hex.DecodeString(bare)
	if err != nil || len(namespace) != 16 {
		py.Raise("the namespace of to_uuid must be a UUID")
	}
	sum := sha1.Sum(append(namespace, c.str()...)) //nolint:gosec // See the import.
	const version, variant = 0x50, 0x80
	sum[6], sum[8] = sum[6]&0x0f|version, sum[8]&0x3f|variant
	return py.Str(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

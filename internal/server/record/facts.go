package record

import (
	"fmt"
	"time"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

const (
	// TrustedFact is where PuppetDB keeps $trusted among the facts.
	TrustedFact = "trusted"
	// PackagesFact is the fact that lists a node's packages. A command has that list beside the facts.
	PackagesFact = "_puppet_inventory_1"
)

// maxFacts bounds the facts of a node, not counting what is within each. Every one is a row, written while other writers wait.
const maxFacts = 100_000

var errTooManyFacts = fmt.Errorf("there are more than the limit of %d facts", maxFacts)

// Facts is what a node says of itself, and what its certificate says.
type Facts struct {
	Stamp
	// Values are in the node's order, and no two have one name.
	Values []rawjson.Member
}

// NewFacts returns a node's facts, in which a fact named "trusted" gives way to the real one. Trusted may be nil.
func NewFacts(stamp Stamp, facts, trusted *value.Hash) (Facts, error) {
	if facts.Len() > maxFacts {
		return Facts{}, errTooManyFacts
	}
	f := Facts{Stamp: stamp, Values: make([]rawjson.Member, 0, facts.Len()+1)}
	var scratch []byte
	add := func(name string, v value.Value) (err error) {
		scratch, err = json.Append(scratch[:0], v)
		f.Values = append(f.Values, rawjson.Member{Key: name, Value: string(scratch)})
		return err
	}
	for name, v := range facts.All() {
		if name.String() == TrustedFact {
			continue
		}
		if err := add(name.String(), v); err != nil {
			return f, err
		}
	}
	if trusted == nil {
		return f, nil
	}
	return f, add(TrustedFact, trusted)
}

// ParseFacts reads the body of replace_facts.
func ParseFacts(body string, received time.Time) (Facts, error) {
	o := parseObject(body)
	f := Facts{Stamp: o.stamp(received)}
	seen := map[string]bool{}
	for name, text := range rawjson.Members(o.typed("values", "object")) {
		if len(seen) == maxFacts {
			return f, errTooManyFacts
		} else if seen[name] {
			o.fail("it has the fact %.100q twice", name)
		}
		seen[name] = true
		f.Values = append(f.Values, rawjson.Member{Key: name, Value: string(redacting.Append(nil, text))})
	}
	if o.has("package_inventory") && !seen[PackagesFact] {
		packages := new(writer).raw("packages", o.typed("package_inventory", "array"))
		f.Values = append(f.Values, rawjson.Member{Key: PackagesFact, Value: packages.String()})
	}
	return f, o.err
}

// Command returns the facts as replace_facts.
func (f Facts) Command() Command {
	values := rawjson.Style{}.AppendObject(nil, f.Values)
	return Command{ReplaceFacts, FactsVersion, f.Stamp, new(writer).stamp(f.Stamp).raw("values", string(values)).end()}
}

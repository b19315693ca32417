package eval

import (
	"slices"
	"strings"
	"sync"

	"bunraku/internal/lang/syntax"
	"bunraku/internal/value/datatype"
)

// maxCachedTypes bounds a TypeCache, since inline templates may differ for every node.
const maxCachedTypes = 1 << 15

// TypeCache lets the compiles of one environment share the types of parameters
// and aliases, which are a fifth of a compile's work. The zero value is ready,
// and safe for concurrent use; a nil one keeps nothing.
//
// A compile still resolves each name in a type for itself, and takes the type
// only if all mean what they meant. So no result depends on another compile.
type TypeCache struct {
	mutex sync.RWMutex
	types map[typeKey]*cachedType
}

// typeKey is a parameter's type as it is written, or the definition of an alias.
type typeKey struct {
	text  string
	alias *syntax.TypeAlias
}

type cachedType struct {
	made  *datatype.Type
	names []resolvedName
}

type resolvedName struct {
	written string
	meaning *datatype.Type
}

func (c *TypeCache) get(key typeKey) *cachedType {
	if c == nil {
		return nil
	}
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.types[key]
}

func (c *TypeCache) put(key typeKey, t *cachedType) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.types == nil || len(c.types) >= maxCachedTypes {
		c.types = map[typeKey]*cachedType{}
	}
	c.types[key] = t
}

// sharedType returns the type that an earlier compile made, or nil.
func (e *Evaluator) sharedType(key typeKey) *datatype.Type {
	cached := e.TypeCache.get(key)
	if cached == nil {
		return nil
	}
	for _, name := range cached.names {
		// Evaluating the type meets any error again, and gives it its place.
		if meaning, _ := e.findType(name.written); meaning != name.meaning {
			return nil
		}
	}
	return cached.made
}

// shareType offers other compiles the type that was just made of an expression.
// They take it only if it names shared types alone, so an alias that leads back
// to itself, which was not finished when it was named, stays with its compile.
func (e *Evaluator) shareType(key typeKey, written syntax.Node, made *datatype.Type) {
	if e.TypeCache == nil {
		return
	}
	names := e.namesIn(written, nil)
	if !slices.ContainsFunc(names, func(name resolvedName) bool { return name.meaning == nil }) {
		e.TypeCache.put(key, &cachedType{made, names})
	}
}

// namesIn appends what the names in a type expression mean, but for the core types.
func (e *Evaluator) namesIn(n syntax.Node, names []resolvedName) []resolvedName {
	if name, ok := n.(*syntax.TypeName); ok {
		if _, isCore := datatype.Core(strings.TrimPrefix(name.Text, "::")); !isCore {
			names = append(names, resolvedName{name.Text, e.types[name.Text]})
		}
	}
	syntax.Children(n, func(child syntax.Node) { names = e.namesIn(child, names) })
	return names
}

// parameterType returns the type of a parameter, or nil if it has none. Most
// types are written many times over, and are evaluated only once.
func (e *Evaluator) parameterType(p *syntax.Param, evaluate func(syntax.Node) (*datatype.Type, error)) (*datatype.Type, error) {
	if p.TypeText == "" {
		return evaluate(p.Type)
	}
	if t := e.typeByText[p.TypeText]; t != nil {
		return t, nil
	}
	key := typeKey{text: p.TypeText}
	t := e.sharedType(key)
	if t == nil {
		var err error
		t, err = evaluate(p.Type)
		if err != nil || !isFixed(p.Type) {
			return t, err
		}
		e.shareType(key, p.Type, t)
	}
	e.typeByText[p.TypeText] = t
	return t, nil
}

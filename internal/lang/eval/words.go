package eval

import (
	"slices"

	"bunraku/internal/value"
)

const (
	// indexesFrom is the length from which `in` is worth an index.
	indexesFrom = 64
	// maxIndexed bounds the collections that are remembered, each of which is kept in memory.
	maxIndexed = 64
	// searchesBeforeIndex is about how many searches cost as much as making an index.
	searchesBeforeIndex = 8
)

// wordIndex serves `in` on a large collection that is searched again and again.
type wordIndex struct {
	searches int
	words    map[string]bool
}

// wordsOf returns an array's items or a hash's keys in lower case. It returns nil
// if one is not a String, and for a collection that is quicker to search directly.
func (e *Evaluator) wordsOf(whole value.Value) map[string]bool {
	id := identify(whole)
	if id.length < indexesFrom {
		return nil
	}
	index := e.searched[id]
	if index == nil {
		if e.searched == nil || len(e.searched) >= maxIndexed {
			e.searched = map[collection]*wordIndex{}
		}
		index = &wordIndex{}
		e.searched[id] = index
	}
	index.searches++
	if index.searches != searchesBeforeIndex {
		return index.words
	}
	items, isArray := whole.(value.Array)
	if !isArray {
		items = id.hash.Keys()
	}
	if slices.ContainsFunc(items, func(item value.Value) bool { return item.Kind() != value.KindString }) {
		return nil
	}
	index.words = make(map[string]bool, len(items))
	for _, item := range items {
		index.words[lowerASCII(item.String())] = true
	}
	return index.words
}

// lowerASCII folds case as == does, which leaves other letters as they are.
func lowerASCII(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c - 'A' + 'a'
		}
	}
	return string(folded)
}

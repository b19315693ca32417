package stdlib

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/yaml"
)

// maxRecentBytes bounds the text whose nodes are kept, which take some twenty times as much.
const maxRecentBytes = 2 << 20

// recent holds documents by their text, so none is ever stale.
var recent struct {
	mutex sync.Mutex
	roots map[string]*lib.Node
	bytes int
}

// recentDocument is firstDocument for text that is likely to come again, as a file
// does that a plugin loads in every compile. The caller must not change the nodes.
func recentDocument(text string) *lib.Node {
	recent.mutex.Lock()
	root, known := recent.roots[text]
	recent.mutex.Unlock()
	if known {
		return root
	}
	root = firstDocument(text)
	if len(text) > maxRecentBytes {
		return root
	}
	const overhead = 64
	recent.mutex.Lock()
	defer recent.mutex.Unlock()
	if recent.roots == nil || recent.bytes+len(text) > maxRecentBytes {
		recent.roots, recent.bytes = map[string]*lib.Node{}, 0
	}
	recent.roots[text] = root
	recent.bytes += len(text) + overhead
	return root
}

// firstDocument returns nil if there is none. It leaves every syntax error to Ruby, whose parser accepts a few texts that Go's does not.
func firstDocument(text string) *lib.Node {
	holds := func(character string) bool { return strings.Contains(text, character) }
	if !utf8.ValidString(text) || slices.ContainsFunc([]string{"\uFEFF", "\u0085", "\u2028", "\u2029"}, holds) || strings.HasPrefix(text, "%") {
		interp.Decline("YAML with unusual characters or a directive")
	}
	documents, err := yaml.Documents(&diag.Source{Text: text})
	if err != nil {
		interp.Decline("YAML that has a syntax error")
	}
	if len(documents) == 0 {
		return nil
	}
	if holds("\t") && tabInIndent().MatchString(text) || isDisputed(documents[0]) {
		interp.Decline("YAML that parsers disagree about")
	}
	return documents[0]
}

var tabInIndent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[-?: ]*\t`) })

// isDisputed reports whether a node has a key that is left out or, in brackets, a value that
// is, or an indicator at either end of a scalar. Ruby's parser is stricter about those than Go's.
func isDisputed(n *lib.Node) bool {
	inBrackets := n.Style&lib.FlowStyle != 0
	for i, child := range n.Content {
		isPlain := child.Kind == lib.ScalarNode && child.Style&quotedStyles == 0
		switch {
		case isDisputed(child), isPlain && child.Value == "" && n.Kind == lib.MappingNode && (i%2 == 0 || inBrackets):
			return true
		case isPlain && inBrackets && (strings.IndexAny(child.Value, ":?") == 0 || strings.HasSuffix(child.Value, ":")):
			return true
		}
	}
	return false
}

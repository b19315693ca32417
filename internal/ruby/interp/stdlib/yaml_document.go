package stdlib

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// maxRecentBytes bounds the text whose nodes are kept, which take some twenty times as much.
const maxRecentBytes = 2 << 20

// recent holds documents by their text, so none is ever stale.
var recent struct {
	mutex sync.Mutex
	known map[string]*document
	bytes int
}

// document is parsed text, which many VMs may load at once.
type document struct {
	// root is nil if the text has no document. Its nodes must not be changed.
	root *lib.Node
	// data is set once a second load has shown that the document is plain data.
	data atomic.Pointer[value.Value]
}

// recentDocument parses text that is likely to come again, as a file does that a plugin loads in every compile.
func recentDocument(text string) (parsed *document, isKnown bool) {
	recent.mutex.Lock()
	parsed, isKnown = recent.known[text]
	recent.mutex.Unlock()
	if isKnown {
		return parsed, true
	}
	parsed = &document{root: firstDocument(text)}
	if len(text) > maxRecentBytes {
		return parsed, false
	}
	const overhead = 64
	recent.mutex.Lock()
	defer recent.mutex.Unlock()
	if recent.known == nil || recent.bytes+len(text) > maxRecentBytes {
		recent.known, recent.bytes = map[string]*document{}, 0
	}
	recent.known[text] = parsed
	recent.bytes += len(text) + overhead
	return parsed, false
}

// importedDocuments holds those whose data a VM has had.
type importedDocuments map[*document]bool

// imported returns the document as objects that are made only when they are read, or Go's nil.
// A VM gets them once, since a second import of the same data would give the same objects.
func (d *document) imported(vm *interp.VM) object {
	data, had := d.data.Load(), interp.StateOf[importedDocuments](vm)
	if data == nil || (*had)[d] || vm.IsLoading() {
		return nil
	}
	if *had == nil {
		*had = importedDocuments{}
	}
	(*had)[d] = true
	return vm.Import(*data)
}

// keepData is given what a load has built of a document without anchors.
func (d *document) keepData(vm *interp.VM, built object) {
	if d.data.Load() == nil && isPlainData(built) {
		d.data.Store(new(vm.Export(built)))
	}
}

// isPlainData reports whether an object comes back unchanged from Puppet's values, whatever classes a load permits.
func isPlainData(v object) bool {
	switch v := v.(type) {
	case interp.NilValue, interp.Bool, interp.Int, interp.Float:
		return true
	case *interp.String:
		return !v.Binary()
	case *interp.Array:
		return !slices.ContainsFunc(v.Items(), func(item object) bool { return !isPlainData(item) })
	case *interp.Hash:
		for key, item := range v.All() {
			_, isText := key.(*interp.String)
			if !isText || !isPlainData(key) || !isPlainData(item) {
				return false
			}
		}
		return true
	}
	return false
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

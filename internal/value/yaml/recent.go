package yaml

import (
	"sync"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
)

// maxRecentBytes bounds the text whose nodes are kept, which take some twenty times as much.
const maxRecentBytes = 2 << 20

// recent holds documents by their text, so none is ever stale.
var recent struct {
	mutex     sync.Mutex
	documents map[string][]*lib.Node
	bytes     int
}

// SharedDocuments is Documents for text that is likely to come again, as a file
// does that a plugin loads in every compile. The caller must not change the nodes.
func SharedDocuments(text string) ([]*lib.Node, error) {
	recent.mutex.Lock()
	documents, known := recent.documents[text]
	recent.mutex.Unlock()
	if known {
		return documents, nil
	}
	documents, err := Documents(&diag.Source{Text: text})
	if err != nil || len(text) > maxRecentBytes {
		return documents, err
	}
	const overhead = 64
	recent.mutex.Lock()
	defer recent.mutex.Unlock()
	if recent.documents == nil || recent.bytes+len(text) > maxRecentBytes {
		recent.documents, recent.bytes = map[string][]*lib.Node{}, 0
	}
	recent.documents[text] = documents
	recent.bytes += len(text) + overhead
	return documents, nil
}

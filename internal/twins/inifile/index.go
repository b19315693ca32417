package inifile

import (
	"strings"
	"sync"
)

// scansBeforeIndex is about how many searches of a section cost as much as its index.
const scansBeforeIndex = 8

// wordIndex lets many resources each find their setting in a long section at
// once. It is safe for concurrent use.
type wordIndex struct {
	mutex    sync.Mutex
	searches int
	// lines holds the indexes of the lines that begin with each word.
	lines map[string][]int
}

// candidates returns the lines of a section that may set a name.
func (x *wordIndex) candidates(doc *document, s *section, name string) []int {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.searches++
	if x.searches > scansBeforeIndex {
		if x.lines == nil {
			x.build(doc, s)
		}
		return x.lines[doc.firstWord(name)]
	}
	var found []int
	for i := s.body; i < s.end; i++ {
		if strings.HasPrefix(unindented(doc.Lines[i]), name) {
			found = append(found, i)
		}
	}
	return found
}

func (x *wordIndex) build(doc *document, s *section) {
	x.lines = make(map[string][]int, s.end-s.body)
	for i := s.body; i < s.end; i++ {
		word := doc.firstWord(doc.body(i))
		x.lines[word] = append(x.lines[word], i)
	}
}

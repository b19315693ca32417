package value

import (
	"iter"
	"strings"
)

// Secrets is a set of texts to be found in others. A search takes about as long for thousands as for one.
// The zero Secrets is empty, and a nil one may be searched. Searches may run at the same time, but not beside Add.
type Secrets struct {
	root secretNode
	// starts has the first byte of each, which spares most places in a text any more work.
	starts  [256]bool
	longest int
}

// secretNode is a piece that some secrets share, after those of the nodes above it.
type secretNode struct {
	piece string
	// ends is set if a secret ends with the piece.
	ends bool
	// firsts has the first byte of each of next.
	firsts string
	next   []*secretNode
}

// SecretsOf returns the set of some texts.
func SecretsOf(texts ...string) *Secrets {
	s := &Secrets{}
	s.Add(texts...)
	return s
}

// Add makes secrets of those texts that are not empty.
func (s *Secrets) Add(texts ...string) {
	for _, text := range texts {
		if text != "" {
			s.starts[text[0]] = true
			s.longest = max(s.longest, len(text))
			s.root.add(text)
		}
	}
}

// add takes the rest of a secret, after the node's own piece.
func (n *secretNode) add(rest string) {
	for rest != "" {
		child := n.child(rest[0])
		if child == nil {
			child = &secretNode{piece: rest}
			n.firsts += rest[:1]
			n.next = append(n.next, child)
		}
		shared := 0
		for shared < min(len(rest), len(child.piece)) && rest[shared] == child.piece[shared] {
			shared++
		}
		if shared < len(child.piece) {
			tail := *child
			tail.piece = tail.piece[shared:]
			*child = secretNode{piece: rest[:shared], firsts: tail.piece[:1], next: []*secretNode{&tail}}
		}
		n, rest = child, rest[shared:]
	}
	n.ends = true
}

func (n *secretNode) child(first byte) *secretNode {
	i := strings.IndexByte(n.firsts, first)
	if i < 0 {
		return nil
	}
	return n.next[i]
}

// Longest returns the length of the longest secret, or 0 if there is none.
func (s *Secrets) Longest() int {
	if s == nil {
		return 0
	}
	return s.longest
}

// Places yields the start and the end of each secret in a text, by their starts. They may overlap.
func (s *Secrets) Places(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if s.Longest() == 0 {
			return
		}
		for start := range len(text) {
			if !s.starts[text[start]] {
				continue
			}
			for n, end := &s.root, start; end < len(text); {
				n = n.child(text[end])
				if n == nil || !strings.HasPrefix(text[end:], n.piece) {
					break
				}
				end += len(n.piece)
				if n.ends && !yield(start, end) {
					return
				}
			}
		}
	}
}

// AreIn reports whether a text holds any of the secrets.
func (s *Secrets) AreIn(text string) bool {
	for range s.Places(text) {
		return true
	}
	return false
}

// Scrub returns a text with Redacted in place of each secret. Those that overlap are hidden as one, so that no part of either shows.
func (s *Secrets) Scrub(text string) string {
	var shown strings.Builder
	hiddenTo := 0
	for start, end := range s.Places(text) {
		if start >= hiddenTo {
			shown.WriteString(text[hiddenTo:start])
			shown.WriteString(Redacted)
		}
		hiddenTo = max(hiddenTo, end)
	}
	if hiddenTo == 0 {
		return text
	}
	return shown.String() + text[hiddenTo:]
}

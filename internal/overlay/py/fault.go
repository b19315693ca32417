package py

import (
	"fmt"

	"bunraku/internal/limit"
)

// Fault is what an operation panics with when it fails, as Python would raise.
// Nearly every operation can, so returning errors would bury the logic. Each
// function that other layers call turns it back into an error, with Catch.
type Fault struct {
	Err error
}

// Raise fails the current operation.
func Raise(format string, args ...any) {
	panic(Fault{fmt.Errorf(format, args...)})
}

// Check fails the current operation if err is not nil.
func Check(err error) {
	if err != nil {
		panic(Fault{err})
	}
}

// Catch runs f, and returns the error of the Fault that ended it, if any.
func Catch(f func()) (err error) {
	defer func() {
		if raised := recover(); raised != nil {
			fault, ours := raised.(Fault)
			if !ours {
				panic(raised)
			}
			err = fault.Err
		}
	}()
	f()
	return nil
}

// CheckSize fails if a collection of n items is too large.
func CheckSize(n int) {
	if limit.Expansion.Passed(n) {
		Raise("the data expands to too many items: %w", limit.Expansion)
	}
}

// CheckText fails if a text of n bytes is too large.
func CheckText(n int) {
	if limit.Size.Passed(n) {
		Raise("the text expands too far: %w", limit.Size)
	}
}

func checkDepth(depth int) {
	if limit.Nesting.Passed(depth) {
		Raise("the data is recursive, or nested too deeply: %w", limit.Nesting)
	}
}

// Walk counts the values that one traversal visits. Shared parts count each
// time that they are met, which is what stops an exponential expansion.
type Walk struct {
	visited int
}

// Visit counts a value at a depth, and fails past either limit.
func (w *Walk) Visit(depth int) {
	w.visited++
	CheckSize(w.visited / 4)
	checkDepth(depth)
}

// MapLeaves returns a copy of v in which key has replaced each key and member of
// a set, and leaf each other value that is no collection.
func MapLeaves(v Value, key, leaf func(Value) Value) Value {
	return (&Walk{}).mapLeaves(v, key, leaf, 0)
}

func (w *Walk) mapLeaves(v Value, key, leaf func(Value) Value, depth int) Value {
	w.Visit(depth)
	switch v := v.(type) {
	case Set:
		return Set{Members: w.mapLeaves(v.Members, key, leaf, depth).(*Dict)}
	case *Dict:
		out := &Dict{}
		for _, e := range v.entries {
			out.join(key(e.Key), w.mapLeaves(e.Value, key, leaf, depth+1))
		}
		return out
	}
	items, ok := Sequence(v)
	if !ok {
		return leaf(v)
	}
	out := make([]Value, len(items))
	for i, item := range items {
		out[i] = w.mapLeaves(item, key, leaf, depth+1)
	}
	if Is[Tuple](v) {
		return Tuple(out)
	}
	return NewList(out...)
}

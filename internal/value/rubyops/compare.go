// Package rubyops is Ruby's core methods on values, for the functions and
// templates whose results depend on them.
//
//	compare.go  ==, <=>, sort and uniq
//	text.go     join, chomp, chop, to_i and to_f
//	random.go   Random, which is the Mersenne Twister
package rubyops

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/rubyfmt"
)

// Equal is ==. Unlike Puppet's it heeds case, and unlike value.Equal it holds for 1 and 1.0.
func Equal(a, b value.Value) bool {
	switch a := a.(type) {
	case value.Int, value.Float:
		order, ok := Compare(a, b)
		return ok && order == 0
	case value.Array:
		other, ok := b.(value.Array)
		return ok && slices.EqualFunc(a, other, Equal)
	case *value.Hash:
		other, ok := b.(*value.Hash)
		return ok && a.Len() == other.Len() && !slices.ContainsFunc(a.Pairs(), func(p value.Pair) bool {
			v, found := other.Get(p.Key)
			return !found || !Equal(p.Value, v)
		})
	}
	return value.Equal(a, b)
}

// Compare is <=>. It reports false where Ruby gives nil.
func Compare(a, b value.Value) (int, bool) {
	switch a := a.(type) {
	case value.String:
		other, ok := b.(value.String)
		return cmp.Compare(a, other), ok
	case value.Symbol:
		other, ok := b.(value.Symbol)
		return cmp.Compare(a, other), ok
	case value.Int, value.Float:
		return compareNumbers(a, b)
	case value.Array:
		other, ok := b.(value.Array)
		if !ok {
			return 0, false
		}
		return CompareLists(a, other, Compare)
	case *datatype.SemVer, datatype.Timestamp, datatype.Timespan:
		order, err := datatype.Order(a, b)
		return cmp.Compare(order, 0), err == nil
	}
	return 0, Equal(a, b)
}

// CompareLists is Array#<=>, for items that compare by any <=>.
func CompareLists[T any](a, b []T, compare func(a, b T) (int, bool)) (int, bool) {
	for i := range min(len(a), len(b)) {
		order, ok := compare(a[i], b[i])
		if order != 0 || !ok {
			return order, ok
		}
	}
	return cmp.Compare(len(a), len(b)), true
}

// Number is an Integer of any size, or a Float.
type Number struct {
	// Integer is nil for a Float.
	Integer *big.Int
	Float   float64
}

// Compare is <=>. It is exact where converting to a Float would round, and NaN has no order.
func (n Number) Compare(other Number) (int, bool) {
	switch {
	case math.IsNaN(n.Float) || math.IsNaN(other.Float):
		return 0, false
	case n.Integer == nil && other.Integer == nil:
		return cmp.Compare(n.Float, other.Float), true
	}
	return n.exact().Cmp(other.exact()), true
}

func (n Number) exact() *big.Float {
	if n.Integer != nil {
		return new(big.Float).SetInt(n.Integer)
	}
	return big.NewFloat(n.Float)
}

func compareNumbers(a, b value.Value) (int, bool) {
	x, xIsInt := a.(value.Int)
	y, yIsInt := b.(value.Int)
	if xIsInt && yIsInt {
		return cmp.Compare(x, y), true
	}
	return numberOf(a).Compare(numberOf(b))
}

// numberOf gives NaN for what is not a number, since neither has an order.
func numberOf(v value.Value) Number {
	switch v := v.(type) {
	case value.Int:
		return Number{Integer: big.NewInt(int64(v))}
	case value.Float:
		return Number{Float: float64(v)}
	}
	return Number{Float: math.NaN()}
}

// Order is Compare, with the error that sort, min and max raise.
func Order(a, b value.Value) (int, error) {
	order, ok := Compare(a, b)
	if !ok {
		return 0, Incomparable(a, b)
	}
	return order, nil
}

// Incomparable returns Ruby's error for values that have no order.
func Incomparable(a, b value.Value) error {
	other := Class(b)
	switch b.(type) {
	case value.Singleton, value.Bool, value.Int, value.Float:
		other = rubyfmt.Inspect(b)
	}
	return fmt.Errorf("comparison of %s with %s failed", Class(a), other)
}

// Class returns the name of a value's class.
func Class(v value.Value) string {
	switch v.Kind() {
	case value.KindUndef:
		return "NilClass"
	case value.KindDefault:
		return "Symbol"
	case value.KindBool:
		return rubyfmt.Capitalize(v.String()) + "Class"
	}
	return v.Kind().String()
}

// Sort returns the items in order. It is the merge sort that Ruby borrows from
// the GNU C library, so even an inconsistent order gives Ruby's result.
func Sort[T any](items []T, order func(a, b T) (int, error)) ([]T, error) {
	sorted := slices.Clone(items)
	return sorted, mergeSort(sorted, make([]T, len(items)/2), order)
}

func mergeSort[T any](items, spare []T, order func(a, b T) (int, error)) error {
	if len(items) < 2 {
		return nil
	}
	left, right := items[:len(items)/2], items[len(items)/2:]
	for _, half := range [][]T{left, right} {
		if err := mergeSort(half, spare, order); err != nil {
			return err
		}
	}
	left = append(spare[:0], left...)
	for i := 0; len(left) > 0; i++ {
		from := &left
		if len(right) > 0 {
			if n, err := order(left[0], right[0]); err != nil {
				return err
			} else if n > 0 {
				from = &right
			}
		}
		items[i], *from = (*from)[0], (*from)[1:]
	}
	return nil
}

// Uniq is Array#uniq.
func Uniq(items value.Array) value.Array {
	seen := value.NewHash(len(items))
	for _, item := range items {
		seen.Set(item, value.Undef)
	}
	return seen.Keys()
}

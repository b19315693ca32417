package core

import (
	"slices"

	"bunraku/internal/ruby/interp"
)

// arraySets has the methods that treat arrays as sets, and those that combine their items.
func arraySets() table {
	return table{
		"-":                    withOne(difference),
		"&":                    withOne(intersection),
		"|":                    withOne(union),
		"difference":           withAny(difference),
		"intersection":         withAny(intersection),
		"union":                withAny(union),
		"intersect?":           plain(intersects),
		"product":              plain(product),
		"combination":          iteratorWith(1, 1, choosing(func(chosen []int, next int) bool { return next > chosen[len(chosen)-1] })),
		"repeated_combination": iteratorWith(1, 1, choosing(func(chosen []int, next int) bool { return next >= chosen[len(chosen)-1] })),
		"permutation":          iteratorWith(0, 1, choosing(func(chosen []int, next int) bool { return !slices.Contains(chosen, next) })),
		"repeated_permutation": iteratorWith(1, 1, choosing(func([]int, int) bool { return true })),
	}
}

type setOperation func(c *Call, a *Array, others ...*Array) *Array

func withOne(operation setOperation) interp.Native {
	return on(func(c *Call, a *Array) (Object, error) {
		other, err := required[*Array](c, 0)
		if err != nil {
			return nil, err
		}
		return operation(c, a, other), nil
	})
}

func withAny(operation setOperation) interp.Native {
	return plain(func(c *Call, a *Array) Object { return operation(c, a, arraysOf(c, c.Rest(0))...) })
}

func keySetOf(c *Call, a *Array) keySet {
	set := make(keySet, a.Len())
	for _, item := range scanned(c, a) {
		set.add(item)
	}
	return set
}

// fewItems is how many keys are sooner compared one by one than looked up.
const fewItems = 4

// sharedKeys returns a set that answers for some items as that of the other array would.
// Code asks whether one item is in a large array by subtracting that.
func sharedKeys(c *Call, items []Object, other *Array) keySet {
	if len(items) > fewItems {
		return keySetOf(c, other)
	}
	var wanted []interp.Key
	for _, item := range items {
		wanted = append(wanted, interp.KeyOf(item))
	}
	shared := keySet{}
	for _, item := range scanned(c, other) {
		if slices.Contains(wanted, interp.KeyOf(item)) {
			shared.add(item)
		}
	}
	return shared
}

func difference(c *Call, a *Array, others ...*Array) *Array {
	items := copyOf(c, a.Items()).Items()
	for _, other := range others {
		items = slices.DeleteFunc(items, sharedKeys(c, items, other).has)
	}
	return interp.NewArray(items)
}

func intersection(c *Call, a *Array, others ...*Array) *Array {
	items := copyOf(c, a.Items()).Items()
	for _, other := range others {
		theirs, seen := sharedKeys(c, items, other), keySet{}
		items = slices.DeleteFunc(items, func(item Object) bool { return !theirs.has(item) || !seen.add(item) })
	}
	return interp.NewArray(items)
}

func union(c *Call, a *Array, others ...*Array) *Array {
	all, seen := interp.ArrayOf(), keySet{}
	for _, array := range append([]*Array{a}, others...) {
		for _, item := range scanned(c, array) {
			if seen.add(item) {
				all.Push(c.VM, item)
			}
		}
	}
	return all
}

func intersects(c *Call, a *Array) Object {
	return Bool(slices.ContainsFunc(scanned(c, a), keySetOf(c, interp.ArgAs[*Array](c, 0)).has))
}

func product(c *Call, a *Array) Object {
	factors := append([]*Array{a}, arraysOf(c, c.Rest(0))...)
	if slices.ContainsFunc(factors, func(factor *Array) bool { return factor.Len() == 0 }) {
		return interp.ArrayOf()
	}
	count := 1
	for _, factor := range factors {
		count = allowProduct(c.AllowItems, count, factor.Len())
	}
	allowProduct(c.AllowItems, count, len(factors))
	rows := make([]Object, count)
	for i := range rows {
		row, rest := make([]Object, len(factors)), i
		for j, factor := range slices.Backward(factors) {
			row[j] = factor.At(rest % factor.Len())
			rest /= factor.Len()
		}
		rows[i] = interp.NewArray(row)
	}
	return interp.NewArray(rows)
}

// choosing makes combination and its like, from which index may follow those that are already chosen.
func choosing(mayFollow func(chosen []int, next int) bool) interp.Native {
	return on(func(c *Call, a *Array) (Object, error) {
		items, size := slices.Clone(a.Items()), indexOr(c, 0, a.Len())
		var extend func(chosen []int) error
		extend = func(chosen []int) (err error) {
			if len(chosen) == size {
				choice := make([]Object, size)
				for i, index := range chosen {
					choice[i] = items[index]
				}
				defer requireSameItem(c, a, len(items), 0, a.At(0))
				return yielder(c)(interp.NewArray(choice))
			}
			c.Enter()
			defer c.Leave()
			c.Spend(len(items) / itemsPerStep)
			for next := 0; err == nil && next < len(items); next++ {
				if len(chosen) == 0 || mayFollow(chosen, next) {
					err = extend(append(chosen, next))
				}
			}
			return err
		}
		if size < 0 || size > len(items) && (c.Name == "combination" || c.Name == "permutation") {
			return a, nil
		}
		return a, extend(nil)
	})
}

package core

import (
	"errors"
	"slices"

	"bunraku/internal/ruby/interp"
)

// element is what each yields once.
type element struct {
	// value is the one value, or an array of several.
	value Object
	// several holds the values if there was not exactly one.
	several []Object
	// isPair is set for a hash's key and value, which are one array.
	isPair bool
}

// elementOf packs the arguments of a block.
func elementOf(args []Object) element {
	switch len(args) {
	case 0:
		return element{value: interp.Nil, several: []Object{}}
	case 1:
		return element{value: args[0]}
	}
	return element{value: interp.NewArray(slices.Clone(args)), several: args}
}

// yieldSpread passes the element to the block as each gave it, as map does.
func (e element) yieldSpread(c *Call) (Object, error) {
	if e.several != nil {
		return c.Yield(e.several...)
	}
	return e.yieldPacked(c)
}

// yieldPacked passes the element to the block as one value, as select does.
func (e element) yieldPacked(c *Call) (Object, error) {
	block := c.Block()
	if block != nil && e.several != nil && len(e.several) == 0 && (block.IsLambda() || block.Arity() < 0) {
		// Some of Ruby's methods pass nil where each yields nothing, and others pass nothing.
		c.Unknown()
	}
	// Some of Ruby's methods take an array apart for a lambda, and others refuse to.
	if block != nil && block.IsLambda() && block.Arity() > 1 {
		if !e.isPair || block.Arity() != 2 || c.Name != "map" && c.Name != "collect" {
			c.Unknown()
		}
		return c.Yield(e.value.(*Array).Items()...)
	}
	return c.Yield(e.value)
}

func (e element) holdsSpread(c *Call) (bool, error) { return truth(e.yieldSpread(c)) }
func (e element) holdsPacked(c *Call) (bool, error) { return truth(e.yieldPacked(c)) }

func truth(v Object, err error) (bool, error) { return err == nil && interp.Truthy(v), err }

// errEnough is what a visitor returns to end a walk early.
var errEnough = errors.New("the walk has seen enough")

// walkEnd is errEnough on its way through Ruby code, where it must not be taken for that of another walk.
type walkEnd struct{ _ byte }

func (*walkEnd) Error() string { return errEnough.Error() }

// walk visits what the receiver's each yields.
func walk(c *Call, visit func(element) error) error { return walkOver(c, c.Self, visit) }

func walkOver(c *Call, collection Object, visit func(element) error) error {
	var err error
	// Only what is visited counts as steps, since first and find stop early.
	visited := 0
	switch collection := collection.(type) {
	case *Array:
		for ; err == nil && visited < collection.Len(); visited++ {
			err = visit(element{value: collection.At(visited)})
		}
	case *Hash:
		err = eachEntry(collection, func(key, v Object) error {
			visited++
			return visit(element{value: interp.ArrayOf(key, v), isPair: true})
		})
	case *Range:
		err = countRange(c, collection, func(item Object) error { return visit(element{value: item}) })
	default:
		_, err = resultOfEach(c, collection, visit)
	}
	c.Spend(visited / itemsPerStep)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// resultOfEach walks by calling each, and returns what that does, or nil if the visitor ends the walk.
func resultOfEach(c *Call, collection Object, visit func(element) error) (Object, error) {
	ended := &walkEnd{}
	result, err := c.SendBlock(collection, "each", interp.BlockOf(func(args []Object) (Object, error) {
		err := visit(elementOf(args))
		if errors.Is(err, errEnough) {
			err = ended
		}
		return interp.Nil, err
	}))
	if errors.Is(err, ended) {
		return interp.Nil, nil
	}
	return result, err
}

// stopIf ends a walk if a test held, and passes on its error.
func stopIf(held bool, err error) error {
	if err == nil && held {
		return errEnough
	}
	return err
}

// collect returns every element of a collection, in a slice of its own.
func collect(c *Call, collection Object) ([]Object, error) {
	array, isArray := collection.(*Array)
	if isArray {
		c.AllowItems(array.Len())
		return slices.Clone(array.Items()), nil
	}
	all := interp.ArrayOf()
	err := walkOver(c, collection, func(e element) error {
		all.Push(c.VM, e.value)
		return nil
	})
	return all.Items(), err
}

// collectFirst returns at most count elements of a collection, and asks it for no more.
func collectFirst(c *Call, collection Object, count int) (*Array, error) {
	found := interp.ArrayOf()
	if count == 0 {
		return found, nil
	}
	return found, walkOver(c, collection, func(e element) error {
		found.Push(c.VM, e.value)
		return stopIf(found.Len() == count, nil)
	})
}

// gather walks, and returns the array that the visitor has filled.
func gather(c *Call, visit func(e element, into *Array) error) (Object, error) {
	found := interp.ArrayOf()
	array, isArray := c.Self.(*Array)
	if !isArray {
		return found, walk(c, func(e element) error { return visit(e, found) })
	}
	// Array's own methods read an item again after the block, each in its own way.
	index, length := 0, array.Len()
	return found, walk(c, func(e element) error {
		err := visit(e, found)
		requireSameItem(c, array, length, index, e.value)
		index++
		return err
	})
}

// requireSameItem declines if a block has changed an array's length, or the item that it was given.
func requireSameItem(c *Call, a *Array, length, index int, item Object) {
	if a.Len() != length || a.At(index) != item {
		interp.Decline("a block that changes the array during %s", c.Name)
	}
}

// requireFinished declines at an exception or a jump, in a method of which Ruby would have done another part by then.
func requireFinished(c *Call, err error) {
	if err != nil {
		interp.Decline("%s that ends early", c.Name)
	}
}

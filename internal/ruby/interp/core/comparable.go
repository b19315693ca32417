package core

import "bunraku/internal/ruby/interp"

func comparableDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.ComparableModule, Methods: methods(table{
		"<":        relation(isLess),
		"<=":       relation(isAtMost),
		">":        relation(isMore),
		">=":       relation(isAtLeast),
		"==":       comparableEqual,
		"between?": between,
		"clamp":    clamp,
	})}}
}

func isLess(order int) bool    { return order < 0 }
func isAtMost(order int) bool  { return order <= 0 }
func isMore(order int) bool    { return order > 0 }
func isAtLeast(order int) bool { return order >= 0 }

// ordering is a <=> b, with Ruby's error where that gives nil.
func ordering(c *Call, a, b Object) (int, error) {
	order, ok := c.Compare(a, b)
	if !ok {
		if a.Class().Name() == "" {
			c.Unknown()
		}
		return 0, comparisonFailed(c, a, b)
	}
	return order, nil
}

func relation(test func(order int) bool) interp.Native {
	return func(c *Call) (Object, error) {
		order, err := ordering(c, c.Self, c.Arg(0))
		return Bool(test(order)), err
	}
}

func comparableEqual(c *Call) (Object, error) {
	if c.Self == c.Arg(0) {
		return Bool(true), nil
	}
	order, ok := c.Compare(c.Self, c.Arg(0))
	return Bool(ok && order == 0), nil
}

func between(c *Call) (Object, error) {
	low, high := c.Arg(0), c.Arg(1)
	order, err := ordering(c, c.Self, low)
	if err != nil || order < 0 {
		return Bool(false), err
	}
	order, err = ordering(c, c.Self, high)
	return Bool(order <= 0), err
}

func clamp(c *Call) (Object, error) {
	var low, high Object
	if c.Has(1) {
		low, high = c.Arg(0), c.Arg(1)
	} else {
		r := interp.ArgAs[*Range](c, 0)
		if r.Exclusive {
			c.Unknown()
		}
		low, high = r.From, r.To
	}
	if !interp.IsNil(low) && !interp.IsNil(high) && mustOrder(c, low, high) > 0 {
		c.Unknown()
	}
	if !interp.IsNil(low) {
		order := mustOrder(c, c.Self, low)
		if order == 0 {
			return c.Self, nil
		}
		if order < 0 {
			return low, nil
		}
	}
	if !interp.IsNil(high) && mustOrder(c, c.Self, high) > 0 {
		return high, nil
	}
	return c.Self, nil
}

// mustOrder is a <=> b, and declines where that gives nil.
func mustOrder(c *Call, a, b Object) int {
	order, ok := c.Compare(a, b)
	if !ok {
		c.Unknown()
	}
	return order
}

package core

import (
	"math"
	"math/big"

	"bunraku/internal/ruby/interp"
)

// summation adds as sum does: floats with Kahan and Babuška's correction, until something is no number.
type summation struct {
	total Object
	// lost is what rounding has taken from a total of floats.
	lost float64
	// generic is set once + has had to be called.
	generic bool
	begun   bool
}

func (s *summation) add(c *Call, v Object) (err error) {
	// Ruby adds up any integers that come first, and only then adds the starting value.
	if !s.begun && isNumber(v) && (!isNumber(s.total) || isInteger(v) && !isInteger(s.total) && s.total != Float(0)) {
		c.Unknown()
	}
	s.begun = true
	switch {
	case s.generic || !isNumber(s.total) || !isNumber(v):
		if s.lost != 0 {
			c.Unknown()
		}
		s.generic = true
		s.total, err = c.Send(s.total, "+", v)
	case isInteger(s.total) && isInteger(v):
		s.total = add(s.total, v)
	default:
		before, x := toFloat(s.total), exactFloat(c, v)
		after := before + x
		if !isFinite(after) {
			c.Unknown()
		}
		if math.Abs(before) >= math.Abs(x) {
			s.lost += before - after + x
		} else {
			s.lost += x - after + before
		}
		s.total = Float(after)
	}
	return err
}

func sum(c *Call) (Object, error) {
	s := summation{total: c.ArgOr(0, Int(0))}
	hasBlock := c.HasBlock()
	r, isRange := c.Self.(*Range)
	if isRange && !isNumber(s.total) && isNumber(r.From) {
		c.Unknown()
	}
	if isRange && !hasBlock && isInteger(r.From) && isInteger(r.To) && isInteger(s.total) {
		return add(s.total, sumOfRange(r)), nil
	}
	err := walk(c, func(e element) (err error) {
		v := e.value
		if hasBlock {
			v, err = c.Yield(v)
		}
		if err != nil {
			return err
		}
		return s.add(c, v)
	})
	total, isFloat := s.total.(Float)
	if isFloat && !s.generic {
		return total + Float(s.lost), err
	}
	return s.total, err
}

func sumOfRange(r *Range) Object {
	size := toBig(integerRangeSize(r))
	total := new(big.Int).Mul(size, new(big.Int).Sub(size, big.NewInt(1)))
	total.Rsh(total, 1)
	return interp.Integer(total.Add(total, new(big.Int).Mul(size, toBig(r.From))))
}

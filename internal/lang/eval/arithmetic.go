package eval

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func (s *Scope) calculate(n *syntax.Binary, left, right value.Value) (value.Value, error) {
	if grown, err := s.ev.grow(n.Op, left, right); grown != nil || err != nil {
		return grown, err
	}
	if result, handled, err := combine(n, left, right); handled {
		return s.ev.admit(result, err)
	}
	var err error
	if left.Kind() != value.KindURI || n.Op != syntax.OpAdd {
		if left, err = s.number(left, n.Left.Pos()); err != nil {
			return nil, err
		}
		if right, err = s.number(right, n.Right.Pos()); err != nil {
			return nil, err
		}
	}
	a, leftIsInt := left.(value.Int)
	b, rightIsInt := right.(value.Int)
	if leftIsInt && rightIsInt {
		return calculateInts(n, int64(a), int64(b))
	}
	if result, handled, err := datatype.Arithmetic(n.Op.String(), left, right); handled {
		return result, err
	}
	x, leftIsNumber := asFloat(left)
	y, rightIsNumber := asFloat(right)
	switch {
	case leftIsInt && rightIsNumber && (n.Op == syntax.OpShiftLeft || n.Op == syntax.OpShiftRight):
		return calculateInts(n, int64(a), int64(y))
	case leftIsInt && (!rightIsNumber || n.Op == syntax.OpModulo) || leftIsNumber && !rightIsNumber:
		return nil, Errorf(n.Left.Pos(), "Operator '%s' is not applicable to %s when right side is %s.", n.Op, Describe(left), Describe(right))
	case !leftIsNumber || n.Op > syntax.OpDivide:
		return nil, notApplicable(n.Left.Pos(), n.Op.String(), left)
	}
	result := [...]float64{syntax.OpAdd: x + y, syntax.OpSubtract: x - y, syntax.OpMultiply: x * y, syntax.OpDivide: x / y}[n.Op]
	if math.IsInf(result, 0) {
		return nil, Errorf(n.Left.Pos(), "The result of the %s expression is Infinity", n.Op)
	}
	return value.Float(result), nil
}

func notApplicable(pos diag.Pos, operator string, v value.Value) error {
	return Errorf(pos, "Operator '%s' is not applicable to %s.", operator, Describe(v))
}

func asFloat(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case value.Int:
		return float64(v), true
	case value.Float:
		return float64(v), true
	}
	return 0, false
}

// number lets a String stand for a number, which Puppet 7 only warns of.
func (s *Scope) number(v value.Value, pos diag.Pos) (value.Value, error) {
	switch v.Kind() {
	case value.KindInt, value.KindFloat, value.KindTimespan, value.KindTimestamp:
		return v, nil
	case value.KindString:
		if number, ok := datatype.ParseNumber(v.String()); ok {
			return number, s.ev.Doubt(pos, "The string '%s' was automatically coerced to the numerical value %s", v, number)
		}
	}
	return nil, Errorf(pos, "The value '%s' cannot be converted to Numeric.", v)
}

func (s *Scope) negate(n *syntax.Negate) (value.Value, error) {
	v, err := s.Eval(n.X)
	if err == nil {
		v, err = s.number(v, n.At)
	}
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case value.Float:
		return -v, nil
	case datatype.Timespan:
		return v.Negated(), nil
	}
	return s.calculate(&syntax.Binary{Place: n.Place, Op: syntax.OpMultiply, Left: n.X, Right: n.X}, v, value.Int(-1))
}

// calculateInts rounds down as Ruby does: -7 / 2 is -4, and -7 % 2 is 1.
func calculateInts(n *syntax.Binary, a, b int64) (value.Value, error) {
	small := math.MinInt32 <= min(a, b) && max(a, b) <= math.MaxInt32
	x, y := big.NewInt(a), big.NewInt(b)
	switch n.Op {
	case syntax.OpAdd:
		if small {
			return value.Int(a + b), nil
		}
		x.Add(x, y)
	case syntax.OpSubtract:
		if small {
			return value.Int(a - b), nil
		}
		x.Sub(x, y)
	case syntax.OpMultiply:
		if small {
			return value.Int(a * b), nil
		}
		x.Mul(x, y)
	case syntax.OpDivide, syntax.OpModulo:
		if b == 0 {
			return nil, Errorf(n.Right.Pos(), "Division by 0")
		}
		quotient, remainder := a/b, a%b
		if remainder != 0 && remainder < 0 != (b < 0) {
			quotient, remainder = quotient-1, remainder+b
		}
		if n.Op == syntax.OpModulo {
			return value.Int(remainder), nil
		}
		if b != -1 {
			return value.Int(quotient), nil
		}
		x.Neg(x)
	default:
		// Any distance past the width of an integer gives the same answer.
		distance := max(min(b, 128), -128)
		if distance < 0 == (n.Op == syntax.OpShiftLeft) {
			x.Rsh(x, uint(max(distance, -distance)))
		} else {
			x.Lsh(x, uint(max(distance, -distance)))
		}
	}
	if x.IsInt64() {
		return value.Int(x.Int64()), nil
	}
	end := "max"
	if x.Sign() < 0 {
		end = "min"
	}
	return nil, Errorf(n.At, "A '%s' expression resulted in a value outside of Puppet Integer %s range, got '%s'", n.Op, end, hex(x))
}

func hex(x *big.Int) string {
	digits := x.Text(16)
	if digits[0] == '-' {
		return "-0x" + digits[1:]
	}
	return "+0x" + digits
}

// combine handles the operators of arrays, hashes and binaries.
func combine(n *syntax.Binary, left, right value.Value) (result value.Value, handled bool, err error) {
	switch left := left.(type) {
	case value.Array:
		added := value.Array{right}
		switch n.Op {
		case syntax.OpSubtract:
			return without(left, itemsOf(right)), true, nil
		case syntax.OpAdd:
			added = itemsOf(right)
			fallthrough
		case syntax.OpShiftLeft:
			return append(append(make(value.Array, 0, len(left)+len(added)), left...), added...), true, nil
		}
	case *value.Hash:
		switch n.Op {
		case syntax.OpAdd:
			other, err := hashToAdd(right)
			return left.Merge(other), true, err
		case syntax.OpSubtract:
			return withoutKeys(left, right), true, nil
		case syntax.OpShiftLeft:
			return nil, true, notApplicable(n.Left.Pos(), "<<", left)
		}
	case value.Binary:
		other, ok := right.(value.Binary)
		if !ok {
			err = errors.New("Can only append Binary to a Binary")
		}
		return left + other, n.Op == syntax.OpAdd, err
	}
	return nil, false, nil
}

// without drops items by Ruby's equality, where case counts but 1 is 1.0.
func without(items, dropped value.Array) value.Array {
	set := value.NewHash(len(dropped))
	for _, item := range dropped {
		set.Set(withWholeNumbers(item), value.Undef)
	}
	return slices.DeleteFunc(append(value.Array{}, items...), func(item value.Value) bool {
		_, drop := set.Get(withWholeNumbers(item))
		return drop
	})
}

// withWholeNumbers writes 1.0 as 1, in arrays too.
func withWholeNumbers(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Float:
		if whole := value.Int(v); math.Abs(float64(v)) < math.MaxInt64 && value.Float(whole) == v {
			return whole
		}
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = withWholeNumbers(item)
		}
		return items
	}
	return v
}

func withoutKeys(hash *value.Hash, keys value.Value) *value.Hash {
	dropped, ok := keys.(*value.Hash)
	if !ok {
		dropped = value.NewHash(0)
		for _, key := range itemsOf(keys) {
			dropped.Set(key, value.Undef)
		}
	}
	out := value.NewHash(hash.Len())
	for key, v := range hash.All() {
		if _, drop := dropped.Get(key); !drop {
			out.Set(key, v)
		}
	}
	return out
}

// hashToAdd reads the right side of hash + x: a hash, pairs, or keys and values in turn.
func hashToAdd(v value.Value) (*value.Hash, error) {
	if hash, ok := v.(*value.Hash); ok {
		return hash, nil
	}
	items, ok := v.(value.Array)
	if !ok {
		return nil, errors.New("Can only append Array or Hash to a Hash")
	}
	out := value.NewHash(len(items))
	if slices.ContainsFunc(items, func(item value.Value) bool { return item.Kind() != value.KindArray }) {
		if len(items)%2 != 0 {
			return nil, errors.New("odd number of arguments for Hash")
		}
		for pair := range slices.Chunk(items, 2) {
			out.Set(pair[0], pair[1])
		}
		return out, nil
	}
	for _, item := range items {
		switch pair := item.(value.Array); len(pair) {
		case 1:
			out.Set(pair[0], value.Undef)
		case 2:
			out.Set(pair[0], pair[1])
		default:
			return nil, errors.New("invalid number of elements in a pair for Hash (expected 1..2)")
		}
	}
	return out, nil
}

package interp

import "bunraku/internal/ruby/interp/syntax"

// numberStep evaluates arithmetic on variables and their items without making an object of any
// number. It changes nothing, and reports false if it meets what is not a small integer.
type numberStep func(f *frame) (Int, bool)

// withNumbers returns a step that tries an operation as arithmetic, or as adding a byte to a binary string, before the general way.
func withNumbers(n *syntax.Call, general step, depth int) step {
	target, isLocal := n.Receiver.(*syntax.Local)
	if n.Operator == syntax.Append && isLocal {
		return withBytes(n, target, general, depth)
	}
	number := prepareNumber(n, depth)
	if number == nil || n.Operator == syntax.Index {
		return general
	}
	return func(f *frame) (Object, error) {
		v, isNumber := number(f)
		if isNumber {
			return boxed(v), nil
		}
		return general(f)
	}
}

func withBytes(n *syntax.Call, target *syntax.Local, general step, depth int) step {
	number := prepareNumber(n.Args[0], depth)
	if number == nil {
		return general
	}
	return func(f *frame) (Object, error) {
		text, isString := f.slotOf(target).(*String)
		if !isString || !text.binary {
			return general(f)
		}
		v, isNumber := number(f)
		if !isNumber || v != Int(byte(v)) {
			return general(f)
		}
		f.vm.at = n.At
		text.appendByte(f.vm, byte(v))
		return text, nil
	}
}

// prepareNumber returns nil for a node that is not arithmetic.
func prepareNumber(n syntax.Node, depth int) numberStep {
	if depth > deepestStep {
		return nil
	}
	switch n := n.(type) {
	case *syntax.Local:
		return func(f *frame) (Int, bool) { return f.numberIn(n) }
	case *syntax.Integer:
		return func(*frame) (Int, bool) { return Int(n.Value), n.Big == nil }
	case *syntax.Sequence:
		if len(n.Items) == 1 {
			return prepareNumber(n.Items[0], depth+1)
		}
	case *syntax.Call:
		if n.Operator == syntax.Index {
			return prepareItem(n, depth+1)
		}
		if n.Operator != 0 && n.Operator <= syntax.Xor {
			return prepareArithmetic(n, depth+1)
		}
	}
	return nil
}

func (f *frame) numberIn(n *syntax.Local) (Int, bool) {
	v, isNumber := f.slotOf(n).(Int)
	return v, isNumber
}

// prepareItem reads an index that is a variable without a step of its own, which would double its time.
func prepareItem(n *syntax.Call, depth int) numberStep {
	holder, isLocal := n.Receiver.(*syntax.Local)
	variable, isVariable := n.Args[0].(*syntax.Local)
	index := prepareNumber(n.Args[0], depth)
	if !isLocal || index == nil {
		return nil
	}
	return func(f *frame) (i Int, isNumber bool) {
		if isVariable {
			i, isNumber = f.numberIn(variable)
		} else {
			i, isNumber = index(f)
		}
		list, isArray := f.slotOf(holder).(*Array)
		if !isArray || !isNumber {
			return 0, false
		}
		if uint(i) < uint(len(list.bytes)) {
			return Int(list.bytes[i]), true
		}
		i, isNumber = list.item(int(i)).(Int)
		return i, isNumber
	}
}

// prepareArithmetic does likewise for a variable on the left.
func prepareArithmetic(n *syntax.Call, depth int) numberStep {
	operator := n.Operator
	variable, isVariable := n.Receiver.(*syntax.Local)
	left, right := prepareNumber(n.Receiver, depth), prepareNumber(n.Args[0], depth)
	if left == nil || right == nil {
		return nil
	}
	return func(f *frame) (a Int, isNumber bool) {
		if isVariable {
			a, isNumber = f.numberIn(variable)
		} else {
			a, isNumber = left(f)
		}
		if !isNumber {
			return 0, false
		}
		b, isNumber := right(f)
		return calculate(operator, a, b), isNumber && isQuick(operator, a, b)
	}
}

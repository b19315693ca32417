package interp

import "bunraku/internal/ruby/interp/syntax"

// operation evaluates a call with one plain argument. The commonest operators of the
// core's classes, which code cannot redefine here, are answered without a call.
func (f *frame) operation(n *syntax.Call) (Object, error) {
	var left, right Object
	var err error
	operands := n.Operands
	if operands[0].Local != nil {
		left = f.local(operands[0].Local)
	} else {
		left, err = f.operand(&operands[0])
		if err != nil {
			return nil, err
		}
	}
	if operands[1].Local != nil {
		right = f.local(operands[1].Local)
	} else {
		if literal, isLiteral := operands[1].Node.(*syntax.String); isLiteral {
			f.vm.at = n.At
			if result := f.vm.withLiteral(n.Operator, left, literal.Text); result != nil {
				return result, nil
			}
		}
		right, err = f.operand(&operands[1])
		if err != nil {
			return nil, err
		}
	}
	f.vm.at = n.At
	number, isNumber := right.(Int)
	switch left := left.(type) {
	case Int:
		if isNumber && isQuick(n.Operator, left, number) {
			return integerOperation(n.Operator, left, number), nil
		}
	case *Array:
		if isNumber && n.Operator == syntax.Index {
			return left.At(int(number)), nil
		}
	case *String:
		if n.Operator == syntax.Append && f.vm.appendQuickly(left, right) {
			return left, nil
		}
	}
	return f.vm.sendOperator(n, left, right)
}

// withLiteral answers an operation without making an object of the string on its right, or returns Go's nil.
func (vm *VM) withLiteral(operator syntax.Operator, left Object, text string) Object {
	switch left := left.(type) {
	case *String:
		if operator == syntax.Append {
			left.Append(vm, &String{text: text})
			return left
		}
		if operator == syntax.Equal {
			return Bool(left.Equal(&String{text: text}))
		}
	case *Hash:
		if operator == syntax.Index && left.Default == nil && left.DefaultProc == nil {
			found, _ := left.Field(text)
			return found
		}
	}
	return nil
}

func (f *frame) operand(n *syntax.Operand) (result Object, err error) {
	if n.Operation == nil {
		return f.eval(n.Node)
	}
	if n.Operation.Arithmetic != 0 {
		if number, isNumber := f.arithmetic(n.Operation); isNumber {
			return boxed(number), nil
		}
	}
	f.vm.descend()
	result, err = f.operation(n.Operation)
	f.vm.expressions--
	return result, err
}

// arithmetic evaluates an operation on small integers without making an object of any. It gives up at anything else.
func (f *frame) arithmetic(n *syntax.Call) (Int, bool) {
	left, right := &n.Operands[0], &n.Operands[1]
	var a, b Int
	var isNumber bool
	if right.Local != nil {
		b, isNumber = f.local(right.Local).(Int)
	} else {
		b, isNumber = f.number(right)
	}
	switch {
	case !isNumber:
		return 0, false
	case n.Operator == syntax.Index:
		list, _ := f.local(left.Local).(*Array)
		return list.numberAt(int(b))
	case left.Local != nil:
		a, isNumber = f.local(left.Local).(Int)
	default:
		a, isNumber = f.number(left)
	}
	return calculate(n.Operator, a, b), isNumber && isQuick(n.Operator, a, b)
}

func (f *frame) number(n *syntax.Operand) (Int, bool) {
	if n.Operation != nil {
		return f.arithmetic(n.Operation)
	}
	literal := n.Node.(*syntax.Integer)
	return Int(literal.Value), literal.Big == nil
}

func calculate(operator syntax.Operator, a, b Int) Int {
	switch operator {
	case syntax.Plus:
		return a + b
	case syntax.Minus:
		return a - b
	}
	return a ^ b
}

func (vm *VM) sendOperator(n *syntax.Call, left, right Object) (Object, error) {
	height := len(vm.stack)
	vm.stack = append(vm.stack, right)
	result, err := vm.sendAt(n, left, &arguments{list: vm.stack[height : height+1 : height+1]})
	vm.popTo(height)
	return result, err
}

// appendQuickly reports false if the method has to be called.
func (vm *VM) appendQuickly(s *String, added Object) bool {
	switch added := added.(type) {
	case *String:
		s.Append(vm, added)
		return true
	case Int:
		if s.binary && added == Int(byte(added)) {
			s.appendByte(vm, byte(added))
			return true
		}
	}
	return false
}

// isQuick holds for numbers whose sum and difference cannot overflow.
func isQuick(operator syntax.Operator, a, b Int) bool {
	return operator <= syntax.Equal && a == Int(int32(a)) && b == Int(int32(b))
}

func integerOperation(operator syntax.Operator, a, b Int) Object {
	switch operator {
	case syntax.Plus, syntax.Minus, syntax.Xor:
		return boxed(calculate(operator, a, b))
	case syntax.Less:
		return Bool(a < b)
	case syntax.Greater:
		return Bool(a > b)
	}
	return Bool(a == b)
}

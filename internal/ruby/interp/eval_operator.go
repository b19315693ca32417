package interp

import "bunraku/internal/ruby/interp/syntax"

// operation evaluates a call with one plain argument. The commonest operators of the
// core's classes, which code cannot redefine here, are answered without a call.
func (f *frame) operation(n *syntax.Call) (Object, error) {
	vm := f.vm
	var operands [2]Object
	for i := range operands {
		operand := &n.Operands[i]
		if operand.Local != nil {
			operands[i] = f.local(operand.Local)
			continue
		}
		var err error
		vm.descend()
		if operand.Operation != nil {
			operands[i], err = f.operation(operand.Operation)
		} else {
			operands[i], err = f.eval(operand.Node)
		}
		vm.expressions--
		if err != nil {
			return nil, err
		}
	}
	vm.at = n.At
	result := vm.shortcut(n.Operator, operands[0], operands[1])
	if result != nil {
		return result, nil
	}
	return vm.sendOperator(n, operands[0], operands[1])
}

func (vm *VM) sendOperator(n *syntax.Call, left, right Object) (Object, error) {
	height := len(vm.stack)
	vm.stack = append(vm.stack, right)
	result, err := vm.sendAt(n, left, arguments{list: vm.stack[height : height+1 : height+1]})
	vm.popTo(height)
	return result, err
}

// shortcut returns Go's nil if the method has to be called.
func (vm *VM) shortcut(operator syntax.Operator, left, right Object) Object {
	number, isNumber := right.(Int)
	switch left := left.(type) {
	case Int:
		if isNumber {
			return integerShortcut(operator, left, number)
		}
	case *Array:
		if isNumber && operator == syntax.Index {
			return left.At(int(number))
		}
	case *String:
		if operator == syntax.Append {
			return vm.appendShortcut(left, right)
		}
	}
	return nil
}

func (vm *VM) appendShortcut(s *String, right Object) Object {
	switch right := right.(type) {
	case *String:
		s.Append(vm, right)
		return s
	case Int:
		if s.binary && right == Int(byte(right)) {
			vm.modify(&s.Header, s)
			s.appendByte(vm, byte(right))
			return s
		}
	}
	return nil
}

func integerShortcut(operator syntax.Operator, a, b Int) Object {
	// Neither a sum nor a difference of such numbers can overflow.
	small := a == Int(int32(a)) && b == Int(int32(b))
	switch {
	case operator == syntax.Plus && small:
		return a + b
	case operator == syntax.Minus && small:
		return a - b
	case operator == syntax.Xor:
		return a ^ b
	case operator == syntax.Less:
		return Bool(a < b)
	case operator == syntax.Greater:
		return Bool(a > b)
	case operator == syntax.Equal:
		return Bool(a == b)
	}
	return nil
}

package interp

import "bunraku/internal/ruby/interp/syntax"

// operation evaluates a call with one plain argument. The commonest operators of the
// core's classes, which code cannot redefine here, are answered without a call.
func (f *frame) operation(n *syntax.Call) (Object, error) {
	vm := f.vm
	left, err := f.eval(n.Receiver)
	if err != nil {
		return nil, err
	}
	if literal, isLiteral := n.Args[0].(*syntax.String); isLiteral {
		vm.at = n.At
		if result := vm.withLiteral(n.Operator, left, literal.Text); result != nil {
			return result, nil
		}
	}
	right, err := f.eval(n.Args[0])
	if err != nil {
		return nil, err
	}
	vm.at = n.At
	result := vm.quickly(n.Operator, left, right)
	if result != nil {
		return result, nil
	}
	height := len(vm.stack)
	result, err = vm.sendAt(n, left, &arguments{list: vm.pushOne(right)})
	vm.popTo(height)
	return result, err
}

// quickly answers an operation without a call, or returns Go's nil.
func (vm *VM) quickly(operator syntax.Operator, left, right Object) Object {
	number, isNumber := right.(Int)
	switch left := left.(type) {
	case Int:
		if isNumber && isQuick(operator, left, number) {
			return integerOperation(operator, left, number)
		}
	case *Array:
		if isNumber && operator == syntax.Index {
			return left.At(int(number))
		}
	case *String:
		added, isString := right.(*String)
		if isString && operator == syntax.Append {
			left.Append(vm, added)
			return left
		}
	}
	return nil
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

func calculate(operator syntax.Operator, a, b Int) Int {
	switch operator {
	case syntax.Plus:
		return a + b
	case syntax.Minus:
		return a - b
	}
	return a ^ b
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

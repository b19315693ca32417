package interp

import (
	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp/syntax"
)

// mostExpressions keeps the evaluator within Go's stack, whatever the limit on recursion is.
const mostExpressions = 200_000

func (vm *VM) descend() {
	vm.expressions++
	if vm.expressions > mostExpressions {
		stopRecursion()
	}
}

func stopRecursion() { stop("nests too deeply", limit.Recursion) }

// eval itself has only the commonest nodes, which keeps it small and so quick to enter.
func (f *frame) eval(n syntax.Node) (result Object, err error) {
	vm := f.vm
	switch n := n.(type) {
	case *syntax.Local:
		return f.local(n), nil
	case *syntax.Nil:
		return Nil, nil
	case *syntax.Self:
		return f.self, nil
	case *syntax.InstanceVariable:
		vm.at = n.At
		return vm.InstanceVariable(f.self, n.Name), nil
	case *syntax.Call:
		vm.descend()
		if n.Operator != 0 {
			result, err = f.operation(n)
		} else {
			result, err = f.methodCall(n)
		}
	case *syntax.Sequence:
		vm.descend()
		result, err = f.sequence(n)
	case *syntax.If:
		vm.descend()
		result, err = f.conditional(n)
	case *syntax.Assign:
		vm.descend()
		result, err = f.assignment(n)
	default:
		vm.descend()
		result, err = f.evalOther(n)
	}
	vm.expressions--
	return result, err
}

func (f *frame) evalOther(n syntax.Node) (Object, error) {
	switch n := n.(type) {
	case *syntax.String:
		return f.stringLiteral(n), nil
	case *syntax.Bool:
		return Bool(n.Value), nil
	case *syntax.Integer:
		return integerLiteral(n), nil
	case *syntax.Float:
		return Float(n.Value), nil
	case *syntax.Symbol:
		return Symbol(n.Name), nil
	case *syntax.ClassVariable:
		return f.classVariable(n.Name), nil
	case *syntax.Global:
		return f.global(n), nil
	case *syntax.Lambda:
		return f.lambda(n), nil
	case *syntax.And:
		return f.shortCircuit(n.Left, n.Right, false)
	case *syntax.Or:
		return f.shortCircuit(n.Left, n.Right, true)
	case *syntax.Not:
		holds, err := f.test(n.Value)
		return Bool(!holds), err
	case *syntax.Constant:
		return f.constant(n)
	case *syntax.Update:
		return f.update(n)
	case *syntax.NamedMatch:
		return f.namedMatch(n)
	case *syntax.Interpolation:
		return f.interpolation(n)
	case *syntax.Regexp:
		return f.pattern(n)
	case *syntax.Array:
		items, err := f.list(n.Items)
		return NewArray(items), err
	case *syntax.Hash:
		return f.hash(n)
	case *syntax.Range:
		return f.span(n)
	case *syntax.Case:
		return f.selection(n)
	case *syntax.While:
		return f.while(n)
	case *syntax.For:
		return f.forLoop(n)
	case *syntax.Begin:
		return f.protected(n)
	case *syntax.Jump:
		return nil, f.jump(n)
	case *syntax.Yield:
		return f.yield(n)
	case *syntax.Super:
		return f.super(n)
	case *syntax.Defined:
		return f.defined(n.Value)
	}
	return f.evalDefinition(n)
}

func (f *frame) evalDefinition(n syntax.Node) (Object, error) {
	switch n := n.(type) {
	case *syntax.Def:
		return f.def(n)
	case *syntax.Class:
		return f.class(n)
	case *syntax.SingletonClass:
		return f.singletonClass(n)
	case *syntax.Alias:
		f.vm.alias(f.target(), n.New, n.Old)
		return Nil, nil
	case *syntax.Unsupported:
		f.vm.at = n.At
		Decline("%s", n.Reason)
	}
	Decline("a splat or a list of targets where a value belongs")
	return nil, nil
}

func (f *frame) test(n syntax.Node) (bool, error) {
	v, err := f.eval(n)
	return err == nil && Truthy(v), err
}

func (f *frame) sequence(n *syntax.Sequence) (result Object, err error) {
	for _, item := range n.Items {
		result, err = f.eval(item)
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

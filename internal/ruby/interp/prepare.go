package interp

import "bunraku/internal/ruby/interp/syntax"

// Most of a module's Ruby runs once or twice, so the evaluator walks the tree. A method, block or loop
// that runs often is prepared: its commonest nodes become closures that have made their choices already.
// Those belong to one VM, so each can remember what it last found. Any other node is still walked.

// step evaluates one prepared node.
type step func(f *frame) (Object, error)

// usualWarmUp is how many runs it takes to repay the preparing of a routine.
const usualWarmUp = 64

// deepestStep bounds the nesting of steps, which are not counted among the VM's expressions one by one.
const deepestStep = 12

// PrepareAtOnce has code prepared before its first run, so that tests reach that way of running it.
func (vm *VM) PrepareAtOnce() { vm.warmUp = 0 }

// usage counts the runs of some code, and has its step once they are many.
type usage struct {
	runs int
	step step
}

// evalUsed is eval for a node whose runs are counted.
func (f *frame) evalUsed(n syntax.Node, u *usage) (Object, error) {
	if u.step != nil {
		return u.step(f)
	}
	u.runs++
	if u.runs <= f.vm.warmUp {
		return f.eval(n)
	}
	u.step = prepare(n, 0)
	return u.step(f)
}

// prepare returns the step for a node that has depth steps around it.
func prepare(n syntax.Node, depth int) step {
	if depth == deepestStep {
		return walked(n)
	}
	depth++
	switch n := n.(type) {
	case *syntax.Local:
		return func(f *frame) (Object, error) { return f.local(n), nil }
	case *syntax.Nil:
		return fixed(Nil)
	case *syntax.Integer:
		return fixed(integerLiteral(n))
	case *syntax.String:
		return func(f *frame) (Object, error) { return f.stringLiteral(n), nil }
	case *syntax.Constant:
		site := new(siteCache)
		return func(f *frame) (Object, error) { return f.constantAt(n, site) }
	case *syntax.Sequence:
		return prepareSequence(n, depth)
	case *syntax.If:
		return prepareConditional(n, depth)
	case *syntax.Assign:
		return prepareAssignment(n, depth)
	case *syntax.Call:
		return prepareCall(n, depth)
	}
	return walked(n)
}

func prepareAll(nodes []syntax.Node, depth int) []step {
	steps := make([]step, len(nodes))
	for i, n := range nodes {
		steps[i] = prepare(n, depth)
	}
	return steps
}

func walked(n syntax.Node) step {
	return func(f *frame) (Object, error) { return f.eval(n) }
}

func fixed(v Object) step {
	return func(*frame) (Object, error) { return v, nil }
}

func prepareSequence(n *syntax.Sequence, depth int) step {
	steps := prepareAll(n.Items, depth)
	if len(steps) == 1 {
		return steps[0]
	}
	return func(f *frame) (result Object, err error) {
		for _, next := range steps {
			result, err = next(f)
			if err != nil {
				return nil, err
			}
		}
		return result, nil
	}
}

func prepareConditional(n *syntax.If, depth int) step {
	condition, then, otherwise := prepare(n.Condition, depth), prepare(n.Then, depth), prepare(n.Else, depth)
	return func(f *frame) (Object, error) {
		v, err := condition(f)
		switch {
		case err != nil:
			return nil, err
		case Truthy(v):
			return then(f)
		}
		return otherwise(f)
	}
}

func prepareAssignment(n *syntax.Assign, depth int) step {
	target, isLocal := n.Target.(*syntax.Local)
	if !isLocal {
		return walked(n)
	}
	source := prepare(n.Value, depth)
	return func(f *frame) (Object, error) {
		v, err := source(f)
		if err == nil {
			f.setLocal(target, v)
		}
		return v, err
	}
}

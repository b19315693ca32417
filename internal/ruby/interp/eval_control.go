package interp

import "bunraku/internal/ruby/interp/syntax"

func (f *frame) conditional(n *syntax.If) (Object, error) {
	holds, err := f.test(n.Condition)
	switch {
	case err != nil:
		return nil, err
	case holds:
		return f.eval(n.Then)
	}
	return f.eval(n.Else)
}

// shortCircuit evaluates the right only if the left's truth is not the one that decides.
func (f *frame) shortCircuit(left, right syntax.Node, decides bool) (Object, error) {
	v, err := f.eval(left)
	if err != nil || Truthy(v) == decides {
		return v, err
	}
	return f.eval(right)
}

func (f *frame) selection(n *syntax.Case) (Object, error) {
	var subject Object
	if n.Subject != nil {
		var err error
		subject, err = f.eval(n.Subject)
		if err != nil {
			return nil, err
		}
	}
	for _, when := range n.Whens {
		selected, err := f.anySelects(when.Tests, subject)
		if err != nil {
			return nil, err
		}
		if selected {
			return f.eval(when.Body)
		}
	}
	return f.eval(n.Else)
}

// anySelects evaluates tests until one selects the subject. Without a subject, that is one that is true.
func (f *frame) anySelects(tests []syntax.Node, subject Object) (bool, error) {
	for i := range tests {
		patterns, err := f.list(tests[i : i+1])
		if err != nil {
			return false, err
		}
		for _, pattern := range patterns {
			selected := Truthy(pattern)
			if subject != nil {
				selected, err = f.vm.CaseEqual(pattern, subject)
			}
			if selected || err != nil {
				return selected, err
			}
		}
	}
	return false, nil
}

func (f *frame) while(n *syntax.While) (Object, error) {
	f.loops++
	var err error
	var condition, body usage
	for first := n.BodyFirst; err == nil; first = false {
		f.vm.Spend(1)
		holds := first
		if !first {
			var v Object
			v, err = f.evalUsed(n.Condition, &condition)
			holds = err == nil && Truthy(v)
		}
		if holds {
			_, err = f.evalUsed(n.Body, &body)
		} else if err == nil {
			break
		}
		if asJump(err, jumpNext) != nil {
			err = nil
		}
	}
	f.loops--
	return loopResult(Nil, err)
}

func loopResult(result Object, err error) (Object, error) {
	broken := asJump(err, jumpBreakLoop)
	if broken != nil {
		return broken.value, nil
	}
	return result, err
}

// forLoop is each with a block that has no variables of its own.
func (f *frame) forLoop(n *syntax.For) (Object, error) {
	source, err := f.eval(n.Source)
	if err != nil {
		return nil, err
	}
	block := &Proc{arity: 1, frame: f}
	block.native = func(given arguments) (Object, error) {
		if len(given.list) != 1 {
			Decline("for over several values at a time")
		}
		caller := f.vm.frame
		f.vm.frame = f
		result, err := f.forRound(n, given.list[0])
		f.vm.frame = caller
		broken := asJump(err, jumpBreakLoop)
		if broken != nil {
			// It may have to pass through loops in the method each.
			return nil, &jump{kind: jumpBreakBlock, value: broken.value, block: block}
		}
		return result, err
	}
	result, err := f.vm.send(source, "each", arguments{block: block}, false)
	return afterBlock(block, result, err)
}

func (f *frame) forRound(n *syntax.For, item Object) (Object, error) {
	if err := f.assign(n.Target, item); err != nil {
		return nil, err
	}
	f.loops++
	result, err := f.eval(n.Body)
	f.loops--
	next := asJump(err, jumpNext)
	if next != nil {
		return next.value, nil
	}
	return result, err
}

// jump returns the error that carries control away.
func (f *frame) jump(n *syntax.Jump) error {
	v, err := f.eval(n.Value)
	switch {
	case err != nil:
		return err
	case n.Keyword == "retry" && f.vm.rescued != nil:
		return &jump{kind: jumpRetry, frame: f}
	case n.Keyword == "return":
		return &jump{kind: jumpReturn, value: v, frame: f.returnTarget()}
	case n.Keyword == "next" && f.loops > 0:
		return &jump{kind: jumpNext, value: v}
	case n.Keyword == "break" && f.loops > 0:
		return &jump{kind: jumpBreakLoop, value: v}
	case n.Keyword == "retry" || f.proc == nil:
	case n.Keyword == "next" && IsNil(v):
		if f.skip == nil {
			f.skip = &jump{kind: jumpReturn, value: Nil, frame: f}
		}
		return f.skip
	case n.Keyword == "next" || f.strict:
		return &jump{kind: jumpReturn, value: v, frame: f}
	case f.proc.literal:
		return &jump{kind: jumpBreakBlock, value: v, block: f.proc}
	}
	Decline("%s where it has nothing to end", n.Keyword)
	return nil
}

func (f *frame) returnTarget() *frame {
	target := f
	for !target.strict && target.outer != nil {
		target = target.outer
	}
	endsFile := target == f && f.self == Object(f.vm.main) && f.nesting == nil
	if target.ended || !target.strict && !endsFile {
		Decline("return where it has nothing to end")
	}
	return target
}

func (f *frame) protected(n *syntax.Begin) (Object, error) {
	result, err := f.rescuing(n)
	if n.Ensure == nil {
		return result, err
	}
	before := f.vm.rescued
	raised := Rescue(err, ExceptionClass)
	if raised != nil {
		f.vm.rescued = raised
	}
	_, ensureErr := f.eval(n.Ensure)
	f.vm.rescued = before
	if ensureErr != nil {
		return nil, ensureErr
	}
	return result, err
}

func (f *frame) rescuing(n *syntax.Begin) (Object, error) {
	for {
		f.vm.rescues += len(n.Rescues)
		result, err := f.eval(n.Body)
		f.vm.rescues -= len(n.Rescues)
		if err == nil && n.Else != nil {
			return f.eval(n.Else)
		}
		raised := Rescue(err, ExceptionClass)
		if raised == nil {
			return result, err
		}
		before := f.vm.rescued
		f.vm.rescued = raised
		result, err = f.handle(n.Rescues, raised)
		f.vm.rescued = before
		again := asJump(err, jumpRetry)
		if again == nil || again.frame != f {
			return result, err
		}
		f.vm.Spend(1)
	}
}

func (f *frame) handle(clauses []syntax.Rescue, raised *Exception) (Object, error) {
	for _, clause := range clauses {
		handles, err := f.handles(clause, raised)
		if err == nil && handles && clause.Target != nil {
			err = f.assign(clause.Target, raised)
		}
		if err != nil {
			return nil, err
		}
		if handles {
			return f.eval(clause.Body)
		}
	}
	return nil, raised
}

func (f *frame) handles(clause syntax.Rescue, raised *Exception) (bool, error) {
	if clause.Classes == nil {
		return IsA(raised, StandardError), nil
	}
	for i := range clause.Classes {
		listed, err := f.list(clause.Classes[i : i+1])
		if err != nil {
			return false, err
		}
		for _, named := range listed {
			class, isClass := named.(*Class)
			if !isClass {
				Decline("rescue of %s", describe(named))
			}
			handles, err := f.vm.CaseEqual(class, raised)
			if handles || err != nil {
				return handles, err
			}
		}
	}
	return false, nil
}

package eval

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Eval returns the value of an expression. An error says where it happened.
func (s *Scope) Eval(n syntax.Node) (value.Value, error) {
	s.ev.expressions++
	v, err := s.eval(n)
	s.ev.expressions--
	if err != nil {
		return nil, While(describe(n), n.Pos(), err)
	}
	return v, nil
}

// Run evaluates the body of a class, define or node. In the first two, which
// mayLeave, return() and next() end it early.
func (s *Scope) Run(body *syntax.Block, mayLeave bool) error {
	if err := s.ev.enter(); err != nil {
		return err
	}
	defer s.ev.leave()
	_, err := s.block(body)
	if jump := fn.AsJump(err); jump != nil && mayLeave && jump.Kind != fn.Break {
		return nil
	}
	return err
}

func (s *Scope) eval(n syntax.Node) (value.Value, error) {
	switch n := n.(type) {
	case *syntax.Literal:
		return n.Value, nil
	case *syntax.Name:
		return n.Value, nil
	case *syntax.Regexp:
		return n.Value, nil
	case *syntax.Variable:
		return s.Lookup(n.Name, n.At)
	case *syntax.TypeName:
		return s.typeName(n)
	case *syntax.Interpolation:
		return s.interpolate(n)
	case *syntax.Heredoc:
		return s.heredoc(n)
	case *syntax.Array:
		if n.Const != nil {
			return n.Const, nil
		}
		return s.ev.admit(s.unfold(make(value.Array, 0, len(n.Items)), n.Items))
	case *syntax.Hash:
		return s.hash(n)
	case *syntax.Block:
		return s.block(n)
	case *syntax.Paren:
		return s.Eval(n.X)
	case *syntax.Not:
		holds, err := s.holds(n.X)
		return value.Bool(!holds), err
	case *syntax.Negate:
		return s.negate(n)
	case *syntax.Splat:
		return s.splat(n)
	case *syntax.Binary:
		return s.binary(n)
	case *syntax.Assign:
		return s.assignment(n)
	case *syntax.Access:
		return s.access(n)
	case *syntax.Call:
		return s.call(n)
	case *syntax.If:
		return s.branch(n)
	case *syntax.Case:
		return s.caseOf(n)
	case *syntax.Selector:
		return s.selector(n)
	case *syntax.RenderText:
		return value.Undef, s.render(value.String(n.Text))
	case *syntax.Render:
		v, err := s.Eval(n.X)
		if err != nil {
			return nil, err
		}
		return value.Undef, s.render(v)
	case *syntax.Resource, *syntax.Defaults, *syntax.Override, *syntax.Collect, *syntax.Relationship:
		return s.owner.Evaluate(n)
	case syntax.Definition:
		return value.Undef, nil
	}
	return nil, fmt.Errorf("a %T has no value", n)
}

func (s *Scope) block(n *syntax.Block) (value.Value, error) {
	var last value.Value = value.Undef
	for _, statement := range n.Statements {
		var err error
		if last, err = s.Eval(statement); err != nil {
			return nil, err
		}
	}
	return last, nil
}

func (s *Scope) holds(n syntax.Node) (bool, error) {
	v, err := s.Eval(n)
	return err == nil && value.Truthy(v), err
}

func (s *Scope) interpolate(n *syntax.Interpolation) (value.Value, error) {
	var room [8]string
	parts, length := room[:0], 0
	for _, part := range n.Parts {
		v, err := s.Eval(part)
		if err != nil {
			return nil, err
		}
		text := v.String()
		parts, length = append(parts, text), length+len(text)
	}
	if err := s.ev.allow(length); err != nil {
		return nil, Errorf(n.Pos(), "%w", err)
	}
	return value.String(s.ev.join(parts)), nil
}

func (s *Scope) heredoc(n *syntax.Heredoc) (value.Value, error) {
	text, err := s.Eval(n.Text)
	if _, checked := n.Text.(*syntax.Literal); err != nil || checked {
		return text, err
	}
	if err := syntax.CheckText(n.Syntax, text.String()); err != nil {
		return nil, Errorf(n.Text.Pos(), "%w", err)
	}
	return text, nil
}

func (s *Scope) hash(n *syntax.Hash) (value.Value, error) {
	if n.Const != nil {
		return n.Const, nil
	}
	out := value.NewHash(len(n.Entries))
	for i := range n.Entries {
		key, err := s.Eval(n.Entries[i].Key)
		if err != nil {
			return nil, err
		}
		v, err := s.Eval(n.Entries[i].Value)
		if err != nil {
			return nil, err
		}
		out.Set(key, v)
	}
	return s.ev.admit(out, nil)
}

func unparen(n syntax.Node) syntax.Node {
	for {
		paren, ok := n.(*syntax.Paren)
		if !ok {
			return n
		}
		n = paren.X
	}
}

// unfold appends the values of a list, in which *x stands for the items of x.
func (s *Scope) unfold(out value.Array, items []syntax.Node) (value.Array, error) {
	for _, item := range items {
		v, err := s.Eval(item)
		if err != nil {
			return nil, err
		}
		if _, isSplat := unparen(item).(*syntax.Splat); isSplat {
			out = append(out, v.(value.Array)...)
		} else {
			out = append(out, v)
		}
	}
	return out, nil
}

func (s *Scope) splat(n *syntax.Splat) (value.Array, error) {
	v, err := s.Eval(n.X)
	if err != nil || v == value.Undef {
		return value.Array{}, err
	}
	if v.Kind() == value.KindIterator {
		iterator, _ := datatype.Iterate(v)
		if err := iterator.Check(); err != nil {
			return nil, err
		}
		return iterator.Array(), nil
	}
	return itemsOf(v), nil
}

// itemsOf returns what a value adds to an array: a hash its pairs, a scalar itself.
func itemsOf(v value.Value) value.Array {
	switch v := v.(type) {
	case value.Array:
		return v
	case *value.Hash:
		pairs := make(value.Array, v.Len())
		for i, p := range v.Pairs() {
			pairs[i] = value.Array{p.Key, p.Value}
		}
		return pairs
	}
	return value.Array{v}
}

func (s *Scope) assignment(n *syntax.Assign) (value.Value, error) {
	v, err := s.Eval(n.Value)
	if err == nil {
		err = s.assign(n, n.Target, v)
	}
	if err != nil {
		return nil, err
	}
	s.noteAlias(n, v)
	return v, nil
}

func (s *Scope) assign(n *syntax.Assign, target syntax.Node, v value.Value) error {
	switch target := target.(type) {
	case *syntax.Variable:
		if err := s.SetVariable(target.Name, v); err != nil {
			return Errorf(n.At, "%w", err)
		}
		return nil
	case *syntax.Array:
		values, err := s.distribute(n.At, target.Items, v)
		for i := 0; err == nil && i < len(values); i++ {
			err = s.assign(n, target.Items[i], values[i])
		}
		return err
	}
	return errors.New("Illegal attempt to assign to something that is not a variable")
}

// distribute returns a value for each target of [$a, $b] = v.
func (s *Scope) distribute(pos diag.Pos, targets []syntax.Node, v value.Value) (value.Array, error) {
	hash, isHash := v.(*value.Hash)
	class, isRef := v.(value.Ref)
	if !isHash && (!isRef || class.Type != "Class") {
		values := itemsOf(v)
		if len(values) != len(targets) {
			return nil, Errorf(pos, "Mismatched number of assignable entries and values, expected %d, got %d", len(targets), len(values))
		}
		return values, nil
	}
	if !isHash && s.owner.Resource(class) == nil {
		return nil, Errorf(pos, "Resource not found: Class['%s']", strings.ToLower(class.Title))
	}
	values := make(value.Array, len(targets))
	for i, target := range targets {
		name, found := targetName(target), false
		if isHash {
			values[i], found = hash.Get(name)
			if !found {
				return nil, Errorf(pos, "No value for required key '%s' in assignment to variables from hash", name)
			}
			continue
		}
		qualified := strings.ToLower(class.Title) + "::" + name.String()
		values[i], found = s.Variable(qualified)
		if !found {
			return nil, Errorf(target.Pos(), "No value for required variable '$%s' in assignment to variables from class reference", qualified)
		}
	}
	return values, nil
}

// targetName returns a variable's name, or for a list of targets the list of their names.
func targetName(target syntax.Node) value.Value {
	switch target := target.(type) {
	case *syntax.Variable:
		return value.String(target.Name)
	case *syntax.Array:
		names := make(value.Array, len(target.Items))
		for i, item := range target.Items {
			names[i] = targetName(item)
		}
		return names
	}
	return value.Undef
}

func (s *Scope) binary(n *syntax.Binary) (value.Value, error) {
	left, err := s.Eval(n.Left)
	if err != nil {
		return nil, err
	}
	if n.Op == syntax.OpAnd || n.Op == syntax.OpOr {
		holds := value.Truthy(left)
		if holds == (n.Op == syntax.OpAnd) {
			holds, err = s.holds(n.Right)
		}
		return value.Bool(holds), err
	}
	right, err := s.Eval(n.Right)
	if err != nil {
		return nil, err
	}
	var holds bool
	switch n.Op {
	case syntax.OpEqual, syntax.OpNotEqual:
		holds = datatype.Equals(left, right) == (n.Op == syntax.OpEqual)
	case syntax.OpLess, syntax.OpLessEqual, syntax.OpGreater, syntax.OpGreaterEqual:
		if holds, err = datatype.Compare(n.Op.String(), left, right); err != nil {
			err = Errorf(n.At, "Comparison of: %s %s %s, is not possible. Caused by '%w'.", label(left), n.Op, label(right), cmp.Or(errors.Unwrap(err), err))
		}
	case syntax.OpMatch, syntax.OpNotMatch:
		holds, err = s.matchOperator(n, left, right)
		holds = holds == (n.Op == syntax.OpMatch)
	case syntax.OpIn:
		holds, err = s.Contains(right, left)
	default:
		return s.calculate(n, left, right)
	}
	return value.Bool(holds), err
}

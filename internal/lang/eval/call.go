package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// functionKey holds the calling file, because modules may each ship a function of one name.
type functionKey struct {
	name string
	from *diag.Source
}

// callWithRoom lets most calls and their arguments take one allocation.
type callWithRoom struct {
	fn.Call
	room [2]value.Value
}

func (s *Scope) call(n *syntax.Call) (value.Value, error) {
	made := &callWithRoom{Call: fn.Call{Pos: n.At, Scope: s}}
	c := &made.Call
	if n.Lambda != nil {
		c.Block = &closure{scope: s, name: "lambda", params: n.Lambda.Params, returns: n.Lambda.Returns, body: n.Lambda.Body}
	}
	name, args := "new", slices.Grow(value.Array(made.room[:0]), len(n.Args))
	if named, ok := n.Func.(*syntax.Name); ok {
		name = named.Text
	} else {
		t, err := s.Eval(n.Func)
		if err != nil {
			return nil, err
		}
		args = append(args, t)
	}
	var err error
	if c.Args, err = s.arguments(name, args, n.Args); err != nil {
		return nil, err
	}
	if n.Method && len(c.Args) > 0 {
		if v, handled, err := callMethod(name, c); handled {
			return v, err
		}
	}
	f, err := s.ev.function(name, n.At.Source)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, Suggest(Errorf(n.At, "Unknown function: '%s'.", name), name, s.ev.functionNames(name))
	}
	result, err := s.ev.invoke(f, c)
	s.applyChanges(n.Args, c.Changes)
	return result, err
}

// arguments evaluates a call's arguments. Where dig() or get() descend into
// $facts, it passes only the fact that they start with.
func (s *Scope) arguments(name string, args value.Array, nodes []syntax.Node) (value.Array, error) {
	if len(nodes) < 2 || !isFacts(nodes[0]) || name != "dig" && name != "get" || s.ev.defined[name] != nil {
		return s.unfold(args, nodes)
	}
	args, err := s.unfold(append(args, value.Undef), nodes[1:])
	if err != nil {
		return nil, err
	}
	path, _ := append(args[1:len(args):len(args)], value.Undef)[0].(value.String)
	first := string(path)
	if name == "get" {
		first = firstSegment(first)
	}
	args[0] = s.factsWith(first)
	return args, nil
}

// firstSegment returns the first key of a dotted path, or "" if it is not a plain word.
func firstSegment(path string) string {
	first, _, _ := strings.Cut(path, ".")
	if strings.ContainsAny(first, "'\" \t\n") {
		return ""
	}
	return first
}

// factsWith returns as much of $facts as holds one fact; for no name, all of it.
func (s *Scope) factsWith(name string) *value.Hash {
	if name == "" {
		return s.ev.Facts.All()
	}
	part := value.NewHash(1)
	if v, ok := s.Fact(name); ok {
		part.SetField(name, v)
	}
	return part
}

// callMethod handles the receivers that have members of their own.
func callMethod(name string, c *fn.Call) (v value.Value, handled bool, err error) {
	receiver := c.Args[0]
	if object, ok := receiver.(fn.Receiver); ok {
		if method := object.Method(name); method != nil {
			c.Args = c.Args[1:]
			v, err = method.Call(c)
			return v, true, err
		}
	}
	if receiver.Kind() < value.KindDeferred || len(c.Args) > 1 {
		return nil, false, nil
	}
	v, handled = datatype.Member(receiver, name)
	return v, handled, nil
}

func (e *Evaluator) invoke(f *fn.Func, c *fn.Call) (value.Value, error) {
	if err := e.enter(); err != nil {
		return nil, err
	}
	defer e.leave()
	result, err := f.Call(c)
	_, isIterator := result.(*datatype.Iterator)
	e.madeIterator = e.madeIterator || isIterator
	return e.admit(result, err)
}

// HasMadeIterator reports whether any value can hold an Iterator. Each begins as a function's result, and few compiles have one.
func (e *Evaluator) HasMadeIterator() bool { return e.madeIterator }

// Call implements fn.Scope.
func (s *Scope) Call(pos diag.Pos, name string, args []value.Value, block fn.Block) (value.Value, error) {
	f, err := s.ev.function(name, pos.Source)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, Suggest(fmt.Errorf("Unknown function '%s'", name), name, s.ev.functionNames(name))
	}
	return s.ev.invoke(f, &fn.Call{Args: args, Block: block, Pos: pos, Scope: s})
}

// Function implements fn.Scope.
func (s *Scope) Function(name string) (*fn.Func, error) { return s.ev.function(name, nil) }

// DefinesFunction reports whether a manifest that has been read defines a function, which then hides any module's.
func (s *Scope) DefinesFunction(name string) bool { return s.ev.defined[name] != nil }

func (e *Evaluator) function(name string, from *diag.Source) (*fn.Func, error) {
	if f := e.functions[name]; f != nil {
		return f, nil
	}
	if f := e.rivals[functionKey{name, from}]; f != nil {
		return f, nil
	}
	f, hasRivals, err := e.loadFunction(strings.ToLower(strings.TrimPrefix(name, "::")), from)
	switch {
	case f == nil || err != nil:
	case hasRivals:
		e.rivals[functionKey{name, from}] = f
	default:
		e.functions[name] = f
	}
	return f, err
}

func (e *Evaluator) loadFunction(name string, from *diag.Source) (f *fn.Func, hasRivals bool, err error) {
	if def := e.defined[name]; def != nil {
		return e.puppetFunction(def), false, nil
	}
	for _, library := range e.Libraries {
		if f, err := library.Find(name); f != nil || err != nil {
			return f, false, err
		}
	}
	found, err := e.Loader.Function(name, e.Loader.ModuleOf(diag.Pos{Source: from}.File()))
	switch {
	case found == nil && err == nil && e.Fallback != nil:
		f, err = e.Fallback.Find(name)
		return f, false, err
	case found == nil:
		return nil, false, LoadError(err)
	case found.Ruby == nil:
		return e.puppetFunction(found.Def), false, e.noticeFile(found.File)
	}
	f = e.plugins[found.Ruby.Path]
	if f == nil {
		if f, err = e.Ruby.Function(found.Ruby); err != nil {
			return nil, false, err
		}
		e.plugins[found.Ruby.Path] = f
	}
	return f, found.HasRivals, nil
}

func (e *Evaluator) functionNames(near string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(e.defined)), e.Loader.FunctionNames(near))
	for _, library := range e.Libraries {
		names = append(names, library.Names()...)
	}
	return names
}

package interp

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value/regexp"
	"bunraku/internal/value/rubyfmt"
)

func integerLiteral(n *syntax.Integer) Object {
	if n.Big != nil {
		return &BigInt{Value: n.Big}
	}
	return boxed(Int(n.Value))
}

func (f *frame) stringLiteral(n *syntax.String) *String {
	return &String{Header: Header{frozen: f.program.FrozenStrings}, text: n.Text}
}

func (f *frame) lambda(n *syntax.Lambda) *Proc {
	made := &Proc{routine: n.Routine, frame: f, lambda: true}
	made.hold()
	return made
}

// interpolation joins the parts once it has them all, as Ruby does.
func (f *frame) interpolation(n *syntax.Interpolation) (Object, error) {
	parts := make([]*String, 0, usualParts)
	for _, part := range n.Parts {
		if _, isLiteral := part.(*syntax.String); isLiteral {
			parts = append(parts, nil)
			continue
		}
		v, err := f.eval(part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, f.vm.ToString(v))
	}
	texts := make([]String, 0, usualParts)
	for i, part := range parts {
		if part == nil {
			texts = append(texts, String{text: n.Parts[i].(*syntax.String).Text})
		} else {
			texts = append(texts, *part)
		}
	}
	return joined(f.vm, texts), nil
}

// usualParts is how many parts of a string are held without an allocation.
const usualParts = 8

func (f *frame) pattern(n *syntax.Regexp) (Object, error) {
	if n.Compiled != nil {
		return &Regexp{n.Compiled}, nil
	}
	parts := []syntax.Node{n.Source}
	interpolation, isInterpolated := n.Source.(*syntax.Interpolation)
	if isInterpolated {
		parts = interpolation.Parts
	}
	source := NewString("")
	for _, part := range parts {
		v, err := f.eval(part)
		if err != nil {
			return nil, err
		}
		source.Append(f.vm, f.vm.ToString(v))
		// Ruby checks each part by itself, so an escape cannot go on in the next.
		backslashes := len(source.text) - len(strings.TrimRight(source.text, `\`))
		if backslashes%2 == 1 {
			Decline("a part of a pattern that ends in a backslash")
		}
	}
	return f.vm.CompilePattern(source, n.Flags), nil
}

// patternCache spares a loop from compiling the same interpolated pattern in each round.
type patternCache map[patternKey]*regexp.Regexp

type patternKey struct {
	source string
	flags  regexp.Flags
}

const mostCachedPatterns = 256

// CompilePattern is Regexp.new. It declines for a source that is invalid.
func (vm *VM) CompilePattern(source *String, flags regexp.Flags) *Regexp {
	if source.binary && !rubyfmt.IsASCII(source.text) {
		Decline("a binary pattern")
	}
	cache, key := StateOf[patternCache](vm), patternKey{source.text, flags}
	if (*cache)[key] != nil {
		return &Regexp{(*cache)[key]}
	}
	compiled, err := regexp.CompileFlags(source.text, flags)
	Exactly(err)
	if *cache == nil || len(*cache) == mostCachedPatterns {
		*cache = patternCache{}
	}
	(*cache)[key] = compiled
	return &Regexp{compiled}
}

func (f *frame) namedMatch(n *syntax.NamedMatch) (Object, error) {
	result, err := f.eval(n.Match)
	if err != nil {
		return nil, err
	}
	match := f.home.match
	for _, local := range n.Locals {
		captured := Nil
		if match != nil {
			captured = match.Capture(match.Index(local.Name))
		}
		f.setLocal(local, captured)
	}
	return result, nil
}

// list evaluates the items of an array.
func (f *frame) list(nodes []syntax.Node) ([]Object, error) {
	defer f.vm.popTo(len(f.vm.stack))
	pushed, _, err := f.push(nodes)
	return slices.Clone(pushed), err
}

// push evaluates arguments onto the stack.
func (f *frame) push(nodes []syntax.Node) (pushed []Object, keywords bool, err error) {
	vm, height := f.vm, len(f.vm.stack)
	for _, n := range nodes {
		splat, isSplat := n.(*syntax.Splat)
		if isSplat {
			n = splat.Value
		}
		v, err := f.eval(n)
		if err != nil {
			return nil, false, err
		}
		pairs, isHash := n.(*syntax.Hash)
		switch {
		case isSplat:
			spread := vm.Splat(v)
			vm.AllowItems(len(vm.stack) - height + len(spread))
			vm.stack = append(vm.stack, spread...)
		case !isHash || pairs.Braces:
			vm.stack = append(vm.stack, v)
		case v.(*Hash).Len() > 0:
			vm.stack, keywords = append(vm.stack, v), true
		}
	}
	return slices.Clip(vm.stack[height:]), keywords, nil
}

// pushAll is push for values. It keeps the caller's slice from escaping to the heap.
func (vm *VM) pushAll(values []Object) []Object {
	height := len(vm.stack)
	vm.stack = append(vm.stack, values...)
	return slices.Clip(vm.stack[height:])
}

func (vm *VM) pushOne(v Object) []Object {
	vm.stack = append(vm.stack, v)
	return slices.Clip(vm.stack[len(vm.stack)-1:])
}

func (vm *VM) popTo(height int) { vm.stack = vm.stack[:height] }

// Splat returns the items of *v. They may be an array's own, and must not be changed.
func (vm *VM) Splat(v Object) []Object {
	switch v := v.(type) {
	case *Array:
		return v.Items()
	case NilValue:
		return nil
	case *String, Symbol, Bool, Int, *BigInt, Float, *Regexp, *Class, *Proc:
		return []Object{v}
	}
	if !vm.RespondsTo(v, "to_a") {
		return []Object{v}
	}
	items, ok := vm.mustSend(v, "to_a").(*Array)
	if !ok {
		Decline("a method to_a that gives no array")
	}
	return items.Items()
}

func (f *frame) hash(n *syntax.Hash) (Object, error) {
	out := NewHashWithRoom(len(n.Pairs))
	for _, pair := range n.Pairs {
		if err := f.addPair(out, pair); err != nil {
			return nil, err
		}
	}
	if out.Len() < len(n.Pairs) {
		f.vm.moveRepeatedKeys(out, n)
	}
	return out, nil
}

// moveRepeatedKeys does as Ruby's parser, which keeps the later place of a literal key that is written twice.
func (vm *VM) moveRepeatedKeys(out *Hash, n *syntax.Hash) {
	var keys []Object
	distinct := map[Key]bool{}
	for _, pair := range n.Pairs {
		key := literalKey(pair.Key)
		if key != nil {
			keys = append(keys, key)
			distinct[KeyOf(key)] = true
		}
	}
	if len(distinct) == len(keys) {
		return
	}
	if len(keys) < len(n.Pairs) {
		Decline("a hash that is written with one key twice")
	}
	for _, key := range keys {
		v, _ := out.Delete(vm, key)
		out.Set(vm, key, v)
	}
}

// literalKey returns Go's nil for a key that has to be evaluated.
func literalKey(written syntax.Node) Object {
	switch written := written.(type) {
	case *syntax.String:
		return NewString(written.Text)
	case *syntax.Symbol:
		return Symbol(written.Name)
	case *syntax.Integer:
		return Int(written.Value)
	}
	return nil
}

func (f *frame) addPair(out *Hash, pair syntax.Pair) error {
	var key Object
	var err error
	if pair.Key != nil {
		key, err = f.eval(pair.Key)
		if err != nil {
			return err
		}
	}
	v, err := f.eval(pair.Value)
	if err != nil {
		return err
	}
	if pair.Key != nil {
		out.Set(f.vm, key, v)
		return nil
	}
	more, ok := v.(*Hash)
	if !ok {
		Decline("** before %s", describe(v))
	}
	for key, item := range more.All() {
		out.Set(f.vm, key, item)
	}
	return nil
}

func (f *frame) span(n *syntax.Range) (Object, error) {
	from, err := f.eval(n.From)
	if err != nil {
		return nil, err
	}
	to, err := f.eval(n.To)
	if err != nil {
		return nil, err
	}
	_, fromIsText := n.From.(*syntax.String)
	_, toIsText := n.To.(*syntax.String)
	if fromIsText && toIsText {
		// Ruby makes such a range once.
		from.(*String).Freeze()
		to.(*String).Freeze()
	}
	if !IsNil(from) && !IsNil(to) {
		_, comparable := f.vm.Compare(from, to)
		if !comparable {
			return nil, f.vm.Raise(ArgumentError, "bad value for range")
		}
	}
	return &Range{From: from, To: to, Exclusive: n.Exclusive}, nil
}

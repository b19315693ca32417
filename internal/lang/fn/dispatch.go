package fn

import (
	"errors"
	"fmt"

	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Call runs the first overload that fits c. Without an error, the result is never nil.
func (f *Func) Call(c *Call) (value.Value, error) {
	body, err := f.choose(c)
	if err != nil {
		return nil, err
	}
	result, err := body(c)
	if err != nil {
		return nil, err
	}
	if result == nil {
		return value.Undef, nil
	}
	return result, nil
}

// Check reports a signature that cannot be read. Each library's tests call it.
func (f *Func) Check(resolver datatype.Resolver) error {
	for _, o := range f.overloads {
		if _, err := parseSignature(o.text, resolver); err != nil {
			return fmt.Errorf("%s(%s): %w", f.Name, o.text, err)
		}
	}
	return nil
}

func (f *Func) choose(c *Call) (Body, error) {
	if f.unchecked != nil {
		return f.unchecked, nil
	}
	index, err := f.Choose(c)
	if err != nil {
		return nil, err
	}
	return f.overloads[index].body, nil
}

// Choose returns the number of the first overload that fits a call, or the error that says why none does.
func (f *Func) Choose(c *Call) (int, error) {
	for i, o := range f.overloads {
		s, err := o.signature(c.Scope)
		if err != nil {
			return 0, err
		}
		fits, err := s.fits(c)
		if fits || err != nil {
			return i, err
		}
	}
	return 0, f.mismatch(c)
}

func (s *signature) fits(c *Call) (bool, error) {
	if len(c.Args) < s.fewest || s.most >= 0 && len(c.Args) > s.most || !s.block.fits(c.Block) {
		return false, nil
	}
	for i, arg := range c.Args {
		if ok, err := datatype.Instance(s.params[min(i, len(s.params)-1)].Type, arg); !ok {
			return false, err
		}
	}
	return true, nil
}

func (b *blockSignature) fits(block Block) bool {
	if b != nil && b.declared != nil {
		holds, _ := datatype.Instance(b.declared, blockValue(block)) // A type that cannot be resolved fits nothing.
		return holds
	}
	if b == nil || block == nil {
		return block == nil && (b == nil || b.optional)
	}
	fewest, most := block.Arity()
	return (b.most < 0 || fewest <= b.most) && (most < 0 || most >= b.fewest)
}

func (f *Func) mismatch(c *Call) error {
	var signatures []datatype.Signature
	for _, o := range f.overloads {
		if o.unlisted {
			continue
		}
		s, err := o.signature(c.Scope)
		if err != nil {
			return err
		}
		signatures = append(signatures, datatype.Signature{Params: s.params, Block: s.block.dataType()})
	}
	return errors.New(datatype.CallMismatch(f.Name, signatures, c.Args, BlockType(c.Block)))
}

func (b *blockSignature) dataType() *datatype.Type {
	if b == nil {
		return nil
	}
	if b.declared != nil {
		return b.declared
	}
	text := "Callable"
	if b.most >= 0 {
		text = fmt.Sprintf("Callable[%d, %d]", b.fewest, b.most)
	}
	if b.optional {
		text = "Optional[" + text + "]"
	}
	return datatype.MustParse(text)
}

// callable is a block as a value, which a type can be asked about.
type callable struct{ Block }

func (callable) Kind() value.Kind { return value.KindCallable }

func (callable) String() string { return "Callable" }

// CallableType implements datatype.Callable.
func (c callable) CallableType() *datatype.Type { return ruby.CallableType(c.Block) }

func blockValue(block Block) value.Value {
	if block == nil {
		return value.Undef
	}
	return callable{block}
}

// BlockType returns a Callable of the block's arity, or nil for no block.
func BlockType(block Block) *datatype.Type {
	if block == nil {
		return nil
	}
	fewest, most := block.Arity()
	if most < 0 {
		return datatype.MustParse(fmt.Sprintf("Callable[%d, default]", fewest))
	}
	return datatype.MustParse(fmt.Sprintf("Callable[%d, %d]", fewest, most))
}

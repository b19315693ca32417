package datatype

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/limit"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// New evaluates t.new(args...). resolve serves Type('Some::Name').
func New(t *Type, args []value.Value, resolve Resolver) (value.Value, error) {
	if len(args) == 1 && t.base != BaseInit {
		if already, err := Instance(t, args[0]); already || err != nil {
			return args[0], err
		}
	}
	target := t.made()
	v, err := construct(target, args, resolve)
	if err != nil {
		return nil, err
	}
	if target.base != BaseInit && t != Bare(t.base) {
		if err := Assert("Converted value from "+t.String()+".new() has wrong type,", t, v); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// made returns the type whose constructors t uses.
func (t *Type) made() *Type {
	for range limit.Nesting.Value() {
		if t = t.Resolved(); t.elem == nil || t.base != BaseOptional && t.base != BaseNotUndef {
			break
		}
		t = t.elem
	}
	return t
}

// constructor is one way to make a value. The arguments fit its parameters.
type constructor struct {
	params []Param
	make   func(arguments) (value.Value, error)
}

type arguments []value.Value

// at returns an optional argument, or undef.
func (a arguments) at(i int) value.Value {
	if i < len(a) {
		return a[i]
	}
	return value.Undef
}

// taking declares a constructor. Each parameter is a type, a space and a name,
// with a question mark if it is optional.
func taking(make func(arguments) (value.Value, error), params ...string) constructor {
	return constructor{make: make, params: mapped(params, func(text string) Param {
		space := strings.LastIndexByte(text, ' ')
		name, optional := strings.CutSuffix(text[space+1:], "?")
		return Param{Name: name, Type: MustParse(text[:space]), Optional: optional}
	})}
}

// orByName returns c, and its twin that takes the same arguments as one hash.
func (c constructor) orByName() []constructor { return []constructor{c, c.byName()} }

func (c constructor) byName() constructor {
	shape := &Type{base: BaseStruct, members: mapped(c.params, func(p Param) member {
		return member{name: p.Name, optional: p.Optional, value: p.Type}
	})}
	return constructor{[]Param{{Name: "hash_args", Type: shape}}, func(args arguments) (value.Value, error) {
		return c.make(mapped(c.params, func(p Param) value.Value {
			v, _ := args[0].(*value.Hash).Field(p.Name)
			return v
		}))
	}}
}

func (c constructor) signature() Signature { return Signature{Params: c.params} }

func constructors(t *Type, resolve Resolver) []constructor {
	switch t.base {
	case BaseInteger:
		return taking(newInteger, convertible(`\d+`), "Variant[Default, Integer[2,2], Integer[8,8], Integer[10,10], Integer[16,16]] radix?", "Boolean abs?").orByName()
	case BaseFloat:
		return taking(newFloat, convertible(decimal), "Boolean abs?").orByName()
	case BaseNumeric:
		return taking(newNumeric, convertible(decimal), "Boolean abs?").orByName()
	case BaseBoolean:
		return []constructor{taking(newBoolean, "Variant[Integer, Float, Boolean, Enum['false', 'true', yes, no, y, n, true]] from")}
	case BaseString:
		return []constructor{taking(newString, "Any from", formatsType+" string_formats?")}
	case BaseRegexp:
		return []constructor{taking(newRegexp, "String pattern", "Boolean escape?")}
	case BaseSensitive:
		return []constructor{taking(newSensitive, "Any value")}
	case BaseNotUndef:
		return []constructor{taking(func(args arguments) (value.Value, error) { return args[0], nil }, "NotUndef from")}
	case BaseType:
		return []constructor{taking(func(args arguments) (value.Value, error) { return newType(args[0], resolve) }, "String[1] type_string")}
	case BaseArray, BaseTuple:
		return arrayConstructors()
	case BaseHash, BaseStruct:
		return hashConstructors()
	case BaseBinary:
		return binaryConstructors()
	case BaseTimespan:
		return timespanConstructors()
	case BaseTimestamp:
		return timestampConstructors()
	case BaseSemVer:
		return semVerConstructors()
	case BaseSemVerRange:
		return semVerRangeConstructors()
	case BaseURI:
		return uriConstructors()
	case BaseObject:
		if t.object != nil {
			return objectConstructors(t)
		}
	}
	return nil
}

func cannotCreate(t *Type) error {
	return fmt.Errorf("Creation of new instance of type '%s' is not supported", t)
}

func construct(t *Type, args arguments, resolve Resolver) (value.Value, error) {
	if t.base == BaseInit && t.elem != nil && len(args) == 1 {
		return newByInit(t, args[0], resolve)
	}
	ways := constructors(t, resolve)
	if ways == nil {
		return nil, cannotCreate(t)
	}
	for _, c := range ways {
		if fits, err := Instance(c.signature().tuple(), value.Array(args)); err != nil {
			return nil, err
		} else if fits {
			return c.make(args)
		}
	}
	if err := notConvertible(t, args, len(ways[0].params)); err != nil {
		return nil, err
	}
	return nil, errors.New(CallMismatch(constructorName(t), mapped(ways, constructor.signature), args, nil))
}

// constructorName is what Puppet's messages call a type's constructor.
func constructorName(t *Type) string {
	switch t.base {
	case BaseInteger:
		return "new"
	case BaseObject:
		return "new_" + t.name
	}
	return "new_" + strings.ToLower(t.label())
}

// notConvertible explains the commonest faults more plainly than a list of signatures does.
func notConvertible(t *Type, args arguments, most int) error {
	if len(args) == 0 || len(args) > most {
		return nil
	}
	from, radix := args[0], args.at(1)
	if named, ok := from.(*value.Hash); ok && t.base == BaseInteger {
		radix, _ = named.Field("radix")
		if from, ok = named.Field("from"); !ok {
			return nil
		}
	}
	if n, ok := radix.(value.Int); ok && t.base == BaseInteger && !slices.Contains([]value.Int{2, 8, 10, 16}, n) {
		return fmt.Errorf("Illegal radix: %d, expected 2, 8, 10, 16, or default", n)
	}
	switch t.base {
	case BaseInteger, BaseFloat, BaseNumeric, BaseBoolean, BaseArray, BaseTuple:
		if is(constructors(t, nil)[0].params[0].Type, from) {
			return nil
		}
		return fmt.Errorf("'%s' %w", constructorName(t), cannotConvert(from, t.base))
	case BaseSemVer:
		if from.Kind() == value.KindString {
			return fmt.Errorf("The string '%s' cannot be converted to a SemVer", from)
		}
	}
	return nil
}

func cannotConvert(from value.Value, to Base) error {
	if from.Kind() == value.KindString {
		return fmt.Errorf("The string '%s' cannot be converted to %s", from, to)
	}
	return fmt.Errorf("Value of type %s cannot be converted to %s", Infer(from).Generalize(), to)
}

// initShapes returns what Init[T, args...] takes as one argument, and what it
// takes as an array of arguments.
func initShapes(t *Type) (single, spread []*Type, err error) {
	ways := constructors(t.elem.Resolved(), nil)
	if ways == nil {
		return nil, nil, cannotCreate(t.elem)
	}
	single = []*Type{t.elem}
	for _, c := range ways {
		switch params := c.signature().tuple(); {
		case len(c.params) == 0:
		case len(t.args) == 0:
			single, spread = append(single, params.types[0]), append(spread, params)
			if params.tupleSize().min > 1 {
				single = single[:len(single)-1]
			}
		case covers(params, tupleOf(append(params.types[:1:1], mapped(t.args, InferDetailed)...), nil)):
			single = append(single, params.types[0])
		}
	}
	if len(single) == 1 && len(spread) == 0 {
		return nil, nil, fmt.Errorf("The type '%s' does not represent a valid set of parameters for %s.new()", t, t.elem.label())
	}
	return single, spread, nil
}

// initSources returns the type of all that an Init type can make a value from.
func (c *checker) initSources(t *Type) *Type {
	if t.elem == nil {
		return richDataType()
	}
	single, spread, err := initShapes(t)
	c.note(err)
	spread = slices.DeleteFunc(spread, func(params *Type) bool { return params.tupleSize().max == 1 })
	return &Type{base: BaseVariant, types: slices.Concat(single, spread)}
}

func newByInit(t *Type, from value.Value, resolve Resolver) (value.Value, error) {
	_, spread, err := initShapes(t)
	if err != nil {
		return nil, err
	}
	whole := slices.ContainsFunc(spread, func(params *Type) bool { return params.tupleSize().max == 1 && is(params.types[0], from) })
	if list, ok := from.(value.Array); ok && len(t.args) == 0 && !whole && !is(t.elem, from) {
		return New(t.elem, list, resolve)
	}
	return New(t.elem, append(value.Array{from}, t.args...), resolve)
}

func newBoolean(args arguments) (value.Value, error) {
	if isNumber(args[0]) {
		return value.Bool(orderNumbers(args[0], value.Int(0)) != 0), nil
	}
	return value.Bool(strings.ContainsAny(args[0].String()[:1], "tTyY")), nil
}

func newString(args arguments) (value.Value, error) {
	text, err := Format(args[0], args.at(1))
	return value.String(text), err
}

func newRegexp(args arguments) (value.Value, error) {
	if value.Truthy(args.at(1)) {
		return regexp.Compile(regexp.Escape(args[0].String()))
	}
	return regexp.Compile(args[0].String())
}

func newSensitive(args arguments) (value.Value, error) {
	if args[0].Kind() == value.KindSensitive {
		return args[0], nil
	}
	return value.NewSensitive(args[0]), nil
}

func newType(text value.Value, resolve Resolver) (value.Value, error) {
	t, err := Parse(text.String(), resolve)
	if err != nil {
		return nil, err
	}
	return t.Value(), nil
}

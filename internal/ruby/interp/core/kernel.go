package core

import (
	"math"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func kernelDefinitions() []interp.Definition {
	truth := table{
		"== === eql?": equal,
		"<=>":         compare,
		"inspect":     inspect,
		"&":           logic(func(a, b bool) bool { return a && b }),
		"|":           logic(func(a, b bool) bool { return a || b }),
		"^":           logic(func(a, b bool) bool { return a != b }),
	}
	ofNil := methods(truth, table{
		"to_s": func(*Call) (Object, error) { return frozen(interp.NewString("")), nil },
		"to_a": func(*Call) (Object, error) { return interp.ArrayOf(), nil },
		"to_h": func(*Call) (Object, error) { return interp.NewHash(), nil },
		"to_i": always(Int(0)),
		"to_f": always(Float(0)),
		"nil?": always(Bool(true)),
		"=~":   func(c *Call) (Object, error) { c.Arg(0); return interp.Nil, nil },
	})
	ofBool := table{"inspect to_s": func(c *Call) (Object, error) { return frozen(c.ToString(c.Self)), nil }}
	return []interp.Definition{
		{Class: interp.NilClass, Methods: ofNil},
		{Class: interp.TrueClass, Methods: methods(truth, ofBool)},
		{Class: interp.FalseClass, Methods: methods(truth, ofBool)},
		{Class: interp.KernelModule, Functions: methods(table{
			"Integer":        lenient(kernelInteger),
			"Float":          lenient(kernelFloat),
			"String":         kernelString,
			"Array":          kernelArray,
			"Hash":           kernelHash,
			"format sprintf": func(c *Call) (Object, error) { return format(c, interp.ArgAs[*String](c, 0), c.Rest(1)) },
		})},
	}
}

func frozen[T interp.Mutable](v T) T {
	v.Freeze()
	return v
}

func logic(operator func(a, b bool) bool) interp.Native {
	return func(c *Call) (Object, error) {
		return Bool(operator(interp.Truthy(c.Self), interp.Truthy(c.Arg(0)))), nil
	}
}

// lenient gives a conversion the option exception: false.
func lenient(convert interp.Native) interp.Native {
	return func(c *Call) (Object, error) {
		raises, found := c.Options().Get("exception")
		if found && raises != Bool(true) && raises != Bool(false) {
			c.Unknown()
		}
		result, err := convert(c)
		if err != nil && raises == Bool(false) {
			return interp.Nil, nil
		}
		return result, err
	}
}

func kernelInteger(c *Call) (Object, error) {
	radix := 0
	if given(c, 1) {
		radix = radixArg(c, 1)
		c.Text(0)
	}
	switch v := c.Arg(0).(type) {
	case Int, *interp.BigInt:
		return v, nil
	case Float:
		return floatToInteger(c, math.Trunc(float64(v)))
	case *String:
		n, whole := leadingInteger(c, v.Text(), radix)
		if !whole {
			return nil, invalidNumber(c, "Integer", v)
		}
		return n, nil
	}
	return nil, cannotConvert(c, "Integer")
}

func kernelFloat(c *Call) (Object, error) {
	switch v := c.Arg(0).(type) {
	case Int, *interp.BigInt, Float:
		return Float(toFloat(v)), nil
	case *String:
		requirePlainFloat(c, v.Text())
		f, err := rubyfmt.ParseFloat(v.Text())
		if err != nil {
			return nil, invalidNumber(c, "Float", v)
		}
		return Float(f), nil
	}
	return nil, cannotConvert(c, "Float")
}

func invalidNumber(c *Call, class string, s *String) error {
	if !isPrintableASCII(s.Text()) {
		return c.RaiseUnworded(interp.ArgumentError)
	}
	return c.Raise(interp.ArgumentError, "invalid value for "+class+"(): "+c.Inspect(s))
}

func cannotConvert(c *Call, class string) error {
	return c.Raise(interp.TypeError, "can't convert "+typeName(c, c.Arg(0))+" into "+class)
}

func kernelString(c *Call) (Object, error) {
	v := c.Arg(0)
	if convertsBy(c, v, "to_str") {
		c.Unknown()
	}
	return c.Send(v, "to_s")
}

func kernelArray(c *Call) (Object, error) {
	v := c.Arg(0)
	array, isArray := asArray(c, v)
	if isArray {
		return array, nil
	}
	return copyOf(c, c.Splat(v)), nil
}

func kernelHash(c *Call) (Object, error) {
	switch v := c.Arg(0).(type) {
	case *Hash:
		return v, nil
	case interp.NilValue:
		return interp.NewHash(), nil
	case *Array:
		if v.Len() == 0 {
			return interp.NewHash(), nil
		}
	}
	requireCore(c, c.Arg(0))
	return nil, c.Raise(interp.TypeError, "can't convert "+c.Arg(0).Class().Name()+" into Hash")
}

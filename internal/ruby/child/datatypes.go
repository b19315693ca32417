package child

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// className picks the class that Ruby gives a type, as in PStringType.
func className(t *datatype.Type) string {
	switch t.Base() {
	case datatype.BaseAlias:
		return "TypeAlias"
	case datatype.BaseResource:
		return "Resource"
	}
	name, _, _ := strings.Cut(t.String(), "[")
	return name
}

func (r *Runtime) answerType(question string, args arguments) (value.Value, error) {
	switch question {
	case "parse":
		return r.parseType(args.text(0), args.list(1))
	case "infer":
		if args.flag(1) {
			return datatype.InferDetailed(args.at(0)), nil
		}
		return datatype.Infer(args.at(0)), nil
	case "mismatch":
		t, err := typeOf(args.at(1))
		if err == nil {
			if fault := datatype.Assert(args.text(0), t, args.at(2)); fault != nil {
				return value.String(fault.Error()), nil
			}
		}
		return value.String(""), err
	case "refusal":
		return refusal(args), nil
	}
	t, err := typeOf(args.at(0))
	if err != nil {
		return nil, err
	}
	return relateType(question, t, args.at(1))
}

func relateType(question string, t *datatype.Type, other value.Value) (value.Value, error) {
	switch question {
	case "generalize":
		return t.Generalize(), nil
	case "instance":
		holds, err := datatype.Instance(t, other)
		return value.Bool(holds), err
	case "assignable":
		from, err := typeOf(other)
		if err != nil {
			return nil, err
		}
		holds, err := datatype.Assignable(t, from)
		return value.Bool(holds), err
	}
	return nil, unknownRequest(question)
}

func typeOf(v value.Value) (*datatype.Type, error) {
	t, ok := datatype.AsType(v)
	if !ok {
		return nil, fmt.Errorf("expected a data type, got a value of type %s", v.Kind())
	}
	return t, nil
}

// parseType reads a type that may name a function's local aliases, each a
// name and a text. They may refer to each other in any order.
func (r *Runtime) parseType(text string, locals arguments) (value.Value, error) {
	var outer datatype.Resolver
	if scope := r.scopeAt(0); scope != nil {
		outer = scope.Resolver()
	}
	aliases := map[string]*datatype.Type{}
	var resolve datatype.Resolver
	resolve = func(name string) (*datatype.Type, error) {
		i := slices.IndexFunc(locals, func(local value.Value) bool { return strings.EqualFold(asList(local).text(0), name) })
		switch {
		case i < 0 && outer == nil:
			return nil, nil
		case i < 0:
			return outer(name)
		case aliases[name] != nil:
			return aliases[name], nil
		}
		aliases[name] = datatype.NewAlias(name)
		body, err := datatype.Parse(locals.list(i).text(1), resolve)
		if err != nil {
			return nil, err
		}
		return aliases[name], aliases[name].Define(body)
	}
	return datatype.Parse(text, resolve)
}

// refusal words a call that fits none of a function's signatures.
func refusal(args arguments) value.Value {
	signatures := make([]datatype.Signature, len(args.list(1)))
	for i, described := range args.list(1) {
		for _, param := range asList(described).list(0) {
			parts := asList(param)
			t, _ := datatype.AsType(parts.at(0))
			signatures[i].Params = append(signatures[i].Params,
				datatype.Param{Type: t, Name: parts.text(1), Optional: parts.flag(2), Rest: parts.flag(3)})
		}
		signatures[i].Block, _ = datatype.AsType(asList(described).at(1))
	}
	var block *datatype.Type
	if lambda, given := args.at(3).(*blockValue); given {
		block = lambda.CallableType()
	}
	return value.String(datatype.CallMismatch(args.text(0), signatures, args.list(2), block))
}

func answerValue(question string, args arguments) (value.Value, error) {
	v := args.at(0)
	switch question {
	case "format":
		text, err := datatype.Format(v, args.at(1))
		return value.String(text), err
	case "display":
		return value.String(resource.Display(v)), nil
	case "iterate":
		if iterator, ok := datatype.Iterate(v); ok {
			return value.Array(slices.Collect(iterator.All())), nil
		}
		return value.Undef, nil
	case "create":
		t, _ := datatype.Core(args.text(0))
		return datatype.New(t, args.from(1), nil)
	}
	return nil, unknownRequest(question)
}

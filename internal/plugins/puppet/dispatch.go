package puppet

import (
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value/datatype"
)

var (
	dispatcherClass = interp.BuiltinClass("", interp.ObjectClass)
	dispatchClass   = interp.BuiltinClass("", interp.ObjectClass)
)

// definition is what one create_function declared. To Ruby code it is the function's dispatcher.
type definition struct {
	name       string
	class      *interp.Class
	dispatches []*dispatch
	// aliases holds the text of each of local_types, by its name in lower case.
	aliases map[string]string
	// chooser is made at the first call, when there is a scope to find types in.
	chooser *fn.Func
}

func (*definition) Class() *interp.Class { return dispatcherClass }

// dispatch is one signature as it was written, and the self of the block that writes it.
type dispatch struct {
	method string
	params []param
	// scopeAt says where scope_param stands among the method's parameters.
	scopeAt                []int
	blockText, returnsText string
	returns                *datatype.Type
	// refuses is set by argument_mismatch.
	refuses bool
}

func (*dispatch) Class() *interp.Class { return dispatchClass }

type param struct {
	typeText, name     string
	optional, repeated bool
}

func dispatchLibrary() interp.Library {
	return interp.Library{Definitions: []interp.Definition{
		{Class: functionClass, ClassMethods: interp.Methods{
			"dispatch":          declareDispatch(false),
			"argument_mismatch": declareDispatch(true),
			"dispatcher":        func(c *interp.Call) (interp.Object, error) { return definitionOf(c), nil },
			"local_types":       func(c *interp.Call) (interp.Object, error) { return c.InstanceEval(definitionOf(c), c.NeedBlock()) },
		}},
		{Class: dispatcherClass, Methods: interp.Methods{
			"type": declareAlias,
			"dispatch": func(c *interp.Call) (interp.Object, error) {
				return dispatchObjects(c, c.Arg(0), c.Arg(1), interp.ArgAs[*interp.Array](c, 2).Items())
			},
		}},
		{Class: dispatchClass, Methods: interp.Methods{
			"param":                   declareParam(false, false),
			"required_param":          declareParam(false, false),
			"optional_param":          declareParam(true, false),
			"repeated_param":          declareParam(true, true),
			"optional_repeated_param": declareParam(true, true),
			"required_repeated_param": declareParam(false, true),
			"block_param":             declareBlock("", ""),
			"required_block_param":    declareBlock("", ""),
			"optional_block_param":    declareBlock("Optional[", "]"),
			"scope_param":             declareScope,
			"return_type":             declareReturn,
		}},
	}}
}

func definitionOf(c *interp.Call) *definition {
	found := runtimeOf(c).definitions[interp.SelfAs[*interp.Class](c)]
	if found == nil {
		c.Unknown()
	}
	return found
}

func declareDispatch(refuses bool) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		owner, declared := definitionOf(c), &dispatch{method: c.NameArg(0), refuses: refuses}
		owner.dispatches = append(owner.dispatches, declared)
		return c.InstanceEval(declared, c.NeedBlock())
	}
}

func declareAlias(c *interp.Call) (interp.Object, error) {
	owner := interp.SelfAs[*definition](c)
	name, text, found := strings.Cut(c.Text(0), "=")
	if !found {
		c.Unknown()
	}
	if owner.aliases == nil {
		owner.aliases = map[string]string{}
	}
	owner.aliases[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(text)
	return interp.Nil, nil
}

func declareParam(optional, repeated bool) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		d := interp.SelfAs[*dispatch](c)
		for _, earlier := range d.params {
			if earlier.repeated || earlier.optional && !optional {
				interp.Decline("parameters in an order that is not allowed")
			}
		}
		d.params = append(d.params, param{c.Text(0), c.NameArg(1), optional, repeated})
		return interp.Nil, nil
	}
}

func declareBlock(before, after string) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		text := "Callable"
		if c.Len() == 2 {
			text = c.Text(0)
		}
		if c.Len() > 0 {
			c.NameArg(c.Len() - 1)
		}
		interp.SelfAs[*dispatch](c).blockText = before + text + after
		return interp.Nil, nil
	}
}

func declareScope(c *interp.Call) (interp.Object, error) {
	d := interp.SelfAs[*dispatch](c)
	d.scopeAt = append(d.scopeAt, len(d.params)+len(d.scopeAt))
	return interp.Nil, nil
}

func declareReturn(c *interp.Call) (interp.Object, error) {
	interp.SelfAs[*dispatch](c).returnsText = c.Text(0)
	return interp.Nil, nil
}

// inferDispatch takes the signature from the method that is named for the function.
func (d *definition) inferDispatch(vm *interp.VM) {
	method := d.name[strings.LastIndex(d.name, ":")+1:]
	if !vm.HasMethod(d.class, method) {
		interp.Decline("a function without a dispatch or a method of its name")
	}
	written, inferred := vm.MethodParams(d.class, method), &dispatch{method: method}
	for _, required := range written.Required {
		local, isLocal := required.(*syntax.Local)
		if !isLocal {
			interp.Decline("a function whose method takes an array apart")
		}
		inferred.params = append(inferred.params, param{typeText: "Any", name: local.Name})
	}
	for _, optional := range written.Optional {
		inferred.params = append(inferred.params, param{typeText: "Any", name: optional.Local.Name, optional: true})
	}
	if written.Rest != nil {
		inferred.params = append(inferred.params, param{typeText: "Any", name: written.Rest.Name, optional: true, repeated: true})
	}
	if written.Trailing != nil {
		interp.Decline("a function whose method has a required parameter last")
	}
	d.dispatches = []*dispatch{inferred}
}

// signatures returns a function whose overloads are the dispatches, in their order.
func (r *Runtime) signatures(d *definition) *fn.Func {
	if d.chooser != nil {
		return d.chooser
	}
	types := &localTypes{runtime: r, texts: d.aliases}
	overloads := make([]*fn.Overload, len(d.dispatches))
	for i, declared := range d.dispatches {
		signature := datatype.Signature{Block: types.parse(declared.blockText)}
		for _, p := range declared.params {
			signature.Params = append(signature.Params, datatype.Param{
				Name: p.name, Type: types.parse(p.typeText), Optional: p.optional, Rest: p.repeated, AtLeastOne: p.repeated && !p.optional,
			})
		}
		declared.returns = types.parse(declared.returnsText)
		overloads[i] = fn.Declared(signature, declared.refuses)
	}
	d.chooser = fn.New(d.name, overloads...)
	return d.chooser
}

// localTypes reads types that may name a function's own aliases, which may name each other in any order.
type localTypes struct {
	runtime *Runtime
	texts   map[string]string
	aliases map[string]*datatype.Type
}

// parse returns nil for "".
func (l *localTypes) parse(text string) *datatype.Type {
	if text == "" {
		return nil
	}
	t := l.runtime.config.Files.coreType(text)
	if t != nil {
		return t
	}
	t, err := datatype.Parse(text, l.resolve)
	interp.Exactly(err)
	return t
}

func (l *localTypes) resolve(name string) (*datatype.Type, error) {
	key := strings.ToLower(name)
	text, isLocal := l.texts[key]
	switch {
	case !isLocal:
		return l.runtime.callingScope().Resolver()(name)
	case l.aliases[key] != nil:
		return l.aliases[key], nil
	case l.aliases == nil:
		l.aliases = map[string]*datatype.Type{}
	}
	alias := datatype.NewAlias(name)
	l.aliases[key] = alias
	body, err := datatype.Parse(text, l.resolve)
	if err != nil {
		return nil, err
	}
	return alias, alias.Define(body)
}

package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

var functions = sync.OnceValue(func() fn.Table {
	return fn.NewTable([]*fn.Func{
		fn.Def("include", "Any names+", including(nil)),
		fn.Def("contain", "Any names+", including(containClass)),
		fn.Def("require", "Any names+", including(requireFirst)),
		fn.Def("realize", "Any resources+", realize),
		fn.Def("create_resources", "String type, Any resources, Any defaults?", createResources),
		fn.Def("defined", "Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] vals+", defined),
		fn.Def("tag", "Any tags+", tag),
		fn.Def("tagged", "Any tags+", tagged),
	})
})

// bodyOf returns the body that one of this package's functions was called from.
func bodyOf(c *fn.Call) *body { return c.Scope.Catalog().(*body) }

// including returns a function that includes classes, and then hands each to then.
func including(then func(c *fn.Call, class *declared) error) fn.Body {
	return func(c *fn.Call) (value.Value, error) {
		refs := value.Flatten(c.Rest(0))
		names := make([]string, len(refs))
		for i, arg := range refs {
			var err error
			if names[i], err = className(arg); err != nil {
				return nil, err
			}
			refs[i] = value.NewRef("class", names[i])
		}
		classes, err := bodyOf(c).include(names)
		bodyOf(c).noteInclusion(classes, c.Pos)
		for i := 0; then != nil && err == nil && i < len(classes); i++ {
			err = then(c, classes[i])
		}
		return refs, err
	}
}

func className(v value.Value) (string, error) {
	switch v := v.(type) {
	case value.String:
		if v == "" {
			return "", errors.New("Cannot use empty string as a class name")
		}
		return plainName(string(v)), nil
	case value.Ref:
		if v.Type != "Class" {
			return "", fmt.Errorf("Cannot use a Resource[%s] where a Resource['class', name] is expected", v.Type)
		}
		return plainName(v.Title), nil
	case *datatype.Type:
		return "", fmt.Errorf("Cannot use an unspecific %s[] Type", v)
	}
	if v == value.Undef {
		return "", errors.New("Cannot use undef as a class name")
	}
	return "", fmt.Errorf("Cannot use %s as a class name", eval.Describe(v))
}

func containClass(c *fn.Call, class *declared) error {
	if b := bodyOf(c); !slices.Contains(b.resource.contents, class) {
		b.c.contain(b.resource, class)
	}
	return nil
}

func requireFirst(c *fn.Call, class *declared) error {
	r := bodyOf(c).resource
	return r.setValue("require", append(related(r.attributes.value("require")), class.ref), c.Pos, catalog.FromDeclaration)
}

func realize(c *fn.Call) (value.Value, error) {
	b := bodyOf(c)
	request := &collector{in: b, pos: c.Pos}
	for _, arg := range value.Flatten(c.Rest(0)) {
		ref, err := reference(arg)
		if err != nil {
			return nil, err
		}
		request.wanted = append(request.wanted, ref)
	}
	b.c.collectors = append(b.c.collectors, request)
	return value.Undef, nil
}

func createResources(c *fn.Call) (value.Value, error) {
	if c.Arg(1).Kind() != value.KindHash {
		return nil, errors.New("create_resources(): second argument must be a hash")
	}
	if len(c.Args) > 2 && c.Arg(2).Kind() != value.KindHash {
		return nil, errors.New("create_resources(): third argument, if provided, must be a hash")
	}
	b := bodyOf(c)
	defaults, err := b.appendHash(nil, c.Hash(2), c.Pos, catalog.FromDeclaration)
	if err != nil {
		return nil, err
	}
	for key, params := range c.Hash(1).All() {
		hash, ok := params.(*value.Hash)
		if !ok {
			return nil, fmt.Errorf("create_resources(): the attributes of '%s' must be a hash, got %s", key, eval.Describe(params))
		}
		own, err := b.appendHash(nil, hash, c.Pos, catalog.FromDeclaration)
		if err != nil {
			return nil, err
		}
		titles := value.Flatten(key)
		if slices.Contains(titles, value.Value(value.Undef)) {
			return nil, errors.New("create_resources(): a title cannot be undef")
		}
		if err := b.declareByName(c.Pos, c.String(0), titles, overlaid(defaults, own)); err != nil {
			return nil, err
		}
	}
	return value.Undef, nil
}

func defined(c *fn.Call) (value.Value, error) {
	for _, arg := range c.Args {
		if found, err := bodyOf(c).defined(arg); found || err != nil {
			return value.Bool(found), err
		}
	}
	return value.Bool(false), nil
}

func (b *body) defined(v value.Value) (bool, error) {
	switch v := v.(type) {
	case value.Ref:
		r := b.c.find(v)
		return r != nil && r != b.c.top.resource, nil // Puppet never finds Class[main] by reference
	case value.String:
		name := string(v)
		if variable, ok := strings.CutPrefix(name, "$"); ok && variable != "" {
			return b.scope.Exists(variable), nil
		}
		if name == "" || name == "main" {
			return name == "main", nil
		}
		if t, err := b.c.resourceType(name); t != nil && (t.schema == nil || !t.schema.Yields) || err != nil {
			return t != nil, err
		}
		return b.isClass(name)
	case *datatype.Type:
		switch inner := v.Elem(); {
		case v.Base() == datatype.BaseClass:
			return false, errors.New("The given class type is a reference to all classes")
		case typeNameOf(v) != "":
			return b.IsResourceType(typeNameOf(v))
		case v.Base() != datatype.BaseType:
			return false, errors.New("The given resource type is a reference to all kind of types")
		default:
			if ref, ok := inner.Value().(value.Ref); ok && ref.Type == "Class" {
				return b.isClass(ref.Title)
			}
			return b.defined(inner.Value())
		}
	}
	return false, nil
}

func (b *body) isClass(name string) (bool, error) {
	class, err := b.c.findDefinition(classDefinition, name)
	return class != nil, err
}

func tag(c *fn.Call) (value.Value, error) { return value.Undef, bodyOf(c).resource.tags.add(c.Rest(0)) }

func tagged(c *fn.Call) (value.Value, error) {
	b := bodyOf(c)
	return value.Bool(!slices.ContainsFunc(c.Args, func(v value.Value) bool {
		tag := strings.ToLower(v.String())
		return !b.c.tags.has[tag] && !b.resource.hasTag(tag)
	})), nil
}

package puppet

import (
	"fmt"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

var (
	resourceClass = interp.BuiltinClass("Puppet::Resource", interp.ObjectClass)
	catalogClass  = interp.BuiltinClass("Puppet::Resource::Catalog", interp.ObjectClass)

	evaluatorModule       = interp.BuiltinModule("Puppet::Pops::Evaluator")
	resourceSupportModule = interp.BuiltinModule("Puppet::Pops::Evaluator::Runtime3ResourceSupport")
)

// resourceObject is a copy of a declaration, or a reference, which has no parameters.
type resourceObject struct{ *catalog.Resource }

func (*resourceObject) Class() *interp.Class { return resourceClass }

// PuppetValue implements interp.Exporter.
func (o *resourceObject) PuppetValue(*interp.VM) value.Value {
	ref := value.NewRef(o.Type, o.Title)
	ref.Passed = true
	return ref
}

// HashKey implements interp.Keyed. As a key, a resource equals only itself.
func (o *resourceObject) HashKey() string { return fmt.Sprintf("%p", o) }

func referenceTo(ref value.Ref) *resourceObject {
	return &resourceObject{&catalog.Resource{Type: ref.Type, Title: ref.Title}}
}

func declaredResource(scope ruby.Scope, ref value.Ref) interp.Object {
	declared := scope.Catalog().Resource(ref)
	if declared == nil {
		return interp.Nil
	}
	return &resourceObject{declared}
}

func catalogLibrary() interp.Library {
	compiled := func(c *interp.Call) ruby.Catalog { return runtimeOf(c).callingScope().Catalog() }
	library := interp.Library{Definitions: []interp.Definition{
		{Class: catalogClass, Methods: interp.Methods{
			"resource":  findResource,
			"resources": allResources,
			"classes":   func(c *interp.Call) (interp.Object, error) { return interp.Strings(compiled(c).Classes()), nil },
			"tags":      func(c *interp.Call) (interp.Object, error) { return interp.Strings(compiled(c).AllTags()), nil },
		}},
		{Class: resourceClass, Methods: resourceMethods(), ClassMethods: interp.Methods{
			"type_and_title": func(c *interp.Call) (interp.Object, error) {
				ref := referenceIn(c)
				return interp.Strings([]string{ref.Type, ref.Title}), nil
			},
		}},
		{Class: resourceSupportModule, ClassMethods: interp.Methods{
			// This gives the type in the form that findresource takes.
			"find_resource_type_or_class": func(c *interp.Call) (interp.Object, error) {
				interp.ArgAs[*scopeObject](c, 0)
				return interp.NewString(typeName(c.Text(1))), nil
			},
		}},
	}}
	return library.WithClasses(evaluatorModule)
}

func resourceMethods() interp.Methods {
	text := func(of func(*catalog.Resource) string) interp.Native {
		return func(c *interp.Call) (interp.Object, error) {
			return interp.NewString(of(interp.SelfAs[*resourceObject](c).Resource)), nil
		}
	}
	label := text(func(r *catalog.Resource) string { return r.Type + "[" + r.Title + "]" })
	return interp.Methods{
		"type":    text(func(r *catalog.Resource) string { return r.Type }),
		"title":   text(func(r *catalog.Resource) string { return r.Title }),
		"ref":     label,
		"to_s":    label,
		"inspect": label,
		"[]":      resourceParameter,
		"==":      resourceEqual,
		"to_hash": resourceHash,
		"eql?":    func(c *interp.Call) (interp.Object, error) { return interp.Bool(c.Self == c.Arg(0)), nil },
	}
}

func resourceParameter(c *interp.Call) (interp.Object, error) {
	declared, name := interp.SelfAs[*resourceObject](c), c.NameArg(0)
	if name == "title" && declared.Kind != "" {
		return interp.NewString(declared.Title), nil
	}
	v, _ := declared.Get(name)
	return runtimeOf(c).attributeValue(v), nil
}

func resourceEqual(c *interp.Call) (interp.Object, error) {
	mine := interp.SelfAs[*resourceObject](c)
	theirs, isResource := c.Arg(0).(*resourceObject)
	same := isResource && mine.Type == theirs.Type && mine.Title == theirs.Title
	if same && len(mine.Params)+len(theirs.Params) > 0 {
		c.Unknown()
	}
	return interp.Bool(same), nil
}

// resourceHash serves classes and defines. Any other type has its own way from a title to its namevars.
func resourceHash(c *interp.Call) (interp.Object, error) {
	declared := interp.SelfAs[*resourceObject](c)
	if declared.Kind == catalog.KindPrimitive || declared.Kind == "" {
		c.Unknown()
	}
	hash := interp.NewHash()
	hash.Set(c.VM, interp.Symbol("name"), interp.NewString(declared.Title))
	for _, p := range declared.Params {
		hash.Set(c.VM, interp.Symbol(p.Name), runtimeOf(c).attributeValue(p.Value))
	}
	return hash, nil
}

func findResource(c *interp.Call) (interp.Object, error) {
	ref := referenceIn(c)
	return declaredResource(runtimeOf(c).callingScope(), value.NewRef(ref.Type, ref.Title)), nil
}

func allResources(c *interp.Call) (interp.Object, error) {
	var all []interp.Object
	for _, declared := range runtimeOf(c).callingScope().Catalog().Resources() {
		all = append(all, &resourceObject{declared})
	}
	return interp.NewArray(all), nil
}

// referenceIn reads arguments that are a type and a title, or one reference.
func referenceIn(c *interp.Call) value.Ref {
	var kind, title string
	given, isResource := c.Arg(0).(*resourceObject)
	switch {
	case !interp.IsNil(c.ArgOr(1, interp.Nil)):
		kind, title = c.NameArg(0), c.Text(1)
	case isResource:
		kind, title = given.Type, given.Title
	default:
		kind, title = splitReference(c.Text(0))
	}
	kind = typeName(kind)
	if kind == "" || kind == "Component" {
		kind = "Class"
	}
	if kind == "Class" && title != "main" {
		title = typeName(title)
	}
	return value.Ref{Type: kind, Title: title}
}

func splitReference(text string) (kind, title string) {
	kind, rest, _ := strings.Cut(text, "[")
	title, closed := strings.CutSuffix(rest, "]")
	if !closed || kind == "" || strings.Contains(kind, "]") {
		interp.Decline("a reference that is not valid")
	}
	return kind, title
}

func typeName(name string) string {
	if !rubyfmt.IsASCII(name) || strings.HasSuffix(name, ":") {
		interp.Decline("an unusual name of a type")
	}
	return value.TypeName(name)
}

// attributeValue is a copy, since a resource does not hold the very collection that it was declared with.
func (r *Runtime) attributeValue(v value.Value) interp.Object {
	return r.converted(r.copier.Copy(v), false)
}

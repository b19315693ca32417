package datatype

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// objectSpec is what an Object type defines.
type objectSpec struct {
	parent *Type
	// own leaves out the parent's attributes.
	own []attribute
	// equality names the own attributes that == looks at; nil means all.
	equality value.Array
}

type attribute struct {
	name string
	typ  *Type
	// fallback is the value if none is given; nil if one must be.
	fallback                  value.Value
	constant, final, override bool
	// reference marks a value that the object points to, and does not contain.
	reference bool
}

// mayBeOmitted does not look into an Init, which may lead back to the attribute's own constructor.
func (a attribute) mayBeOmitted() bool {
	c := checker{ignoresInit: true}
	return a.fallback != nil || c.assignable(a.typ, Bare(BaseUndef))
}

func optionalAttribute(name string, t *Type) attribute {
	return attribute{name: name, typ: wrap(BaseOptional, t), fallback: value.Undef}
}

func builtInObject(name string, attributes ...attribute) *Type {
	return &Type{base: BaseObject, name: name, object: &objectSpec{own: attributes}}
}

var (
	errorType = sync.OnceValue(func() *Type {
		text := &Type{base: BaseString, size: &size{1, unlimited}}
		return builtInObject("Error", attribute{name: "msg", typ: text}, optionalAttribute("kind", text),
			optionalAttribute("details", hashOf(text, dataType(), nil)), optionalAttribute("issue_code", text))
	})
	deferredType = sync.OnceValue(func() *Type {
		name, _ := regexp.Compile(`\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\z`) // it has no faults
		return builtInObject("Deferred", attribute{name: "name", typ: patternOf([]*regexp.Regexp{name})}, optionalAttribute("arguments", Bare(BaseArray)))
	})
	lookupContextType = sync.OnceValue(func() *Type { return builtInObject("Puppet::LookupContext") })
	annotationType    = sync.OnceValue(func() *Type { return builtInObject("Annotation") })
)

const (
	objectDefinition = `Struct[{name => Optional[String[1]], parent => Optional[Type],
		attributes => Optional[Hash[Pattern[/\A[a-z_]\w*\z/], NotUndef]], constants => Optional[Hash[Pattern[/\A[a-z_]\w*\z/], Any]],
		equality => Optional[Variant[String, Array[String]]], equality_include_type => Optional[Boolean[true]], checks => Any}]`
	attributeDefinition = `Struct[{type => Type, final => Optional[Boolean], override => Optional[Boolean],
		kind => Optional[Enum[constant, reference]], value => Any}]`
	errorParameter = "Optional[Variant[String, Regexp, Type[Enum], Type[Pattern], Type[NotUndef], Type[Undef]]]"
)

// DefineObject returns the Object type that a hash defines. The name may be empty.
func DefineObject(name string, definition *value.Hash, _ Resolver) (*Type, error) {
	for _, key := range []string{"functions", "type_parameters", "annotations"} {
		if _, ok := definition.Field(key); ok {
			return nil, fmt.Errorf("an Object type with '%s' is not supported", key)
		}
	}
	if err := Assert("object initializer has wrong type,", MustParse(objectDefinition), definition); err != nil {
		return nil, err
	}
	if given, _ := definition.Field("name"); name == "" {
		name = given.String()
	}
	t := &Type{base: BaseObject, name: name, object: &objectSpec{}}
	if parent, ok := field[*Type](definition, "parent"); ok {
		if t.object.parent = parent.Resolved(); t.object.parent.base != BaseObject {
			return nil, fmt.Errorf("the parent of the Object type '%s' must be an Object type that is already defined, not %s", t.label(), parent.label())
		}
	}
	if err := t.defineAttributes(definition); err != nil {
		return nil, err
	}
	if names, _ := definition.Field("equality"); names != value.Undef {
		t.object.equality = value.Flatten(names)
	}
	for _, name := range t.object.equality {
		if err := t.checkEquality(name.String()); err != nil {
			return nil, fmt.Errorf("%s equality is referencing %w", t.label(), err)
		}
	}
	return t, nil
}

// checkEquality refuses a name that the type may not list under equality.
func (t *Type) checkEquality(name string) error {
	attributes := t.attributes()
	at := attributeIndex(attributes, name)
	if at < 0 {
		return fmt.Errorf("non existent attribute '%s'", name)
	}
	if attributes[at].constant {
		return fmt.Errorf("constant attribute %s[%s]. Reference to constant is not allowed in equality", t.label(), name)
	}
	for parent := t.object.parent; parent != nil && parent.object != nil; parent = parent.object.parent {
		if slices.Contains(parent.object.compared(), value.Value(value.String(name))) {
			return fmt.Errorf("attribute %[1]s[%[2]s] which is included in equality of %[1]s", parent.label(), name)
		}
	}
	return nil
}

// compared names the attributes that this type, apart from its parents, has == look at.
func (s *objectSpec) compared() value.Array {
	if s.equality != nil {
		return s.equality
	}
	return mapped(s.own, func(a attribute) value.Value { return value.String(a.name) })
}

func field[T value.Value](h *value.Hash, name string) (T, bool) {
	v, _ := h.Field(name)
	typed, ok := v.(T)
	return typed, ok
}

func flag(h *value.Hash, name string) bool {
	v, _ := h.Field(name)
	return value.Truthy(v)
}

func (t *Type) defineAttributes(definition *value.Hash) error {
	inherited := t.attributes()
	specs, _ := field[*value.Hash](definition, "attributes")
	for name, spec := range specs.All() {
		a, err := attributeFrom(name.String(), spec)
		if err == nil {
			err = a.checkOverride(inherited)
		}
		if err != nil {
			return fmt.Errorf("attribute %s[%s] %w", t.label(), name, err)
		}
		t.object.own = append(t.object.own, a)
	}
	constants, _ := field[*value.Hash](definition, "constants")
	for name, v := range constants.All() {
		if _, both := specs.Get(name); both {
			return fmt.Errorf("attribute %s[%s] is defined as both a constant and an attribute", t.label(), name)
		}
		t.object.own = append(t.object.own, attribute{name: name.String(), typ: Infer(v).Generalize(), fallback: v, constant: true})
	}
	return nil
}

func attributeFrom(name string, spec value.Value) (attribute, error) {
	if t, ok := AsType(spec); ok {
		if t.base == BaseOptional {
			return attribute{name: name, typ: t, fallback: value.Undef}, nil
		}
		return attribute{name: name, typ: t}, nil
	}
	if err := Assert("has wrong type,", MustParse(attributeDefinition), spec); err != nil {
		return attribute{}, err
	}
	h := spec.(*value.Hash)
	kind, _ := h.Field("kind")
	a := attribute{name: name, constant: kind == value.String("constant"), final: flag(h, "final"), override: flag(h, "override")}
	a.reference = kind == value.String("reference")
	t, _ := h.Field("type")
	a.typ, _ = AsType(t)
	if v, ok := h.Field("value"); ok {
		a.fallback = v
		return a, Assert("value has wrong type,", a.typ, v)
	}
	if a.constant {
		return a, errors.New("of kind 'constant' requires a value")
	}
	return a, nil
}

func (a attribute) checkOverride(inherited []attribute) error {
	switch at := attributeIndex(inherited, a.name); {
	case at < 0 && a.override:
		return errors.New("is to override an inherited attribute, but no such attribute was found")
	case at < 0:
	case inherited[at].final || inherited[at].constant && !a.constant:
		return errors.New("attempts to override a final attribute")
	case !a.override:
		return errors.New("attempts to override an attribute without having override => true")
	case !covers(inherited[at].typ, a.typ):
		return errors.New("attempts to override an attribute with a type that does not match")
	}
	return nil
}

func attributeIndex(attributes []attribute, name string) int {
	return slices.IndexFunc(attributes, func(a attribute) bool { return a.name == name })
}

// attributes returns an Object type's attributes, the inherited ones first.
func (t *Type) attributes() []attribute {
	if t == nil || t.object == nil {
		return nil
	}
	all := t.object.parent.attributes()
	for _, a := range t.object.own {
		if at := attributeIndex(all, a.name); at >= 0 {
			all[at] = a
		} else {
			all = append(all, a)
		}
	}
	return all
}

// definition returns the hash that defines the type, in its shortest form.
// key makes the keys that are not names of attributes.
func (s *objectSpec) definition(key func(string) value.Value) *value.Hash {
	if s == nil {
		return nil
	}
	out, attributes, constants := value.NewHash(4), value.NewHash(len(s.own)), value.NewHash(0)
	for _, a := range s.own {
		switch {
		case a.constant:
			constants.SetField(a.name, a.fallback)
		case a.fallback == nil:
			attributes.SetField(a.name, a.typ)
		default:
			spec := value.NewHash(2)
			spec.Set(key("type"), a.typ)
			spec.Set(key("value"), a.fallback)
			attributes.SetField(a.name, spec)
		}
	}
	if s.parent != nil {
		out.Set(key("parent"), s.parent)
	}
	if attributes.Len() > 0 {
		out.Set(key("attributes"), attributes)
	}
	if constants.Len() > 0 {
		out.Set(key("constants"), constants)
	}
	if s.equality != nil {
		out.Set(key("equality"), s.equality)
	}
	return out
}

func (t *Type) descendsFrom(ancestor *Type) bool {
	for ; t != nil && t.object != nil; t = t.object.parent {
		if t.object == ancestor.object || same(t.Generalize(), ancestor.Generalize()) {
			return true
		}
	}
	return false
}

// objectTypeFrom evaluates Object[{...}] or Error[kind, issue_code].
func objectTypeFrom(t *Type, args []value.Value) (*Type, error) {
	if t.object == nil {
		definition, err := only[*value.Hash](t, args)
		if err != nil || definition.Len() == 0 {
			return t, err
		}
		return DefineObject("", definition, nil)
	}
	if t.object != errorType().object {
		return nil, fmt.Errorf("The %s-Type cannot be parameterized using []", t.label())
	}
	if err := arity(t, args, 1, 2); err != nil {
		return nil, err
	}
	fields, named := args[0].(*value.Hash)
	if !named {
		fields = value.NewHash(2)
		for i, arg := range args {
			if arg != value.Default {
				fields.SetField([]string{"kind", "issue_code"}[i], arg)
			}
		}
	}
	shape := MustParse("Struct[{kind => " + errorParameter + ", issue_code => " + errorParameter + "}]")
	return &Type{base: BaseObject, name: t.name, object: t.object, fields: fields}, Assert("Error[] has wrong type,", shape, fields)
}

func (t *Type) errorParameters() value.Array {
	kind, hasKind := t.fields.Field("kind")
	code, hasCode := t.fields.Field("issue_code")
	if !hasKind {
		kind = nil
	}
	if !hasCode {
		code = nil
	}
	return ends(kind, code)
}

// Object is an instance of an Object type, such as Error.
type Object struct {
	typ *Type
	// values has an entry for every attribute.
	values *value.Hash
}

// asObject takes an *Object or a *value.Deferred.
func asObject(v value.Value) *Object {
	call, ok := v.(*value.Deferred)
	if !ok {
		return v.(*Object)
	}
	values := value.NewHash(2).SetField("name", value.String(call.Name)).SetField("arguments", value.Undef)
	if call.Arguments != nil {
		values.SetField("arguments", call.Arguments)
	}
	return &Object{typ: deferredType(), values: values}
}

// Kind implements value.Value.
func (*Object) Kind() value.Kind { return value.KindObject }

func (o *Object) String() string {
	var w writer
	w.value(o)
	return string(w.out)
}

// Identity implements value.Identifier.
func (o *Object) Identity() string {
	compared := value.Array{o.typ}
	for t := o.typ; t != nil && t.object != nil; t = t.object.parent {
		for _, name := range t.object.compared() {
			v, _ := o.values.Get(name)
			compared = append(compared, v)
		}
	}
	return value.Identity(compared)
}

// RichData implements value.Rich.
func (o *Object) RichData() *value.Hash { return tagged(o.typ.label()).Merge(o.given()) }

// given returns the attributes that differ from their defaults.
func (o *Object) given() *value.Hash {
	out := value.NewHash(o.values.Len())
	for _, a := range o.typ.attributes() {
		if v, _ := o.values.Field(a.name); a.fallback == nil || !value.Equal(v, a.fallback) {
			out.SetField(a.name, v)
		}
	}
	return out
}

// exactType returns the object's type; an Error's names its kind and code.
func (o *Object) exactType() *Type {
	if o.typ.object != errorType().object {
		return o.typ
	}
	fields := o.values.Clone()
	fields.Delete(value.String("msg"))
	fields.Delete(value.String("details"))
	return &Type{base: BaseObject, name: o.typ.name, object: o.typ.object, fields: fields}
}

// Member returns an attribute of an object or a part of a URI: v.name.
func Member(v value.Value, name string) (value.Value, bool) {
	switch v := v.(type) {
	case *URI:
		return v.part(name)
	case *Object, *value.Deferred:
		o := asObject(v)
		if name == "message" && o.typ.object == errorType().object {
			name = "msg"
		}
		return o.values.Field(name)
	}
	return value.Undef, false
}

// objectConstructors takes the attributes by name, or in order with the required ones first.
func objectConstructors(t *Type) []constructor {
	byName := &Type{base: BaseStruct}
	var required, optional []Param
	for _, a := range t.attributes() {
		if a.constant {
			continue
		}
		p := Param{Name: a.name, Type: a.typ, Optional: a.mayBeOmitted()}
		byName.members = append(byName.members, member{name: a.name, optional: p.Optional, value: a.typ})
		if p.Optional {
			optional = append(optional, p)
		} else {
			required = append(required, p)
		}
	}
	inOrder := slices.Concat(required, optional)
	return []constructor{
		{[]Param{{Name: "hash", Type: byName}}, func(args arguments) (value.Value, error) {
			return newObject(t, args[0].(*value.Hash))
		}},
		{inOrder, func(args arguments) (value.Value, error) {
			given := value.NewHash(len(args))
			for i, arg := range args {
				given.SetField(inOrder[i].Name, arg)
			}
			return newObject(t, given)
		}},
	}
}

func newObject(t *Type, given *value.Hash) (value.Value, error) {
	if t.object == deferredType().object {
		name, _ := given.Field("name")
		args, _ := field[value.Array](given, "arguments")
		return &value.Deferred{Name: name.String(), Arguments: args}, nil
	}
	o := &Object{typ: t.Generalize(), values: value.NewHash(given.Len())}
	for _, a := range t.attributes() {
		v, ok := given.Field(a.name)
		if !ok && a.fallback != nil {
			v = a.fallback
		}
		o.values.SetField(a.name, v)
	}
	return o, nil
}

package datatype

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Parameterize evaluates t[args...]. The result is a *Type, but for resources
// and classes with titles: those give a value.Ref, or an Array of them.
func Parameterize(t *Type, args []value.Value) (value.Value, error) {
	switch t.base {
	case BaseResource:
		return resourceRefs(t, args)
	case BaseClass:
		return eachTitle(t, args, classRef)
	case BaseCallable, BaseInit, BaseStruct:
	default:
		if slices.ContainsFunc(args, func(arg value.Value) bool { return arg.Kind() == value.KindArray }) {
			args = value.Flatten(value.Array(args))
		}
	}
	out, err := parameterize(t, args)
	if err != nil {
		return nil, err
	}
	return out, nil
}

func parameterize(t *Type, args []value.Value) (*Type, error) {
	switch t.base {
	case BaseInteger, BaseFloat, BaseTimespan, BaseTimestamp:
		return rangeFrom(t, args)
	case BaseString, BaseCollection:
		length, err := sizeFrom(t, args)
		return &Type{base: t.base, size: length}, err
	case BaseOptional, BaseNotUndef, BaseType, BaseSensitive, BaseIterable, BaseIterator:
		return wrapperFrom(t, args)
	case BaseArray:
		return arrayFrom(t, args)
	case BaseHash:
		return hashFrom(t, args)
	case BaseTuple:
		return tupleFrom(t, args, 1)
	case BaseVariant:
		choices, err := typesFrom(t, args, 1)
		return variantOf(choices...), err
	case BaseEnum:
		return enumFrom(t, args)
	case BasePattern, BaseRegexp:
		return patternFrom(t, args)
	case BaseBoolean:
		truth, err := only[value.Bool](t, args)
		return &Type{base: BaseBoolean, exact: truth}, err
	case BaseStruct:
		return structFrom(t, args)
	case BaseCallable:
		return callableFrom(t, args)
	case BaseInit:
		return initFrom(t, args)
	case BaseSemVer:
		return semVerFrom(t, args)
	case BaseURI:
		return uriTypeFrom(t, args)
	case BaseObject:
		return objectTypeFrom(t, args)
	case BaseRuntime:
		if err := arity(t, args, 2, 2); err != nil {
			return nil, err
		}
		_, err := all[value.String](t, args)
		return &Type{base: BaseRuntime, args: args}, err
	case BaseTypeSet:
		return nil, errors.New("A TypeSet as a value is not supported: define it with `type`, and name one of its types")
	case BaseReference:
		return nil, fmt.Errorf("Resource type not found: %s", t.name)
	}
	return nil, fmt.Errorf("Operator '[]' is not applicable to %s.", withArticle(t.base.String()+"-Type"))
}

func withArticle(word string) string {
	if strings.ContainsAny(strings.ToLower(strings.TrimLeft(word, `'"`) + " ")[:1], "aeiouy") {
		return "an " + word
	}
	return "a " + word
}

// arity checks the number of arguments. A negative most sets no limit.
func arity(t *Type, args []value.Value, least, most int) error {
	if len(args) >= least && (most < 0 || len(args) <= most) {
		return nil
	}
	wanted := fmt.Sprintf("%d to %d arguments", least, most)
	switch {
	case most < 0:
		wanted = fmt.Sprintf("%d or more arguments", least)
	case most == 1 && least == 1:
		wanted = "1 argument"
	case most == least:
		wanted = fmt.Sprintf("%d arguments", least)
	}
	return fmt.Errorf("%s-Type[] accepts %s. Got %d", t.base, wanted, len(args))
}

func badArgument(t *Type, arg value.Value, expected string) error {
	return fmt.Errorf("Error creating type specialization of %s, Cannot use %s where %s is expected",
		withArticle(t.base.String()+"-Type"), Infer(arg).Generalize(), expected)
}

// all checks that there are arguments, and that each is a T.
func all[T value.Value](t *Type, args []value.Value) ([]T, error) {
	out := make([]T, len(args))
	for i, arg := range args {
		var ok bool
		if out[i], ok = arg.(T); !ok {
			return nil, badArgument(t, arg, out[i].Kind().String())
		}
	}
	return out, arity(t, args, 1, -1)
}

func only[T value.Value](t *Type, args []value.Value) (arg T, err error) {
	if err := arity(t, args, 1, 1); err != nil {
		return arg, err
	}
	typed, err := all[T](t, args)
	if err != nil {
		return arg, err
	}
	return typed[0], nil
}

func typesFrom(t *Type, args []value.Value, least int) ([]*Type, error) {
	types := make([]*Type, len(args))
	for i, arg := range args {
		var ok bool
		if types[i], ok = AsType(arg); ok {
			continue
		}
		if t.base == BaseVariant || t.base == BaseTuple {
			return nil, badArgument(t, arg, "Any-Type")
		}
		return nil, fmt.Errorf("%s-Type[] arguments must be types. Got %s", t.base, arg.Kind())
	}
	return types, arity(t, args, least, -1)
}

func rangeFrom(t *Type, args []value.Value) (*Type, error) {
	if len(args) < 1 || len(args) > 2 {
		return nil, fmt.Errorf("%s-Type supports [] with one or two arguments (from, to). Got %d", t.base, len(args))
	}
	var ends [2]value.Value
	for i, arg := range args {
		if arg == value.Default {
			continue
		}
		var err error
		if ends[i], err = bound(t.base, arg); err != nil {
			return nil, err
		}
	}
	if ends[0] != nil && ends[1] != nil && orderNumbers(ends[0], ends[1]) > 0 {
		return nil, fmt.Errorf("'from' must be less or equal to 'to'. Got (%s, %s)", ends[0], ends[1])
	}
	return between(t.base, ends[0], ends[1]), nil
}

func bound(base Base, arg value.Value) (value.Value, error) {
	n, isInt := arg.(value.Int)
	switch {
	case base == BaseTimespan || base == BaseTimestamp:
		if arg == value.Undef {
			return nil, nil
		}
		return New(Bare(base), []value.Value{arg}, nil)
	case base == BaseInteger && !isInt:
		return nil, fmt.Errorf("Integer-Type [] requires all arguments to be integers (or default). Got %s", arg.Kind())
	case base == BaseFloat && isInt:
		return value.Float(n), nil
	case base == BaseFloat && arg.Kind() != value.KindFloat:
		return nil, fmt.Errorf("Float-Type [] requires all arguments to be floats, or integers (or default). Got %s", arg.Kind())
	}
	return arg, nil
}

func isSizeEnd(v value.Value) bool { return v == value.Default || v.Kind() == value.KindInt }

// sizeFrom reads one Integer type, or one or two integers.
func sizeFrom(t *Type, args []value.Value) (*size, error) {
	if err := arity(t, args, 1, 2); err != nil {
		return nil, err
	}
	ends, ok := args[0].(*Type)
	if !ok || len(args) > 1 || ends.base != BaseInteger {
		if i := slices.IndexFunc(args, func(v value.Value) bool { return !isSizeEnd(v) }); i >= 0 {
			return nil, fmt.Errorf("A Type's size constraint arguments must be a single Integer type, "+
				"or 1-2 integers (or default). Got %s", withArticle(args[i].Kind().String()))
		}
		var err error
		if ends, err = rangeFrom(Bare(BaseInteger), args); err != nil {
			return nil, err
		}
	}
	length := &size{0, unlimited}
	if from, ok := ends.from.(value.Int); ok {
		length.min = max(int64(from), 0)
	}
	if to, ok := ends.to.(value.Int); ok {
		length.max = max(int64(to), 0)
	}
	return length, nil
}

func wrapperFrom(t *Type, args []value.Value) (*Type, error) {
	if err := arity(t, args, 1, 1); err != nil {
		return nil, err
	}
	if s, ok := args[0].(value.String); ok && (t.base == BaseOptional || t.base == BaseNotUndef) {
		return wrap(t.base, stringOf(string(s))), nil
	}
	inner, err := typesFrom(t, args, 1)
	switch {
	case err != nil:
		return nil, err
	case t.base == BaseSensitive: // the type must not give the secret away
		return wrap(t.base, inner[0].Generalize()), nil
	case t.base == BaseNotUndef && inner[0].base == BaseAny:
		return Bare(BaseNotUndef), nil
	}
	return wrap(t.base, inner[0]), nil
}

// collectionFrom reads a number of types and then perhaps a size, or two ends of a size alone.
func collectionFrom(t *Type, args []value.Value, count int) ([]*Type, *size, error) {
	if err := arity(t, args, count, count+2); err != nil {
		return nil, nil, err
	}
	if len(args) == 2 && isSizeEnd(args[0]) {
		length, err := sizeFrom(t, args)
		return []*Type{Bare(BaseAny), Bare(BaseAny)}, length, err
	}
	types, err := typesFrom(t, args[:count], count)
	if err != nil || len(args) == count {
		return types, nil, err
	}
	length, err := sizeFrom(t, args[count:])
	return types, length, err
}

func arrayFrom(t *Type, args []value.Value) (*Type, error) {
	types, length, err := collectionFrom(t, args, 1)
	if err != nil {
		return nil, err
	}
	return arrayOf(types[0], length), nil
}

func hashFrom(t *Type, args []value.Value) (*Type, error) {
	types, length, err := collectionFrom(t, args, 2)
	if err != nil {
		return nil, err
	}
	return hashOf(types[0], types[1], length), nil
}

// tupleFrom reads types, and then up to two ends of a size.
func tupleFrom(t *Type, args []value.Value, least int) (*Type, error) {
	count := len(args)
	for count > 0 && count > len(args)-2 && isSizeEnd(args[count-1]) {
		count--
	}
	types, err := typesFrom(t, args[:count], least)
	if err != nil || count == len(args) {
		return tupleOf(types, nil), err
	}
	length, err := sizeFrom(t, args[count:])
	return tupleOf(types, length), err
}

func enumFrom(t *Type, args []value.Value) (*Type, error) {
	foldCase := false
	if last := len(args) - 1; last >= 0 && args[last].Kind() == value.KindBool {
		foldCase, args = value.Truthy(args[last]), args[:last]
	}
	words, err := all[value.String](t, args)
	return enumOf(mapped(words, value.String.String), foldCase), err
}

func patternFrom(t *Type, args []value.Value) (*Type, error) {
	var patterns []*regexp.Regexp
	for _, arg := range args {
		inner, isType := arg.(*Type)
		switch re, isRegexp := arg.(*regexp.Regexp); {
		case isRegexp:
			patterns = append(patterns, re)
		case arg.Kind() == value.KindString:
			re, err := regexp.Compile(arg.String())
			if err != nil {
				return nil, err
			}
			patterns = append(patterns, re)
		case isType && t.base == BasePattern && (inner.base == BasePattern || inner.base == BaseRegexp):
			patterns = append(patterns, inner.patterns...)
		default:
			return nil, badArgument(t, arg, "String or Regexp")
		}
	}
	if t.base == BaseRegexp {
		return &Type{base: BaseRegexp, patterns: patterns}, arity(t, args, 1, 1)
	}
	return patternOf(patterns), arity(t, args, 1, -1)
}

func structFrom(t *Type, args []value.Value) (*Type, error) {
	entries, err := only[*value.Hash](t, args)
	if err != nil {
		return nil, err
	}
	out := &Type{base: BaseStruct}
	for key, v := range entries.All() {
		m, err := memberFrom(key, v)
		if err != nil {
			return nil, err
		}
		out.members = append(out.members, m)
	}
	return out, nil
}

func memberFrom(key, v value.Value) (member, error) {
	t, ok := AsType(v)
	if !ok {
		t = Infer(v).Generalize()
	}
	if name, ok := key.(value.String); ok {
		if name == "" {
			return member{}, errors.New("Struct element key cannot be an empty String")
		}
		return member{name: string(name), optional: t.allowsUndef(), value: t}, nil
	}
	keyType, ok := key.(*Type)
	if !ok || !slices.Contains([]Base{BaseNotUndef, BaseOptional, BaseString, BaseEnum}, keyType.base) {
		return member{}, fmt.Errorf("Illegal Struct member key type. Expected NotUndef, Optional, String, or Enum. Got: %s", key)
	}
	names := keyType.literals()
	if keyType.elem != nil {
		names = keyType.elem.literals()
	}
	if len(names) != 1 {
		return member{}, fmt.Errorf("Unable to extract a non-empty literal string from Struct member key type %s", key)
	}
	return member{name: names[0], optional: keyType.base == BaseOptional, value: t}, nil
}

func callableFrom(t *Type, args []value.Value) (*Type, error) {
	out := &Type{base: BaseCallable}
	if len(args) > 0 && args[0].Kind() == value.KindArray {
		if err := arity(t, args, 2, 2); err != nil {
			return nil, err
		}
		returns, err := typesFrom(t, args[1:], 1)
		if err != nil {
			return nil, err
		}
		if args = args[0].(value.Array); returns[0].base != BaseAny {
			out.returns = returns[0]
		}
	}
	if last := len(args) - 1; last >= 0 {
		if block, ok := args[last].(*Type); ok && block.isCallable() {
			out.block, args = block, args[:last]
		}
	}
	params, err := tupleFrom(t, args, 0)
	if len(params.types) == 0 && params.size != nil && params.size.max > 0 {
		params.types = []*Type{Bare(BaseUnit)}
	}
	out.elem = params
	return out, err
}

func (t *Type) isCallable() bool {
	if t = t.Resolved(); t.base == BaseOptional && t.elem != nil {
		t = t.elem.Resolved()
	}
	if t.base == BaseVariant {
		return len(t.types) > 0 && every(t.types, func(choice *Type) bool { return choice.Resolved().base == BaseCallable })
	}
	return t.base == BaseCallable
}

func initFrom(t *Type, args []value.Value) (*Type, error) {
	target, err := typesFrom(t, args[:min(len(args), 1)], 1)
	if err != nil {
		return nil, err
	}
	return &Type{base: BaseInit, elem: target[0], args: args[1:]}, nil
}

func semVerFrom(t *Type, args []value.Value) (*Type, error) {
	var ranges []*SemVerRange
	for _, arg := range args {
		if arg.Kind() != value.KindString && arg.Kind() != value.KindSemVerRange {
			return nil, badArgument(t, arg, "String or SemVerRange")
		}
		versions, err := New(Bare(BaseSemVerRange), []value.Value{arg}, nil)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, versions.(*SemVerRange))
	}
	out := &Type{base: BaseSemVer}
	for _, versions := range joinTouching(ranges) {
		out.args = append(out.args, versions)
	}
	return out, arity(t, args, 1, -1)
}

func resourceRefs(t *Type, args []value.Value) (value.Value, error) {
	if t.name == "" && len(args) > 0 {
		name := args[0].String()
		if named, ok := AsType(args[0]); ok && named.base == BaseResource {
			name = named.name
		} else if args[0].Kind() != value.KindString {
			return nil, fmt.Errorf("First argument to Resource[] must be a resource type or a String. Got %s.",
				Infer(args[0]).Generalize())
		}
		if !isName(name) {
			return nil, fmt.Errorf("Illegal type reference. The given name '%s' does not conform to the naming rule", name)
		}
		if t, args = ResourceType(name), args[1:]; len(args) == 0 {
			return t, nil
		}
	}
	return eachTitle(t, args, func(title value.Value) (value.Value, error) {
		if title.Kind() != value.KindString {
			return nil, badArgument(t, title, "a resource title String")
		}
		return value.NewRef(t.name, title.String()), nil
	})
}

func classRef(title value.Value) (value.Value, error) {
	if title.Kind() != value.KindString {
		return nil, fmt.Errorf("Illegal Class name in class reference. %s cannot be used where a String is expected",
			"A"+withArticle(Infer(title).Generalize().String())[1:])
	}
	if !isName(title.String()) {
		return nil, fmt.Errorf("Illegal name. The given name '%s' does not conform to the naming rule "+
			`/^((::)?[a-z_]\w*)(::[a-z]\w*)*$/`, title)
	}
	return value.NewRef("Class", title.String()), nil
}

// eachTitle makes a reference of each title but undef. The result is an array
// unless one bare title was given.
func eachTitle(t *Type, args []value.Value, refer func(value.Value) (value.Value, error)) (value.Value, error) {
	if err := arity(t, args, 1, -1); err != nil {
		return nil, err
	}
	if len(args) == 1 && args[0].Kind() != value.KindArray {
		if args[0] == value.Undef {
			return value.Undef, nil
		}
		return refer(args[0])
	}
	refs := value.Array{}
	for _, title := range value.Flatten(value.Array(args)) {
		if title == value.Undef {
			continue
		}
		ref, err := refer(title)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// isName reports whether s is a qualified name, in any letter case.
func isName(s string) bool {
	for segment := range strings.SplitSeq(strings.TrimPrefix(s, "::"), "::") {
		if segment == "" || !isLetter(segment[0]) || strings.ContainsFunc(segment, isNotWordChar) {
			return false
		}
	}
	return true
}

const (
	digits       = "0123456789"
	alphanumeric = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	wordChars    = alphanumeric + "_"
)

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isNotWordChar(r rune) bool {
	return r > 'z' || !isLetter(byte(r)) && r != '_' && (r < '0' || r > '9')
}

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, digits) == "" }

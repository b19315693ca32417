package eval

import (
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func (s *Scope) typeName(n *syntax.TypeName) (*datatype.Type, error) {
	if member := s.ev.inSet.member(n.Text); member != nil && !isBuiltInType(strings.ToLower(n.Text)) {
		return s.ev.findType(member.Name)
	}
	t, err := s.ev.findType(n.Text)
	if t != nil || err != nil {
		return t, err
	}
	if s.ev.inAlias {
		// The name fails only a value that nothing else in the alias accepts.
		return datatype.Reference(n.Text), nil
	}
	known := s.ev.Loader.AliasNames(n.Text)
	for base := range datatype.BaseAlias {
		known = append(known, base.String())
	}
	for _, alias := range s.ev.aliases {
		known = append(known, alias.Name)
	}
	for _, name := range s.owner.ResourceTypeNames(n.Text) {
		known = append(known, value.TypeName(name))
	}
	return nil, Suggest(Errorf(n.At, "Resource type not found: %s", n.Text), n.Text, known)
}

// findType returns the type that a capitalised name stands for, or nil.
func (e *Evaluator) findType(written string) (*datatype.Type, error) {
	if t := e.types[written]; t != nil {
		return t, nil
	}
	name := strings.ToLower(strings.TrimPrefix(written, "::"))
	t := e.types[name]
	if t == nil {
		var err error
		if t, err = e.loadType(name); t == nil || err != nil {
			return nil, err
		}
	}
	e.types[name], e.types[written] = t, t
	return t, nil
}

func (e *Evaluator) loadType(name string) (*datatype.Type, error) {
	if t, ok := datatype.Core(name); ok {
		return t, nil
	}
	if isBuiltInType(name) {
		return datatype.ResourceType(value.TypeName(name)), nil
	}
	if def := e.aliases[name]; def != nil {
		return e.defineAlias(name, def, nil)
	}
	// As in Puppet, a defined type comes before a module's alias of the same name.
	isResource, err := e.top.owner.IsResourceType(name)
	switch {
	case err != nil:
		return nil, err
	case isResource:
		return datatype.ResourceType(value.TypeName(name)), nil
	}
	def, err := e.aliasDefinition(name)
	switch {
	case err != nil:
		return nil, err
	case def != nil:
		return e.defineAlias(name, def, nil)
	}
	set, err := e.typeSetOf(name)
	if def := set.member(name[strings.LastIndexByte(name, ':')+1:]); def != nil {
		return e.defineAlias(name, def, set)
	}
	return nil, err
}

func (e *Evaluator) aliasDefinition(name string) (*syntax.TypeAlias, error) {
	if def := e.aliases[name]; def != nil {
		return def, nil
	}
	alias, err := e.Loader.Alias(name)
	if alias == nil {
		return nil, LoadError(err)
	}
	return alias.Def, e.noticeFile(alias.File)
}

// isBuiltInType holds for the names that no alias can take.
func isBuiltInType(name string) bool {
	switch name {
	case "exec", "file", "filebucket", "group", "node", "notify", "package", "resources", "schedule", "service", "stage", "tidy", "user":
		return true
	}
	_, isCore := datatype.Core(name)
	return isCore
}

// LoadError leaves as it is an error that already names its place in a file.
func LoadError(err error) error {
	if located, ok := err.(*diag.Error); ok && !located.Pos.IsZero() { //nolint:errorlint // only the loader's own
		return Final(err)
	}
	return err
}

// defineAlias registers the alias before it evaluates the body, which may name it.
func (e *Evaluator) defineAlias(name string, def *syntax.TypeAlias, set *typeSet) (*datatype.Type, error) {
	if typeSetBody(def) != nil {
		return nil, Final(diag.Errorf(def.At, "A TypeSet as a value is not supported: name one of the types of %s", def.Name))
	}
	if err := e.enter(); err != nil {
		return nil, err
	}
	defer e.leave()
	defer func(inAlias bool, inSet *typeSet) { e.inAlias, e.inSet = inAlias, inSet }(e.inAlias, e.inSet)
	e.inAlias, e.inSet = true, set
	alias := datatype.NewAlias(def.Name)
	e.types[name] = alias
	key := typeKey{alias: def}
	if shared := e.sharedType(key); shared != nil {
		return shared, nil
	}
	if err := e.giveMeaning(alias, def.Type); err != nil {
		delete(e.types, name)
		return nil, reopened(err)
	}
	if set == nil {
		e.shareType(key, def.Type, alias)
	}
	return alias, nil
}

func (e *Evaluator) giveMeaning(alias *datatype.Type, written syntax.Node) error {
	if part := varyingPart(written); part != nil {
		return diag.Errorf(part.Pos(), "%s is not a valid type specification: an alias holds only types and literals", capitalized(describe(part)))
	}
	body, err := e.globalType(written)
	switch {
	case err != nil:
		return err
	case argumentOf("Object", written) != nil:
		alias.DefineAsObject(body)
		return nil
	}
	return alias.Define(body)
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// reopened makes a complete error incomplete again, so that it names the place
// where an alias is used as well as that of the fault in it.
func reopened(err error) error {
	located, ok := errors.AsType[*diag.Error](err)
	if !ok || !isFinal(err) || isFinal(located.Cause) {
		return err
	}
	open := *located
	open.Message = strings.TrimPrefix(open.Message, "Evaluation Error: ")
	return &open
}

// globalType evaluates a type that belongs to a definition, once, in the top scope.
func (e *Evaluator) globalType(n syntax.Node) (*datatype.Type, error) {
	if t, ok := e.typeOf[n].(*datatype.Type); ok || n == nil {
		return t, nil
	}
	defer e.top.restore(e.top.hideLocals())
	t, err := e.top.dataType(n)
	if err == nil {
		e.typeOf[n] = t
	}
	return t, err
}

// dataType evaluates a type expression. No expression gives no type.
func (s *Scope) dataType(n syntax.Node) (*datatype.Type, error) {
	if n == nil {
		return nil, nil
	}
	v, err := s.Eval(n)
	if err != nil {
		return nil, err
	}
	t, ok := datatype.AsType(v)
	if !ok {
		return nil, Errorf(n.Pos(), "Expected a Type, got %s", TypeOf(v))
	}
	return t, nil
}

// parameterize is Name[keys], a data type or a reference.
func (s *Scope) parameterize(n *syntax.Access, name *syntax.TypeName) (value.Value, error) {
	if v := s.ev.typeOf[n]; v != nil {
		return v, nil
	}
	// Only the outermost type is worth remembering.
	outermost := !s.ev.inType
	defer func() { s.ev.inType = !outermost }()
	s.ev.inType = true
	t, err := s.typeName(name)
	if err != nil {
		return nil, While(describe(name), name.At, err)
	}
	if bare, ok := n.Keys[0].(*syntax.TypeName); ok && t.Base() == datatype.BaseClass {
		return nil, Errorf(bare.At, "Illegal Class name in class reference. A TypeReference['%s']-Type cannot be used where a String is expected", bare.Text)
	}
	keys, err := s.keys(n)
	if err != nil {
		return nil, err
	}
	if t.Base() == datatype.BaseResource && t.Name() == "" && len(keys) == 1 && keys[0].Kind() == value.KindRef {
		return keys[0], nil
	}
	v, err := s.index(n, t, keys)
	if err == nil && outermost && v.Kind() == value.KindType && isFixed(n) {
		s.ev.typeOf[n] = v
	}
	return v, err
}

// isFixed reports whether a type expression has the same value wherever it is evaluated.
func isFixed(n syntax.Node) bool { return varyingPart(n) == nil }

// varyingPart returns the first part of an expression that is not a type or a literal, or nil.
func varyingPart(n syntax.Node) syntax.Node {
	switch n := n.(type) {
	case *syntax.TypeName:
		return nil
	case *syntax.Access:
		if _, named := n.X.(*syntax.TypeName); named {
			return firstVarying(n.Keys...)
		}
	case *syntax.Array:
		return firstVarying(n.Items...)
	case *syntax.Heredoc:
		return varyingPart(n.Text)
	case *syntax.Negate:
		return varyingPart(n.X)
	case *syntax.Hash:
		for _, entry := range n.Entries {
			if part := firstVarying(entry.Key, entry.Value); part != nil {
				return part
			}
		}
		return nil
	}
	if syntax.Constant(n) != nil {
		return nil
	}
	return n
}

func firstVarying(nodes ...syntax.Node) syntax.Node {
	for _, n := range nodes {
		if part := varyingPart(n); part != nil {
			return part
		}
	}
	return nil
}

// Type implements fn.Scope. The text may come from data, so it can hold only
// types and literals: no call or variable is evaluated.
func (s *Scope) Type(text string) (value.Value, error) {
	n, err := syntax.ParseExpression(&diag.Source{Text: text})
	if err != nil || !isFixed(n) || syntax.Constant(n) != nil {
		return nil, fmt.Errorf("The expression <%s> is not a valid type specification.", text)
	}
	v, err := s.eval(n)
	return v, unplaced(err)
}

// unplaced drops a position in text that has no file, so that the caller's is shown.
func unplaced(err error) error {
	complete, _ := err.(final)                                                       //nolint:errorlint // only what Errorf made
	if located, ok := complete.error.(*diag.Error); ok && located.Pos.File() == "" { //nolint:errorlint // as above
		return &diag.Error{Message: strings.TrimPrefix(located.Message, "Evaluation Error: "), Hint: located.Hint}
	}
	return err
}

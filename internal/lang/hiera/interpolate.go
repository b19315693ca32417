package hiera

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

// functions says whether %{lookup('x')} and its kin are allowed: in data they
// are, in hiera.yaml not.
type functions bool

// interpolate returns a copy of v with each %{...} replaced, in keys too.
func (s *search) interpolate(v value.Value, allowed functions) (value.Value, error) {
	if text, ok := v.(value.String); ok && !strings.Contains(string(text), "%{") {
		return v, nil
	}
	return transform(v, func(text string) (value.Value, error) { return s.interpolateString(text, allowed) })
}

// transform copies v, mapping every string in it.
func transform(v value.Value, change func(string) (value.Value, error)) (value.Value, error) {
	var err error
	switch v := v.(type) {
	case value.String:
		return change(string(v))
	case value.Array:
		out := make(value.Array, len(v))
		for i, item := range v {
			if out[i], err = transform(item, change); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *value.Hash:
		out := value.NewHash(v.Len())
		for _, p := range v.Pairs() {
			if symbol, ok := p.Key.(value.Symbol); ok {
				p.Key = value.String(symbol)
			}
			if p.Key, err = transform(p.Key, change); err != nil {
				return nil, err
			}
			if p.Value, err = transform(p.Value, change); err != nil {
				return nil, err
			}
			out.Set(p.Key, p.Value)
		}
		return out, nil
	}
	return v, nil
}

func (s *search) interpolateString(subject string, allowed functions) (value.Value, error) {
	if !strings.Contains(subject, "%{") {
		return value.String(subject), nil
	}
	defer s.explain.open(step{kind: interpolateStep, name: subject}).close()
	var out strings.Builder
	for rest := subject; ; {
		before, inside, opened := strings.Cut(rest, "%{")
		expression, after, closed := strings.Cut(inside, "}")
		if !opened || !closed {
			return value.String(out.String() + rest), nil
		}
		method, argument := parseExpression(strings.TrimSpace(expression))
		if method != "" && !allowed {
			return nil, errors.New("Interpolation using method syntax is not allowed in this context")
		}
		if method == "alias" {
			if subject != "%{"+expression+"}" {
				return nil, errors.New("'alias' interpolation is only permitted if the expression is equal to the entire string")
			}
			return s.nestedLookup(argument)
		}
		text, err := s.expand(method, argument, subject, allowed)
		if err != nil {
			return nil, err
		}
		out.WriteString(before)
		if out.WriteString(text); limit.Size.Passed(out.Len()) {
			return nil, fmt.Errorf("An interpolated string is too long: %w", limit.Size)
		}
		rest = after
	}
}

// parseExpression splits name('argument'). Anything else is a variable.
func parseExpression(expression string) (method, argument string) {
	name, rest, _ := strings.Cut(expression, "(")
	if name == "" || strings.ContainsAny(name, `.:'" `) || len(rest) < len(`'x')`) || rest[0] != '"' && rest[0] != '\'' {
		return "", expression
	}
	if argument, after, _ := strings.Cut(rest[1:], rest[:1]); after == ")" && argument != "" {
		return name, argument
	}
	return "", expression
}

// expand returns the text of one expression, whose value is interpolated in turn.
func (s *search) expand(method, argument, subject string, allowed functions) (string, error) {
	var v value.Value
	var err error
	pending := argument
	switch method {
	case "", "scope":
		if slices.Contains([]string{"", "::", `""`, "''", `"::"`, "'::'"}, argument) {
			return "", nil
		}
		pending = "scope:" + argument
		v, err = s.variablePath(argument, subject)
	case "lookup", "hiera":
		v, err = s.nestedLookup(argument)
	case "literal":
		v = value.String(argument)
	default:
		err = fmt.Errorf("Unknown interpolation method '%s'", method)
	}
	if err == nil {
		err = s.enter(pending)
	}
	if err != nil {
		return "", err
	}
	defer s.leave()
	if v, err = s.interpolate(v, allowed); err != nil {
		return "", err
	}
	return rubyfmt.String(v), nil
}

// nestedLookup gives the empty string for a key that has no value.
func (s *search) nestedLookup(name string) (value.Value, error) {
	nested := *s
	nested.legacyScope = s.legacyScope && s.globalOnly
	return nested.answer(Query{Names: []string{name}, Overrides: s.overrides, Defaults: s.defaults,
		Default: func() (value.Value, error) { return value.String(""), nil }})
}

// variableRead is a variable that a hierarchy interpolated, and its value then.
type variableRead struct {
	key     key
	value   value.Value
	defined bool
}

// hasChanged reports whether the scope now gives the variable another value.
func (s *search) hasChanged(read variableRead) bool {
	v, defined := s.variable(read.key)
	if !defined || !read.defined {
		return defined != read.defined
	}
	v, err := s.digVariable(read.key, v)
	return err != nil || !value.Equal(v, read.value)
}

// variablePath returns the value of a dotted variable, or undef.
func (s *search) variablePath(path, subject string) (value.Value, error) {
	k, ok := parseKey(path)
	if !ok {
		return nil, fmt.Errorf("Syntax error in string: %s", subject)
	}
	v, err := s.rootVariable(k)
	if err == nil {
		v, err = s.digVariable(k, v)
	}
	if err != nil {
		return value.Undef, err
	}
	isKnown := func(read variableRead) bool { return read.key.text == path }
	if s.reads != nil && s.mayChange(k.root, v) && !slices.ContainsFunc(*s.reads, isKnown) {
		_, defined := s.variable(k)
		*s.reads = append(*s.reads, variableRead{k, v, defined})
	}
	return v, nil
}

// digVariable is dig with undef for a path that leads nowhere.
func (s *search) digVariable(k key, root value.Value) (value.Value, error) {
	if root == value.Undef {
		return root, nil
	}
	v, err := s.dig(k, root)
	return cmp.Or[value.Value](v, value.Undef), err
}

// mayChange reports whether another scope, or a later moment, could see another value.
func (s *search) mayChange(name string, v value.Value) bool {
	if s.local != nil && s.local.Key.String() == name {
		return false
	}
	bare, absolute := strings.CutPrefix(name, "::")
	return bare != "facts" && bare != "trusted" && (!absolute || v == value.Undef)
}

func (s *search) rootVariable(k key) (value.Value, error) {
	defer s.explain.open(step{kind: scopeStep, name: "Global Scope"}).close()
	if v, ok := s.overrides.Field(k.root); ok {
		s.explain.event("found_in_overrides", k.root, v)
		return v, nil
	}
	v, ok := s.variable(k)
	if ok {
		s.explain.outcome(k.root, v)
		return v, nil
	}
	if v, ok = s.defaults.Field(k.root); ok {
		s.explain.event("found_in_defaults", k.root, v)
		return v, nil
	}
	message := "Undefined variable '" + k.root + "'"
	if !s.inLocation && (s.strict == "error" || !s.legacyScope && s.strictVariables) {
		return nil, errors.New(message)
	}
	if s.warnsOfVariables {
		s.scope.WarnOnce("hiera:variable:"+k.root, message+" in a Hiera interpolation", diag.Pos{})
	}
	return value.Undef, nil
}

func (s *search) variable(k key) (value.Value, bool) {
	switch {
	case s.local != nil && s.local.Key.String() == k.root:
		return s.local.Value, true
	case strings.TrimPrefix(k.root, "::") == "facts" && len(k.path) > 0 && s.explain == nil:
		// The path leads into one fact, so the others need not be resolved.
		one := value.NewHash(1)
		if fact, ok := s.scope.Fact(k.path[0].String()); ok {
			one.SetField(k.path[0].String(), fact)
		}
		return one, true
	case !s.legacyScope:
	case k.root == "calling_class":
		return value.String(s.callingClass()), true
	case k.root == "calling_class_path":
		return value.String(strings.ReplaceAll(s.callingClass(), "::", "/")), true
	case k.root == "calling_module":
		return value.String(s.scope.Module()), true
	}
	return s.scope.Variable(k.root)
}

// callingClass returns the class that is being evaluated, or that declared the define that is.
func (s *search) callingClass() string {
	if scope, ok := s.scope.(interface{ EnclosingClass() string }); ok {
		return scope.EnclosingClass()
	}
	return ""
}

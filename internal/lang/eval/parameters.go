package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/resource"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Argument is a value given by name.
type Argument struct {
	Name  string
	Value value.Value
}

// DefaultHook is told of a default that is used, and returns the variable's value.
type DefaultHook func(*syntax.Param, value.Value) (value.Value, error)

// defaultOf evaluates the default of parameter i of the innermost frame.
func (s *Scope) defaultOf(i int, p *syntax.Param) (value.Value, error) {
	defer s.SetMatch(s.match)
	s.frame.pending = int32(i)
	v, err := s.Eval(p.Default)
	if early, ok := errors.AsType[earlyRead](err); ok {
		return nil, early.at // incomplete again, so that the call's place is added
	}
	return v, err
}

// earlyRead is the error of a default that reads a parameter without a value.
type earlyRead struct{ at *diag.Error }

func (e earlyRead) Error() string { return e.at.Error() }

func (s *Scope) unevaluated(name string, pos diag.Pos) error {
	name = name[strings.LastIndexByte(name, ':')+1:]
	err := diag.Errorf(pos, "Parameter $%s is not yet evaluated", name)
	f := s.frame
	for f != nil && f.index(name) < 0 {
		f = f.parent
	}
	if f != nil && f.index(name) < int(f.pending) {
		err.Message = fmt.Sprintf("%s: expects a value for parameter $%s", f.callee, name)
	} else if f != nil {
		err.Message = fmt.Sprintf("%s: default expression for $%s tries to illegally access not yet evaluated $%s", f.callee, f.vars[f.pending].name, name)
	}
	return Final(earlyRead{err})
}

// bindByName pushes a frame that has the parameters in order, and then the
// other arguments. An argument of undef gives way to a default.
func (s *Scope) bindByName(callee string, params []*syntax.Param, args []Argument, defaulted DefaultHook) (*frame, error) {
	f := &frame{parent: s.frame, callee: callee, vars: make([]binding, len(params), len(params)+2)}
	for i, p := range params {
		f.vars[i].name = p.Name
	}
	for _, arg := range args {
		if i := f.index(arg.Name); i >= 0 {
			f.vars[i].value = arg.Value
		} else {
			f.vars = append(f.vars, binding{arg.Name, arg.Value})
		}
	}
	s.frame = f
	for i, p := range params {
		if v := f.vars[i].value; p.Default == nil || v != nil && v != value.Undef {
			continue
		}
		v, err := s.defaultOf(i, p)
		if err == nil && defaulted != nil {
			v, err = defaulted(p, v)
		}
		if err != nil {
			return nil, err
		}
		f.vars[i].value = v
	}
	return f, nil
}

// BindParameters makes variables of the attributes of a class or define.
func (s *Scope) BindParameters(callee string, params []*syntax.Param, args []Argument, defaulted DefaultHook) error {
	defer s.restore(s.locals)
	f, err := s.bindByName(callee, params, args, defaulted)
	if err != nil {
		return err
	}
	if err := s.ev.checkByName(callee, params, f.vars, isCommonAttribute, true); err != nil {
		return err
	}
	for _, b := range f.vars {
		s.vars.set(b.name, b.value)
	}
	return nil
}

// CheckParameters checks the attributes of a class or define as they stand,
// without evaluating defaults.
func (e *Evaluator) CheckParameters(callee string, params []*syntax.Param, args []Argument) error {
	vars := make([]binding, len(params))
	for i, p := range params {
		vars[i].name = p.Name
	}
	for _, arg := range args {
		if i := slices.IndexFunc(params, func(p *syntax.Param) bool { return p.Name == arg.Name }); i >= 0 {
			vars[i].value = arg.Value
		} else {
			vars = append(vars, binding{arg.Name, arg.Value})
		}
	}
	return e.checkByName(callee, params, vars, isCommonAttribute, true)
}

func isCommonAttribute(name string) bool {
	return name == "name" || resource.IsMetaparameter(name) || name == "export" || name == "consume"
}

// checkByName lists every fault of vars, which are laid out as bindByName does.
// With deferrable, a Deferred stands for whatever it will return.
func (e *Evaluator) checkByName(callee string, params []*syntax.Param, vars []binding, allowed func(string) bool, deferrable bool) error {
	var faults []string
	unknown := ""
	for _, b := range vars[len(params):] {
		if !allowed(b.name) {
			faults, unknown = append(faults, "has no parameter named '"+b.name+"'"), b.name
		}
	}
	for i, p := range params {
		t, err := e.parameterType(p, e.globalType)
		if err != nil {
			return err
		}
		v := vars[i].value
		if v == nil && p.Default == nil {
			faults = append(faults, "expects a value for parameter '"+p.Name+"'")
		}
		if v == nil || t == nil {
			continue
		}
		fits, err := e.fits(t, v)
		if deferred, ok := v.(*value.Deferred); ok && !fits && deferrable {
			var fault string
			if fault, err = e.checkDeferred(t, deferred); fault != "" {
				faults = append(faults, "parameter '"+p.Name+"' "+fault)
			}
		} else if !fits {
			for _, fault := range datatype.ParameterMismatches(t, v) {
				faults = append(faults, "parameter '"+p.Name+"' "+fault)
			}
		}
		if err != nil {
			return err
		}
	}
	return faultsError(callee, faults, unknown, params)
}

// largeHash is the size from which checking a hash costs more than remembering that it was checked.
const largeHash = 64

// fit says that a hash is of a type.
type fit struct {
	t    *datatype.Type
	hash *value.Hash
}

// fits is datatype.Instance for a parameter. Code often passes a large hash once for each of its keys.
func (e *Evaluator) fits(t *datatype.Type, v value.Value) (bool, error) {
	hash, _ := v.(*value.Hash)
	if hash.Len() < largeHash {
		return datatype.Instance(t, v)
	}
	if slices.Contains(e.recentFits[:], fit{t, hash}) {
		return true, nil
	}
	fits, err := datatype.Instance(t, v)
	if fits {
		copy(e.recentFits[1:], e.recentFits[:])
		e.recentFits[0] = fit{t, hash}
	}
	return fits, err
}

func faultsError(callee string, faults []string, unknown string, params []*syntax.Param) error {
	var err error
	switch len(faults) {
	case 0:
		return nil
	case 1:
		err = errors.New(callee + ": " + faults[0])
	default:
		err = errors.New(callee + ":\n  " + strings.Join(faults, "\n  "))
	}
	if unknown == "" {
		return err
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return Suggest(err, unknown, names)
}

// checkDeferred holds a Deferred to a parameter's type by what its function
// says that it returns. Only one written in Puppet can be asked.
func (e *Evaluator) checkDeferred(want *datatype.Type, deferred *value.Deferred) (string, error) {
	f, err := e.function(deferred.Name, nil)
	if err != nil {
		return "", err
	}
	for def, candidate := range e.closures {
		if candidate != f || def.Returns == nil {
			continue
		}
		returns, err := e.globalType(def.Returns)
		if err != nil {
			return "", err
		}
		if fits, err := datatype.Assignable(want.Generalize(), returns.Generalize()); fits || err != nil {
			return "", err
		}
		return fmt.Sprintf("expects %s value, got %s", article(want.String()), returns), nil
	}
	e.top.WarnOnce("deferred "+deferred.Name,
		"Deferred function "+deferred.Name+" has no return_type, unable to guarantee value type during compilation.", diag.Pos{})
	return "", nil
}

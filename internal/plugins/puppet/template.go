package puppet

import (
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

var templateClass = interp.BuiltinClass("Puppet::Parser::TemplateWrapper", interp.ObjectClass)

// rendering is one template with those that it renders in turn. Puppet hands
// templates its own objects, so `@list << x` shows in the others and in later code.
type rendering struct {
	scope     ruby.Scope
	variables map[string]lentValue
	// current is the innermost template.
	current *template
	// assigned is set once a template has set a variable to an object of its own.
	assigned bool
}

// template is the self of a template, whose instance variables are the scope's variables.
type template struct {
	*interp.Instance
	runtime *Runtime
	file    string
	// fixed holds what @name was before the template itself set the variable.
	fixed map[string]interp.Object
}

// Render evaluates an ERB template. Its errors are those of Call.
func (r *Runtime) Render(scope ruby.Scope, source diag.Source) (text string, err error) {
	err = r.attempt(scope, func() error {
		r.rendering = &rendering{scope: scope, variables: map[string]lentValue{}}
		inputChanges, mutations := r.vm.InputChanges(), r.unsettled()
		out, err := r.render(source)
		if err != nil {
			return r.placed(err)
		}
		// A function is called again if its state has to move to Ruby, but a template is not rendered again.
		if r.unsettled() != mutations {
			interp.Decline("state that outlasts the template")
		}
		var changed map[string]value.Value
		if r.rendering.assigned || r.vm.InputChanges() != inputChanges {
			changed = r.rendering.changes(r.vm)
		}
		r.saveGlobals()
		// Only now is it certain that the attempt will not be declined.
		for name, now := range changed {
			scope.Mutate(name, now)
		}
		text = out.Text()
		return nil
	})
	return text, err
}

// placed gives an error from a function the template's line, as one of the template's own has.
func (r *Runtime) placed(err error) error {
	raised := interp.Rescue(err, preformattedError)
	if raised == nil || raised.Origin == nil {
		return err
	}
	return &Raised{Message: raised.Origin.Error(), Pos: raised.Pos, Cause: raised.Origin}
}

func (r *Runtime) render(source diag.Source) (*interp.String, error) {
	program, err := r.config.Files.Template(source)
	if err != nil {
		panic(interp.Unreadable(err))
	}
	outer := r.rendering.current
	r.rendering.current = &template{Instance: interp.NewInstance(templateClass), runtime: r, file: source.Name}
	result, err := r.vm.Run(program, r.rendering.current)
	r.rendering.current = outer
	if err != nil {
		return nil, err
	}
	text, isText := result.(*interp.String)
	if !isText {
		interp.Decline("a template that gives no text")
	}
	return text, nil
}

// renderNested renders templates in the same attempt, so that they see what the outer one has changed.
func (r *Runtime) renderNested(c *interp.Call, scope ruby.Scope, byName bool, args []interp.Object) (interp.Object, error) {
	if scope != r.rendering.scope || len(args) == 0 {
		c.Unknown()
	}
	out := interp.NewString("")
	for _, arg := range args {
		given, isText := arg.(*interp.String)
		if !isText {
			c.Unknown()
		}
		source := &diag.Source{Text: given.Text()}
		if byName {
			source = r.templateFile(given.Text())
		}
		text, err := r.render(*source)
		// Puppet wraps the error, which matters only to code that rescues it.
		if err != nil && c.IsRescuing() {
			interp.Decline("rescuing an error from another template")
		}
		if err != nil {
			return nil, err
		}
		out.Append(c.VM, text)
	}
	return out, nil
}

func (r *Runtime) templateFile(name string) *diag.Source {
	source, err := r.config.Files.loader.ERB(name)
	if err == nil && source != nil {
		err = source.RefuseUTF16()
	}
	if err != nil || source == nil {
		interp.Decline("the template %s, which cannot be read", name)
	}
	return source
}

// share returns the one object for a variable.
func (g *rendering) share(vm *interp.VM, name string, v value.Value) interp.Object {
	known, found := g.variables[name]
	if found {
		return known.object
	}
	object := vm.Import(v)
	if v.Kind() >= value.KindString {
		g.variables[name] = lentValue{v, object}
	}
	return object
}

// beforeAssignment keeps a template's @name, which under Puppet is fixed before it begins.
func (g *rendering) beforeAssignment(name string) {
	t := g.current
	before, _ := t.InitialVariable("@" + name)
	if t.fixed == nil {
		t.fixed = map[string]interp.Object{}
	}
	t.fixed["@"+name] = before
}

func (g *rendering) adopt(name string, v value.Value, object interp.Object) {
	g.variables[name] = lentValue{v, object}
	g.assigned = true
}

// changes returns the variables whose objects have been changed in place.
func (g *rendering) changes(vm *interp.VM) map[string]value.Value {
	changed := map[string]value.Value{}
	for name, shared := range g.variables {
		if now := shared.changed(vm); now != nil {
			changed[name] = now
		}
	}
	return changed
}

// InitialVariable implements interp.Prefilled.
func (t *template) InitialVariable(name string) (interp.Object, bool) {
	fixed, isFixed := t.fixed[name]
	if isFixed {
		return fixed, !interp.IsNil(fixed)
	}
	r, g := t.runtime, t.runtime.rendering
	if g == nil {
		interp.Decline("a template's variables after it has ended")
	}
	name = name[len("@"):]
	if name == "facts" {
		return r.facts(g.scope), true
	}
	known, found := g.variables[name]
	if found {
		return known.object, true
	}
	v, _ := g.scope.TemplateVariable(name)
	return g.share(r.vm, name, v), v != value.Undef
}

// InitialVariables implements interp.Prefilled.
func (t *template) InitialVariables() []string {
	names := []string{"@__scope__", "@__file__"}
	visible := visibleVariables{t.runtime.rendering.scope}.Whole()
	for _, key := range visible.Keys() {
		name := "@" + ruby.InstanceName(key.String())
		_, isSet := t.InitialVariable(name)
		if isSet && !strings.ContainsAny(name[1:2], "0123456789") {
			names = append(names, name)
		}
	}
	return names
}

func templateLibrary() interp.Library {
	scope := func(c *interp.Call) ruby.Scope { return runtimeOf(c).callingScope() }
	return interp.Library{Definitions: []interp.Definition{{Class: templateClass, Open: true, Methods: interp.Methods{
		"scope":         func(c *interp.Call) (interp.Object, error) { return &scopeObject{scope: scope(c)}, nil },
		"file":          func(c *interp.Call) (interp.Object, error) { return textOrNil(interp.SelfAs[*template](c).file), nil },
		"has_variable?": func(c *interp.Call) (interp.Object, error) { return hasValue(scope(c), c.NameArg(0)), nil },
		"classes":       func(c *interp.Call) (interp.Object, error) { return interp.Strings(scope(c).Catalog().Classes()), nil },
		"all_tags":      func(c *interp.Call) (interp.Object, error) { return interp.Strings(scope(c).Catalog().AllTags()), nil },
	}}}}
}

package child

import (
	"cmp"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// outOfTurnContext is the Context of a resource that is not in the catalog. The plugin
// that made it has already decided to act, so it is never in noop.
type outOfTurnContext struct {
	log    diag.Logger
	source string
}

func (outOfTurnContext) Noop() bool           { return false }
func (outOfTurnContext) LogLevel() diag.Level { return diag.Notice }

func (o outOfTurnContext) Log(level diag.Level, _, message string) {
	o.log.Log(diag.Entry{Level: level, Source: o.source, Message: message})
}

// declareOutside makes a resource outside the catalog, as Puppet::Type.new does, and names its provider.
func (r *Runtime) declareOutside(kind resource.Type, decl *catalog.Resource) (resource.Instance, string, error) {
	one, err := kind.Declare(outOfTurnContext{r.config.Log, "/" + decl.Ref().Label()}, decl)
	provider := ""
	if provided, has := one.(resource.Provided); has && err == nil {
		provider, err = provided.Provider()
	}
	return one, provider, err
}

// survey returns the values of some properties, and the names of those that are due to change.
func survey(one resource.Instance, properties []string) (value.Value, error) {
	state, err := one.Read()
	if err != nil {
		return nil, err
	}
	current := value.NewHash(len(properties))
	for _, property := range properties {
		v, err := state.Current(property)
		if err != nil {
			return nil, err
		}
		current.SetField(property, v)
	}
	changes, err := resource.Differences(state)
	var pending value.Array
	for _, change := range changes {
		pending = append(pending, value.String(change.Property))
	}
	return value.Array{current, pending}, err
}

func compare(one resource.Instance, property string) (resource.State, *resource.Change, error) {
	state, err := one.Read()
	if err != nil {
		return nil, nil, err
	}
	change, err := resource.Difference(state, property)
	return state, change, err
}

// target returns the text of what a property would become, or undef if it is in sync.
func target(one resource.Instance, property string) (value.Value, error) {
	_, change, err := compare(one, property)
	if change == nil || err != nil {
		return value.Undef, err
	}
	return value.String(cmp.Or(change.ToText, change.To.String())), nil
}

func syncOutside(one resource.Instance, property string) error {
	state, change, err := compare(one, property)
	if change == nil || err != nil {
		return err
	}
	if err := state.Apply(*change); err != nil {
		return err
	}
	return resource.Flush(one)
}

// save applies a declaration of any type at once, and returns its events.
func (r *Runtime) save(decl *catalog.Resource) (value.Value, error) {
	decl.Params = slices.DeleteFunc(decl.Params, func(p catalog.Param) bool { return resource.IsMetaparameter(p.Name) })
	changes, err := r.converge(decl)
	event := func(status, property, message string) value.Value {
		return value.NewHash(3).SetField("status", value.String(status)).
			SetField("property", value.String(property)).SetField("message", value.String(message))
	}
	if err != nil {
		return value.Array{event("failure", "", err.Error())}, nil
	}
	var events value.Array
	for _, change := range changes {
		events = append(events, event("success", change.Property, change.Property+" changed"))
		outOfTurnContext{r.config.Log, "/" + decl.Ref().Label() + "/" + change.Property}.Log(diag.Notice, "", change.Property+" changed")
	}
	return events, nil
}

func (r *Runtime) converge(decl *catalog.Resource) ([]*resource.Change, error) {
	kind, err := r.run.Catalog.Type(strings.ToLower(decl.Type))
	if err != nil {
		return nil, err
	}
	one, provider, err := r.declareOutside(kind, decl)
	if err != nil {
		return nil, err
	}
	if in, ours := one.(*instance); ours && provider != "" {
		if _, err := in.owner.call("prefetch", value.String(provider), value.Array{in.id}); err != nil {
			return nil, err
		}
	}
	return resource.Converge(one)
}

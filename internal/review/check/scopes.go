package check

import (
	"maps"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/resource"
)

// names is a set of variables.
type names map[string]bool

// use is a place that reads a variable which its own scope does not set, or a fact by name.
type use struct {
	name string
	pos  diag.Pos
	// absolute marks a name that is written with a leading "::".
	absolute bool
	// onlyFact marks a use that cannot fail as a variable does, such as $facts['name'].
	onlyFact bool
	// viaFacts marks one that no variable can shadow.
	viaFacts bool
	// spell writes the path to a structured fact in the syntax of the file.
	spell func(path []string) string
}

// assignedIn adds the variables that code sets in its own scope, on any branch.
// One that it asks defined() about counts too, since it is then read with care.
func assignedIn(n syntax.Node, set names) {
	switch n := n.(type) {
	case *syntax.Lambda, syntax.Definition:
		return
	case *syntax.Assign:
		addTargets(n.Target, set)
	case *syntax.Call:
		if f, ok := n.Func.(*syntax.Name); ok && f.Text == "defined" {
			for _, arg := range n.Args {
				if text := syntax.Constant(arg); text != nil && strings.HasPrefix(text.String(), "$") {
					set[text.String()[1:]] = true
				}
			}
		}
	}
	syntax.Children(n, func(child syntax.Node) { assignedIn(child, set) })
}

func addTargets(target syntax.Node, set names) {
	if variable, ok := target.(*syntax.Variable); ok {
		set[variable.Name] = true
	}
	syntax.Children(target, func(item syntax.Node) { addTargets(item, set) })
}

// scopeOf returns the variables of a body, on top of those that it can see.
func scopeOf(outer names, params []*syntax.Param, body *syntax.Block) names {
	set := names{}
	maps.Copy(set, outer)
	for _, p := range params {
		set[p.Name] = true
	}
	assignedIn(body, set)
	return set
}

// classScope returns the variables of a class and of those it inherits from. It
// returns nil if one of them cannot be found, so that nothing is known.
func (c *checker) classScope(class *syntax.ClassDef) names {
	set, seen := names{"title": true, "name": true}, map[*syntax.ClassDef]bool{}
	for ; class != nil && !seen[class]; class = c.repo.Class(class.Parent) {
		set, seen[class] = scopeOf(set, class.Params, class.Body), true
		if class.Parent == "" {
			return set
		}
	}
	return nil
}

// usesIn calls found for each use below n. With a nil scope, any plain name may be set.
func (c *checker) usesIn(n syntax.Node, scope names, found func(use)) {
	switch n := n.(type) {
	case *syntax.Variable:
		isPlain := !strings.Contains(n.Name, "::")
		isGiven := isPlain && (scope == nil || n.Name[0] <= '9' || resource.IsMetaparameter(n.Name))
		if !isGiven && !scope[n.Name] {
			name, absolute := strings.CutPrefix(n.Name, "::")
			found(use{name: name, absolute: absolute, pos: n.At, spell: spellInPuppet})
		}
	case *syntax.Access:
		if isFacts(n.X) {
			factUse(n.Keys[0], found)
		}
	case *syntax.Call:
		factUseInCall(n, found)
	case *syntax.Lambda:
		if scope != nil {
			scope = scopeOf(scope, n.Params, n.Body)
		}
	case *syntax.ClassDef:
		scope = c.classScope(n)
	case *syntax.DefineDef:
		scope = scopeOf(nil, n.Params, n.Body)
	case *syntax.FunctionDef:
		scope = scopeOf(nil, n.Params, n.Body)
	case *syntax.NodeDef:
		scope = scopeOf(nil, nil, n.Body)
	case syntax.Definition:
		scope = nil // A site or a mapping is given variables from elsewhere.
	case *syntax.Template:
		// Without a list of parameters, the caller may give it any.
		if n.HasParams {
			scope = scopeOf(nil, n.Params, n.Body)
		}
	}
	syntax.Children(n, func(child syntax.Node) { c.usesIn(child, scope, found) })
}

func isFacts(n syntax.Node) bool {
	variable, ok := n.(*syntax.Variable)
	return ok && strings.TrimPrefix(variable.Name, "::") == "facts"
}

// factUse takes a constant such as 'osfamily' or 'os.family' for the name of a fact.
func factUse(key syntax.Node, found func(use)) {
	if text := syntax.Constant(key); text != nil {
		name, _, _ := strings.Cut(text.String(), ".")
		found(use{name: name, pos: key.Pos(), onlyFact: true, viaFacts: true, spell: spellInPuppet})
	}
}

func factUseInCall(call *syntax.Call, found func(use)) {
	f, named := call.Func.(*syntax.Name)
	switch {
	case !named || len(call.Args) == 0:
	case f.Text == "fact":
		factUse(call.Args[0], found)
	case (f.Text == "dig" || f.Text == "get") && len(call.Args) > 1 && isFacts(call.Args[0]):
		factUse(call.Args[1], found)
	case f.Text == "getvar" && syntax.Constant(call.Args[0]) != nil:
		path, viaFacts := strings.CutPrefix(strings.TrimPrefix(syntax.Constant(call.Args[0]).String(), "::"), "facts.")
		name, _, _ := strings.Cut(path, ".")
		found(use{name: name, pos: call.Args[0].Pos(), onlyFact: true, viaFacts: viaFacts, spell: spellInPuppet})
	}
}

func spellInPuppet(path []string) string { return "$facts['" + strings.Join(path, "']['") + "']" }

package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/resource"
	"bunraku/internal/review"
)

// variables gathers what Puppet 8 would lack: legacy facts, and variables that nothing sets.
type variables struct {
	mutex sync.Mutex
	uses  []use
	// local holds every variable that some class or define sets, which an ERB template may mean by @name.
	local names
	// unknown holds the top-scope names that are used, until something is found to give them.
	unknown names
	// top holds the variables that the main manifest sets.
	top names
}

// languageVariables are there in every compile, besides the facts.
const languageVariables = `facts trusted server_facts environment title name module_name caller_module_name
	clientcert clientversion clientnoop puppetversion servername serverip serverip6 serverversion
	aio_agent_version agent_specified_environment implementation serverimplementation bunraku_version`

var (
	// Each pattern's first group is set if the name is read from $facts, and its second is the name.
	erbVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(@facts\[|facts['"]\]\[)['"]|\b(?:scope\[|lookupvar\()['"](?:::)?|\B@)(\w+)`)
	})
	hieraVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\{\s*(?:::)?(facts\.)?(\w+)[.}\s]`) })
	erbTag        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<%[^#%].*?%>`) })
	factName      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Facter\.(?:add|define_fact)[( ]\s*:?['"]?(\w+)`) })
)

func (v *variables) add(u use) {
	if _, isLegacy := facts.FindLegacy(u.name); u.onlyFact && !isLegacy {
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.uses = append(v.uses, u)
}

// noteCode takes in a manifest's body or an EPP template.
func (c *checker) noteCode(code syntax.Node) {
	var scope names
	if body, isManifest := code.(*syntax.Block); isManifest {
		scope = scopeOf(nil, nil, body)
	}
	c.usesIn(code, scope, c.variables.add)
	c.variables.mutex.Lock()
	defer c.variables.mutex.Unlock()
	addLocals(code, c.variables.local)
}

func addLocals(n syntax.Node, set names) {
	switch n := n.(type) {
	case *syntax.Param:
		set[n.Name] = true
	case *syntax.Assign:
		addTargets(n.Target, set)
	}
	syntax.Children(n, func(child syntax.Node) { addLocals(child, set) })
}

func (c *checker) noteERB(source *diag.Source) {
	spell := func(path []string) string { return "@" + spellInPuppet(path)[1:] }
	for _, tag := range erbTag().FindAllStringIndex(source.Text, -1) {
		for _, m := range erbVariable().FindAllStringSubmatchIndex(source.Text[tag[0]:tag[1]], -1) {
			c.noteFactAt(source, tag[0]+m[4], tag[0]+m[5], m[2] >= 0, spell)
		}
	}
}

// noteInterpolations takes in a hiera.yaml or a data file.
func (c *checker) noteInterpolations(source *diag.Source) {
	spell := func(path []string) string { return "%{facts." + strings.Join(path, ".") + "}" }
	for _, m := range hieraVariable().FindAllStringSubmatchIndex(source.Text, -1) {
		line := source.Text[strings.LastIndexByte(source.Text[:m[0]], '\n')+1:]
		if !strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") {
			c.noteFactAt(source, m[4], m[5], m[2] >= 0, spell)
		}
	}
}

func (c *checker) noteFactAt(source *diag.Source, start, end int, viaFacts bool, spell func([]string) string) {
	name := source.Text[start:end]
	// Finding a position takes as long as the file, so it is left until it is needed.
	if _, isLegacy := facts.FindLegacy(name); isLegacy && !strings.HasPrefix(source.Text[end:], "::") {
		absolute := strings.HasSuffix(source.Text[:start], "::")
		c.variables.add(use{name: name, absolute: absolute, pos: source.Pos(start), onlyFact: true, viaFacts: viaFacts, spell: spell})
	}
}

// findUnknown works out, once all files are read, which top-scope names only a node could give.
func (c *checker) findUnknown() {
	v := &c.variables
	main, _ := c.repo.Site.Loader.Main() // checkCode has reported what is wrong with it
	for _, file := range main {
		assignedIn(file.Body, v.top)
		for _, definition := range file.Definitions {
			if node, ok := definition.(*syntax.NodeDef); ok {
				assignedIn(node.Body, v.top)
			}
		}
	}
	for _, u := range v.uses {
		_, isLegacy := facts.FindLegacy(u.name)
		if !isLegacy && !v.top[u.name] && !facts.IsCore(u.name) && !strings.Contains(u.name, "::") {
			v.unknown[u.name] = true
		}
	}
	for name := range strings.FieldsSeq(languageVariables) {
		delete(v.unknown, name)
	}
	for _, plugin := range c.repo.Site.Loader.Facts() {
		if source, err := loader.ReadSource(plugin.Path); err == nil {
			for _, m := range factName().FindAllStringSubmatch(source.Text, -1) {
				delete(v.unknown, m[1])
			}
		}
	}
}

// learnFrom strikes off the names that a node's facts or classifier give.
func (v *variables) learnFrom(compiled *review.Compiled) {
	if compiled.Session == nil {
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for name := range v.unknown {
		if _, given := compiled.Session.Scope().Variable("::" + name); given {
			delete(v.unknown, name)
		}
	}
}

func (c *checker) reportVariables() {
	v, classes := &c.variables, map[string]names{}
	for _, u := range v.uses {
		legacy, isLegacy := facts.FindLegacy(u.name)
		isShadowed := !u.viaFacts && (v.top[u.name] || u.onlyFact && v.local[u.name] && !u.absolute && strings.HasSuffix(u.pos.File(), ".erb"))
		switch {
		case isLegacy && !isShadowed:
			fault := diag.Errorf(u.pos, "'%s' is a legacy fact, which Puppet 8 does not have", u.name)
			fault.Hint = "Work it out from " + u.spell(legacy.Path) + "."
			if legacy.Same {
				fault.Hint = "Use " + u.spell(legacy.Path) + "."
			}
			c.report(LegacyFact, Warning, fault, nil)
		case !u.onlyFact && (v.unknown[u.name] || c.isUnknownInClass(u.name, classes)):
			// The words are a compile's, so that one which met it has reported it already.
			fault := diag.Errorf(u.pos, "Unknown variable: '%s'.", u.written())
			fault.Hint = "Puppet 8 makes this an error. For what only some nodes have, use getvar('" + u.name + "')."
			c.report(UnknownVariable, Warning, fault, nil)
		}
	}
}

func (u use) written() string {
	if u.absolute {
		return "::" + u.name
	}
	return u.name
}

// isUnknownInClass reports whether a name such as ntp::servers is of a class that
// does not set it. Known remembers the variables of each class.
func (c *checker) isUnknownInClass(name string, known map[string]names) bool {
	className, leaf, qualified := cutLast(name)
	module, _, _ := strings.Cut(className, "::")
	if !qualified || className == "settings" || resource.IsMetaparameter(leaf) || slices.Contains(c.repo.Missing(), module) {
		return false
	}
	scope, seen := known[className]
	if !seen {
		_, installed := c.repo.Site.Environment.Module(module)
		if class := c.repo.Class(className); class != nil {
			scope = c.classScope(class)
		} else if installed && !c.repo.FailsToLoad(className) {
			scope = names{}
		}
		known[className] = scope
	}
	return scope != nil && !scope[leaf] && leaf != "module_name" && leaf != "caller_module_name"
}

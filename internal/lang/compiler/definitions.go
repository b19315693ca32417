package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

type definitionKind uint8

const (
	classDefinition definitionKind = iota
	defineDefinition
	nodeDefinition
)

// definition is a class, define or node as one compile knows it. The top level
// is a class without a name.
type definition struct {
	kind     definitionKind
	role     syntax.Role
	name     string
	module   string
	pos      diag.Pos
	params   []*syntax.Param
	code     *syntax.Block
	inherits string
	// pattern is set for a node that is named by one.
	pattern *regexp.Regexp

	// parent is set once the class is declared, and body once it is being evaluated.
	parent *definition
	body   *body
	// collects says that a collector here has changed a resource. From then on
	// Puppet lets the definition override anything.
	collects bool
}

// mayOverride reports whether code in d may change what other has set.
func (d *definition) mayOverride(other *definition) bool {
	return d.collects || d.parent != nil && (d.parent == other || d.parent.mayOverride(other))
}

func (d *definition) accepts(name string) bool {
	return name == "name" || resource.IsMetaparameter(name) ||
		slices.ContainsFunc(d.params, func(p *syntax.Param) bool { return p.Name == name })
}

func (c *Compiler) importFile(file *loader.File) error {
	if fresh, err := c.ev.Import(file); !fresh || err != nil {
		return err
	}
	for _, node := range file.Definitions {
		var err error
		switch n := node.(type) {
		case *syntax.ClassDef:
			err = c.define(&definition{
				kind: classDefinition, name: plainName(n.Name), module: file.Module, pos: n.At,
				params: n.Params, code: n.Body, inherits: n.Parent,
			})
		case *syntax.DefineDef:
			err = c.define(&definition{
				kind: defineDefinition, name: plainName(n.Name), module: file.Module, pos: n.At,
				role: n.Role, params: parametersOf(n), code: n.Body,
			})
		case *syntax.SiteDef:
			err = c.defineSite(n)
		case *syntax.Mapping:
			err = c.defineMapping(n)
		case *syntax.NodeDef:
			err = c.defineNodes(n, file.Module)
		}
		if err != nil {
			return eval.Final(err)
		}
	}
	return nil
}

func plainName(name string) string { return strings.ToLower(strings.TrimPrefix(name, "::")) }

func (c *Compiler) define(d *definition) error {
	if earlier := c.definitions[d.name]; earlier != nil {
		wording := [2][2]string{
			classDefinition: {
				classDefinition:  "Class '%s' is already defined%s; cannot redefine",
				defineDefinition: "'%s' is already defined%s as a class; cannot redefine as a definition",
			},
			defineDefinition: {
				classDefinition:  "Definition '%s' is already defined%s; cannot be redefined as a class",
				defineDefinition: "Definition '%s' is already defined%s; cannot be redefined",
			},
		}
		return diag.Errorf(d.pos.LineOnly(), wording[earlier.kind][d.kind], d.name, spaced("", earlier.pos))
	}
	if earlier := c.nodeNamed(d.name); earlier != nil && d.kind == classDefinition {
		return diag.Errorf(d.pos.LineOnly(), "Node '%s' is already defined%s; cannot be redefined as a class", d.name, spaced("", earlier.pos))
	}
	for _, p := range d.params {
		switch {
		case !resource.IsMetaparameter(p.Name):
		case p.Default == nil:
			return diag.Errorf(p.At, "%s is a metaparameter; please choose another parameter name in the %s definition", p.Name, d.name)
		default:
			c.ev.Warn(p.Name+" is a metaparam; this value will inherit to all contained resources in the "+d.name+" definition", diag.Pos{})
		}
	}
	c.definitions[d.name] = d
	return nil
}

// spaced returns a declaration's place to go inside a sentence, after an optional word.
func spaced(word string, pos diag.Pos) string {
	if pos.IsZero() {
		return ""
	}
	return word + " " + pos.LineOnly().String()
}

func (c *Compiler) defineNodes(n *syntax.NodeDef, module string) error {
	for _, match := range n.Matches {
		d := &definition{kind: nodeDefinition, module: module, pos: n.At, code: n.Body}
		name := syntax.Constant(match)
		if d.pattern, _ = name.(*regexp.Regexp); d.pattern != nil {
			d.name = patternName(c.withGroupsNamed(d.pattern.Source()))
		} else {
			d.name = strings.ToLower(name.String())
		}
		if earlier := c.nodeNamed(d.name); earlier != nil {
			return diag.Errorf(n.At.LineOnly(), "Node '%s' is already defined%s; cannot redefine", d.name, spaced("", earlier.pos))
		}
		if earlier := c.definitions[d.name]; earlier != nil && earlier.kind == classDefinition {
			return diag.Errorf(n.At.LineOnly(), "Class '%s' is already defined%s; cannot be redefined as a node", d.name, spaced("", earlier.pos))
		}
		c.nodes = append(c.nodes, d)
		c.nodeNames[d.name] = d
	}
	return nil
}

// patternName is the title that Puppet gives the node of a pattern.
func patternName(source string) string {
	kept := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("-_:.", r) {
			return r
		}
		return -1
	}, strings.ToLower(source))
	return "__node_regexp__" + strings.TrimLeft(kept, ".")
}

// withGroupsNamed spells out the marks of each group such as (?!a), if the release does.
func (c *Compiler) withGroupsNamed(source string) string {
	before, rest, opened := strings.Cut(source, "(?")
	group, after, closed := strings.Cut(rest, ")")
	if !opened || !closed {
		return source
	}
	if version, _ := c.opts.Settings.Setting("puppet_version"); !settings.ReleaseOf(version.String()).NamesLookarounds {
		return source
	}
	spell := strings.NewReplacer("(", "lp", "?", "qu", "<", "lt", ">", "gt", "!", "ex", "=", "eq", ")", "rp")
	return before + spell.Replace("(?"+group+")") + c.withGroupsNamed(after)
}

func (c *Compiler) nodeNamed(name string) *definition { return c.nodeNames[name] }

// matchNode returns the node statement of a name: its own, or the first whose
// pattern matches, with the groups.
func (c *Compiler) matchNode(name string) (*definition, value.Array, error) {
	if d := c.nodeNamed(name); d != nil {
		return d, nil, nil
	}
	for _, d := range c.nodes {
		if d.pattern == nil {
			continue
		}
		if match, err := d.pattern.Match(name); err != nil {
			return nil, nil, diag.Locate(err, d.pos)
		} else if match != nil {
			return d, match.Values(), nil
		}
	}
	return nil, nil, nil
}

// findDefinition returns a class or define, reading its module's manifests if need be, or nil.
func (c *Compiler) findDefinition(kind definitionKind, name string) (*definition, error) {
	name = plainName(name)
	if c.definitions[name] == nil {
		for files, err := range c.opts.Loader.Autoload(name) {
			if err == nil {
				err = c.Import(files)
			}
			if err != nil {
				return nil, eval.LoadError(err)
			}
			if c.definitions[name] != nil {
				break
			}
		}
	}
	if d := c.definitions[name]; d != nil && d.kind == kind {
		return d, nil
	}
	return nil, nil
}

func (c *Compiler) definitionNames(near string) []string {
	return slices.AppendSeq(c.opts.Loader.ClassNames(near), maps.Keys(c.definitions))
}

// resourceType is a type that resources can be declared of. Either schema or def is set.
type resourceType struct {
	name   string // capitalised
	schema *resource.Schema
	def    *definition
}

// resourceType returns the type with a name in any case, or nil.
func (c *Compiler) resourceType(written string) (*resourceType, error) {
	if t := c.types[written]; t != nil {
		return t, nil
	}
	name := plainName(written)
	t := &resourceType{name: value.TypeName(name)}
	var err error
	if !strings.Contains(name, ":") {
		t.schema, err = c.opts.Types.Schema(name)
	}
	if t.schema == nil && err == nil {
		t.def, err = c.findDefinition(defineDefinition, name)
	}
	if err != nil || t.schema == nil && t.def == nil {
		return nil, err
	}
	if t.isCapability() {
		if t, err = c.adoptType(t); t == nil {
			return nil, err
		}
	}
	c.types[written] = t
	return t, nil
}

// requireType is resourceType with an error, in the given words, if there is none.
func (c *Compiler) requireType(name, format string) (*resourceType, error) {
	t, err := c.resourceType(name)
	if t != nil || err != nil {
		return t, err
	}
	missing := diag.Errorf(diag.Pos{}, "%s", fmt.Sprintf(format, name)).Suggest(name, c.top.ResourceTypeNames(name))
	if c.definitions[plainName(name)] != nil {
		missing.Hint = fmt.Sprintf("'%s' is a class: declare it with include, or with class { '%[1]s': }.", name)
	}
	return nil, missing
}

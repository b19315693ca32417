package transaction

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// meta is what a resource's metaparameters ask for, relationships aside.
type meta struct {
	noop, declaredNoop bool
	level              diag.Level
	tags               []string
	schedule           string
	audited            []string
}

func (t *Transaction) declareCatalog(cat *catalog.Catalog) error {
	nodes := make(map[value.Ref]*node, len(cat.Resources))
	for _, decl := range cat.Resources {
		n, err := t.newNode(decl)
		if err != nil {
			return err
		}
		nodes[decl.Ref()] = n
		t.declared = append(t.declared, n)
	}
	if err := t.contain(cat.Edges, nodes); err != nil {
		return err
	}
	for _, n := range t.declared {
		if err := n.declareFirst(); err != nil {
			return err
		}
		if err := t.register(n); err != nil {
			return err
		}
	}
	for _, n := range t.declared {
		if err := t.relateDeclared(n); err != nil {
			return err
		}
	}
	return nil
}

func (t *Transaction) newNode(decl *catalog.Resource) (*node, error) {
	n := &node{t: t, role: container, decl: decl, label: labelOf(decl.Ref())}
	n.meta = meta{noop: t.opts.Noop, level: diag.Notice, tags: decl.Tags}
	if decl.Kind == catalog.KindClass || decl.Kind == catalog.KindDefined ||
		decl.Type == "Stage" || decl.Type == "Class" || decl.Type == "Node" {
		return n, nil
	}
	var err error
	n.role = primitive
	n.kind, err = t.kindNamed(strings.ToLower(decl.Type))
	return n, diag.Locate(err, decl.Pos.LineOnly())
}

func (t *Transaction) kindNamed(name string) (*kind, error) {
	if k := t.kinds[name]; k != nil {
		return k, nil
	}
	typ, err := guarded(func() (resource.Type, error) { return t.opts.NewType(name) })
	if err != nil {
		return nil, err
	}
	if typ == nil {
		return nil, fmt.Errorf("Resource type '%s' was not found", value.TypeName(name))
	}
	t.kinds[name] = &kind{Type: typ, schema: typ.Schema(), providers: map[string]*usedProvider{}}
	return t.kinds[name], nil
}

// contain reads the catalog's edges. A class may be in several containers;
// the first gives its path.
func (t *Transaction) contain(edges []catalog.Edge, nodes map[value.Ref]*node) error {
	for _, edge := range edges {
		outer, inner := nodes[edge.Source], nodes[edge.Target]
		if outer == nil || inner == nil || outer.role != container {
			return fmt.Errorf("The catalog says that %s contains %s, but has no such container or resource",
				edge.Source.Label(), edge.Target.Label())
		}
		if inner.parent == nil && !outer.isWithin(inner) {
			inner.parent = outer
		}
		t.relations = append(t.relations, relation{from: outer, to: inner, contains: true})
	}
	return nil
}

func (n *node) isWithin(outer *node) bool {
	return n != nil && (n == outer || n.parent.isWithin(outer))
}

func (n *node) declareFirst() error {
	if n.role == container {
		return nil
	}
	if n.t.opts.LateDeferred && slices.ContainsFunc(n.decl.Params, isDeferred) {
		return n.declareProvisionally()
	}
	decl, err := n.t.resolved(n.decl)
	if err != nil {
		return n.scrubError(err)
	}
	n.t.observers.tell(func(o observer) { o.declared(n, decl) })
	n.decl = decl
	return n.declare()
}

func (n *node) declare() error {
	n.collectSecrets()
	if err := n.readMeta(); err != nil {
		return n.scrubError(err)
	}
	if err := n.refusePrintedDeferred(); err != nil {
		return err
	}
	if err := n.instantiate(); err != nil {
		return n.scrubError(err)
	}
	n.warnUnmarkable()
	return nil
}

func (n *node) instantiate() (err error) {
	n.instance, err = guarded(func() (resource.Instance, error) { return n.kind.Declare(n, n.decl) })
	if err != nil {
		n.instance = nil
	}
	if _, ok := n.instance.(resource.Titled); ok {
		n.label, n.path = n.ref().Label(), nil
	}
	return diag.Locate(err, n.decl.Pos.LineOnly())
}

func (n *node) readMeta() error {
	for _, p := range n.decl.Params {
		if !resource.IsMetaparameter(p.Name) {
			continue
		}
		v, _ := value.Reveal(p.Value)
		if err := n.readMetaparameter(p.Name, v); err != nil {
			return n.parameterError(p, err)
		}
	}
	return nil
}

func (n *node) parameterError(p catalog.Param, err error) error {
	if p.Pos.IsZero() {
		p.Pos = n.decl.Pos
	}
	return resource.ParameterError(n.decl, p.Name, p.Pos, err)
}

var metaSchema = sync.OnceValue(func() *resource.Schema {
	return &resource.Schema{Attributes: resource.Metaparameters()}
})

func (n *node) readMetaparameter(name string, v value.Value) error {
	if v == value.Undef {
		return nil
	}
	if a := metaSchema().Attribute(name); a.Values != nil {
		if err := a.Check(v); err != nil {
			return err
		}
	}
	switch name {
	case "noop":
		n.declaredNoop = v.String() == "true"
		n.noop = n.declaredNoop || n.t.previewing
	case "loglevel":
		n.level, _ = diag.ParseLevel(v.String())
	case "schedule":
		n.schedule = v.String()
	case "audit":
		return n.readAudit(value.Flatten(v))
	case "tag":
		for _, tag := range value.Flatten(v) {
			if tag != value.Undef && !n.addTag(tag.String()) {
				return fmt.Errorf("Invalid tag '%s'", strings.ToLower(tag.String()))
			}
		}
	}
	return nil
}

// addTag adds a tag and each part of a qualified one, and reports whether it is valid.
func (n *node) addTag(tag string) bool {
	for i, r := range tag {
		if word := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r); !word && (i == 0 || !strings.ContainsRune(":.-", r)) {
			return false
		}
	}
	tag = strings.ToLower(tag)
	for _, part := range append([]string{tag}, strings.Split(tag, "::")...) {
		if part != "" && !slices.Contains(n.tags, part) {
			n.tags = append(slices.Clip(n.tags), part)
		}
	}
	return tag != ""
}

func (n *node) readAudit(names value.Array) error {
	schema := n.kind.schema
	n.audited = nil
	if len(names) == 1 && names[0].String() == "all" {
		for i := range schema.Attributes {
			if schema.Attributes[i].IsProperty() {
				n.audited = append(n.audited, schema.Attributes[i].Name)
			}
		}
		return nil
	}
	for _, v := range names {
		name := v.String()
		switch a := schema.Attribute(name); {
		case !schema.Accepts(name):
			return diag.Errorf(diag.Pos{}, "Cannot audit %s: not a valid attribute for %s", name, n.label).
				Suggest(name, schema.AcceptedNames())
		case a == nil || !a.IsProperty():
			n.logf(diag.Warning, "Cannot audit %s: it is a parameter and not a property", name)
		case !slices.Contains(n.audited, name):
			n.audited = append(n.audited, name)
		}
	}
	return nil
}

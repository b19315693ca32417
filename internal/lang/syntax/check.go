package syntax

import (
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// level says which definitions a statement may be.
type level uint8

const (
	nested    level = iota // none
	inClass                // classes, defines and nodes
	topOfFile              // all
)

// checker finds the faults that need no evaluation.
type checker struct {
	inModule  bool
	namespace string
	// inDefault is set within a parameter's default, outside any lambda.
	inDefault bool
	depth     int
	errors    []*diag.Error
	warnings  []*diag.Error
	strict    []*diag.Error
}

func (c *checker) program(p *Program) error {
	for _, statement := range p.Body.Statements {
		_, isNode := statement.(*NodeDef)
		if _, isDefinition := statement.(Definition); c.inModule && (isNode || !isDefinition) {
			c.fail(statement, "This %s is unacceptable as a top level construct in this location", Label(statement))
		}
	}
	c.check(p.Body, topOfFile)
	p.Warnings, p.Strict = c.warnings, c.strict
	return c.result()
}

func (c *checker) template(t *Template) error {
	c.check(t, nested)
	t.Warnings, t.Strict = c.warnings, c.strict
	return c.result()
}

// result returns the first error, with the others in its hint.
func (c *checker) result() error {
	if len(c.errors) == 0 {
		return nil
	}
	others := []string{c.errors[0].Hint}
	for _, err := range c.errors[1:] {
		others = append(others, "Also: "+err.Error())
	}
	c.errors[0].Hint = strings.TrimSpace(strings.Join(others, "\n  "))
	return c.errors[0]
}

func (c *checker) fail(n Node, format string, args ...any) { report(&c.errors, n, format, args...) }

func report(list *[]*diag.Error, n Node, format string, args ...any) {
	if len(*list) < maxReported {
		*list = append(*list, diag.Errorf(n.Pos(), format, args...))
	}
}

func (c *checker) illegal(n Node, role string, container Node) {
	c.fail(n, "Illegal expression. %s is unacceptable as %s in %s", subject(n), role, article(Label(container)))
}

func (c *checker) check(n Node, where level) {
	if c.depth >= limit.CodeNesting.Value() {
		if len(c.errors) == 0 {
			c.fail(n, tooDeep, limit.CodeNesting)
		}
		return
	}
	inner, inDefault := nested, c.inDefault
	switch n := n.(type) {
	case *Literal, *Name, *TypeName, *Regexp, *RenderText:
		return
	case *Variable:
		c.variable(n)
		return
	case *Block:
		inner = where
		c.block(n)
	case Definition:
		if _, ok := n.(*ClassDef); ok {
			inner = inClass
		}
		c.definition(n, where)
	case *Template:
		c.params(n.Params, n)
	case *Lambda:
		c.inDefault = false
		c.lambda(n)
	case *Param:
		c.inDefault = true
		c.param(n)
	default:
		c.expression(n)
	}
	c.depth++
	Children(n, func(child Node) { c.check(child, inner) })
	c.depth--
	c.inDefault = inDefault
}

func (c *checker) expression(n Node) {
	switch n := n.(type) {
	case *Paren, *Not, *Negate, *Splat, *Render, *Binary, *Array, *Interpolation:
		Children(n, c.needsValue)
	case *Hash:
		Children(n, c.needsValue)
		c.uniqueKeys(n)
	case *Assign:
		c.assign(n)
	case *Call:
		c.call(n)
	case *Heredoc:
		if text, ok := Constant(n.Text).(value.String); ok {
			if err := checkText(n.Syntax, string(text), c.depth); err != nil {
				c.fail(n.Text, "%w", err)
			}
		}
	case *If:
		c.needsValue(n.Test)
	case *Case:
		var values []Node
		for _, option := range n.Options {
			values = append(values, option.Values...)
		}
		c.choice(n, n.Test, values)
	case *Selector:
		var values []Node
		for _, option := range n.Options {
			values = append(values, option.Key)
		}
		c.choice(n, n.Test, values)
	case *reserved:
		c.fail(n, "Use of reserved word: %s, must be quoted if intended to be a String value", n.word)
	default:
		c.catalogExpression(n)
	}
}

func (c *checker) needsValue(n Node) {
	switch n.(type) {
	case *Literal, *Variable: // the commonest, and the test for an interface is slow
	case *Collect, Definition:
		c.fail(n, "Invalid use of expression. %s does not produce a value", subject(n))
	}
}

func (c *checker) block(b *Block) {
	if name := untitledResource(b); name != nil {
		c.fail(name, "This expression is invalid. Did you try declaring a '%s' resource without a title?", name.Text)
		return
	}
	if i := slices.IndexFunc(b.Statements[:max(len(b.Statements)-1, 0)], idle); i >= 0 && untitledResource(b.Statements[i]) == nil {
		c.fail(b.Statements[i], "This %s has no effect. A value was produced and then forgotten "+
			"(one or more preceding expressions may have the wrong form)", Label(b.Statements[i]))
		if name, ok := b.Statements[i].(*Name); ok && c.errors[len(c.errors)-1].Pos == name.Pos() {
			_ = c.errors[len(c.errors)-1].Suggest(name.Text, statementCalls())
		}
	}
}

// untitledResource returns the name in `name { a => 1 }`, or nil.
func untitledResource(n Node) *Name {
	b, ok := n.(*Block)
	if !ok || len(b.Statements) != 2 {
		return nil
	}
	if _, ok := b.Statements[1].(*Hash); !ok {
		return nil
	}
	name, _ := b.Statements[0].(*Name)
	return name
}

// idle reports whether Puppet takes a statement to have no effect. It does not
// look into operands, so `f() or g()` is idle.
func idle(n Node) bool {
	switch n := n.(type) {
	case *Literal, *Name, *TypeName, *Regexp, *Variable, *Interpolation, *Heredoc, *Array, *Hash, *Access,
		*Not, *Negate, *Splat, *Selector, *reserved:
		return true
	case *Binary:
		return n.Op != OpMatch && n.Op != OpNotMatch
	case *Paren, *Block, *If, *Case:
		all := true
		Children(n, func(child Node) { all = all && idle(child) })
		return all
	}
	return false
}

func (c *checker) variable(v *Variable) {
	if v.Name != "" && isDigit(v.Name[0]) {
		if !isMatchVariable(v.Name) {
			c.fail(v, "Illegal numeric variable name, The given name '%s' must be a decimal value if it starts with a digit 0-9", v.Name)
		}
		return
	}
	if isLocalName(v.Name) {
		return
	}
	class, local := "", strings.TrimPrefix(v.Name, "::")
	i := strings.LastIndex(local, "::")
	if i >= 0 {
		class, local = local[:i], local[i+2:]
	}
	if !isLocalName(local) || i >= 0 && !isQualified(class, isLower) {
		c.fail(v, `Illegal variable name, The given name '%s' does not conform to the naming rule /^((::)?[a-z]\w*)*((::)?[a-z_]\w*)$/`, v.Name)
	}
}

func isMatchVariable(name string) bool { return name == "0" || allDigits(name) && name[0] != '0' }

func isLocalName(name string) bool {
	return name != "" && (isLower(name[0]) || name[0] == '_') && wordEnd(name, 0) == len(name)
}

// isQualified reports whether a name is words joined by "::", each of which starts as it should.
func isQualified(name string, starts func(byte) bool) bool {
	for part := range strings.SplitSeq(name, "::") {
		if part == "" || !starts(part[0]) || wordEnd(part, 0) != len(part) {
			return false
		}
	}
	return true
}

func (c *checker) assign(a *Assign) {
	switch {
	case c.inDefault:
		c.fail(a, "Assignment not allowed here")
	case a.op != "=":
		c.fail(a, "The operator '%s' is no longer supported. Assign the result of %s to a new variable", a.op, a.op[:1])
	default:
		c.target(a.Target)
		c.needsValue(a.Value)
	}
}

func (c *checker) target(n Node) {
	switch n := n.(type) {
	case *Variable:
		if isMatchVariable(n.Name) {
			c.fail(n, "Illegal attempt to assign to the numeric match result variable '$%s'. Numeric variables are not assignable", n.Name)
		} else if strings.Contains(n.Name, "::") {
			c.fail(n, "Illegal attempt to assign to '%s'. Cannot assign to variables in other namespaces", n.Name)
		}
	case *Array:
		Children(n, c.target)
	case *Access:
		c.fail(n, "Illegal attempt to assign via [index/key]. Not an assignable reference")
	default:
		c.fail(n, "Illegal attempt to assign to '%s'. Not an assignable reference", article(Label(n)))
	}
}

func (c *checker) call(call *Call) {
	switch call.Func.(type) {
	case *Name:
	case *RenderText:
		c.fail(call, "Ambiguous EPP parameter expression. Probably missing '<%%-' before parameters to remove leading whitespace")
	default:
		if baseType(call.Func) == nil {
			c.illegal(call.Func, "function name", call)
		}
	}
}

// baseType returns the name in Name or Name[...], or nil.
func baseType(n Node) *TypeName {
	if access, ok := n.(*Access); ok {
		n = access.X
	}
	name, _ := n.(*TypeName)
	return name
}

// choice checks a case statement or a selector.
func (c *checker) choice(n, test Node, values []Node) {
	c.needsValue(test)
	defaults := 0
	for _, v := range values {
		c.needsValue(v)
		if Constant(v) == value.Default {
			if defaults++; defaults > 1 {
				c.fail(v, "This %s already has a 'default' entry - this is a duplicate", Label(n))
			}
		}
	}
}

func (c *checker) uniqueKeys(h *Hash) {
	if folded, ok := h.Const.(*value.Hash); len(h.Entries) < 2 || ok && folded.Len() == len(h.Entries) {
		return
	}
	seen := value.NewHash(len(h.Entries))
	for i := range h.Entries {
		if key := Constant(h.Entries[i].Key); key != nil {
			if _, repeated := seen.Get(key); repeated {
				report(&c.strict, &h.Entries[i], "The key '%s' is declared more than once", key)
			}
			seen.Set(key, key)
		}
	}
}

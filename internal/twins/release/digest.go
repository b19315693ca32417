package release

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp/syntax"
)

// CodeDigest returns the SHA-256 of what a Ruby file does.
//
// The table holds its results, so it spells each node out instead of following
// the tree's fields, which may change. If it must change, record the table anew.
func CodeDigest(text string) (string, error) {
	// With one name for all, __FILE__ is the same wherever the module is.
	program, err := syntax.Parse(&diag.Source{Name: "plugin.rb", Text: text})
	if err != nil {
		return "", err
	}
	w := &writer{out: make([]byte, 0, len(text))}
	w.routine(program.Main)
	sum := sha256.Sum256(w.out)
	return hex.EncodeToString(sum[:]), w.err
}

// writer spells a tree so that no two trees that differ in meaning read the same.
type writer struct {
	out []byte
	err error
}

func (w *writer) number(n uint64) { w.out = binary.AppendUvarint(w.out, n) }

func (w *writer) text(text string) {
	w.number(uint64(len(text)))
	w.out = append(w.out, text...)
}

func (w *writer) flags(flags ...bool) {
	for _, flag := range flags {
		if flag {
			w.number(1)
		} else {
			w.number(0)
		}
	}
}

// form writes a kind of node with its children.
func (w *writer) form(kind string, children ...syntax.Node) {
	w.text(kind)
	w.number(uint64(len(children)))
	for _, child := range children {
		w.node(child)
	}
}

func (w *writer) named(kind, name string, children ...syntax.Node) {
	w.form(kind, children...)
	w.text(name)
}

func (w *writer) node(n syntax.Node) {
	if !w.literal(n) && !w.reference(n) && !w.control(n) && !w.definition(n) {
		w.err = fmt.Errorf("the code has a %T, which has no digest", n)
	}
}

func (w *writer) literal(n syntax.Node) bool {
	switch n := n.(type) {
	case nil:
		w.form("absent")
	case *syntax.Nil:
		w.form("nil")
	case *syntax.Self:
		w.form("self")
	case *syntax.Bool:
		w.form("bool")
		w.flags(n.Value)
	case *syntax.Integer:
		w.named("integer", fmt.Sprint(n.Value, n.Big))
	case *syntax.Float:
		w.form("float")
		w.number(math.Float64bits(n.Value))
	case *syntax.String:
		w.named("string", n.Text)
	case *syntax.Interpolation:
		w.form("interpolation", n.Parts...)
	case *syntax.Symbol:
		w.named("symbol", n.Name)
	case *syntax.Regexp:
		w.form("regexp", n.Source)
		w.number(uint64(n.Flags))
	case *syntax.Array:
		w.form("array", n.Items...)
	case *syntax.Hash:
		w.form("hash", entries(n)...)
		w.flags(n.Braces)
	case *syntax.Range:
		w.form("range", n.From, n.To)
		w.flags(n.Exclusive)
	case *syntax.Splat:
		w.form("splat", n.Value)
	default:
		return false
	}
	return true
}

// reference writes a variable, an assignment or a call.
func (w *writer) reference(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Local:
		w.named("local", n.Name)
	case *syntax.InstanceVariable:
		w.named("variable", n.Name)
	case *syntax.ClassVariable:
		w.named("variable", n.Name)
	case *syntax.Global:
		w.named("variable", n.Name)
	case *syntax.Constant:
		w.named("constant", n.Name, n.Scope)
		w.flags(n.Top)
	case *syntax.Assign:
		w.form("assign", n.Target, n.Value)
	case *syntax.Update:
		w.named("update", n.Operator, n.Target, n.Value)
	case *syntax.Targets:
		w.form("targets", n.Items...)
	case *syntax.NamedMatch:
		w.form("match", n.Match)
	case *syntax.Call:
		w.named("call", n.Name, n.Receiver)
		w.arguments(n.Arguments)
		w.flags(n.Safe)
	case *syntax.Super:
		w.form("super")
		w.arguments(n.Arguments)
		w.flags(n.Implicit)
	case *syntax.Yield:
		w.form("yield")
		w.arguments(n.Arguments)
	default:
		return false
	}
	return true
}

func (w *writer) control(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Sequence:
		w.body(n)
	case *syntax.And:
		w.form("and", n.Left, n.Right)
	case *syntax.Or:
		w.form("or", n.Left, n.Right)
	case *syntax.Not:
		w.form("not", n.Value)
	case *syntax.Defined:
		w.form("defined", n.Value)
	case *syntax.If:
		w.form("if", n.Condition, n.Then, n.Else)
	case *syntax.Case:
		w.form("case", n.Subject, n.Else)
		w.number(uint64(len(n.Whens)))
		for _, when := range n.Whens {
			w.form("when", when.Tests...)
			w.node(when.Body)
		}
	case *syntax.While:
		w.form("while", n.Condition, n.Body)
		w.flags(n.BodyFirst)
	case *syntax.For:
		w.form("for", n.Target, n.Source, n.Body)
	case *syntax.Begin:
		w.form("begin", n.Body, n.Else, n.Ensure)
		w.number(uint64(len(n.Rescues)))
		for _, rescue := range n.Rescues {
			w.form("rescue", rescue.Classes...)
			w.form("then", rescue.Target, rescue.Body)
		}
	case *syntax.Jump:
		w.named("jump", n.Keyword, n.Value)
	default:
		return false
	}
	return true
}

func (w *writer) definition(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Lambda:
		w.form("lambda")
		w.routine(n.Routine)
	case *syntax.Def:
		w.named("def", n.Name, n.Owner)
		w.routine(n.Routine)
	case *syntax.Class:
		w.form("class", n.Name, n.Parent)
		w.flags(n.Module)
		w.routine(n.Routine)
	case *syntax.SingletonClass:
		w.form("singleton", n.Owner)
		w.routine(n.Routine)
	case *syntax.Alias:
		w.named("alias", n.New)
		w.text(n.Old)
	default:
		return false
	}
	return true
}

func (w *writer) arguments(a syntax.Arguments) {
	w.form("arguments", a.Args...)
	w.node(a.BlockValue)
	w.flags(a.Block != nil)
	if a.Block != nil {
		w.routine(a.Block)
	}
}

func (w *writer) routine(r *syntax.Routine) {
	p := r.Params
	w.form("required", p.Required...)
	w.form("trailing", p.Trailing...)
	for _, params := range [][]syntax.Param{p.Optional, p.Keywords} {
		w.number(uint64(len(params)))
		for _, param := range params {
			w.form("default", param.Local, param.Default)
		}
	}
	for _, local := range []*syntax.Local{p.Rest, p.KeywordRest, p.Block} {
		w.flags(local != nil)
		if local != nil {
			w.node(local)
		}
	}
	w.flags(p.Comma)
	w.body(r.Body)
}

// body writes statements without their documentation, and without parentheses that group nothing.
func (w *writer) body(n syntax.Node) {
	items := statements(nil, n)
	switch len(items) {
	case 0:
		w.form("nil")
	case 1:
		w.node(items[0])
	default:
		w.form("sequence", items...)
	}
}

func statements(found []syntax.Node, n syntax.Node) []syntax.Node {
	sequence, ok := n.(*syntax.Sequence)
	switch {
	case isDocumentation(n):
		return found
	case !ok:
		return append(found, n)
	case len(sequence.Items) == 0:
		return append(found, &syntax.Nil{})
	}
	for _, item := range sequence.Items {
		found = statements(found, item)
	}
	return found
}

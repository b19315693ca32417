package release

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp/syntax"
)

// isDocumentation reports whether a statement only describes a type, an
// attribute or a provider: desc TEXT, @doc = TEXT, or a constant NAME_DOC = TEXT.
func isDocumentation(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Call:
		return n.Name == "desc" && n.Receiver == nil && len(n.Args) == 1 && hasOnlyText(n.Arguments)
	case *syntax.Assign:
		return holdsDocumentation(n.Target) && isText(n.Value)
	}
	return false
}

func holdsDocumentation(target syntax.Node) bool {
	switch target := target.(type) {
	case *syntax.InstanceVariable:
		return target.Name == "@doc"
	case *syntax.Constant:
		return target.Scope == nil && strings.HasSuffix(target.Name, "_DOC")
	case *syntax.Call:
		_, onSelf := target.Receiver.(*syntax.Self)
		return onSelf && strings.TrimSuffix(target.Name, "=") == "doc"
	}
	return false
}

// entries returns a hash's keys and values in turn, but for docs: TEXT and desc: TEXT.
func entries(hash *syntax.Hash) []syntax.Node {
	var found []syntax.Node
	for _, pair := range hash.Pairs {
		key, isSymbol := pair.Key.(*syntax.Symbol)
		if !isSymbol || !slices.Contains([]string{"docs", "doc", "desc"}, key.Name) || !isText(pair.Value) {
			found = append(found, pair.Key, pair.Value)
		}
	}
	return found
}

// isText reports whether an expression does nothing but make a string. Code
// that is interpolated into documentation still runs, and so it counts.
func isText(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.String:
		return true
	case *syntax.Constant:
		return n.Scope == nil
	case *syntax.Interpolation:
		return areText(n.Parts)
	case *syntax.Sequence:
		return areText(n.Items)
	case *syntax.Call:
		if n.Receiver == nil {
			return n.Name == "_" && hasOnlyText(n.Arguments)
		}
		_, onConstant := n.Receiver.(*syntax.Constant)
		makesText := n.Name == "+" || !onConstant && slices.Contains([]string{"freeze", "strip", "chomp"}, n.Name)
		return makesText && isText(n.Receiver) && hasOnlyText(n.Arguments)
	}
	return false
}

func areText(nodes []syntax.Node) bool {
	return !slices.ContainsFunc(nodes, func(n syntax.Node) bool { return !isText(n) })
}

func hasOnlyText(a syntax.Arguments) bool {
	return a.Block == nil && a.BlockValue == nil && areText(a.Args)
}

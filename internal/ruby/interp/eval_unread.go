package interp

import "bunraku/internal/ruby/interp/syntax"

// MessageDropper is a Host with built-in methods that do not read their one argument, as a logger that
// is off does not. Modules build messages for debugging in their innermost loops.
type MessageDropper interface {
	DropsMessage(receiver Object, method string) bool
}

// unreadMessage returns a call's argument, if that is a string to be interpolated which nothing will read.
func (vm *VM) unreadMessage(n *syntax.Call, receiver Object) *syntax.Interpolation {
	if len(n.Args) != 1 || n.Block != nil || n.BlockValue != nil {
		return nil
	}
	message, isMessage := n.Args[0].(*syntax.Interpolation)
	if !isMessage {
		return nil
	}
	dropper, canDrop := vm.host.(MessageDropper)
	if !canDrop || !dropper.DropsMessage(receiver, n.Name) {
		return nil
	}
	m := vm.methodAt(n, receiver)
	if m == nil || m.native == nil || m.name != n.Name {
		return nil
	}
	return message
}

// passOver has the effects of building a message, and makes no text of what can have none.
func (f *frame) passOver(message *syntax.Interpolation) error {
	for _, part := range message.Parts {
		if _, isLiteral := part.(*syntax.String); isLiteral {
			continue
		}
		v, err := f.eval(part)
		if err != nil {
			return err
		}
		if !f.vm.isInert(v) && f.vm.ToString(v).hasHighBytes() {
			Decline("binary text in a message")
		}
	}
	return nil
}

// isInert reports whether making text of an object is sure to run no code and to raise nothing.
func (vm *VM) isInert(v Object) bool {
	switch v := v.(type) {
	case NilValue, Bool, Int, Float, Symbol, *Regexp:
		return true
	case *Hash:
		return v.imported && v.stamp == vm.imports.changes
	case *Array:
		return v.origin != nil && v.origin.stamp == vm.imports.changes
	}
	return false
}

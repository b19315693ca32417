package plugins

import (
	"cmp"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby"
	"bunraku/internal/twins/standin"
	"bunraku/internal/value"
)

// Function implements eval.Ruby.
func (h *Host) Function(plugin *loader.Plugin) (*fn.Func, error) {
	twin := h.code.Twins.Function(plugin, h.childFunction(plugin, standin.ErrDeclined.Error()))
	if twin != nil {
		return twin, nil
	}
	return h.childFunction(plugin, ""), nil
}

// childFunction runs a plugin in Ruby. Why, unless it is "", is for the profile.
func (h *Host) childFunction(file *loader.Plugin, why string) *fn.Func {
	p := h.inRuby("function", file)
	p.Why = cmp.Or(why, p.Why)
	return fn.Unchecked(file.Name, func(c *fn.Call) (value.Value, error) {
		if file.Kind == loader.LegacyFunction {
			v, err := h.ruby.LegacyFunction(p, rubyScope{c.Scope, c.Pos, h.code}, c.Args)
			return h.result(v), err
		}
		v, err := h.ruby.Function(p, rubyScope{c.Scope, c.Pos, h.code}, c.Args, blockForRuby(c.Block))
		return h.result(v), err
	})
}

// result keeps Ruby's own values only for a caller that is Ruby too.
func (h *Host) result(v value.Value) value.Value {
	if h.ruby.InCall() {
		return v
	}
	return ruby.Plain(v)
}

package facter

import (
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

var (
	facterModule = interp.BuiltinModule("Facter")
	utilModule   = interp.BuiltinModule("Facter::Util")
	coreModule   = interp.BuiltinModule("Facter::Core")
)

func moduleLibrary() interp.Library {
	return interp.Library{Features: []string{"facter/util/resolution", "facter/core/execution"}, Definitions: []interp.Definition{
		{Class: facterModule, Open: true, ClassMethods: interp.Methods{
			"add":         addFact,
			"define_fact": defineFact,
			"value":       func(c *interp.Call) (interp.Object, error) { return runtimeOf(c).query(c.ToS(c.Arg(0))) },
			"fact":        findFact,
			"[]":          findFact,
			"version":     func(c *interp.Call) (interp.Object, error) { return runtimeOf(c).coreValue("facterversion"), nil },
			"loadfacts":   func(*interp.Call) (interp.Object, error) { return interp.Nil, nil },
			"debugging?":  func(c *interp.Call) (interp.Object, error) { return interp.Bool(runtimeOf(c).isDebugging()), nil },
			"debug":       logger(diag.Debug),
			"debugonce":   logger(diag.Debug),
			"warn":        logger(diag.Warning),
			"warnonce":    logger(diag.Warning),
		}},
		{Class: utilModule, Open: true},
		{Class: coreModule, Open: true},
	}}
}

func nameArg(c *interp.Call) string { return rubyfmt.Downcase(c.NameArg(0)) }

// define returns the fact of a name, and notes that the running file has a part in it.
func (r *Runtime) define(name string) *fact {
	from := r.running[len(r.running)-1]
	f := r.facts[name]
	if f == nil {
		f = &fact{name: name}
		r.facts[name] = f
		if !from.loaded {
			r.named = append(r.named, f)
		}
	}
	f.files = append(f.files, from)
	return f
}

func addFact(c *interp.Call) (interp.Object, error) {
	f := runtimeOf(c).define(nameArg(c))
	options := optionsAt(c, 1)
	_, err := f.defineResolution(c, option(options, "name"), options)
	return f, err
}

func defineFact(c *interp.Call) (interp.Object, error) {
	f := runtimeOf(c).define(nameArg(c))
	optionsAt(c, 1)
	if !c.HasBlock() {
		return f, nil
	}
	_, err := c.InstanceEval(f, c.Block(), f)
	return f, err
}

// optionsAt returns the hash in argument i. As in the child, unknown options mean nothing.
func optionsAt(c *interp.Call, i int) *interp.Hash {
	if !c.Has(i) {
		return interp.NewHash()
	}
	return interp.ArgAs[*interp.Hash](c, i)
}

func option(options *interp.Hash, name string) interp.Object {
	v, _ := options.Get(interp.Symbol(name))
	return v
}

func findFact(c *interp.Call) (interp.Object, error) {
	r, name := runtimeOf(c), nameArg(c)
	r.requireInterpreted(name)
	switch {
	case r.facts[name] != nil:
		return r.facts[name], nil
	case interp.IsNil(r.coreValue(name)):
		return interp.Nil, nil
	}
	return &fact{name: name}, nil
}

// requireInterpreted declines if a fact is Ruby's to resolve.
func (r *Runtime) requireInterpreted(name string) {
	if r.blocker(name) != nil {
		interp.Decline("the fact %s, which needs Ruby", name)
	}
}

// query is Facter.value, in which a dotted name reaches into a structured fact.
func (r *Runtime) query(text string) (interp.Object, error) {
	found, err := r.top(rubyfmt.Downcase(text))
	keys := strings.Split(strings.TrimRight(text, "."), ".")
	if err != nil || !interp.IsNil(found) || len(keys) == 1 {
		return found, err
	}
	found, err = r.top(rubyfmt.Downcase(keys[0]))
	if err != nil {
		return nil, err
	}
	for _, key := range keys[1:] {
		found = partOf(found, key)
	}
	return found, nil
}

func partOf(whole interp.Object, key string) interp.Object {
	switch whole := whole.(type) {
	case *interp.Hash:
		part, _ := whole.Field(key)
		return part
	case *interp.Array:
		index, err := strconv.Atoi(key)
		interp.Exactly(err)
		return whole.At(index)
	}
	return interp.Nil
}

func (r *Runtime) top(name string) (interp.Object, error) {
	f := r.facts[name]
	if f != nil {
		return f.value(r)
	}
	r.requireInterpreted(name)
	return r.coreValue(name), nil
}

// coreValue returns a core or external fact, or nil. Every reader gets the same object.
func (r *Runtime) coreValue(name string) interp.Object {
	if r.core[name] == nil {
		r.readCore(name, r.config.Known.Fact)
	}
	return r.core[name]
}

func (r *Runtime) readCore(name string, read func(name string) (value.Value, bool)) {
	v, found := read(name)
	if !found && r.config.Known.Unknown(name) != nil {
		interp.Decline("the fact %s, which is not known", name)
	}
	r.core[name] = r.vm.Import(v)
}

func (r *Runtime) isDebugging() bool { return r.config.Settings.String(setting.LogLevel) == "debug" }

func (r *Runtime) say(level diag.Level, message string) {
	if level != diag.Debug || r.isDebugging() {
		r.log(diag.Entry{Level: level, Message: "Facter: " + message})
	}
}

func logger(level diag.Level) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		r, message := runtimeOf(c), c.ToS(c.Arg(0))
		if strings.HasSuffix(c.Name, "once") {
			key := c.Name + " " + message
			if r.said[key] {
				return interp.Nil, nil
			}
			r.said[key] = true
		}
		r.say(level, message)
		return interp.Nil, nil
	}
}

// ownError returns the exception that err raises if Facter would log it and go on, and else nil.
func ownError(err error) *interp.Exception {
	raised := interp.Rescue(err, interp.StandardError)
	if raised == nil || raised.Origin != nil {
		return nil
	}
	return raised
}

// complain logs a fact's own error, and returns any other.
func (r *Runtime) complain(what string, err error) error {
	raised := ownError(err)
	if raised == nil {
		return err
	}
	message := what + ": " + r.vm.Message(raised)
	if !raised.Pos.IsZero() {
		message += " (plugin: " + raised.Pos.Source.Name + ", line: " + strconv.Itoa(int(raised.Pos.Line)) + ")"
	}
	r.say(diag.Err, message)
	return nil
}

package puppet

import (
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings/setting"
)

func logLibrary() interp.Library {
	ofPuppet, ofScope := interp.Methods{}, interp.Methods{}
	for level := diag.Debug; level <= diag.Crit; level++ {
		ofPuppet[level.String()] = logger(level, func(*interp.Call) string { return "" })
		ofScope[level.String()] = logger(level, func(c *interp.Call) string { return scopeLabel(scopeOf(c)) })
	}
	ofPuppet["deprecation_warning"] = deprecationWarning
	ofPuppet["warn_once"] = warnOnce
	return interp.Library{Definitions: []interp.Definition{
		{Class: Module, ClassMethods: ofPuppet},
		{Class: scopeClass, Methods: ofScope},
		{Class: interp.KernelModule, Functions: interp.Methods{"warn": kernelWarn}},
	}}
}

// kernelWarn keeps its text until the attempt has ended, since Ruby may have to run it again.
func kernelWarn(c *interp.Call) (interp.Object, error) {
	r := runtimeOf(c)
	r.callingScope()
	for i := range c.Len() {
		r.printed = append(append(r.printed, strings.TrimSuffix(c.Text(i), "\n")...), '\n')
	}
	c.AllowBytes(len(r.printed))
	return interp.Nil, nil
}

func logger(level diag.Level, source func(*interp.Call) string) interp.Native {
	return func(c *interp.Call) (interp.Object, error) {
		r := runtimeOf(c)
		if level == diag.Debug && !r.logsDebug {
			c.PassOver()
			return interp.Nil, nil
		}
		message, err := logMessage(c, level)
		if err == nil {
			r.config.Log.Log(diag.Entry{Level: level, Message: message, Source: source(c)})
		}
		return interp.Nil, err
	}
}

// DropsMessage implements interp.MessageDropper.
func (h host) DropsMessage(receiver interp.Object, method string) bool {
	return method == "debug" && !h.logsDebug && receiver == interp.Object(Module)
}

func logMessage(c *interp.Call, level diag.Level) (string, error) {
	if level == diag.Debug && c.HasBlock() {
		message, err := c.Yield(c.Rest(0)...)
		if err != nil {
			return "", err
		}
		return c.ToS(message), nil
	}
	_, isList := c.Arg(0).(*interp.Array)
	if !isList {
		return c.ToS(c.Arg(0)), nil
	}
	joined, err := c.Send(c.Arg(0), "join", interp.NewString(" "))
	if err != nil {
		return "", err
	}
	return c.ToS(joined), nil
}

// deprecationWarning without a key is given once for each place that calls it.
func deprecationWarning(c *interp.Call) (interp.Object, error) {
	key := c.ArgOr(1, interp.Nil)
	if !interp.Truthy(key) {
		key = interp.NewString(c.Position().String())
	}
	runtimeOf(c).warnOnce("deprecations", key, c.ToS(c.Arg(0)))
	return interp.Nil, nil
}

func warnOnce(c *interp.Call) (interp.Object, error) {
	runtimeOf(c).warnOnce(c.NameArg(0), c.Arg(1), c.ToS(c.Arg(2)))
	return interp.Nil, nil
}

func (r *Runtime) warnOnce(kind string, key interp.Object, message string) {
	id := [2]interp.Key{interp.KeyOf(interp.Symbol(kind)), interp.KeyOf(key)}
	if r.warned[id] || slices.Contains(r.config.Settings.List(setting.DisableWarnings), kind) {
		return
	}
	r.warned[id] = true
	r.config.Log.Log(diag.Entry{Level: diag.Warning, Message: message})
}

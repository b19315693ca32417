package hiera

import (
	"errors"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
)

// ErrNotFound is the error with which a Context's not_found ends a backend
// function. Whatever runs the function must pass it on, wrapped or not.
var ErrNotFound = errors.New("not_found was called outside a Hiera backend")

// Context is the Puppet::LookupContext that a backend function is given.
type Context struct {
	search *search
	module string
	cache  *value.Hash
}

// Kind implements value.Value.
func (*Context) Kind() value.Kind { return value.KindObject }

func (c *Context) String() string { return c.TypeName() }

// TypeName returns the name of the context's data type.
func (*Context) TypeName() string { return "Puppet::LookupContext" }

// Method implements fn.Receiver.
func (c *Context) Method(name string) *fn.Func {
	method, ok := contextMethods()[name]
	if !ok {
		return nil
	}
	return fn.Unchecked(name, func(call *fn.Call) (value.Value, error) {
		if _, err := method.check.Call(call); err != nil {
			return nil, err
		}
		return method.body(c, call)
	})
}

type contextMethod struct {
	// check does nothing but check the arguments. Contexts share it, so that its signature is parsed once.
	check *fn.Func
	body  func(*Context, *fn.Call) (value.Value, error)
}

var contextMethods = sync.OnceValue(func() map[string]contextMethod {
	methods := map[string]contextMethod{}
	for name, method := range map[string]struct {
		signature string
		body      func(*Context, *fn.Call) (value.Value, error)
	}{
		"not_found":        {"", func(*Context, *fn.Call) (value.Value, error) { return nil, ErrNotFound }},
		"environment_name": {"", (*Context).environmentName},
		"module_name":      {"", (*Context).moduleName},
		"explain":          {"&0", (*Context).explain},
		"interpolate":      {"Any value", (*Context).interpolate},
		"cache":            {"Optional[Scalar] key, Any value", (*Context).store},
		"cache_all":        {"Hash entries", (*Context).storeAll},
		"cache_has_key":    {"Optional[Scalar] key", (*Context).has},
		"cached_value":     {"Optional[Scalar] key", (*Context).stored},
		"cached_entries":   {"&1-2?", (*Context).entries},
		"cached_file_data": {"String path, &1?", (*Context).fileData},
	} {
		check := fn.Def(name, method.signature, func(*fn.Call) (value.Value, error) { return value.Undef, nil })
		methods[name] = contextMethod{check, method.body}
	}
	return methods
})

func (c *Context) environmentName(*fn.Call) (value.Value, error) {
	return value.String(c.search.env.Name), nil
}

func (c *Context) moduleName(*fn.Call) (value.Value, error) {
	if c.module == "" {
		return value.Undef, nil
	}
	return value.String(c.module), nil
}

func (c *Context) explain(call *fn.Call) (value.Value, error) {
	return value.Undef, c.Explain(func() (string, error) {
		message, err := call.Block.Call()
		if err != nil {
			return "", err
		}
		return message.String(), nil
	})
}

func (c *Context) interpolate(call *fn.Call) (value.Value, error) { return c.Interpolate(call.Args[0]) }

func (c *Context) store(call *fn.Call) (value.Value, error) {
	c.cache.Set(call.Args[0], call.Args[1])
	return call.Args[1], nil
}

func (c *Context) storeAll(call *fn.Call) (value.Value, error) {
	for key, v := range call.Hash(0).All() {
		c.cache.Set(key, v)
	}
	return value.Undef, nil
}

func (c *Context) has(call *fn.Call) (value.Value, error) {
	_, ok := c.cache.Get(call.Args[0])
	return value.Bool(ok), nil
}

func (c *Context) stored(call *fn.Call) (value.Value, error) {
	v, _ := c.cache.Get(call.Args[0])
	return v, nil
}

func (c *Context) entries(call *fn.Call) (value.Value, error) {
	entries := c.cache.Clone()
	if call.Block == nil {
		return entries, nil
	}
	for key, v := range entries.All() {
		args := value.Array{key, v}
		if call.Block.Parameters() != 2 {
			args = value.Array{args}
		}
		if _, err := call.Block.Call(args...); err != nil {
			return nil, err
		}
	}
	return value.Undef, nil
}

func (c *Context) fileData(call *fn.Call) (value.Value, error) {
	return c.FileData(call.String(0), func(text string) (value.Value, error) {
		if call.Block == nil {
			return value.String(text), nil
		}
		return call.Block.Call(value.String(text))
	})
}

// Module returns the module whose hierarchy is being searched, or "".
func (c *Context) Module() string { return c.module }

// Cache returns the entries that the backend keeps for this compile and location. The caller may change them.
func (c *Context) Cache() *value.Hash { return c.cache }

// Interpolate fills in each %{...} of a value.
func (c *Context) Interpolate(v value.Value) (value.Value, error) {
	return c.search.interpolate(v, true)
}

// Explain adds a note to an explanation. It asks for the message only if one is being made.
func (c *Context) Explain(message func() (string, error)) error {
	if c.search.explain == nil {
		return nil
	}
	text, err := message()
	if err == nil {
		c.search.explain.Note(text)
	}
	return err
}

// FileData returns what parse has made of a file, and calls it again only once the file has changed.
func (c *Context) FileData(path string, parse func(text string) (value.Value, error)) (value.Value, error) {
	return c.search.functionFiles.load(c.search.stats, path, "", func(source *diag.Source) (value.Value, error) { return parse(source.Text) })
}

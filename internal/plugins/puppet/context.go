package puppet

import (
	"slices"

	"bunraku/internal/lang/hiera"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

var (
	lookupModule     = interp.BuiltinModule("Puppet::Pops::Lookup")
	hieraConfigClass = interp.BuiltinClass("Puppet::Pops::Lookup::HieraConfig", interp.ObjectClass)
	contextClass     = interp.BuiltinClass("Puppet::Pops::Lookup::Context", interp.ObjectClass)
)

// contextObject is what Hiera gives to a backend.
type contextObject struct{ *hiera.Context }

func (*contextObject) Class() *interp.Class { return contextClass }

// PuppetValue implements interp.Exporter.
func (o *contextObject) PuppetValue(*interp.VM) value.Value { return o.Context }

func isContext(v value.Value) bool {
	_, ok := v.(*hiera.Context)
	return ok
}

func contextOf(c *interp.Call) *hiera.Context { return interp.SelfAs[*contextObject](c).Context }

// backendCache is what a backend keeps at one location. It may hold any object.
type backendCache struct {
	entries *interp.Hash
	// owner is the file of the backend.
	owner string
}

// cacheWrite is what an entry was before the present call set it.
type cacheWrite struct {
	cache    *interp.Hash
	key, old interp.Object
	existed  bool
}

func cacheOf(c *interp.Call) *interp.Hash {
	r, id := runtimeOf(c), contextOf(c).Cache()
	if r.caches[id] == nil {
		r.caches[id] = &backendCache{entries: interp.NewHash(), owner: c.File()}
	}
	return r.caches[id].entries
}

func storeInCache(c *interp.Call, key, v interp.Object) {
	r, cache := runtimeOf(c), cacheOf(c)
	old, existed := cache.Get(key)
	r.cacheWrites = append(r.cacheWrites, cacheWrite{cache, key, old, existed})
	cache.Set(c.VM, key, v)
}

// undoCacheWrites takes back what a declined call has stored, from its first write on.
func (r *Runtime) undoCacheWrites(first int) {
	for _, write := range slices.Backward(r.cacheWrites[first:]) {
		if write.existed {
			write.cache.Set(r.vm, write.key, write.old)
		} else {
			write.cache.Delete(r.vm, write.key)
		}
	}
}

// CarryCaches gives the child the caches of the backends that have moved there, or of all.
// Real backends depend on what they hold. The child knows such an entry by the array around it.
func (r *Runtime) CarryCaches(all bool) error {
	return r.vm.Attempt(func() error {
		for shared, cache := range r.caches {
			if !all && !r.HasMoved(cache.owner) {
				continue
			}
			for key, v := range cache.entries.All() {
				shared.Set(r.vm.Export(key), value.Array{r.vm.Lend(v)})
			}
			delete(r.caches, shared)
		}
		return nil
	})
}

func contextLibrary() interp.Library {
	library := interp.Library{Definitions: []interp.Definition{{Class: contextClass, Methods: interp.Methods{
		"not_found": func(c *interp.Call) (interp.Object, error) { return nil, c.Throw(noSuchKey, interp.Nil) },
		"environment_name": func(c *interp.Call) (interp.Object, error) {
			return interp.NewString(runtimeOf(c).config.Environment.Name), nil
		},
		"module_name": func(c *interp.Call) (interp.Object, error) { return textOrNil(contextOf(c).Module()), nil },
		"explain":     contextExplain,
		"interpolate": func(c *interp.Call) (interp.Object, error) {
			runtimeOf(c).beforeLeaving()
			return runtimeOf(c).entering(contextOf(c).Interpolate(c.Export(c.Arg(0))))
		},
		"cache": func(c *interp.Call) (interp.Object, error) {
			storeInCache(c, c.Arg(0), c.Arg(1))
			return c.Arg(1), nil
		},
		"cache_all": func(c *interp.Call) (interp.Object, error) {
			for key, v := range interp.ArgAs[*interp.Hash](c, 0).All() {
				storeInCache(c, key, v)
			}
			return interp.Nil, nil
		},
		"cache_has_key": func(c *interp.Call) (interp.Object, error) {
			_, found := cacheOf(c).Get(c.Arg(0))
			return interp.Bool(found), nil
		},
		"cached_value": func(c *interp.Call) (interp.Object, error) {
			v, _ := cacheOf(c).Get(c.Arg(0))
			return v, nil
		},
		"cached_entries":   contextEntries,
		"cached_file_data": contextFileData,
	}}, {Class: hieraConfigClass, ClassMethods: interp.Methods{
		"symkeys_to_string": func(c *interp.Call) (interp.Object, error) { return withTextKeys(c.VM, c.Arg(0)), nil },
	}}}}
	return library.WithClasses(lookupModule)
}

// withTextKeys returns data in which each key that is a symbol has become a string.
func withTextKeys(vm *interp.VM, data interp.Object) interp.Object {
	vm.Enter()
	defer vm.Leave()
	switch data := data.(type) {
	case *interp.Array:
		items := make([]interp.Object, data.Len())
		for i, item := range data.Items() {
			items[i] = withTextKeys(vm, item)
		}
		return interp.NewArray(items)
	case *interp.Hash:
		hash := interp.NewHash()
		for key, item := range data.All() {
			_, isSymbol := key.(interp.Symbol)
			if isSymbol {
				key = vm.ToString(key)
			}
			hash.Set(vm, key, withTextKeys(vm, item))
		}
		return hash
	}
	return data
}

func contextExplain(c *interp.Call) (interp.Object, error) {
	block := c.NeedBlock()
	return interp.Nil, contextOf(c).Explain(func() (string, error) {
		message, err := c.CallProc(block)
		if err != nil {
			return "", err
		}
		return c.ToS(message), nil
	})
}

func contextEntries(c *interp.Call) (interp.Object, error) {
	block := c.NeedBlock()
	for key, v := range cacheOf(c).Copy().(*interp.Hash).All() {
		if _, err := c.CallProc(block, interp.ArrayOf(key, v)); err != nil {
			return nil, err
		}
	}
	return interp.Nil, nil
}

// contextFileData keeps what the block made of a file for the rest of the compile, as a value that cannot change.
func contextFileData(c *interp.Call) (interp.Object, error) {
	block := c.Block()
	var blockErr error
	data, err := contextOf(c).FileData(c.Text(0), func(text string) (value.Value, error) {
		if block == nil {
			return value.String(text), nil
		}
		var made interp.Object
		made, blockErr = c.CallProc(block, interp.NewString(text))
		if blockErr != nil {
			return nil, blockErr
		}
		return c.Lend(made), nil
	})
	if blockErr != nil {
		return nil, blockErr
	}
	interp.Exactly(err)
	return c.Import(data), nil
}

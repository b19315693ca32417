package hiera

import (
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// atLocation asks one location for the whole value of a key's root.
func (s *search) atLocation(level *resolvedLevel, at *location, k key) (Found, error) {
	if at.kind != "" && s.explain != nil {
		defer s.explain.open(step{kind: locationStep, location: at}).close()
	}
	if at.absent {
		s.explain.event("location_not_found", "", nil)
		return Found{}, nil
	}
	var found Found
	var err error
	asked := k.root
	switch {
	case level.backend == dataDig:
		asked = k.text
		found, err = s.ask(level, at, asked, append(value.Array{value.String(k.root)}, k.path...))
	case level.backend == lookupKey && level.function != eyamlFunction:
		found, err = s.ask(level, at, asked, value.String(k.root))
	default:
		found, err = s.fromHash(level, at, k)
	}
	if err != nil {
		return Found{}, err
	}
	s.explain.outcome(asked, found.Value)
	if level.backend == dataDig && found.exists() {
		found.Value, err = bury(k.path, found.Value)
	}
	return found, err
}

// fromHash reads a key from a location whose data is loaded whole.
func (s *search) fromHash(level *resolvedLevel, at *location, k key) (Found, error) {
	root := k.root
	if at.data == nil {
		data, err := s.loadHash(level, at)
		if err != nil {
			return Found{}, err
		}
		at.data = data
		s.checkQualified(level.layer.module, data)
	}
	v, ok := at.data.values.Field(root)
	if !ok {
		return Found{}, nil
	}
	pos := at.data.position(root)
	var err error
	if level.function == eyamlFunction {
		v, err = s.decryptedOnce(level, at, k, v)
	} else {
		v, err = s.interpolated(at, k, v)
	}
	return Found{Value: v, Pos: pos}, diag.Locate(err, pos.LineOnly())
}

// interpolated returns a new copy of what is written, as each of Puppet's lookups does.
func (s *search) interpolated(at *location, k key, written value.Value) (value.Value, error) {
	hash, isHash := written.(*value.Hash)
	if isHash && k.narrow {
		written = at.narrowed(k, hash)
	} else if at.isPlain(k.root, written) {
		return s.copier.Copy(written), nil
	}
	if err := checkValue(k.root, written); err != nil {
		return nil, err
	}
	return s.interpolate(written, true)
}

// decryptedOnce keeps its first answer, as Puppet's eyaml backend does. So a variable has the value that it had then.
func (s *search) decryptedOnce(level *resolvedLevel, at *location, k key, written value.Value) (value.Value, error) {
	v, known := at.answers[k.root]
	if !known {
		err := checkValue(k.root, written)
		if err == nil {
			v, err = s.decrypt(written, k.root, level.options)
		}
		if err != nil {
			return nil, err
		}
		at.keepAnswer(k.root, v)
	}
	if hash, isHash := v.(*value.Hash); isHash && k.narrow {
		return at.narrowed(k, hash), nil
	}
	return v, nil
}

func (at *location) keepAnswer(name string, v value.Value) {
	if at.answers == nil {
		at.answers = map[string]value.Value{}
	}
	at.answers[name] = v
}

func (s *search) loadHash(level *resolvedLevel, at *location) (*dataFile, error) {
	format, native := nativeFormat(level.function)
	if native && at.kind != "path" {
		return nil, diag.Locate(missingPath(level.function, level.backend), level.pos())
	} else if native {
		return s.readData(at.target, format)
	}
	v, err := s.call(level, at, nil)
	if err != nil || v == nil {
		return &dataFile{}, err
	}
	values, ok := v.(*value.Hash)
	if !ok {
		return nil, diag.Errorf(level.pos(), "Value returned from data_hash function '%s' has wrong type, expects a Hash value, got %s", level.function, v.Kind())
	}
	return &dataFile{values: values, source: &diag.Source{Name: at.target}}, nil
}

func missingPath(function, backend string) error {
	return fmt.Errorf("'%s' one of 'path', 'paths' 'glob', 'globs' or 'mapped_paths' must be declared in hiera.yaml when using this %s function", function, backend)
}

func (level *resolvedLevel) pos() diag.Pos { return level.layer.config.lineOfLevel(level.name, 1) }

// checkQualified warns of keys that a module's data can never be asked for.
func (s *search) checkQualified(module string, data *dataFile) {
	if module == "" {
		return
	}
	prefix := module + "::"
	for key := range data.values.All() {
		if name := key.String(); name != optionsKey && !strings.HasPrefix(name, prefix) {
			pos := data.position(name).LineOnly()
			s.scope.WarnOnce("hiera:unqualified:"+pos.String()+name,
				fmt.Sprintf("Module '%s': its data must use keys qualified with the name of the module; '%s' is ignored", module, name), pos)
		}
	}
}

// checkValue refuses what YAML can hold and Puppet cannot. As in Puppet, that
// waits until the key is looked up.
func checkValue(root string, v value.Value) error {
	var inner value.Array
	what := ""
	switch v := v.(type) {
	case value.Array:
		inner = v
	case *value.Hash:
		inner = v.Values()
		for key := range v.All() {
			switch key.(type) {
			case value.Bool, value.Singleton, value.Array, *value.Hash:
				what = "a hash with the key " + value.Inspect(key)
			}
		}
	case value.Symbol:
		what = "the symbol :" + v.String()
	case yaml.BigInt:
		what = "an integer beyond 64 bits"
	}
	if what != "" {
		return &diag.Error{Message: fmt.Sprintf("Value for key '%s' has wrong type, expects Puppet::LookupValue, got %s", root, what),
			Hint: "Put it in quotes to make it a string."}
	}
	for _, item := range inner {
		if err := checkValue(root, item); err != nil {
			return err
		}
	}
	return nil
}

// ask calls a lookup_key or data_dig function, once for each key that it has.
func (s *search) ask(level *resolvedLevel, at *location, name string, argument value.Value) (Found, error) {
	v, ok := at.answers[name]
	if !ok {
		var err error
		if v, err = s.call(level, at, append(make(value.Array, 0, 3), argument)); err != nil || v == nil {
			return Found{}, err
		}
		at.keepAnswer(name, v)
	}
	return Found{Value: v, Pos: diag.At(at.target, 0)}, nil
}

// call runs a backend function. It returns nil if that called not_found.
func (s *search) call(level *resolvedLevel, at *location, args value.Array) (value.Value, error) {
	if f, err := s.scope.Function(level.function); err != nil {
		return nil, err
	} else if f == nil {
		return nil, diag.Errorf(level.layer.config.lineWith(level.function, 1), "Unable to find '%s' function named '%s'", level.backend, level.function)
	}
	if at.cache == nil {
		at.cache = value.NewHash(0)
	}
	context := &Context{search: s, module: level.layer.module, cache: at.cache}
	if level.backend != bareDataHash {
		if at.options == nil {
			at.options = level.options.Clone()
			if at.kind != "" {
				at.options.SetField(at.kind, value.String(at.target))
			}
		}
		args = append(args, at.options, context)
	}
	outer := s.outer
	s.outer = s
	v, err := s.scope.Call(diag.Pos{Source: level.layer.config.source}, level.function, args, nil)
	s.outer = outer
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return ruby.Plain(v), nil
}

package hiera

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/value"
)

// lookup finds one key. A nil strategy leaves the choice to lookup_options.
func (s *search) lookup(name string, how *strategy) (Found, error) {
	if name == optionsKey || strings.HasPrefix(name, optionsKey+".") {
		s.explain.open(step{kind: invalidKeyStep, key: optionsKey}).close()
		return Found{}, nil
	}
	k, ok := parseKey(name)
	if !ok {
		return Found{}, fmt.Errorf("Syntax error in key: '%s'", name)
	}
	if s.explain != nil && s.explain.OnlyOptions {
		_, err := s.inLayers(optionsRoot(), k.module(), &strategy{kind: hashMerge})
		return Found{}, err
	}
	options, err := s.optionsFor(k, false)
	if err != nil {
		return Found{}, err
	}
	if how == nil {
		if how, err = options.strategy(); err != nil {
			return Found{}, err
		} else if how != nil {
			s.explain.open(step{kind: mergeSourceStep}).close()
		}
	}
	if s.record != nil {
		s.note(k, how)
	}
	k.narrow = len(k.path) > 0 && s.explain == nil
	found, err := s.find(k, how)
	if err != nil || !found.exists() {
		return Found{}, err
	}
	if found, err = s.convert(k, found, options); err == nil && s.record != nil {
		s.record.Values[k.text] = found.Value
	}
	return found, err
}

func (s *search) find(k key, how *strategy) (Found, error) {
	defer s.explain.open(step{kind: searchStep, key: k.text}).close()
	found, err := s.inLayers(k, k.module(), how)
	if err == nil {
		found.Value, err = s.dig(k, found.Value)
	}
	if err != nil || found.exists() || s.globalOnly {
		return found, err
	}
	if found, err = s.inModuleDefaults(k); err == nil {
		found.Value, err = s.dig(k, found.Value)
	}
	return found, err
}

func (s *search) inLayers(k key, module string, how *strategy) (Found, error) {
	if s.globalOnly {
		return s.inLayer(layerID{place: global}, k, how)
	}
	ids := [...]layerID{{place: global}, {place: environment}, {inModule, module}}
	return s.combine(how, len(ids), func(i int) (Found, error) { return s.inLayer(ids[i], k, how) })
}

func (s *search) inLayer(id layerID, k key, how *strategy) (Found, error) {
	// Only hiera() and its kin reach the global layer when data binding is off.
	if id.place == inModule && id.module == "" || id.place == global && !s.legacyCall && !s.bindsGlobally {
		return Found{}, nil
	}
	l, err := s.layer(id)
	if err != nil {
		return Found{}, err
	}
	if l == nil {
		if id.place == inModule && s.explain != nil {
			s.explain.open(s.missingModule(id.module)).close()
		}
		return Found{}, nil
	}
	if l.config.version == 3 {
		return s.inLegacyLayer(l, k, how)
	}
	return s.inHierarchy(l, &l.main, k, how)
}

func (s *search) missingModule(name string) step {
	if _, ok := s.env.Module(name); ok {
		return step{kind: moduleStep, name: name, event: "module_provider_not_found"}
	}
	return step{kind: moduleStep, name: name, event: "module_not_found"}
}

// inLegacyLayer searches a global layer of version 3, whose merge_behavior
// replaces the strategy of hiera_hash and of nothing else.
func (s *search) inLegacyLayer(l *layer, k key, how *strategy) (Found, error) {
	legacy := *s
	legacy.legacyScope = true
	if err := legacy.confineToGlobal(); err != nil {
		return Found{}, err
	}
	if s.legacyCall && how.is(hashMerge) && l.config.legacyMerge != nil {
		how = l.config.legacyMerge
	}
	found, err := legacy.inHierarchy(l, &l.main, k, how)
	if err != nil || !found.exists() || !s.legacyCall {
		return found, err
	}
	if _, isHash := found.Value.(*value.Hash); !isHash && !how.is(firstFound) && !how.is(uniqueMerge) {
		return Found{}, withOrigin(fmt.Errorf("value has wrong type, expects a Hash value, got %s", found.Value.Kind()), found.Pos)
	}
	if len(k.path) > 0 && (how.is(hashMerge) || how.is(uniqueMerge)) {
		return Found{}, fmt.Errorf("Resolution type :%s is illegal when accessing values using dotted keys. Offending key was '%s'",
			strings.Replace(how.kind.String(), "unique", "array", 1), k.text)
	}
	return found, nil
}

// confineToGlobal keeps what came from Hiera 3 out of the other layers, until
// the environment has a hiera.yaml of version 5.
func (s *search) confineToGlobal() error {
	l, err := s.layer(layerID{place: environment})
	s.globalOnly = s.globalOnly || l == nil || l.config.version < 5
	return err
}

func (s *search) inModuleDefaults(k key) (Found, error) {
	module := k.module()
	if module == "" {
		return Found{}, nil
	}
	l, err := s.layer(layerID{inModule, module})
	if err != nil || l == nil || len(l.defaults.levels) == 0 {
		return Found{}, err
	}
	defer s.explain.open(step{kind: scopeStep, name: `Searching default_hierarchy of module "` + module + `"`}).close()
	options, err := s.optionsFor(k, true)
	if err != nil {
		return Found{}, err
	}
	how, err := options.strategy()
	if err != nil {
		return Found{}, err
	}
	defer s.explain.open(step{kind: scopeStep, name: `Searching for "` + k.text + `"`}).close()
	return s.inHierarchy(l, &l.defaults, k, how)
}

func (s *search) inHierarchy(l *layer, h *hierarchy, k key, how *strategy) (Found, error) {
	if err := s.enter(k.text); err != nil {
		return Found{}, err
	}
	defer s.leave()
	defer s.explain.open(step{kind: layerStep, layer: l}).close()
	levels, err := s.resolve(l, h)
	if err != nil {
		return Found{}, err
	}
	if len(levels) == 0 {
		s.explain.outcome(k.text, nil)
	}
	if s.explain == nil && len(s.firstLevels) == 0 && how.is(firstFound) {
		return s.firstIn(levels, k)
	}
	return s.combine(how, len(levels), func(i int) (Found, error) { return s.inLevel(levels[i], k, how) })
}

// firstIn is the way of most lookups, which merge nothing and are not explained.
func (s *search) firstIn(levels []*resolvedLevel, k key) (Found, error) {
	for _, level := range levels {
		for _, at := range level.present {
			found, err := s.atLocation(level, at, k)
			if err != nil || found.exists() {
				return found, err
			}
		}
	}
	return Found{}, nil
}

func (s *search) inLevel(level *resolvedLevel, k key, how *strategy) (Found, error) {
	locations := level.locations
	if s.explain != nil {
		defer s.explain.open(step{kind: levelStep, name: level.name}).close()
	} else if len(s.firstLevels) == 0 && !how.is(uniqueMerge) {
		// A unique merge flattens or not by the number of locations, absent ones too.
		locations = level.present
	}
	if len(s.firstLevels) > 0 && level.layer.config.version == 3 {
		first, err := s.paths(level, s.firstLevels)
		if err != nil {
			return Found{}, err
		}
		locations = slices.Concat(first, locations)
	}
	return s.combine(how, len(locations), func(i int) (Found, error) { return s.atLocation(level, locations[i], k) })
}

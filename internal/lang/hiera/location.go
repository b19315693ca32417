package hiera

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value"
)

// hierarchy is a list of levels, and how they resolved when last asked.
type hierarchy struct {
	levels   []*level
	resolved []*resolvedLevel
	reads    []variableRead
}

// resolvedLevel is a level with its interpolations made.
type resolvedLevel struct {
	*level
	layer     *layer
	dir       string
	options   *value.Hash
	locations []*location
	// present holds the locations that are not absent, which most are.
	present []*location
}

// location is one place that a backend is asked about, and what it answered.
type location struct {
	// kind is "path", "uri", or "" for a level that names no location.
	kind             string
	target, template string
	absent           bool

	data    *dataFile
	answers map[string]value.Value
	// cache is what a backend function keeps between its calls.
	cache *value.Hash
	// options is what such a function is given, made at its first call.
	options *value.Hash
	// plain says, by key, whether a collection is found just as it was written.
	plain map[string]bool
	// irregular holds, by key, the entries of a large hash that narrow must keep.
	irregular map[string][]value.Pair
}

// resolve returns a hierarchy's levels for the current scope. They are resolved
// again only if a variable that they use has another value there.
func (s *search) resolve(l *layer, h *hierarchy) ([]*resolvedLevel, error) {
	if h.resolved != nil && len(h.reads) == 0 {
		return h.resolved, nil
	}
	// A lookup's overrides and defaults do not reach the hierarchy.
	quiet := *s
	quiet.overrides, quiet.defaults, quiet.explain = nil, nil, nil
	if h.resolved != nil {
		if !slices.ContainsFunc(h.reads, quiet.hasChanged) {
			return h.resolved, nil
		}
		s.explain.Note("Hiera configuration recreated due to change of scope variables used in interpolation expressions")
	}
	return quiet.resolveAgain(l, h)
}

// resolveAgain takes its search by value, since it notes there what is read.
func (s search) resolveAgain(l *layer, h *hierarchy) ([]*resolvedLevel, error) {
	var reads []variableRead
	s.reads = &reads
	resolved := make([]*resolvedLevel, 0, len(h.levels))
	for _, level := range h.levels {
		r, err := s.resolveLevel(l, level)
		if err != nil {
			return nil, diag.Locate(err, l.config.lineOfLevel(level.name, 1))
		}
		if l.config.source != nil || !r.locations[0].absent {
			resolved = append(resolved, r)
		}
	}
	h.resolved, h.reads = resolved, reads
	return resolved, nil
}

func (s *search) interpolateText(template string) (string, error) {
	v, err := s.interpolateString(template, false)
	if err != nil {
		return "", err
	}
	return v.String(), nil
}

func beneath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (s *search) resolveLevel(l *layer, level *level) (*resolvedLevel, error) {
	dir, err := s.interpolateText(beneath(l.config.dir, level.datadir))
	if err != nil {
		return nil, err
	}
	options, err := s.interpolate(level.options, false)
	if err != nil {
		return nil, err
	}
	r := &resolvedLevel{level: level, layer: l, dir: s.env.Locate(dir), options: options.(*value.Hash)}
	// A level whose variable a node lacks is simply not that node's.
	lenient := *s
	lenient.inLocation = true
	s = &lenient
	switch level.locator {
	case "paths":
		r.locations, err = s.paths(r, level.templates)
	case "mapped_paths":
		r.locations, err = s.mappedPaths(r)
	case "globs", "uris":
		r.locations, err = s.globsOrURIs(r)
	default:
		r.locations = []*location{{}}
	}
	r.present = slices.DeleteFunc(slices.Clone(r.locations), func(at *location) bool { return at.absent })
	return r, err
}

func (s *search) paths(r *resolvedLevel, templates []string) ([]*location, error) {
	locations := make([]*location, len(templates))
	for i, template := range templates {
		path, err := s.interpolateText(template)
		if err != nil {
			return nil, err
		}
		path = s.env.Locate(beneath(r.dir, strings.TrimSuffix(path, r.extension)+r.extension))
		// A file that cannot be reached is not absent: reading it will say why.
		_, err = s.stats.of(path)
		locations[i] = &location{kind: "path", target: path, template: template, absent: host.IsAbsent(err)}
	}
	return locations, nil
}

func (s *search) globsOrURIs(r *resolvedLevel) ([]*location, error) {
	var locations []*location
	for _, template := range r.templates {
		target, err := s.interpolateText(template)
		if err != nil {
			return nil, err
		}
		if r.locator == "uris" {
			locations = append(locations, &location{kind: "uri", target: target, template: template})
			continue
		}
		pattern := s.env.Locate(beneath(r.dir, target))
		files, err := globFiles(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range files {
			locations = append(locations, &location{kind: "path", target: s.env.Locate(path), template: pattern})
		}
	}
	return locations, nil
}

// mappedPaths makes a path for each item of a variable.
func (s *search) mappedPaths(r *resolvedLevel) ([]*location, error) {
	source, name, template := r.templates[0], r.templates[1], r.templates[2:]
	collection, err := s.variablePath(source, source)
	if err != nil || collection == value.Undef || value.Equal(collection, value.String("")) {
		return nil, err
	}
	var items value.Array
	switch collection := collection.(type) {
	case value.String:
		items = value.Array{collection}
	case value.Array:
		items = collection
	case *value.Hash:
		for key, item := range collection.All() {
			items = append(items, value.Array{key, item})
		}
	default:
		return nil, fmt.Errorf("mapped_paths needs '%s' to be a String, Array or Hash, and it is %s", source, value.Inspect(collection))
	}
	var locations []*location
	for _, item := range items {
		inner := *s
		inner.local = &value.Pair{Key: value.String(name), Value: item}
		one, err := inner.paths(r, template)
		if err != nil {
			return nil, err
		}
		locations = append(locations, one...)
	}
	return locations, nil
}

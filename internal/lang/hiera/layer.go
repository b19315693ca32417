package hiera

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

type place uint8

const (
	global place = iota
	environment
	inModule
)

type layerID struct {
	place  place
	module string
}

// layer is one hiera.yaml, as one compile sees it.
type layer struct {
	layerID
	config         *config
	main, defaults hierarchy
}

func (l *layer) title() string {
	name := [...]string{"Global", "Environment", `Module "` + l.module + `"`}[l.place]
	return fmt.Sprintf("%s Data Provider (hiera configuration version %d)", name, l.config.version)
}

// layer returns nil for a layer that has no data.
func (s *search) layer(id layerID) (*layer, error) {
	if l, ok := s.layers[id]; ok {
		return l, nil
	}
	c, err := s.findConfig(id)
	if err != nil {
		return nil, err
	}
	var l *layer
	if c != nil {
		l = &layer{layerID: id, config: c, main: hierarchy{levels: c.levels}, defaults: hierarchy{levels: c.defaultLevels}}
	}
	s.layers[id] = l
	return l, nil
}

func (s *search) findConfig(id layerID) (*config, error) {
	switch id.place {
	case global:
		path := s.settings.String(setting.HieraConfig)
		c, err := s.readConfig(id, path)
		if c == nil && err == nil {
			c = implicitConfig(filepath.Dir(path))
		}
		return c, err
	case environment:
		if s.env.Dir == "" {
			return nil, nil
		}
		return s.readConfig(id, filepath.Join(s.env.Dir, "hiera.yaml"))
	}
	module, ok := s.env.Module(id.module)
	if !ok {
		return nil, nil
	}
	c, err := s.readConfig(id, module.Path("hiera.yaml"))
	if err != nil || c != nil && c.version == 5 {
		return c, err
	}
	return s.providerFromMetadata(module.Name, module.Dir, c)
}

// readConfig returns nil if the file is absent, or is one that Puppet ignores.
func (s *search) readConfig(id layerID, path string) (*config, error) {
	c, err := s.configs.load(s.stats, path, "", func(source *diag.Source) (*config, error) {
		return parseConfig(source, s.settings.String(setting.CodeDir))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	at := diag.Pos{Source: c.source}
	if c.empty {
		s.scope.WarnOnce("hiera:empty:"+path, path+": File exists but does not contain a valid YAML hash. Falling back to Hiera version 3 default config", diag.Pos{})
	}
	if c.version < 5 {
		s.deprecated("hiera.yaml", fmt.Sprintf("%s: Use of 'hiera.yaml' version %d is deprecated. It should be converted to version 5", path, c.version), at)
	}
	where := [...]string{"", "the environment root", "module root"}[id.place]
	switch {
	case c.version == 4 && id.place == global:
		return nil, diag.Errorf(at, "hiera.yaml version 4 cannot be used in the global layer")
	case c.version == 3 && id.place != global && s.strict == "error":
		return nil, diag.Errorf(at, "hiera.yaml version 3 cannot be used in %s", [...]string{"", "an environment", "a module"}[id.place])
	case c.version == 3 && id.place != global:
		s.scope.WarnOnce("hiera:v3:"+path, "hiera.yaml version 3 found at "+where+" was ignored", at)
		return nil, nil
	case c.defaultLevels != nil && id.place != inModule:
		return nil, diag.Errorf(c.lineWith("default_hierarchy", 1), "'default_hierarchy' is only allowed in the module layer")
	case c.usesLegacyBackend && id.place != global:
		return nil, diag.Errorf(c.lineWith("hiera3_backend", 1), "'hiera3_backend' is only allowed in the global layer")
	}
	return c, nil
}

// providerFromMetadata honours Puppet 4's data_provider in metadata.json.
func (s *search) providerFromMetadata(module, dir string, own *config) (*config, error) {
	path := filepath.Join(dir, "metadata.json")
	provider, err := s.providers.load(s.stats, path, "", dataProvider)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return own, nil
	}
	if err != nil || provider == value.Undef {
		return own, err
	}
	s.deprecated(path, fmt.Sprintf(`Defining "data_provider": "%s" in metadata.json is deprecated.`, provider), diag.At(path, 0))
	switch provider.String() {
	case "none":
		return nil, nil
	case "hiera":
		if own == nil {
			own = implicitConfig(dir)
		}
		return own, nil
	case "function":
		name := module + "::data"
		return &config{version: 5, dir: dir, levels: []*level{{name: "Legacy function '" + name + "'", backend: bareDataHash, function: name}}}, nil
	}
	return nil, diag.Errorf(diag.At(path, 0), "Environment '%s', cannot find module_data_provider '%s'", s.env.Name, provider)
}

func dataProvider(metadata *diag.Source) (value.Value, error) {
	if !strings.Contains(metadata.Text, `"data_provider"`) {
		return value.Undef, nil
	}
	parsed, err := json.Parse(metadata)
	fields, _ := parsed.(*value.Hash)
	provider, _ := fields.Field("data_provider")
	return provider, err
}
